"""Variants as the Admin API has them now.

In its list of variants, Vendure makes a query for each variant's options and facets. Under a product it
reads them all at once. So that list serves only to find variants, and they are described through products.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from shophand.backend.catalog import Availability
from shophand.backend.listings import ListingStatus, Selection, VariantKey
from shophand.backend.permissions import reaches
from shophand.backend.staff_changes import VariantItem
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.money import Money
from shophand_adapters.vendure.channel import Channel, Json
from shophand_adapters.vendure.client import Client, chunks

MAX_READ = 5000

_OWN = """id sku enabled price priceWithTax trackInventory outOfStockThreshold useGlobalOutOfStockThreshold
stockLevels { stockLocationId stockOnHand stockAllocated }"""
_LIST = f"""page: productVariants(options: {{filter: $filter, skip: $skip, take: $take, sort: {{id: ASC}}}}) {{
  totalItems items {{ {_OWN} product {{ id name enabled }} }}
}}"""
_TAKES = "$filter: ProductVariantFilterParameter, $skip: Int, $take: Int"
_ALL = f"query({_TAKES}) {{ {_LIST} }}"
_COLLECTED = f"query({_TAKES}, $id: ID) {{ of: collection(id: $id) {{ {_LIST} }} }}"
_DESCRIBED = f"""query($products: [String!], $filter: ProductVariantFilterParameter) {{
  products(options: {{filter: {{id: {{in: $products}}}}}}) {{ items {{
    id name enabled featuredAsset {{ preview }} %(facets)s
    variantList(options: {{filter: $filter}}) {{
      totalItems items {{ {_OWN} options {{ name groupId }} featuredAsset {{ preview }} %(facets)s }}
    }}
  }} }}
}}"""


def in_order(options: list[Json]) -> list[Json]:
    """A variant's options by group, as Vendure returns them in no fixed order."""
    return sorted(options, key=lambda option: (len(option["groupId"]), option["groupId"]))


def option_names(variant: Json) -> str:
    return " / ".join(option["name"] for option in in_order(variant["options"]))


def image_of(*things: Json) -> str | None:
    return next((thing["featuredAsset"]["preview"] for thing in things if thing["featuredAsset"]), None)


@dataclass(frozen=True)
class Found:
    """Without its options, image and facets."""

    raw: Json
    channel: Channel

    @property
    def id(self) -> str:
        return str(self.raw["id"])

    @property
    def product(self) -> Json:
        return dict(self.raw["product"])

    @property
    def key(self) -> VariantKey:
        return self.product["id"], self.id

    @property
    def price(self) -> Money:
        return self.channel.listed(self.raw)

    @property
    def enabled(self) -> bool:
        return bool(self.raw["enabled"] and self.product["enabled"])

    @property
    def on_sale(self) -> bool:
        return self.enabled and self.price.amount > 0

    @property
    def status(self) -> ListingStatus:
        return "active" if self.enabled else "draft"

    @property
    def stock(self) -> int | None:
        """On hand in all locations, with what is sold and not yet sent. Null if stock is not tracked."""
        tracked = {"TRUE": True, "FALSE": False}.get(self.raw["trackInventory"], self.channel.tracks_stock)
        return sum(level["stockOnHand"] for level in self.raw["stockLevels"]) if tracked else None

    @property
    def threshold(self) -> int:
        """Below zero, it allows backorders."""
        is_global = self.raw["useGlobalOutOfStockThreshold"]
        return self.channel.stock_threshold if is_global else int(self.raw["outOfStockThreshold"])

    @property
    def unsold(self) -> int | None:
        allocated: int = sum(level["stockAllocated"] for level in self.raw["stockLevels"])
        return None if self.stock is None else self.stock - allocated

    @property
    def obtainable(self) -> int | None:
        """How many a shopper can buy. Null for any number."""
        if not self.on_sale:
            return 0
        return None if self.unsold is None else max(self.unsold - self.threshold, 0)

    @property
    def availability(self) -> Availability:
        if self.obtainable == 0:
            return "out_of_stock"
        if self.unsold is None:
            return "unknown"
        return "in_stock" if self.unsold > 0 else "backorder"


class Stocked(Found):
    @property
    def label(self) -> str:
        options = option_names(self.raw)
        return f"{self.product['name']} ({options})" if options else str(self.product["name"])

    @property
    def facet_values(self) -> set[str]:
        """Only of one that was read with `facets`."""
        return {value["id"] for value in self.raw["facetValues"] + self.product["facetValues"]}

    def row(self) -> dict[str, Any]:
        """The fields of a `VariantRow`."""
        return {
            "product_id": self.product["id"],
            "variant_id": self.id,
            "title": self.product["name"],
            "variant": option_names(self.raw),
            "sku": self.raw["sku"] or None,
            "status": self.status,
            "price": self.price,
            "stock": self.stock,
        }


def too_many() -> Refusal:
    return Refusal(
        "too_large", f"More than {MAX_READ:,} items would have to be read. Name a category or a word."
    )


async def matching(
    client: Client, channel: Channel, where: Json, collection: str | None = None
) -> list[Found]:
    """The variants that pass a filter of Vendure's. They are counted first, to refuse too many quickly."""
    query = _COLLECTED if collection else _ALL
    found, total = await client.every(query, 1, filter=where, id=collection)
    if total > MAX_READ:
        raise too_many()
    if total > 1:
        found, _ = await client.every(query, MAX_READ, filter=where, id=collection)
    return [Found(raw, channel) for raw in found]


async def by_id(client: Client, channel: Channel, ids: Iterable[str]) -> dict[str, Found]:
    return {
        raw["id"]: Found(raw, channel)
        for some in chunks(plausible(ids))
        for raw in (await client.every(_ALL, len(some), filter={"id": {"in": some}}))[0]
    }


async def described(
    client: Client, channel: Channel, keys: Iterable[VariantKey], *, facets: bool = False
) -> list[Stocked]:
    """In the order asked. Products and variants are numbered apart, so a variant must match both its ids."""
    wanted, known = list(dict.fromkeys(keys)), dict[VariantKey, Stocked]()
    for some in chunks(sorted(wanted)):
        if variants := plausible(variant for _, variant in some):
            products, where = [product for product, _ in some], {"id": {"in": variants}}
            known |= {it.key: it for it in await _under(client, channel, products, where, facets=facets)}
    return [known[key] for key in wanted if key in known]


async def _under(
    client: Client, channel: Channel, products: Sequence[str], where: Json, *, facets: bool
) -> list[Stocked]:
    if not (products := plausible(products)):
        return []
    query = _DESCRIBED % {"facets": "facetValues { id }" if facets else ""}
    answer, found = await client.admin(query, products=products, filter=where), []
    for product in sorted(answer["products"]["items"], key=lambda it: products.index(it["id"])):
        variants = product.pop("variantList")
        if (read := len(variants["items"])) < variants["totalItems"]:
            raise Refusal("too_large", f"A product has over {read:,} variants. Search among them instead.")
        found += [Stocked(raw | {"product": product}, channel) for raw in variants["items"]]
    return found


def plausible(ids: Iterable[str]) -> list[str]:
    """Without repeats, and without what no Vendure id looks like: its database fails on those."""
    return [it for it in dict.fromkeys(ids) if it.isascii() and _is_id(it)]


def _is_id(text: str) -> bool:
    if text.isdigit():
        return len(text) < 10 and text[0] != "0"
    return [len(part) for part in text.split("-")] == [8, 4, 4, 4, 12]


async def selected(client: Client, actor: Actor, wanted: Selection, *, facets: bool = False) -> list[Stocked]:
    if not reaches(actor, None):
        return []
    channel = await client.channel(fresh=True)
    single = await described(client, channel, wanted.variants, facets=facets)
    whole = await _under(client, channel, wanted.products, {}, facets=facets)
    return list({it.key: it for it in (*single, *whole)}.values())


def selection_of(items: Sequence[VariantItem]) -> Selection:
    return Selection(variants=[(item.product_id, item.variant_id) for item in items])


async def named(
    client: Client, actor: Actor, items: Sequence[VariantItem], *, facets: bool = False
) -> list[Stocked]:
    """One for each item, or `not_found`."""
    found = await selected(client, actor, selection_of(items), facets=facets)
    if len(found) < len(items):
        raise Refusal("not_found", f"Vendure has only {len(found):,} of these variants. Look them up again.")
    return found
