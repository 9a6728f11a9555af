"""Search, product details, reviews and substitutes."""

import asyncio
import math
from datetime import date
from itertools import zip_longest

from shophand.backend.catalog import (
    Catalog,
    ProductId,
    ProductIds,
    Products,
    ReviewPage,
    Reviews,
    SearchQuery,
    SearchResult,
    Substitutes,
)
from shophand.backend.contract import Caller
from shophand.errors import Refusal
from shophand.store import Document, Store
from shophand.words import stems
from shophand_adapters.builtin.indexing import BUYABLE, category_tokens, in_label, in_name
from shophand_adapters.builtin.lookup import Filters, Lookup
from shophand_adapters.builtin.parts import Part
from shophand_adapters.builtin.price_rules import prices_for
from shophand_adapters.builtin.search import search
from shophand_adapters.builtin.shelf import open_shelf

NEIGHBOURS = 50
"""Products on each side of the price that are considered as substitutes."""


class BuiltinCatalog(Catalog, Reviews, Substitutes):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def search(self, caller: Caller, query: SearchQuery) -> SearchResult:
        shelf = await open_shelf(self._store, caller.shop)
        return await search(shelf, await prices_for(shelf, caller), query)

    async def get(self, caller: Caller, wanted: ProductIds) -> Products:
        shelf = await open_shelf(self._store, caller.shop)
        listings, prices = await asyncio.gather(shelf.get(wanted.ids), prices_for(shelf, caller))
        asked = [listings[id_] for id_ in dict.fromkeys(wanted.ids) if id_ in listings]
        return Products(products=[prices.product(listing) for listing in asked if listing.offered])

    async def read(self, caller: Caller, product: ProductId) -> ReviewPage:
        listing = await (await open_shelf(self._store, caller.shop)).on_offer(product.id)
        useful = sorted(listing.reviews, key=lambda r: (r.verified, r.written or date.min), reverse=True)
        good, critical = [r for r in useful if r.rating > 3], [r for r in useful if r.rating <= 3]
        mixed = [review for pair in zip_longest(good, critical) for review in pair if review]
        return ReviewPage(reviews=mixed[: product.limit], total=len(useful), average=listing.rating)

    async def find(self, caller: Caller, product: ProductId) -> Products:
        shelf = await open_shelf(self._store, caller.shop)
        listing = (await shelf.get([product.id])).get(product.id)
        if listing is None or not listing.variants:
            raise Refusal(
                "not_found", "This product is no longer in the catalog. Search by its name instead."
            )
        price = max(min(variant.price.minor for variant in listing.offered or listing.variants), 1)
        title = stems(listing.title)
        noted = [*map(in_name, title), *map(in_label, stems(" ".join(listing.tags)))][:40]
        kinds = [*category_tokens(listing.category)[-1:]] if listing.category else []
        found: list[Document] = []
        for kind in [*kinds, *map(in_label, title[-1:])]:
            cheaper, dearer = await asyncio.gather(
                Lookup(shelf, Filters([kind], [BUYABLE], most=price), noted).find(
                    [], "price_high", NEIGHBOURS
                ),
                Lookup(shelf, Filters([kind], [BUYABLE], least=price), noted).find(
                    [], "price_low", NEIGHBOURS
                ),
            )
            if found := [c for c in cheaper + dearer if c["id"] != listing.id]:
                break
        found.sort(key=lambda c: (abs(math.log(c["low"] / price)) - len(c["hits"]), c["id"]))
        closest = list(dict.fromkeys(candidate["id"] for candidate in found))[: product.limit]
        return await self.get(caller, ProductIds(ids=closest))


CATALOG = Part(Catalog, lambda store, _: BuiltinCatalog(store))
REVIEWS = Part(Reviews, lambda store, _: BuiltinCatalog(store))
SUBSTITUTES = Part(Substitutes, lambda store, _: BuiltinCatalog(store))
