"""Replaces a shop's catalog, all at once or not at all."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain

from pymongo.errors import BulkWriteError, DuplicateKeyError

from shophand.clock import new_id, now
from shophand.errors import Refusal
from shophand.store import Document, Store, Table, duplicates_in
from shophand_adapters.builtin.carrying import Spared, carry_over, leftovers
from shophand_adapters.builtin.indexing import to_document
from shophand_adapters.builtin.products import Listing, ListingVariant, stable_id
from shophand_adapters.builtin.shelf import CATALOGS, PRODUCTS, Facets, Shelf, open_shelf, require_currency

__all__ = ["Listing", "ListingVariant", "Loaded", "load_catalog"]

BATCH = 2000
"""Listings and variants held in memory at a time."""


@dataclass
class Loaded:
    products: int = 0
    variants: int = 0
    purchasable: int = 0
    """Variants that are active and priced above zero, whatever their stock."""
    kept: int = 0
    """Variants that were spared. They are in none of the other counts."""
    currency: str = ""
    facets: Facets = field(default_factory=Facets, repr=False)

    def note(self, listing: Listing) -> None:
        if listing.variants:
            self.currency = self.currency or listing.variants[0].price.currency
        require_currency(listing, self.currency)
        self.products += 1
        self.variants += len(listing.variants)
        self.purchasable += len(listing.offered)
        self.facets.note(listing)


async def load_catalog(
    store: Store,
    shop: str,
    listings: Iterable[Listing],
    *,
    demo: bool = False,
    spared: Spared | None = None,
) -> Loaded:
    """Make `listings` the shop's whole catalog. Products that are not among them are removed.

    A product keeps its ids for as long as it keeps its handle and options. `listings` is read lazily, on the
    calling thread. Shoppers see the old catalog until one last write, so an error or a crash changes nothing.
    With `spared`, which is asked once `listings` has ended, the old catalog hands on those variants and its edits.
    A `demo` catalog never replaces another, nor disturbs a running import.

    Raises what `listings` raises, or `Refusal`: `empty_catalog`, `duplicate_product`, `mixed_currencies`, or
    `superseded` when another import started meanwhile.
    """
    loaded = Loaded()
    edition = new_id()
    claim = {"table": {"$exists": False}} if demo else await _claim(store, shop, edition)

    async def publish(within: Store, table: Table) -> None:
        if not loaded.variants:
            raise Refusal("empty_catalog", "There is no product with a price, so the catalog was kept.")
        head = {"table": table.name, "edition": edition, "currency": loaded.currency, "demo": demo}
        head |= {"facets": asdict(loaded.facets), "loaded_at": now()}
        try:
            await within.of(CATALOGS, shop).update_one({"_id": shop, **claim}, {"$set": head}, upsert=True)
        except DuplicateKeyError:
            raise Refusal("superseded", "Another import of this shop took the place of this one.") from None

    async def to_keep() -> AsyncIterator[Listing]:
        real = {"_id": shop, "demo": False, "currency": loaded.currency}
        if spared and await store.of(CATALOGS, shop).count(real):
            async for listing in leftovers(await open_shelf(store, shop), spared):
                yield listing

    batches = _batches(shop, listings, loaded)
    first, second = next(batches, []), next(batches, [])
    if not second and await anext(to_keep(), None) is None:

        async def replace(within: Store) -> None:
            await publish(within, PRODUCTS)
            await within.of(PRODUCTS, shop).delete({})
            await _insert(within, PRODUCTS, shop, first)

        await store.prepare(PRODUCTS)
        await store.transaction(replace)
        return loaded

    # Indexing a full collection is several times faster than inserting into an indexed one.
    # MongoDB gives each index a core only if it is asked for them one by one.
    table = Table(_prefix(shop) + edition, PRODUCTS.indexes)
    try:
        await _fill(store, table, shop, chain([first, second], batches))
        unpublished = Shelf(store, shop, table, edition, loaded.currency, demo, loaded.facets)
        loaded.kept = await carry_over(to_keep(), unpublished)
        await asyncio.gather(*(store.prepare(Table(table.name, [index])) for index in table.indexes))
    except Exception:
        await store.command("drop", table.name)
        raise
    await publish(store, table)
    return loaded


def _prefix(shop: str) -> str:
    return f"{PRODUCTS.name}_{stable_id(shop)}_"


async def _claim(store: Store, shop: str, edition: str) -> Document:
    """Become the only import that may publish, and drop what earlier ones left. Returns the claim to check.

    The catalog that this import replaces stays until the next one, for requests that are still reading it.
    """
    # Listed before the claim: after it, none of these but the current one can ever be published.
    ours = {"name": {"$regex": f"^{re.escape(_prefix(shop))}"}}
    listed = await store.command("listCollections", filter=ours, nameOnly=True)
    claim = {"loading": edition}
    head = await store.of(CATALOGS, shop).update_and_get({"_id": shop}, {"$set": claim}, upsert=True) or {}
    for collection in listed["cursor"]["firstBatch"]:
        if collection["name"] != head.get("table"):
            await store.command("drop", collection["name"])
    return claim


def _batches(shop: str, listings: Iterable[Listing], loaded: Loaded) -> Iterator[list[Document]]:
    # Each step runs over a whole batch, which is far kinder to the processor's caches than taking turns.
    batch: list[Listing] = []
    weight = 0
    for listing in listings:
        if weight >= BATCH:
            yield _documents(shop, batch, loaded)
            batch, weight = [], 0
        batch.append(listing)
        weight += 1 + len(listing.variants) + len(listing.description) // 1000
    yield _documents(shop, batch, loaded)


def _documents(shop: str, listings: list[Listing], loaded: Loaded) -> list[Document]:
    for listing in listings:
        loaded.note(listing)
    moment = now()
    return [to_document(shop, listing, moment) for listing in listings]


async def _fill(store: Store, table: Table, shop: str, batches: Iterator[list[Document]]) -> None:
    """MongoDB writes each batch while the next is being made."""
    batch = next(batches, None)
    while batch:
        writing = asyncio.create_task(_insert(store, table, shop, batch))
        await asyncio.sleep(0)
        try:
            batch = next(batches, None)
        finally:
            await writing


async def _insert(store: Store, table: Table, shop: str, batch: list[Document]) -> None:
    try:
        await store.of(table, shop).insert(*batch)
    except DuplicateKeyError:
        raise _duplicate(batch[0]) from None
    except BulkWriteError as error:
        raise _duplicate(batch[duplicates_in(error)[0]]) from None


def _duplicate(document: Document) -> Refusal:
    return Refusal("duplicate_product", f"Two products have the handle {document['handle'][:80]!r}.")
