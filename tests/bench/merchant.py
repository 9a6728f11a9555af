"""Times sales queries over a million order lines, and staging a 1,000-line price change through its tool.

    python -m tests.bench merchant [--lines N] [--products N] [--keep]

On a MongoDB that the settings name, `--keep` leaves its database, and a later run then skips the loading.
Every order is in the sales figures, but only the first day's and the last month's are stored as orders too,
as no sales query reads those.
"""

import argparse
import asyncio
import gc
import math
import random
import statistics
import time
from datetime import timedelta
from itertools import accumulate

from shophand.backend.analytics import SalesQuery
from shophand.backend.listings import Limit
from shophand.clock import now
from shophand.settings import load_settings
from shophand.store import open_store
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.order import Order, OrderLine
from shophand_adapters.builtin.orders import ORDER_TABLES, OrderWriter, book_name, open_orders, write_orders
from shophand_adapters.builtin.parts import PerShop
from shophand_adapters.builtin.parts.analytics import BuiltinAnalytics
from shophand_adapters.builtin.parts.inventory import BuiltinInventory, InventoryOptions
from shophand_adapters.builtin.parts.order_alerts import AlertOptions, BuiltinOrderAlerts
from shophand_agent.toolkits.merchant.periods import baseline_of, named_period
from shophand_evals.standin import Scripted, StandIn
from tests.adapters.shop import listing, usd, variant
from tests.merchant.office import HOME, caller, day, open_office, sell

DAYS, LINES_AN_ORDER, REPEATS = 400, 4, 5
TARGET_MS = 200
QUERIES = [
    ("last_30_days", {}),
    ("last_12_months", {"by": "month"}),
    ("last_90_days", {"by": "day"}),
    ("last_90_days", {"by": "category"}),
    ("last_90_days", {"by": "brand", "sort": "drop"}),
    ("last_90_days", {"by": "day", "where": {"channel": "email"}}),
    ("last_90_days", {"by": "day", "where": {"product": "p7"}}),
    ("last_7_days", {"by": "product"}),
    ("last_30_days", {"by": "product"}),
    ("last_90_days", {"by": "product", "sort": "drop"}),
    ("last_12_months", {"by": "product"}),
    ("last_30_days", {"by": "product", "where": {"category": "Aisle 3"}}),
    ("last_30_days", {"by": "product", "where": {"channel": "email"}}),
    ("last_90_days", {"by": "channel", "where": {"category": "Aisle 3"}}),
    ("last_90_days", {"by": "channel", "where": {"product": "p700"}}),
    ("last_90_days", {"by": "brand", "where": {"channel": "email", "country": "US"}}),
    ("last_12_months", {"by": "product", "where": {"channel": "email"}}),
]


def catalog(products):
    return [
        listing(
            f"p{n}",
            title=f"{'Mug' if n < 1000 else 'Bowl'} {n}",
            description="Stoneware, glazed by hand and safe in a dishwasher. " * 8,
            category=f"Floor {n % 5} > Aisle {n % 50}",
            brand=f"Brand {n % 200}",
            variants=[variant(10 + n % 90, id=f"v{n}", cost=usd(4), stock=n % 300)],
        )
        for n in range(products)
    ]


async def load(store, listings, lines):
    dice = random.Random(1)
    gc.disable()
    await store.prepare(*ORDER_TABLES)
    await load_catalog(store, "demo", listings)
    sellable = [OrderLine.of(it, it.variants[0], 1, it.variants[0].price) for it in listings]
    appeal = list(accumulate(1 / (rank + 100) for rank in range(len(listings))))

    def orders_of(ago):
        return [
            Order(
                id=f"{ago}-{n}",
                number=f"#{ago}-{n}",
                customer_id=f"c{dice.randrange(100_000)}",
                status="pending" if ago < 4 else "delivered",
                placed_at=now() - timedelta(days=ago),
                day=day(ago),
                lines=dice.choices(sellable, cum_weights=appeal, k=LINES_AN_ORDER),
                address=HOME,
                channel=dice.choice(["search", "direct", "email", "social"]),
            )
            for n in range(lines // LINES_AN_ORDER // DAYS)
        ]

    for ago in (*range(1, 31), DAYS):
        await sell(store, *orders_of(ago))
    book = OrderWriter(store, "demo", book_name(demo=False))
    for first in range(31, DAYS, 15):
        await book.count_sales([it for ago in range(first, min(first + 15, DAYS)) for it in orders_of(ago)])
    gc.enable()


async def report(name, run, target=TARGET_MS):
    await run()
    walls, began = [], time.process_time()
    for _ in range(REPEATS):
        start = time.perf_counter()
        await run()
        walls.append((time.perf_counter() - start) * 1000)
    cpu, median = (time.process_time() - began) * 1000 / REPEATS, statistics.median(walls)
    print(
        f"{name:62}{median:8.0f}{min(walls):8.0f}{cpu:8.0f}  {'over' if median > target else ''}", flush=True
    )


async def time_queries(store):
    analytics = BuiltinAnalytics(store)
    print(f"{'ms':62}{'median':>8}{'best':>8}{'our CPU':>8}")
    for name, more in QUERIES:
        period = named_period(name, day(0))
        metrics, baseline = ["revenue", "orders", "average_order"], baseline_of(period, "previous", name)
        query = SalesQuery(metrics=metrics, period=period, baseline=baseline, **more)
        label = " ".join(
            [name, *(f"{k}={v}" for k, v in (more | more.get("where", {})).items() if k != "where")]
        )
        await report(label, lambda query=query: analytics.sales(caller(), query))
    inventory = BuiltinInventory(store, PerShop(InventoryOptions(), {}))
    await report("low stock", lambda: inventory.low(caller(), Limit()))
    alerts = BuiltinOrderAlerts(store, PerShop(AlertOptions(), {}))
    await report("order alerts", lambda: alerts.open(caller(), Limit(limit=10)))

    async def cancel_or_restore(book):
        order = await book.get("1-1")
        order.status = "pending" if order.status == "cancelled" else "cancelled"
        await book.save(order)

    await report("writing one order", lambda: write_orders(store, "demo", cancel_or_restore))


async def time_staging(settings):
    async with StandIn(Scripted()) as model, open_office(settings, model, []) as office:
        rules = [{"items": await office.find("mug"), "percent": -5}]

        async def stage():
            change = await office.use("stage_price_change", rules=rules)
            assert change["more_lines"] + len(change["lines"]) == 1000
            await office.use("discard_change", change=change["ref"])

        await report("two whole turns: stage 1,000 prices, then discard them", stage, target=math.inf)
        calls = [e for event in office.shop.audit for e in event.entries if e.name == "stage_price_change"]
        times = sorted(call.ms for call in calls)
        print(f"{'stage_price_change alone (target 1,000)':62}{statistics.median(times):8.0f}{times[0]:8.0f}")


async def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--products", type=int, default=5000)
    parser.add_argument("--keep", action="store_true")
    args = parser.parse_args()
    settings = load_settings().changed(mongodb={"database": f"bench_merchant_{args.lines}_{args.products}"})
    async with open_store(settings.mongodb) as store:
        try:
            if not await (await open_orders(store, "demo")).count({}, limit=1):
                await load(store, catalog(args.products), args.lines)
            await time_queries(store)
            await time_staging(settings)
        finally:
            if not args.keep:
                await store.command("dropDatabase")


if __name__ == "__main__":
    asyncio.run(main())
