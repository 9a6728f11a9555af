"""Listings, stock and prices as staff read them. Vendure keeps no costs and no sales figures."""

from decimal import Decimal

from shophand.backend.contract import Caller
from shophand.backend.listings import (
    Inventory,
    Limit,
    ListingDetail,
    ListingId,
    ListingQuery,
    Listings,
    Matches,
    PriceFacts,
    PriceList,
    Pricing,
    Selection,
    StockLevel,
    StockLevels,
    VariantRow,
    VariantRows,
)
from shophand.backend.permissions import SEE_COSTS, SEE_LISTINGS, reaches, require
from shophand.clock import now
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand_adapters.imports.values import prose
from shophand_adapters.vendure.channel import Json
from shophand_adapters.vendure.client import Client, chunks
from shophand_adapters.vendure.deals import FOREVER, go_by_facets, lowest, price_with, unfinished_deals
from shophand_adapters.vendure.taxonomy import PRODUCT_FACTS, Taxonomy, facts_of
from shophand_adapters.vendure.variants import (
    MAX_READ,
    Found,
    Stocked,
    described,
    matching,
    plausible,
    selected,
    too_many,
)

_MAX_WORDS = 10
_LIST = """query($filter: ProductFilterParameter, $skip: Int, $take: Int) {
  page: products(options: {filter: $filter, skip: $skip, take: $take, sort: {id: ASC}}) { totalItems items { %s } }
}"""
_IDS = _LIST % "id"
_DETAILS = _LIST % f"id name description enabled featuredAsset {{ id }} {PRODUCT_FACTS}"


async def read_listings(client: Client, actor: Actor, ids: list[str]) -> dict[str, Json]:
    """Products by id, each with the fields of a `ListingDetail` but for its variants."""
    found = {}
    for some in chunks(plausible(ids) if reaches(actor, None) else []):
        for it in (await client.every(_DETAILS, len(some), filter={"id": {"in": some}}))[0]:
            found[it["id"]] = facts_of(it, client.options.brand_facet) | {
                "title": it["name"],
                "status": "active" if it["enabled"] else "draft",
                "description": prose(it["description"]),
                "has_image": it["featuredAsset"] is not None,
            }
    return found


class VendureListings(Listings):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def variants(self, caller: Caller, wanted: Selection) -> VariantRows:
        require(caller.actor, *SEE_LISTINGS)
        found = await selected(self._client, caller.actor, wanted)
        return VariantRows(rows=[VariantRow(**it.row()) for it in found])

    async def get(self, caller: Caller, wanted: ListingId) -> ListingDetail:
        rows = (await self.variants(caller, Selection(products=[wanted.id]))).rows
        if listing := (await read_listings(self._client, caller.actor, [wanted.id])).get(wanted.id):
            return ListingDetail(**listing, variants=rows)
        raise Refusal("not_found", "There is no such product.")

    async def find(self, caller: Caller, query: ListingQuery) -> Matches:
        require(caller.actor, *SEE_LISTINGS)
        candidates = await self._candidates(query) if reaches(caller.actor, None) else []
        channel, fitting = await self._client.channel(), [it for it in candidates if _passes(query, it)]
        # Options are slow to read, so they are read only where the words may be among them.
        sure = {it.key for it in fitting if _names(query.query, it, it.product["name"])}
        unsure = await described(self._client, channel, (it.key for it in fitting if it.key not in sure))
        sure |= {it.key for it in unsure if _names(query.query, it, it.label)}
        keys = [it.key for it in fitting if it.key in sure]
        if query.lacking:
            listings = await read_listings(self._client, caller.actor, [product for product, _ in keys])
            field = "has_image" if query.lacking == "image" else query.lacking
            keys = [key for key in keys if key[0] in listings and not listings[key[0]][field]]
        first = await described(self._client, channel, keys[: query.limit])
        return Matches(rows=[VariantRow(**it.row()) for it in first], keys=keys)

    async def _candidates(self, query: ListingQuery) -> list[Found]:
        """From Vendure's tables, as its search index lags and what is found here goes on to be changed."""
        client, taxonomy = self._client, Taxonomy(self._client, private=True)
        words = query.query.split()
        if len(words) > _MAX_WORDS:
            raise Refusal("invalid_input", f"query: at most {_MAX_WORDS} words")
        tests = [await self._with_word(word) for word in words]
        if query.brand:
            brands = {"facetValueId": {"in": await taxonomy.brand_ids(query.brand)}}
            if not (branded := await self._of_products(brands)):
                return []
            tests += branded
        where = {"_and": tests} if tests else {}
        channel = await client.channel(fresh=True)
        found: dict[str, Found] = {}
        for collection in await taxonomy.category_ids(query.category) if query.category else [None]:
            found |= {it.id: it for it in await matching(client, channel, where, collection)}
        return list(found.values())

    async def _with_word(self, word: str) -> Json:
        # A variant keeps its own name when its product is renamed.
        name = {"name": {"contains": word}}
        return {"_or": [name, {"sku": {"contains": word}}, *await self._of_products(name)]}

    async def _of_products(self, where: Json) -> list[Json]:
        products, total = await self._client.every(_IDS, MAX_READ, filter=where)
        if total > MAX_READ:
            raise too_many()
        return [{"productId": {"in": [it["id"] for it in products]}}] if products else []


def _names(text: str, variant: Found, label: str) -> bool:
    """Vendure reads % and _ as wildcards, and matches part of a SKU."""
    text, label = text.casefold().strip(), label.casefold()
    return text == variant.raw["sku"].casefold() or all(word in label for word in text.split())


def _passes(query: ListingQuery, variant: Found) -> bool:
    def between(least: Decimal | int | None, value: Decimal | int | None, most: Decimal | int | None) -> bool:
        if value is None:
            return least is None and most is None
        return (least is None or least <= value) and (most is None or value <= most)

    return (
        query.status in (None, variant.status)
        and between(query.min_price, variant.price.amount, query.max_price)
        and between(query.min_stock, variant.stock, query.max_stock)
    )


def _level(variant: Stocked) -> StockLevel:
    return StockLevel(**variant.row(), backorder=variant.threshold < 0)


class VendureStock(Inventory, Pricing):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def levels(self, caller: Caller, wanted: Selection) -> StockLevels:
        require(caller.actor, "stock")
        rows = [_level(it) for it in await selected(self._client, caller.actor, wanted)]
        return StockLevels(rows=rows, total=len(rows))

    async def low(self, caller: Caller, wanted: Limit) -> StockLevels:
        require(caller.actor, "stock")
        if not reaches(caller.actor, None):
            return StockLevels(rows=[], total=0)
        channel, most = await self._client.channel(), self._client.options.low_units
        found = await matching(self._client, channel, {"enabled": {"eq": True}})
        low = [it for it in found if it.on_sale and it.unsold is not None and it.unsold <= most]
        low.sort(key=lambda it: (it.unsold, it.product["name"]))
        first = await described(self._client, channel, (it.key for it in low[: wanted.limit]))
        return StockLevels(rows=[_level(it) for it in first], total=len(low))

    async def context(self, caller: Caller, wanted: Selection) -> PriceList:
        require(caller.actor, *SEE_COSTS)
        deals, moment = await unfinished_deals(self._client), now()
        for_all = [it for it in deals if it.code is None and it.is_unconditional and it.starts <= moment]
        return PriceList(
            rows=[
                PriceFacts(
                    **dict(_level(it)),
                    paid=price_with(it.price, it, for_all),
                    lowest=lowest(it.price, it, deals, moment, FOREVER),
                    promotions=[deal.name for deal in deals if deal.bears_on(it) or deal.is_unpriced],
                )
                for it in await selected(self._client, caller.actor, wanted, facets=go_by_facets(deals))
            ]
        )
