"""Whether the adapters' process keeps anything for each request: `python -m tests.bench.adapter_memory [ROUNDS]`.

Needs SHOPHAND_MONGODB__URL and SHOPHAND_KAFKA__SERVERS. The service runs in a child process, on the demo
shop. Every shopper, conversation and search is new, as that is what would fill a structure with no bound.
"""

import asyncio
import gc
import multiprocessing
import sys
import tracemalloc
from contextlib import suppress

import psutil
from pymongo import MongoClient

import shophand_adapters.service
from shophand.backend.cart import CartEditing, Carts, EditCart
from shophand.backend.catalog import Catalog, SearchQuery
from shophand.backend.client import BackendClient
from shophand.backend.contract import Caller, Nothing
from shophand.clock import new_id
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.settings import load_settings
from shophand_adapters.backends import routes
from shophand_cli.groundwork import stock
from tests.support.servers import runtime_for

SHOPPERS, AT_ONCE = 400, 8
"""In one round. Each makes three requests."""


async def serve(settings, orders):
    async with runtime_for(settings, "adapters") as runtime:
        await shophand_adapters.service.start(runtime)
        await runtime.start()
        orders.send("ready")
        tracemalloc.start()
        snapshots = []
        while await asyncio.to_thread(orders.recv):
            gc.collect()
            resident = psutil.Process().memory_info().rss - tracemalloc.get_tracemalloc_memory()
            own = [tracemalloc.Filter(False, tracemalloc.__file__)]
            lines = tracemalloc.take_snapshot().filter_traces(own).statistics("lineno")
            snapshots.append({str(it.traceback): it.size for it in lines})
            heap = sum(size for at, size in snapshots[-1].items() if __file__ not in at)
            orders.send(f"Python's heap {heap / 1024:,.0f} KB, resident {resident / 2**20:.1f} MB")
            snapshots[1:-1] = []
        grown = {at: size - snapshots[0].get(at, 0) for at, size in snapshots[-1].items()}
        for at in sorted(grown, key=grown.get, reverse=True)[:8]:
            print(f"{grown[at] / 1024:+,.0f} KB since the first round: {at}")


def child(settings, orders):
    asyncio.run(serve(settings, orders))


async def visit(client):
    conversation = new_id()

    def call(method, request):
        who = Caller(shop="demo", actor=Actor(id=conversation, guest=True), idempotency_key=new_id())
        return client.call(method, who, request, conversation=conversation, timeout=60)

    [product, *_] = (await call(Catalog.search, SearchQuery(query=f"tent {conversation[-8:]}"))).products
    await call(Carts.get, Nothing())
    edit = EditCart(product_id=product.id, variant_id=product.variants[0].id, mode="add", quantity=1)
    with suppress(Refusal):
        await call(CartEditing.edit, edit)


async def drive(settings, orders, rounds):
    async with runtime_for(settings) as runtime:
        await stock(runtime.store, settings, None)
        client = BackendClient(runtime.bus, routes(settings))
        await runtime.start()
        await asyncio.to_thread(orders.recv)
        for number in range(1, rounds + 1):
            for _ in range(SHOPPERS // AT_ONCE):
                await asyncio.gather(*(visit(client) for _ in range(AT_ONCE)))
            orders.send(True)
            print(f"{number * SHOPPERS * 3:,} requests: {await asyncio.to_thread(orders.recv)}", flush=True)


def main(rounds="6"):
    name = f"bench_{new_id()}"
    settings = load_settings().changed(
        mongodb={"database": name}, kafka={"prefix": f"{name}.", "partitions": 1}
    )
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=child, args=(settings, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        asyncio.run(drive(settings, ours, int(rounds)))
    finally:
        ours.send(False)
        process.join(30)
        with MongoClient(settings.mongodb.url.get_secret_value()) as mongodb:
            mongodb.drop_database(name)


if __name__ == "__main__":
    main(*sys.argv[1:])
