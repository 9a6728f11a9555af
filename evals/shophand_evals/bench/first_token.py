"""Time from posting a turn to its first text, through HTTP, with a model that answers at once.

    python -m shophand_evals.bench.first_token [--turns 200] [--only embedded|kafka]

It runs `shophand dev` on a temporary data folder. The stand-in's own time is included. Target: a median under
25 ms on Kafka.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import sys
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

import aiohttp
import uvloop

from shophand_evals.standin import Demo, Prompt, Reply, StandIn

_SHOPHAND = (sys.executable, "-m", "shophand_cli")
_DEMO = Demo()
_WARM_UP = 100
_TURNS_IN_A_CONVERSATION = 4


def _instant(prompt: Prompt) -> Reply | str:
    """Memory stays on, as it is by default; the demo driver answers its structured calls."""
    return _DEMO(prompt) if prompt.schema else "Hello there."


@asynccontextmanager
async def _dev(model_url: str, kafka: bool) -> AsyncIterator[aiohttp.ClientSession]:
    unlimited = json.dumps({"visitor_turns": 10**6, "address_turns": 10**6})
    env = os.environ | {
        "SHOPHAND_MODEL__BASE_URL": model_url,
        "SHOPHAND_MODEL__API_KEY": "none",
        "SHOPHAND_GATEWAY__RATE": unlimited,
        "SHOPHAND_AGENT__SPENDING__SHOPPER": "1000",
        "SHOPHAND_MONGODB__DATABASE": f"bench_{uuid.uuid4().hex[:8]}",
        "SHOPHAND_KAFKA__PREFIX": f"bench-{uuid.uuid4().hex[:8]}.",
    }
    with TemporaryDirectory() as folder:
        words = [*_SHOPHAND, "dev", "--port=0", f"--data-dir={folder}", *["--kafka"] * kafka]
        dev = await asyncio.create_subprocess_exec(*words, env=env, stdout=asyncio.subprocess.PIPE)
        try:
            assert dev.stdout
            if not (url := re.search(r"http://\S+", (await dev.stdout.readline()).decode())):
                sys.exit("shophand dev did not start")
            signing = await asyncio.create_subprocess_exec(
                *_SHOPHAND, "token", f"--url={url[0]}", env=env, stdout=asyncio.subprocess.PIPE
            )
            token = (await signing.communicate())[0].decode().strip()
            async with aiohttp.ClientSession(url[0], headers={"Authorization": f"Bearer {token}"}) as session:
                yield session
        finally:
            if dev.returncode is None:
                dev.terminate()
            await dev.communicate()


async def _turn(session: aiohttp.ClientSession, conversation: str) -> float:
    messages = [{"role": "user", "content": "Hello"}]
    body = {"threadId": conversation, "runId": uuid.uuid4().hex, "messages": messages}
    began, first = time.perf_counter(), None
    async with session.post("/v1/turns", json=body, raise_for_status=True) as response:
        async for line in response.content:
            if first is None and b'"TEXT_MESSAGE_CONTENT"' in line:
                first = time.perf_counter()
            if b'"RUN_ERROR"' in line:
                sys.exit(f"A turn failed: {line.decode()}")
    assert first
    return (first - began) * 1000


async def _measure(kafka: bool, turns: int) -> None:
    times: dict[str, list[float]] = {"first turn": [], "later turn": []}
    async with StandIn(_instant, record=False) as model, _dev(model.url, kafka) as session:
        for number in range(_WARM_UP + turns):
            if first := number % _TURNS_IN_A_CONVERSATION == 0:
                conversation = uuid.uuid4().hex
            took = await _turn(session, conversation)
            if number >= _WARM_UP:
                times["first turn" if first else "later turn"].append(took)
            await asyncio.sleep(0.02)  # So that one turn's tail is not counted in the next.
    for name, taken in times.items():
        median, p95 = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
        shape = "kafka" if kafka else "embedded"
        print(
            f"{shape:9} {name}: median {median:5.1f}, p95 {p95:5.1f}, best {min(taken):5.1f} ms, n={len(taken)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--only", choices=["embedded", "kafka"])
    given = parser.parse_args()
    for shape in [given.only] if given.only else ["embedded", "kafka"]:
        uvloop.run(_measure(shape == "kafka", max(given.turns, 8)))
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
