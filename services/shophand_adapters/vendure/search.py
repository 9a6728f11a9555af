"""Vendure's search index. It lags behind edits, so it only says which products to read."""

from collections import Counter
from dataclasses import dataclass

from shophand.backend.catalog import SearchQuery
from shophand.money import Money
from shophand.words import stems
from shophand_adapters.vendure.channel import Channel, Json
from shophand_adapters.vendure.client import PAGE, Client
from shophand_adapters.vendure.taxonomy import Taxonomy

MAX_HITS = 1000
_MAX_WORDS = 6
_SHORTEST_TERM = 3  # Vendure ignores a shorter one, and returns everything.

_RANGE = "{ ... on PriceRange { min max } }"
_SEARCH = f"""query($input: SearchInput!) {{
  search(input: $input) {{ totalItems items {{ productId price {_RANGE} priceWithTax {_RANGE} }} }}
}}"""
_BY_NAME = """query($part: String, $take: Int) {
  products(options: {filter: {name: {contains: $part}}, take: $take}) { totalItems items { id name } }
}"""


@dataclass(frozen=True)
class Hit:
    id: str
    cheapest: Money
    dearest: Money


@dataclass(frozen=True)
class Hits:
    best_first: list[Hit]
    complete: bool
    partial: bool = False


async def look_up(client: Client, channel: Channel, query: SearchQuery) -> Hits:
    """The phrase as Vendure ranks it. If that finds nothing, the products with the most of its words."""
    taxonomy = Taxonomy(client, private=False)
    scope: Json = {"groupByProduct": True, "take": MAX_HITS}
    if query.category:
        scope["collectionIds"] = await taxonomy.category_ids(query.category)
    if query.brand:
        scope["facetValueFilters"] = [{"or": await taxonomy.brand_ids(query.brand)}]
    if query.sort != "relevance":
        scope["sort"] = {"price": "ASC" if query.sort == "price_low" else "DESC"}

    # These two are wildcards to Vendure's SQL search, and no database takes a NUL.
    phrase = " ".join(query.query.translate(dict.fromkeys(map(ord, "%_\0"), " ")).split())
    if query.query.strip() and not phrase:
        return Hits([], complete=True)
    whole = await _hits(client, channel, scope, phrase)
    # The stem of "batteries" ends in an i, which "battery" lacks.
    words = [it.removesuffix("i") if len(it) > _SHORTEST_TERM else it for it in stems(phrase)[:_MAX_WORDS]]
    if whole.best_first or words in ([], [phrase]):
        return whole

    each = [await _hits(client, channel, scope, word) for word in words]
    hits = {hit.id: hit for found in each for hit in found.best_first}
    matched = Counter(hit.id for found in each for hit in found.best_first)
    with_all = [hits[it] for it, count in matched.items() if count == len(stems(phrase))]
    return Hits(
        with_all or [hits[it] for it, _ in matched.most_common()],
        complete=all(found.complete for found in each),
        partial=bool(hits) and not with_all,
    )


async def _hits(client: Client, channel: Channel, scope: Json, term: str) -> Hits:
    found = (await client.shop(_SEARCH, input=scope | {"term": term}))["search"]
    items, complete = found["items"], len(found["items"]) >= found["totalItems"]
    if 0 < len(term) < _SHORTEST_TERM:
        named = (await client.shop(_BY_NAME, part=term, take=PAGE))["products"]
        ids = {it["id"] for it in named["items"] if set(stems(term)) <= set(stems(it["name"]))}
        items = [item for item in items if item["productId"] in ids]
        complete = complete and named["totalItems"] <= PAGE
    ranges = [(item["productId"], item[channel.shown_field("price")]) for item in items]
    return Hits([Hit(id, channel.money(it["min"]), channel.money(it["max"])) for id, it in ranges], complete)
