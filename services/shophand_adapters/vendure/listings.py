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
from shophand_adapters.vendure.deals import FOREVER, lowest, price_with, unfinished_deals
from shophand_adapters.vendure.taxonomy import PRODUCT_FACTS, Taxonomy, facts_of
from shophand_adapters.vendure.variants import MAX_READ, Stocked, matching, plausible, selected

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


def _too_many() -> Refusal:
    return Refusal(
        "too_large", f"More than {MAX_READ:,} items would have to be read. Name a category or a word."
    )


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
        found = await self._candidates(query) if reaches(caller.actor, None) else []
        rows = [row for it in found if _passes(query, row := VariantRow(**it.row()))]
        if query.lacking:
            listings = await read_listings(self._client, caller.actor, [row.product_id for row in rows])
            field = "has_image" if query.lacking == "image" else query.lacking
            rows = [row for row in rows if row.product_id in listings and not listings[row.product_id][field]]
        return Matches(rows=rows[: query.limit], keys=[row.key for row in rows])

    async def _candidates(self, query: ListingQuery) -> list[Stocked]:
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
        found: dict[str, Stocked] = {}
        for collection in await taxonomy.category_ids(query.category) if query.category else [None]:
            if (await matching(client, channel, where, most=1, collection=collection))[1] > MAX_READ:
                raise _too_many()
            found |= {it.id: it for it in (await matching(client, channel, where, collection=collection))[0]}
        return [it for it in found.values() if _names(query.query, it)]

    async def _with_word(self, word: str) -> Json:
        # A variant keeps its own name when its product is renamed.
        name = {"name": {"contains": word}}
        return {"_or": [name, {"sku": {"contains": word}}, *await self._of_products(name)]}

    async def _of_products(self, where: Json) -> list[Json]:
        products, total = await self._client.every(_IDS, MAX_READ, filter=where)
        if total > MAX_READ:
            raise _too_many()
        return [{"productId": {"in": [it["id"] for it in products]}}] if products else []


def _names(text: str, variant: Stocked) -> bool:
    """Vendure reads % and _ as wildcards, and matches part of a SKU."""
    text, label = text.casefold().strip(), variant.label.casefold()
    return text == variant.raw["sku"].casefold() or all(word in label for word in text.split())


def _passes(query: ListingQuery, row: VariantRow) -> bool:
    def between(least: Decimal | int | None, value: Decimal | int | None, most: Decimal | int | None) -> bool:
        if value is None:
            return least is None and most is None
        return (least is None or least <= value) and (most is None or value <= most)

    return (
        query.status in (None, row.status)
        and between(query.min_price, row.price.amount, query.max_price)
        and between(query.min_stock, row.stock, query.max_stock)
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
        channel, where = await self._client.channel(), {"enabled": {"eq": True}}
        if (await matching(self._client, channel, where, most=1))[1] > MAX_READ:
            raise _too_many()
        found, _ = await matching(self._client, channel, where)
        most = self._client.options.low_units
        low = [it for it in found if it.on_sale and it.unsold is not None and it.unsold <= most]
        low.sort(key=lambda it: (it.unsold, it.label))
        return StockLevels(rows=[_level(it) for it in low[: wanted.limit]], total=len(low))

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
                for it in await selected(self._client, caller.actor, wanted)
            ]
        )
