"""Categories are Vendure's collections, and brands the values of one facet."""

from dataclasses import dataclass

from shophand.errors import Refusal
from shophand.words import fold
from shophand_adapters.vendure.channel import Json
from shophand_adapters.vendure.client import Client

_MOST = 5000
_COLLECTIONS = """query($skip: Int, $take: Int) {
  page: collections(options: {skip: $skip, take: $take, sort: {id: ASC}}) { totalItems items { id name isPrivate } }
}"""
_BRANDS = """query($code: String) {
  facets(options: {filter: {code: {eq: $code}}}) { items { isPrivate values { id name } } }
}"""


@dataclass(frozen=True)
class Taxonomy:
    client: Client
    private: bool
    """Whether to count what shoppers must not see."""

    async def categories(self) -> list[Json]:
        found, _ = await self.client.every(_COLLECTIONS, _MOST)
        return [it for it in found if self.private or not it["isPrivate"]]

    async def category_ids(self, name: str) -> list[str]:
        return _named("category", name, await self.categories())

    async def brand_ids(self, name: str) -> list[str]:
        facets = (await self.client.admin(_BRANDS, code=self.client.options.brand_facet))["facets"]["items"]
        values = [it for facet in facets if self.private or not facet["isPrivate"] for it in facet["values"]]
        return _named("brand", name, values)


def unknown_filter(what: str, real: list[str]) -> Refusal:
    listed = ", ".join(list(dict.fromkeys(real))[:40]) or "none"
    return Refusal("unknown_filter", f"There is no such {what}. The shop has: {listed}.")


def _named(what: str, name: str, things: list[Json]) -> list[str]:
    if ids := [it["id"] for it in things if fold(it["name"]) == fold(name)]:
        return ids
    raise unknown_filter(what, [it["name"] for it in things])


def facts_of(product: Json, brand_facet: str) -> Json:
    """A product's `brand`, `category` and `attributes`."""
    by_facet: dict[tuple[str, str], list[str]] = {}
    for value in product["facetValues"]:
        by_facet.setdefault((value["facet"]["code"], value["facet"]["name"]), []).append(value["name"])
    deepest = max(product["collections"], key=lambda it: len(it["breadcrumbs"]), default=None)
    return {
        "brand": next((names[0] for (code, _), names in by_facet.items() if code == brand_facet), None),
        "category": deepest and deepest["name"],
        "attributes": {name: ", ".join(it) for (code, name), it in by_facet.items() if code != brand_facet},
    }


PRODUCT_FACTS = "facetValues { name facet { code name } } collections { name breadcrumbs { id } }"
