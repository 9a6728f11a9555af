"""Whether the adapters' process keeps anything for each request: `python -m tests.bench adapter_memory [ROUNDS]`.

The service runs in a child process, on the demo
shop. Every shopper and conversation is new, as that is what would fill a structure with no bound. Each round
repeats the same searches, so the bounded caches of words are full after the first. With PYTHONTRACEMALLOC=1
it also lists the lines that hold the most.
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
        process = psutil.Process()
        while await asyncio.to_thread(orders.recv):
            gc.collect()
            resident, blocks = process.memory_info().rss / 2**20, sys.getallocatedblocks()
            orders.send(f"{resident:.1f} MB resident, {blocks:,} blocks, {process.num_threads()} threads")
        if tracemalloc.is_tracing():
            print(*tracemalloc.take_snapshot().statistics("lineno")[:15], sep="\n")


def child(settings, orders):
    asyncio.run(serve(settings, orders))


async def visit(client, number):
    conversation = new_id()

    def call(method, request):
        who = Caller(shop="demo", actor=Actor(id=conversation, guest=True), idempotency_key=new_id())
        return client.call(method, who, request, conversation=conversation, timeout=60)

    [product, *_] = (await call(Catalog.search, SearchQuery(query=f"tent x{number}"))).products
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
            for first in range(0, SHOPPERS, AT_ONCE):
                await asyncio.gather(*(visit(client, first + n) for n in range(AT_ONCE)))
            orders.send(True)
            print(f"{number * SHOPPERS * 3:,} requests: {await asyncio.to_thread(orders.recv)}", flush=True)


def main(rounds="30"):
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
