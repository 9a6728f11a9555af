"""The audit service's CPU time and bytes per turn, and how the work of a report grows with the turns.

    python -m tests.bench audit [--turns 50000]

It uses the MongoDB of the settings, in a database of its own that it drops.
"""

import argparse
import asyncio
import random
import time

from shophand.audit import listing
from shophand.audit.records import RECORDS
from shophand.audit.summing import summed
from shophand.audit.tallies import TALLIES
from shophand.clock import new_id
from shophand.conversations import STEPS
from shophand.events.audit import AUDIT
from shophand.gathering import MAX_BATCH
from shophand.settings import load_settings
from shophand.store import Table
from shophand_audit.keeping import COUNTED
from shophand_audit.service import Auditor
from tests.audit.harness import change, last, skill, turn
from tests.support.servers import runtime_for

DAYS = 90
TURNS_A_CONVERSATION = 4
TRICKLE = 20


def batch(first, size):
    """As they come off the bus. Two releases run every day; one turn in twenty finds nothing, and one a change."""
    dice = random.Random(first)
    for n in range(first, first + size):
        conversation = n // TURNS_A_CONVERSATION
        tools = [
            ("search_products", "ok", {"by": "model", "found": 0 if dice.random() < 0.05 else 6}),
            ("present_products", dice.choice(["ok"] * 20 + ["bad_ref"]), {"by": "model"}),
            skill(f"skill-{dice.randrange(10)}"),
        ]
        ago, ms = conversation % DAYS, round(dice.lognormvariate(8, 0.7))
        event = turn(
            f"{conversation:024}",
            f"guest:{conversation:024}",
            f"release-{conversation // DAYS % 2:04}",
            ago,
            ms,
            tools,
        )
        yield event.model_dump_json(exclude_none=True).encode()
        if n % 20 == 0:
            decided = change(f"chg_{n}", "applied", 3, approvers="staff:bo@gateway")
            decided.entries[0].at = event.entries[0].at
            yield decided.model_dump_json(exclude_none=True).encode()


async def store(auditor, values):
    """The CPU seconds that this process took to decode and store them."""
    began = time.process_time()
    await asyncio.gather(*(auditor.handle(AUDIT.decode(value)) for value in values))
    return time.process_time() - began


async def print_reports(store, turns):
    """MongoDB's profiler says how much it read, which a busy machine does not inflate."""
    reading, seen = (store, "demo", last(DAYS)), store.across_shops(Table("system.profile"))
    for name, read in {
        "figures": lambda: summed(*reading),
        "approvals": lambda: listing.approvals(*reading, 200),
        "searches": lambda: listing.empty_searches(*reading, 200),
    }.items():
        await store.command("profile", 2)
        began = time.perf_counter()
        await read()
        ms = (time.perf_counter() - began) * 1000
        await store.command("profile", 0)
        commands = await seen.find({})
        await store.command("drop", "system.profile")
        keys, documents = (sum(it.get(n, 0) for it in commands) for n in ("keysExamined", "docsExamined"))
        print(f"{turns:>9,}  {name:<12}{ms:>6.0f}{keys:>12,}{documents:>16,}")


async def main(turns):
    settings = load_settings().changed(
        mongodb={"database": f"bench_{new_id()[:8]}"}, kafka={"servers": None}, audit={"gather_seconds": 0}
    )
    async with runtime_for(settings) as runtime:
        try:
            await runtime.store.prepare(RECORDS, TALLIES, COUNTED, STEPS)
            auditor = Auditor(runtime)
            await auditor.join()
            done, costs = 0, {}

            async def add(size, count):
                nonlocal done
                starts, end = range(done, done + count, size), done + count
                cpu = [await store(auditor, list(batch(n, min(size, end - n)))) for n in starts]
                done, costs[size] = end, sum(cpu) * 1000 / count

            print(f"{'Turns':>9}  {'90 days of':<12}{'ms':>6}{'Keys read':>12}{'Documents read':>16}")
            await add(1, 20)
            await add(TRICKLE, 20 * TRICKLE)
            for total in (turns // 10, turns):
                await add(MAX_BATCH, total - done)
                await print_reports(runtime.store, total)
            assert (await summed(runtime.store, "demo", last(DAYS))).total.turns == turns
            for size, ms in costs.items():
                print(f"CPU a turn in batches of {size}: {ms:.2f} ms")
            stats = await runtime.store.command("dbStats")
            print(
                f"Bytes a turn: {stats['dataSize'] / turns:.0f}, and {stats['indexSize'] / turns:.0f} of indexes"
            )
        finally:
            await runtime.store.command("dropDatabase")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=50_000, help="at least 5000")
    asyncio.run(main(parser.parse_args().turns))
