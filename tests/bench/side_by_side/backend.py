"""The workload's catalog, plugged in as any shop's Python backend would be. The cart is the built-in shop's."""

import asyncio
from contextlib import asynccontextmanager

from shophand.backend.catalog import Catalog, Product, Products, SearchResult, Variant
from shophand.backend.contract import Backend
from shophand.money import Money
from shophand_adapters.builtin.listings import Listing, ListingVariant
from tests.bench.side_by_side.reads import READS, delay_of

_ABOUT = (
    "Made for wet weekends in the hills: taped seams, a frame that goes up in minutes, and a "
    "bag that it really fits back into afterwards. Repairable."
)


def listings(query):
    variants = [ListingVariant(price=Money.of("149.90", "USD"), stock=10**6)]
    return [
        Listing(
            handle=f"{query}-{n}",
            title=f"Fellside {query} model {n}, two-person",
            description=_ABOUT,
            brand="Fellside Outdoor",
            category="Camping and hiking",
            variants=list(variants),
        )
        for n in range(6)
    ]


def _product(listing):
    variants = [Variant(id=it.id, price=it.price, availability="in_stock") for it in listing.variants]
    return Product(
        **listing.model_dump(include={"id", "title", "description", "brand", "category"}), variants=variants
    )


FOUND = {query: [_product(listing) for listing in listings(query)] for query in READS}
BY_ID = {product.id: product for products in FOUND.values() for product in products}


class Shelves(Catalog):
    async def search(self, caller, query):
        await asyncio.sleep(delay_of(query.query))
        return SearchResult(products=FOUND[query.query.split()[0]], total=6)

    async def get(self, caller, wanted):
        return Products(products=[BY_ID[id_] for id_ in wanted.ids])


class Workload(Backend):
    @classmethod
    def capabilities(cls, options):
        return frozenset({"catalog"})

    @classmethod
    @asynccontextmanager
    async def open(cls, options, store):
        yield [Shelves()]
