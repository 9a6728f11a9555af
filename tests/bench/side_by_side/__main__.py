"""Shophand beside its peers on one workload: `make bench`. docs/performance.md explains each figure."""

import argparse
import asyncio
import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from shophand.settings import Settings
from shophand_agent.profiles import build_profiles
from shophand_agent.service import built_in_toolkits
from tests.bench.side_by_side import contenders, measures, workload
from tests.bench.side_by_side.metered import Metered
from tests.bench.side_by_side.report import DELTAS, DURABLE, EMBEDDED, KAFKA, ratios, show

_CAPABILITIES = {
    "catalog",
    "cart",
    "cart_editing",
    "policies",
    "delivery",
    "reviews",
    "substitutes",
    "orders",
}
_SEARCH_BOX = {"kind": "search", "query": "tents"}


def padding():
    """How much of a shop's own prompt brings ours to the workload's size."""
    profile = build_profiles(Settings(), {"demo": dict.fromkeys(_CAPABILITIES, "")}, built_in_toolkits())
    return workload.SYSTEM_CHARS - len(profile["demo", "shopper"].release.system)


async def record(contender, model):
    await measures.Conversation(contender).turn(workload.message(paced=False, adds=True))
    prompt = model.last_prompt
    results = {it.input.get("query", it.name).split()[0]: it.text for it in prompt.results}
    return {"system": prompt.system, "tools": prompt.body["tools"], "results": results}


async def measure(contender, model, loaded, quick):
    name, found = contender.name, {}
    durable, predicts = name in (KAFKA, EMBEDDED, DURABLE), contender.is_ours or name == "SDK tool runner"
    # Kafka's JVM compiles its hot paths only after some thousands of requests.
    await measures.load(contender, 4, 2, paced=False)
    for _ in range((2 if quick else 24) if name == KAFKA else 1):
        await measures.load(contender, 20, 5 if contender.is_ours else 1, paced=False)
    if contender.is_ours and not quick:
        found["megabytes"] = await measures.megabytes(contender, measures.load(contender, 200, 1, spread=4))

    alone = [measures.load(contender, 3 if quick else 7, 1, spread=1.3)]
    if predicts:
        alone.append(measures.load(contender, 3 if quick else 7, 1, page=_SEARCH_BOX, spread=1.1))
    plain, *predicted = await asyncio.gather(*alone)
    found["turn"], found["card"] = measures.median(plain, "whole"), measures.median(plain, "first_card")
    for timings in predicted:
        found["predicted_turn"] = measures.median(timings, "whole")
        found["predicted_card"] = measures.median(timings, "first_card")
    found["cost"] = await measures.cost(contender, model, loaded)
    if predicts:
        found["predicted_cost"] = await measures.cost(contender, model, loaded, predicted=True)
    if durable or not quick:
        found["long_cpu"], found["stored"] = await measures.long_conversations(contender, 1 if quick else 4)
        found["transcript"] = len(json.dumps(model.last_prompt.messages, separators=(",", ":")))
        if contender.is_ours and not quick:
            found["cpu_with_extraction"] = await measures.paced_cpu(contender, 5, extraction=True)
        found["cpu"] = await measures.paced_cpu(contender, 2 if quick else 5)
    if durable and not (quick and name == KAFKA):
        busiest = max(ms for process, ms in found["cpu"].items() if process != "mongod")
        guess = min(round(1.2 * workload.FLOOR * 1000 / busiest), 400)
        found["capacity"] = await measures.capacity(
            contender, found["turn"], guess, 2 if quick else 4, stop_once_held=quick and contender.is_ours
        )
    if contender.is_ours and not quick:
        found["megabytes_after"] = contender.megabytes()
    return found


async def run(folder, quick, names):
    found, loaded, recording = {}, {}, None
    for number, name in enumerate(names):
        began, own = time.monotonic(), folder / str(number)
        own.mkdir()
        async with Metered() as model:
            if name in contenders.PEERS:
                starting = contenders.peer(name, own, model.url, recording)
            else:
                starting = contenders.shophand(
                    name, own, model.url, padding(), kafka=name == KAFKA, optimising=not quick
                )
            async with starting as contender:
                recording = recording or await record(contender, model)
                found[name] = await measure(contender, model, loaded, quick)
        print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)
    sizes = [len(text) for name, text in recording["results"].items() if name in workload.READS]
    print(
        f"System prompt {len(recording['system']):,} characters, {len(recording['tools'])} tools, reads {sizes}."
    )
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer turns and a coarser capacity search")
    parser.add_argument("--only", nargs="+", help="words from contenders' names; peers need a Shophand first")
    given = parser.parse_args()
    everyone = [EMBEDDED, KAFKA, *(it for it in contenders.PEERS if not (given.quick and it == DELTAS))]
    names = [name for name in everyone if not given.only or any(word in name for word in given.only)]
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}. The model is a stand-in.")
    with TemporaryDirectory(prefix="shophand-bench-") as folder:
        found = uvloop.run(run(Path(folder), given.quick, names))
    show(found)
    if names == everyone:
        print(json.dumps(ratios(found)))


if __name__ == "__main__":
    main()
