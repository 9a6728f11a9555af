"""Loads a generated catalog into the built-in shop, and times its searches against the 50 ms target.

    python -m tests.bench builtin_search [--variants 100000] [--per-product 1]

It uses the MongoDB of the settings, in a database of its own that it drops. One variant a product is the
hardest shape. "first" is a query's first run, before its words' counts are cached; "cpu" is this process and
the server together, which a busy machine inflates less than the other two.
"""

import argparse
import asyncio
import itertools
import random
import resource
import statistics
import time

from shophand.backend.catalog import ProductId, SearchQuery
from shophand.backend.contract import Caller
from shophand.clock import new_id
from shophand.identity import Actor
from shophand.money import Money
from shophand.settings import load_settings
from shophand.store import Table, open_store
from shophand_adapters.builtin.listings import Listing, ListingVariant, load_catalog
from shophand_adapters.builtin.parts.catalog import BuiltinCatalog
from shophand_adapters.builtin.products import stable_id

TARGET_MS = 50
RUNS = 7
KINDS = "tent jacket glove lamp boot chair knife blanket pot hose перчатки рюкзак".split()  # noqa: SIM905
KINDS += [f"kind{n}" for n in range(28)]
QUALITIES = "classic light waterproof wool steel folding warm compact large organic".split()  # noqa: SIM905
WORDS = ["quality", "design", "durable", *(f"word{n}" for n in range(20_000))]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

QUERIES = {
    "one word": {"query": "tents"},
    "two words": {"query": "waterproof jackets"},
    "Russian": {"query": "перчаток"},
    "rare word": {"query": "word15000"},
    "word in most descriptions": {"query": "quality"},
    "three common words": {"query": "durable quality design"},
    "common and title word": {"query": "quality folding chair"},
    "partial, unknown word": {"query": "unobtainium lamp"},
    "partial, never together": {"query": "tent jacket"},
    "partial, common words": {"query": "wool steel"},
    "the same, cheapest": {"query": "wool steel", "sort": "price_low"},
    "common words, seldom met": {"query": "word40 word30", "sort": "rating"},
    "browse": {},
    "browse, cheapest": {"sort": "price_low"},
    "browse, dearest": {"sort": "price_high"},
    "browse, rating": {"sort": "rating"},
    "browse, price range": {"min_price": 700, "max_price": 705},
    "browse, cheapest over 900": {"min_price": 900, "sort": "price_low"},
    "category, cheapest": {"category": "tent", "sort": "price_low", "in_stock": True},
    "common word, cheapest": {"query": "quality", "sort": "price_low"},
    "common word, rating": {"query": "quality", "sort": "rating"},
    "every filter": {
        "query": "warm",
        "brand": "Brand 7",
        "options": {"Size": "M"},
        "max_price": 300,
        "in_stock": True,
    },
    "last page": {"query": "classic", "offset": 1000},
}


def listings(variants, per_product):
    dice = random.Random(1)
    for number in range(variants // per_product):
        kind, cents, size = dice.choice(KINDS), dice.randrange(200, 100_000), dice.randrange(4)
        yield Listing(
            handle=f"product-{number}",
            title=f"{dice.choice(QUALITIES)} model{dice.randrange(5000)} {kind}",
            description=" ".join(dice.choices(WORDS, cum_weights=ZIPF, k=40)),
            brand=f"Brand {dice.randrange(50)}",
            category=f"Goods > {kind}",
            reviews=[{"rating": dice.randint(1, 5), "text": "Fine."}] * (number % 3 == 0),
            variants=[
                ListingVariant(
                    sku=f"SKU{number}x{position}",
                    options={
                        "Size": ["S", "M", "L", "XL"][(size + position) % 4],
                        "Pack": str(position // 4),
                    },
                    price=Money.from_minor(cents + 100 * position, "USD"),
                    stock=dice.randrange(8),
                )
                for position in range(per_product)
            ],
        )


async def measure(store, name, call):
    async def timed():
        started = time.perf_counter()
        await call()
        return (time.perf_counter() - started) * 1000

    first = await timed()
    cpu = time.process_time()
    median = statistics.median([await timed() for _ in range(RUNS)])
    cpu = (time.process_time() - cpu) * 1000 / RUNS
    await store.command("profile", 2)
    await call()
    await store.command("profile", 0)
    steps = await store.across_shops(Table("system.profile")).find({})
    await store.command("drop", "system.profile")
    cpu += sum(step.get("cpuNanos", 0) for step in steps) / 1e6
    read = sum(step.get("docsExamined", 0) for step in steps)
    verdict = "" if median < TARGET_MS else "over"
    print(f"{name:28}{first:8.1f}{median:8.1f}{cpu:8.1f}{read:11,}  {verdict}", flush=True)


async def main(variants, per_product):
    settings = load_settings().changed(mongodb={"database": f"bench_{new_id()}"})
    caller = Caller(shop="bench", actor=Actor(id="1"))
    async with open_store(settings.mongodb) as store:
        try:
            started, cpu = time.perf_counter(), time.process_time()
            loaded = await load_catalog(store, "bench", listings(variants, per_product))
            print(
                f"Generated and loaded {loaded.products:,} products with {loaded.variants:,} variants in "
                f"{time.perf_counter() - started:.1f} s ({time.process_time() - cpu:.1f} s of CPU here, "
                f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB)"
            )
            print(f"{'ms':28}{'first':>8}{'median':>8}{'cpu':>8}{'documents':>11}")
            catalog = BuiltinCatalog(store)
            for name, fields in QUERIES.items():
                await measure(
                    store, name, lambda fields=fields: catalog.search(caller, SearchQuery(**fields))
                )
            await measure(
                store, "substitutes", lambda: catalog.find(caller, ProductId(id=stable_id("product-1")))
            )
        finally:
            await store.command("dropDatabase")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", type=int, default=100_000)
    parser.add_argument("--per-product", type=int, default=1)
    asyncio.run(main(**vars(parser.parse_args())))
