"""What reading memory adds to a turn: `python -m tests.bench memory_read [FACTS_IN_ALL] [FACTS_OF_THE_PERSON]`.

It works in a database of its own, which it drops.
"""

import asyncio
import random
import statistics
import sys
import time
from functools import partial

from shophand.clock import new_id
from shophand.memory.facts import FACTS
from shophand.memory.reading import Memory
from shophand.settings import load_settings
from shophand.store import Table, open_store
from tests.memory.harness import fact

WORDS = [f"word{n}x" for n in range(1500)]
CATEGORIES = ["constraint"] * 1 + ["size"] * 4 + ["household"] * 15 + ["preference"] * 70 + ["plan"] * 10
READS = 500


def some_words(chance, count):
    """A few words are in most facts and most messages, as in a real language."""
    return chance.choices(WORDS, [1 / (rank + 10) for rank in range(len(WORDS))], k=count)


def facts_for(chance, person, count, cues):
    made = (
        fact(
            f"key_{n}", " ".join(some_words(chance, 3)), CATEGORIES[n % 100], some_words(chance, cues), ago=n
        )
        for n in range(count)
    )
    return [it.document(person) for it in made]


async def cpu_of(store, read):
    """Milliseconds of CPU, which a busy machine inflates far less than it does the clock."""
    await store.command("profile", 2)
    own = []
    for _ in range(100):
        began = time.process_time()
        await read()
        own.append(time.process_time() - began)
    await store.command("profile", 0)
    seen = await store.across_shops(Table("system.profile")).find({"command.aggregate": FACTS.name})
    return statistics.median(it["cpuNanos"] for it in seen) / 1e6, statistics.median(own) * 1000


async def main(total=200_000, own=500):
    chance, settings = random.Random(1), load_settings().changed(mongodb={"database": f"bench_{new_id()}"})
    async with open_store(settings.mongodb) as store:
        try:
            facts, others = store.of(FACTS, "demo"), facts_for(chance, "", 20, cues=2)
            for first in range(0, (total - own) // 20, 500):
                people = range(first, min(first + 500, (total - own) // 20))
                await facts.insert(
                    *(
                        it | {"_id": f"{n}/{it['key']}", "person": f"shopper:{n}"}
                        for n in people
                        for it in others
                    )
                )
            await facts.insert(*facts_for(chance, "shopper:ann", own, cues=24))
            await store.prepare(FACTS)
            memory = Memory(store, "demo", "shopper:ann")
            held = [it.version for it in (await memory.recall(settings.memory, WORDS[0])).needed]
            read, reads, pings = partial(memory.recall, settings.memory, versions=held), [], []
            for _ in range(READS):
                text, began = " ".join(some_words(chance, 6)), time.perf_counter()
                await read(text)
                reads.append(time.perf_counter() - began)
                await store.command("ping")
                pings.append(time.perf_counter() - began - reads[-1])
            print(f"{await facts.count({}):,} facts, {own} of them the person's, {READS} reads")
            for name, times in (("read", reads), ("bare round trip", pings)):
                cuts = statistics.quantiles(times, n=20)
                print(
                    f"{name}: p5 {cuts[0] * 1000:.2f}, median {cuts[9] * 1000:.2f}, p95 {cuts[18] * 1000:.2f} ms"
                )
            server, client = await cpu_of(store, lambda: read(" ".join(some_words(chance, 6))))
            print(f"median CPU of a read: {server:.2f} ms in MongoDB, {client:.2f} ms here")
        finally:
            await store.command("dropDatabase")


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
