"""Moves listings to their new place in the price index when a sale starts or ends.

Every price that is shown or charged follows the clock by itself. Only price filters and sorts wait for this.
"""

import asyncio

from pymongo.errors import PyMongoError

from shophand.clock import now
from shophand.errors import Refusal
from shophand.store import Store
from shophand.telemetry import log
from shophand_adapters.builtin.shelf import CATALOGS, open_shelf

LOOK_SECONDS = 30


async def reindex_due(store: Store) -> None:
    for head in await store.across_shops(CATALOGS).find({"table": {"$exists": True}}, projection=["shop"]):
        shelf = await open_shelf(store, head["shop"])
        where = {"due": {"$lte": now()}}
        while due := await shelf.products.find(where, projection=["id"], hint="by_due", limit=100):
            for listing in due:
                await shelf.edit(listing["id"], lambda _: None)


async def keep_reindexing(store: Store) -> None:
    while True:
        await asyncio.sleep(LOOK_SECONDS)
        try:
            await reindex_due(store)
        except (PyMongoError, Refusal):
            log.exception("could not reindex the listings whose sale started or ended")
