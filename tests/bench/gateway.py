"""What the gateway alone costs a turn: CPU, and the time from posting to the turn being on the bus.

    python -m tests.bench gateway

The bus is the embedded one, an echo stands in for the agent, and the client
runs in another process. The CPU figure includes the echo's work.
"""

import asyncio
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import requests
import uvloop

from shophand import tokens
from shophand.clock import new_id
from shophand.events.conversation import EVENTS, TURNS, Part, TextStreamed, TurnEnded, TurnStarted
from shophand.identity import Actor
from shophand.runtime import open_runtime
from shophand.settings import load_settings
from shophand.settings.gateway import RateLimits
from shophand_gateway import service

TURN_COUNT = 50


def ask(url, token):
    waits = []
    with requests.Session() as http:
        for _ in range(TURN_COUNT):
            run = {"threadId": new_id(), "runId": "t", "messages": [{"role": "user", "content": "hello"}]}
            answer = http.post(f"{url}/v1/turns", json=run, headers={"Authorization": f"Bearer {token}"})
            assert "RUN_FINISHED" in answer.text
            waits.append(answer.elapsed.total_seconds())
    return statistics.median(waits)


async def echo(bus, request, deltas):
    turn = {"shop": request.shop, "conversation": request.conversation, "turn": request.id}
    turn["person"] = request.actor.person
    bus.emit(EVENTS, TurnStarted(**turn))
    for n in range(deltas):
        for _ in range(3):  # Lets the stream write each delta by itself, as it does at a model's pace.
            await asyncio.sleep(0)
        bus.emit(EVENTS, TextStreamed(**turn, seq=n + 1, step=0, attempt=0, part="a", text="word "))
    parts = [Part(id="a", text="word " * deltas)]
    bus.emit(EVENTS, TurnEnded(**turn, seq=deltas + 1, outcome="answered", parts=parts))


async def main():
    gateway = {"port": 0, "secret": new_id() * 2, "rate": dict.fromkeys(RateLimits.model_fields, 10**6)}
    settings = load_settings().changed(gateway=gateway, mongodb={"database": f"bench_{new_id()}"})
    token = tokens.sign(settings.gateway, settings.default_shop, Actor(id="ann"))
    loop, deltas = asyncio.get_running_loop(), 1
    async with open_runtime(settings, "bench", kafka=False) as runtime:
        served = await service.start(runtime, {})
        runtime.bus.listen(TURNS, lambda request: loop.create_task(echo(runtime.bus, request, deltas)))
        await runtime.start()
        await served.serve()
        try:
            with ProcessPoolExecutor(1, get_context("spawn")) as client:
                await loop.run_in_executor(client, ask, served.url, token)
                for deltas in (1, 30, 300):
                    before = time.process_time()
                    wait = await loop.run_in_executor(client, ask, served.url, token)
                    cpu = (time.process_time() - before) / TURN_COUNT
                    print(
                        f"{deltas:>3} deltas: {cpu * 1000:.1f} ms CPU a turn, accepted in {wait * 1000:.1f} ms"
                    )
        finally:
            await runtime.store.command("dropDatabase")


if __name__ == "__main__":
    uvloop.run(main())
