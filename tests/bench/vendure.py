"""Times the Vendure backend on the sample catalog with 1,000 more variants: `python -m tests.bench vendure`.

Vendure runs on sql.js, so most of each figure is a database slower than a shop's.
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from pymongo import MongoClient

from shophand.backend.catalog import SearchQuery
from shophand.backend.contract import Nothing
from shophand.backend.listings import Limit, ListingQuery
from shophand.backend.staff_changes import SetPrices
from shophand.clock import new_id
from shophand.settings import load_settings
from tests.adapters.shop import caller, usd
from tests.support.agent import BOSS
from tests.vendure.engine import running_vendure
from tests.vendure.harness import item, open_vendure

PRODUCTS, SIZES = 50, 20


def named(name):
    return {"translations": [{"languageCode": "en", "name": name}]}


def add_socks(admin):
    sizes = named("Size") | {
        "code": "sock",
        "options": [named(f"S{n}") | {"code": f"s{n}"} for n in range(SIZES)],
    }
    group = admin.do("createProductOptionGroup", "CreateProductOptionGroupInput!", sizes, "id options { id }")
    link = "mutation($p: ID!, $g: ID!) { addOptionGroupToProduct(productId: $p, optionGroupId: $g) { id } }"
    for n in range(PRODUCTS):
        text = {"languageCode": "en", "name": f"Sock {n}", "slug": f"sock-{n}", "description": ""}
        product = admin.do("createProduct", "CreateProductInput!", {"translations": [text]})["id"]
        admin(link, p=product, g=group["id"])
        each = named(f"Sock {n}") | {"productId": product, "sku": "SOCK", "price": 500, "stockOnHand": 9}
        variants = [each | {"optionIds": [option["id"]]} for option in group["options"]]
        admin.do("createProductVariants", "[CreateProductVariantInput!]!", variants)
    while admin("{ jobs(options: {filter: {isSettled: {eq: false}}}) { totalItems } }")["totalItems"]:
        time.sleep(0.5)


async def measure(settings, engine):
    async with open_vendure(settings, engine.options()) as vendure:
        ann, boss = caller(), caller(BOSS)
        socks = (await vendure.listings.find(boss, ListingQuery(query="sock"))).keys
        prices = SetPrices(items=[item(key, price=usd("4.50")) for key in socks])
        await vendure.put(socks[0], 1)
        calls = {
            "search, 8 products": lambda: vendure.catalog.search(ann, SearchQuery(query="camera")),
            "read a cart": lambda: vendure.cart.get(ann, Nothing()),
            f"find {len(socks):,} variants": lambda: vendure.listings.find(boss, ListingQuery(query="sock")),
            "low stock": lambda: vendure.inventory.low(boss, Limit()),
            f"preview {len(socks):,} prices": lambda: vendure.price_changes.preview(boss, prices),
        }
        for name, call in calls.items():
            times = []
            for _ in range(3):
                wall, cpu = time.perf_counter(), time.process_time()
                await call()
                times.append((time.perf_counter() - wall, time.process_time() - cpu))
            wall, cpu = (statistics.median(it) * 1000 for it in zip(*times, strict=True))
            print(f"{name}: {wall:,.0f} ms, of which {cpu:,.0f} ms of the adapter's CPU")


def main():
    settings = load_settings().changed(mongodb={"database": f"bench_{new_id()}"}, kafka={"servers": None})
    with tempfile.TemporaryDirectory() as folder, running_vendure(Path(folder)) as engine:
        add_socks(engine.admin)
        try:
            asyncio.run(measure(settings, engine))
        finally:
            with MongoClient(settings.mongodb.url.get_secret_value()) as mongodb:
                mongodb.drop_database(settings.mongodb.database)


if __name__ == "__main__":
    main()
