"""The demo shop. A file here that declares a `DemoData` adds to it; `data/` holds what they load."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from shophand.discovery import declared_in
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.builtin.demo.catalog import read_listings
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.shelf import CATALOGS, Shelf, open_shelf

DEMO_DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class DemoData:
    """Loaded once, after the catalog, in the order of the files' names."""

    name: str
    load: Callable[[Shelf], Awaitable[None]]
    """Runs again if a process dies in the middle, or if two start together, so it must be idempotent."""


async def seed(store: Store, shop: str) -> None:
    """Give a shop that has no catalog the demo's. What a shop already has, demo or not, is left alone."""
    heads = store.of(CATALOGS, shop)
    if not await heads.count({"_id": shop, "table": {"$exists": True}}):
        try:
            await load_catalog(store, shop, read_listings(DEMO_DATA / "catalog.yaml"), demo=True)
        except Refusal as refusal:
            if refusal.code != "superseded":
                raise
    for data in declared_in(__name__, DemoData):
        if await heads.count({"_id": shop, "demo": True, "seeded": {"$ne": data.name}}):
            await data.load(await open_shelf(store, shop))
            await heads.update_one({"_id": shop}, {"$addToSet": {"seeded": data.name}})
