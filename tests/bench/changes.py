"""Times staging, applying and listing changes: `python -m tests.bench changes [--changes N]`.

Prices are changed in the built-in shop.
"""

import argparse
import asyncio
import statistics
import time
from datetime import timedelta

from shophand.changes.kind import all_kinds
from shophand.changes.ledger import CHANGES
from shophand.clock import new_id
from shophand.identity import Actor
from shophand.settings import Settings, load_settings
from shophand_adapters import service as adapters
from shophand_adapters.backends import routes
from shophand_adapters.builtin.listings import load_catalog
from shophand_approval import service as approval
from tests.adapters.shop import listing
from tests.approval.office import ANN, People, staff, with_approval
from tests.support.servers import runtime_for


async def timed(name, work, times=7):
    wall, cpu = [], time.process_time()
    for turn in range(times):
        began = time.perf_counter()
        await work(turn)
        wall.append((time.perf_counter() - began) * 1000)
    spent = (time.process_time() - cpu) * 1000 / times
    print(f"{name:<46} median {statistics.median(wall):6.0f} ms, worst {max(wall):6.0f}, CPU {spent:5.0f}")


def repricing(first, count):
    price = {"amount": "90", "currency": "USD"}
    names = (f"item-{n}" for n in range(first, first + count))
    return "price", {"items": [{"product_id": name, "variant_id": name, "price": price} for name in names]}


async def fill_ledger(office, total):
    """Copies of one real record: mostly applied, of every kind, by 500 people of 50 sellers."""
    records, kinds = office.runtime.store.of(CHANGES, "demo"), list(all_kinds())
    done = await office.do(repricing(3000, 3))
    model = await records.find_one({"_id": done.id}, projection={"outbox": 0})

    def copy(n):
        when, change = done.created_at - timedelta(minutes=n), f"chg_{n:024}"
        status = "pending" if n % 97 == 0 else "outcome_unknown" if n % 20_011 == 0 else "applied"
        who = {"person": f"staff:{n % 500}", "seller": f"s{n % 50}", "kind": kinds[n % len(kinds)]}
        position = f"{when:%Y%m%d%H%M%S%f}-{change}"
        return model | who | {"_id": change, "id": change, "status": status, "position": position}

    for start in range(0, total, 5000):
        await records.insert(*map(copy, range(start, min(start + 5000, total))))
    return copy(total * 9 // 10)["position"]


async def measure(office, total):
    deep = await fill_ledger(office, total)
    staged = []

    async def stage(turn):
        staged.append(await office.stage(repricing(turn * 1000, 1000)))

    async def apply(turn):
        assert (await office.decide(staged[turn], apply=True)).status == "applying"
        while (await office.ledger.record("demo", staged[turn].id, brief=True)).status == "applying":  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        assert (await office.ledger.record("demo", staged[turn].id, brief=True)).status == "applied"

    await timed("stage 1 line", lambda _: office.stage(repricing(3003, 1)))
    await timed("stage 1,000 lines", stage, times=3)
    lists = {
        "inbox": (ANN, {"statuses": ["pending"]}),
        "history": (ANN, {}),
        "history, nine tenths down": (ANN, {"after": deep}),
        "a rare status": (ANN, {"statuses": ["outcome_unknown", "partly_applied"]}),
        "one permission's inbox": (staff("kim", "stock"), {"statuses": ["pending"]}),
        "a seller's history": (staff("nia", seller="s7"), {}),
        "a seller with no changes": (staff("nia", seller="new"), {}),
        "one person's own": (staff("7"), {"own": True}),
        "a shopper with no changes": (Actor(id="new"), {}),
    }
    for name, (who, query) in lists.items():
        await timed(f"list {name}", lambda _, w=who, q=query: office.ledger.page("demo", w, **q))
    await timed("approve and apply 1,000 lines", apply, times=3)


async def main(total):
    given, name = load_settings(), f"bench_{new_id()[:12]}"
    kafka = {"servers": given.kafka.servers, "prefix": f"{name}.", "partitions": 1}
    settings = Settings().changed(mongodb={"url": given.mongodb.url, "database": name}, kafka=kafka)
    async with runtime_for(with_approval(settings)) as runtime:
        await load_catalog(runtime.store, "demo", [listing(f"item-{n}", 100, stock=5) for n in range(3004)])
        await adapters.start(runtime)
        await approval.start(runtime, routes(runtime.settings))
        office = People(runtime)
        await runtime.start()
        print(f"{total:,} changes in the ledger, on {'Kafka' if given.kafka.servers else 'the embedded bus'}")
        try:
            await measure(office, total)
        finally:
            await office.runtime.store.command("dropDatabase")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=100_000)
    asyncio.run(main(parser.parse_args().changes))
