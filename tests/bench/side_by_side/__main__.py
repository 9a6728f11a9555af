"""Shophand beside its peers on one workload: `make bench`. docs/performance.md explains each figure."""

import argparse
import json
import os
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from shophand.settings import Settings
from shophand_agent.profiles import build_profiles
from shophand_agent.service import built_in_toolkits
from tests.bench.side_by_side import contenders, measures, workload
from tests.bench.side_by_side.metered import Metered
from tests.bench.side_by_side.race import Race
from tests.bench.side_by_side.report import DELTAS, EMBEDDED, KAFKA, ratios, show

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


def padding():
    """How much of a shop's own prompt brings ours to the workload's size."""
    profile = build_profiles(Settings(), {"demo": dict.fromkeys(_CAPABILITIES, "")}, built_in_toolkits())
    return workload.SYSTEM_CHARS - len(profile["demo", "shopper"].release.system)


async def record(contender):
    await measures.Conversation(contender).turn(workload.message(paced=False, adds=True))
    prompt = contender.model.last_prompt
    results = {it.input.get("query", it.name).split()[0]: it.text for it in prompt.results}
    sizes = [len(text) for name, text in results.items() if name in workload.READS]
    print(
        f"System prompt {len(prompt.system):,} characters, {len(prompt.body['tools'])} tools, reads {sizes}."
    )
    return {"system": prompt.system, "tools": prompt.body["tools"], "results": results}


async def run(folder, quick, names):
    """All stay up throughout, so that figures which are compared can be taken close together."""
    running, recording = {}, None
    async with AsyncExitStack() as stack:
        for number, name in enumerate(names):
            (own := folder / str(number)).mkdir()
            model = await stack.enter_async_context(Metered())
            if name in contenders.PEERS:
                starting = contenders.peer(name, own, model, recording)
            else:
                starting = contenders.shophand(
                    name, own, model, padding(), kafka=name == KAFKA, optimising=not quick
                )
            running[name] = await stack.enter_async_context(starting)
            recording = recording or await record(running[name])
        return await Race(running, quick).run()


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
