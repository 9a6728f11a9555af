"""The audit service's CPU time and bytes per turn, and a report's time over many turns.

    python -m tests.bench.audit [--turns 1000000]

It uses the MongoDB of the settings, in a database of its own that it drops.
"""

import argparse
import asyncio
import json
import random
import time

from shophand.audit import listing
from shophand.audit.records import RECORDS
from shophand.audit.summing import summed
from shophand.audit.tallies import TALLIES
from shophand.clock import new_id
from shophand.events.audit import AUDIT
from shophand.settings import load_settings
from shophand_audit.gathering import MAX_BATCH
from shophand_audit.keeping import COUNTED
from shophand_audit.service import Auditor
from tests.audit.harness import last, skill, turn
from tests.support.servers import runtime_for

DAYS = 90
TURNS_A_CONVERSATION = 4
TRICKLE = 20


def batch(first, size, of):
    """As they come off the bus. Two releases run on every day, and one search in twenty finds nothing."""
    dice = random.Random(first)
    for n in range(first, first + size):
        conversation = n // TURNS_A_CONVERSATION
        tools = [
            ("search_products", "ok", {"by": "model", "found": 0 if dice.random() < 0.05 else 6}),
            ("present_products", dice.choice(["ok"] * 20 + ["bad_ref"]), {"by": "model"}),
            skill(f"skill-{dice.randrange(10)}"),
        ]
        ago, ms = DAYS - 1 - n * DAYS // of, round(dice.lognormvariate(8, 0.7))
        event = turn(
            f"{conversation:024}",
            f"guest:{conversation:024}",
            f"release-{conversation % 2:04}",
            ago,
            ms,
            tools,
        )
        yield event.model_dump_json(exclude_none=True).encode()


async def store(auditor, values):
    """The CPU seconds that this process took to decode and store them."""
    began = time.process_time()
    await asyncio.gather(*(auditor.handle(AUDIT.decode(value)) for value in values))
    return time.process_time() - began


async def timed(work):
    began, cpu = time.perf_counter(), time.process_time()
    await work
    return {
        "ms": round((time.perf_counter() - began) * 1000),
        "cpu_ms": round((time.process_time() - cpu) * 1000),
    }


async def main(turns):
    settings = load_settings().changed(
        mongodb={"database": f"bench_{new_id()[:8]}"}, kafka={"servers": None}, audit={"gather_seconds": 0}
    )
    async with runtime_for(settings) as runtime:
        try:
            await runtime.store.prepare(RECORDS, TALLIES, COUNTED)
            auditor = Auditor(runtime)
            await auditor.join()
            figures = {"turns": turns, "cpu_ms_per_turn_by_batch_size": {}}
            done = 0
            for size, count in ((1, 20), (TRICKLE, 20 * TRICKLE), (MAX_BATCH, turns - 20 * (TRICKLE + 1))):
                starts = range(done, done + count, size)
                done += count
                cpu = sum([await store(auditor, list(batch(n, min(size, done - n), turns))) for n in starts])
                figures["cpu_ms_per_turn_by_batch_size"][size] = round(cpu * 1000 / count, 2)
            stats = await runtime.store.command("dbStats")
            figures["bytes_per_turn"] = {it: round(stats[it] / turns) for it in ("dataSize", "indexSize")}
            reading = (runtime.store, "demo", last(DAYS))
            assert (await summed(*reading)).total.turns == turns
            figures["figures_of_90_days"] = await timed(summed(*reading))
            figures["approvals"] = await timed(listing.approvals(*reading, 200))
            figures["searches_without_their_words"] = await timed(listing.empty_searches(*reading, 200))
            print(json.dumps(figures))
        finally:
            await runtime.store.command("dropDatabase")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100_000, help="at least 1000")
    asyncio.run(main(parser.parse_args().turns))
