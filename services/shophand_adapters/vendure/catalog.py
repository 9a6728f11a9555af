"""Products for shoppers, each read from the Shop API as it is now."""

from collections.abc import Sequence
from urllib.parse import quote

from shophand.backend.catalog import (
    Catalog,
    Product,
    ProductIds,
    Products,
    SearchQuery,
    SearchResult,
    Variant,
)
from shophand.backend.contract import Caller
from shophand.errors import Refusal
from shophand.money import Money
from shophand.words import fold
from shophand_adapters.imports.values import prose
from shophand_adapters.vendure.channel import Channel, Json
from shophand_adapters.vendure.client import PAGE, Client
from shophand_adapters.vendure.search import Hit, look_up
from shophand_adapters.vendure.taxonomy import PRODUCT_FACTS, Taxonomy, facts_of, unknown_filter
from shophand_adapters.vendure.variants import image_of, in_order, plausible

MAX_CHECKED = 300
"""Products that one search reads, past its offset, to apply the filters that Vendure's index lacks."""

_VARIANTS = "totalItems items { id sku price priceWithTax stockLevel options { name groupId } }"
_MORE_VARIANTS = f"""query($id: ID, $skip: Int) {{
  product(id: $id) {{ variantList(options: {{skip: $skip}}) {{ {_VARIANTS} }} }}
}}"""
_PRODUCTS = f"""query($ids: [String!], $take: Int) {{
  products(options: {{filter: {{id: {{in: $ids}}}}, take: $take}}) {{ items {{
    id name slug description featuredAsset {{ preview }} {PRODUCT_FACTS}
    optionGroups {{ id name }}
    variantList {{ {_VARIANTS} }}
  }} }}
}}"""
_AVAILABILITY = {"IN_STOCK": "in_stock", "LOW_STOCK": "in_stock", "OUT_OF_STOCK": "out_of_stock"}


class VendureCatalog(Catalog):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def get(self, caller: Caller, wanted: ProductIds) -> Products:
        return Products(products=await self._read(await self._client.channel(), wanted.ids))

    async def search(self, caller: Caller, query: SearchQuery) -> SearchResult:
        if query.sort == "rating":
            raise Refusal("unsupported_filter", "This shop has no ratings. Sort by relevance or by price.")
        channel = await self._client.channel()
        found = await look_up(self._client, channel, query)
        hits = [hit for hit in found.best_first if _within(query, hit.cheapest, hit.dearest)]
        if query.sort != "relevance":
            hits.sort(key=lambda hit: _rank(query, hit.cheapest))
        matches, read, checked = await self._sift(channel, query, hits)

        finished, enough = found.complete and checked >= len(hits), query.offset + query.limit
        if not matches[query.offset :] and not finished:
            raise Refusal("unsupported_filter", "Too many products to check. Add a word or a category.")
        if not matches and read:
            _require_options(query, read)
        if query.sort != "relevance":
            matches.sort(key=lambda it: _rank(query, _least_price(query, it)))
        total = len(matches) if finished else len(hits) if found.complete and not _sifts(query) else None
        categories = [] if matches else await Taxonomy(self._client, private=False).categories()
        return SearchResult(
            products=matches[query.offset : enough],
            total=total,
            partial=found.partial and bool(matches),
            categories=[it["name"] for it in categories[:40]],
        )

    async def _sift(
        self, channel: Channel, query: SearchQuery, hits: Sequence[Hit]
    ) -> tuple[list[Product], list[Product], int]:
        """The products that pass the filters, all that were read, and how many hits those stand for."""
        enough = query.offset + query.limit
        read: list[Product] = []
        matches: list[Product] = []
        checked = 0
        while checked < min(len(hits), query.offset + MAX_CHECKED):
            if len(matches) >= enough and not _may_outrank(query, hits[checked:], matches):
                break
            step = min(PAGE, max(enough - len(matches), checked, 1))
            read += await self._read(channel, [hit.id for hit in hits[checked : checked + step]])
            matches = [it for it in read if any(_fits(query, variant) for variant in it.variants)]
            checked += step
        return matches, read, checked

    async def _read(self, channel: Channel, ids: Sequence[str]) -> list[Product]:
        if not (ids := plausible(ids)):
            return []
        items = (await self._client.shop(_PRODUCTS, ids=ids, take=PAGE))["products"]["items"]
        for item in items:
            await self._complete(item["id"], item["variantList"])
        offered = {item["id"]: self._product(channel, item) for item in items}
        return [product for id in ids if (product := offered.get(id))]

    async def _complete(self, product: str, variants: Json) -> None:
        """The Shop API lists only the first hundred variants of a product at once."""
        while len(variants["items"]) < variants["totalItems"]:
            answer = await self._client.shop(_MORE_VARIANTS, id=product, skip=len(variants["items"]))
            more = answer["product"]["variantList"]["items"] if answer["product"] else []
            if not more:
                return
            variants["items"] += more

    def _product(self, channel: Channel, item: Json) -> Product | None:
        options = self._client.options
        groups = {group["id"]: group["name"] for group in item["optionGroups"]}
        variants = [
            Variant(
                id=it["id"],
                sku=it["sku"] or None,
                options={groups.get(o["groupId"], o["groupId"]): o["name"] for o in in_order(it["options"])},
                price=price,
                availability=_AVAILABILITY.get(it["stockLevel"], "unknown"),
            )
            for it in item["variantList"]["items"]
            if (price := channel.shown(it)).amount > 0
        ]
        if not variants:
            return None
        return Product(
            id=item["id"],
            title=item["name"],
            description=prose(item["description"]),
            image=image_of(item),
            url=options.product_url and options.product_url.replace("{slug}", quote(item["slug"], safe="")),
            variants=variants,
            **facts_of(item, options.brand_facet),
        )


def _sifts(query: SearchQuery) -> bool:
    return bool(query.options or query.in_stock or (query.min_price, query.max_price) != (None, None))


def _rank(query: SearchQuery, price: Money) -> int:
    return price.minor if query.sort == "price_low" else -price.minor


def _least_price(query: SearchQuery, product: Product) -> Money:
    return min(variant.price for variant in product.variants if _fits(query, variant))


def _may_outrank(query: SearchQuery, unread: Sequence[Hit], matches: Sequence[Product]) -> bool:
    """A filter may rule out a product's cheapest variant, so the index's order by price is not final."""
    if query.sort == "relevance" or not _sifts(query):
        return False
    last = sorted(_rank(query, _least_price(query, it)) for it in matches)[query.offset + query.limit - 1]
    return any(_rank(query, price) < last for hit in unread for price in (hit.cheapest, hit.dearest))


def _within(query: SearchQuery, cheapest: Money, dearest: Money) -> bool:
    too_cheap = query.min_price is not None and dearest.amount < query.min_price
    return not too_cheap and (query.max_price is None or cheapest.amount <= query.max_price)


def _fits(query: SearchQuery, variant: Variant) -> bool:
    has = {(fold(name), fold(value)) for name, value in variant.options.items()}
    return (
        _within(query, variant.price, variant.price)
        and not (query.in_stock and variant.availability == "out_of_stock")
        and all((fold(name), fold(value)) in has for name, value in query.options.items())
    )


def _require_options(query: SearchQuery, products: Sequence[Product]) -> None:
    real = [pair for it in products for variant in it.variants for pair in variant.options.items()]
    for name, value in query.options.items():
        values = [it for group, it in real if fold(group) == fold(name)]
        if not values:
            raise unknown_filter("option among these products", [group for group, _ in real])
        if fold(value) not in map(fold, values):
            raise unknown_filter(f"{name[:100]} among these products", values)
