"""A shop's current catalog in MongoDB: reading listings, and changing one in place."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from shophand.backend.listings import VariantKey
from shophand.clock import new_id, now
from shophand.errors import Refusal
from shophand.store import Document, Filter, Scoped, Store, Table
from shophand_adapters.builtin import indexing
from shophand_adapters.builtin.products import Listing

CATALOGS = Table("shop_catalogs")
"""One document a shop, which names the collection of its listings. Replacing a catalog is one write here."""
PRODUCTS = Table("shop_products", [indexing.BY_PRICE, indexing.BY_MERIT, indexing.BY_DUE])
"""Small catalogs share this collection. A large one has its own, with the same indexes."""

MAX_FACET_VALUES = 60


@dataclass
class Facets:
    """Some of the values that filters can take, to suggest when one is unknown."""

    categories: list[str] = field(default_factory=list)
    brands: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    """Such as `Size: M`."""

    def note(self, listing: Listing) -> None:
        if variants := listing.offered:
            _note(self.categories, listing.category, MAX_FACET_VALUES)
            _note(self.brands, listing.brand, MAX_FACET_VALUES)
            for variant in variants:
                for name, value in variant.options.items():
                    _note(self.options, f"{name}: {value}", MAX_FACET_VALUES * 5)


def _note(values: list[str], value: str | None, most: int) -> None:
    if value and len(values) < most and value[:120] not in values:
        values.append(value[:120])


@dataclass(frozen=True)
class Shelf:
    """Open one for each request: an import may put another in its place."""

    store: Store
    shop: str
    table: Table
    edition: str
    """Changes with every import."""
    currency: str
    demo: bool
    """Whether these are the demo's products, and so whether the demo's policies and other data apply."""
    facets: Facets

    @property
    def products(self) -> Scoped:
        """Documents with a `Listing`'s fields. Write them through `edit` only, which keeps search right."""
        return self.store.of(self.table, self.shop)

    async def find(self, where: Filter, **options: object) -> list[Listing]:
        """Listings of any status."""
        unread = dict.fromkeys(indexing.SEARCH_FIELDS, False)
        found = await self.products.find(where, projection=unread, **options)
        return [indexing.from_document(document) for document in found]

    async def get(self, ids: Iterable[str]) -> dict[str, Listing]:
        """Listings of any status by id. Unknown ids are left out."""
        keys = [indexing.document_key(self.shop, listing_id) for listing_id in ids]
        found = await self.find({"_id": {"$in": keys}}, hint="_id_") if keys else []
        return {listing.id: listing for listing in found}

    async def narrowed(self, variants: Collection[VariantKey]) -> dict[str, Listing]:
        """Like `get`, where each listing has only those of its variants that are named: it may have thousands."""
        keys = [indexing.document_key(self.shop, listing_id) for listing_id, _ in variants]
        is_named = {"$in": ["$$this.id", {"$literal": [variant_id for _, variant_id in variants]}]}
        read: Document = dict.fromkeys(Listing.__pydantic_fields__, True)
        read["variants"] = {"$filter": {"input": "$variants", "cond": is_named}}
        found = await self.products.find({"_id": {"$in": keys}}, projection=read, hint="_id_")
        return {document["id"]: indexing.from_document(document) for document in found}

    async def on_offer(self, listing_id: str) -> Listing:
        """Refuses with `not_found` what a shopper may not see."""
        listing = (await self.get([listing_id])).get(listing_id)
        if listing is None or not listing.offered:
            raise Refusal("not_found", "This product is not on sale. Search for another.")
        return listing

    async def edit(self, listing_id: str, change: Callable[[Listing], None]) -> Listing:
        """Let `change` alter a listing, and store it atomically. After a lost race `change` runs again.

        On a shelf opened inside `Store.transaction`, this is part of that transaction.
        """
        key = {"_id": indexing.document_key(self.shop, listing_id)}
        while stored := await self.products.find_one(key):
            listing, update = self._edited(stored, change)
            if await self.products.update_one(key | {"revision": stored.get("revision")}, update):
                return listing
        raise _no_such_product()

    async def edit_each(self, changes: Mapping[str, Callable[[Listing], None]]) -> dict[str, Refusal]:
        """Many edits in two round trips, inside `Store.transaction` only. Returns those refused, by listing."""
        keys = [indexing.document_key(self.shop, listing_id) for listing_id in changes]
        found = {it["id"]: it for it in await self.products.find({"_id": {"$in": keys}}, hint="_id_")}
        refused, updates = (
            {listing_id: _no_such_product() for listing_id in changes.keys() - found.keys()},
            [],
        )
        for listing_id, stored in found.items():
            try:
                updates.append(({"_id": stored["_id"]}, self._edited(stored, changes[listing_id])[1]))
            except Refusal as refusal:
                refused[listing_id] = refusal
        await self.products.update_each(updates)
        return refused

    def _edited(self, stored: Document, change: Callable[[Listing], None]) -> tuple[Listing, Document]:
        """The listing as changed, and the update that stores it."""
        listing = indexing.from_document(stored)
        change(listing)
        listing = Listing.model_validate(listing.model_dump() | {"id": stored["id"]})
        require_currency(listing, self.currency)
        document = indexing.to_document(self.shop, listing, now()) | {"revision": new_id()}
        update: Document = {"$set": document}
        if gone := stored.keys() - document.keys() - {"shop"}:
            update["$unset"] = dict.fromkeys(gone, True)
        return listing, update


def _no_such_product() -> Refusal:
    return Refusal("not_found", "There is no such product.")


def require_currency(listing: Listing, currency: str) -> None:
    for variant in listing.variants:
        for money in (variant.price, variant.compare_at, variant.cost, variant.sale and variant.sale.price):
            if money and money.currency != currency:
                raise Refusal(
                    "mixed_currencies",
                    f"{listing.title[:80]!r} is priced in {money.currency} and the rest of the catalog in "
                    f"{currency}. A shop has one currency.",
                )


async def open_shelf(store: Store, shop: str) -> Shelf:
    """Refuses with `no_catalog` until one has been loaded."""
    head = await store.of(CATALOGS, shop).find_one({"_id": shop})
    if head is None or "table" not in head:
        raise Refusal("no_catalog", "This shop has no catalog yet. Its owner must import one.")
    table = Table(head["table"], PRODUCTS.indexes)
    return Shelf(
        store, shop, table, head["edition"], head["currency"], head["demo"], Facets(**head["facets"])
    )


async def is_demo(store: Store, shop: str) -> bool:
    """Whether the shop sells the demo's products. Demo data of any kind is shown only while it does."""
    return bool(await store.of(CATALOGS, shop).count({"_id": shop, "demo": True}))
