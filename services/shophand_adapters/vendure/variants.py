"""Variants as the Admin API has them now."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shophand.backend.catalog import Availability
from shophand.backend.listings import Selection, VariantKey
from shophand.backend.permissions import reaches
from shophand.backend.staff_changes import VariantItem
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.money import Money
from shophand_adapters.vendure.channel import Channel, Json
from shophand_adapters.vendure.client import Client, chunks

MAX_READ = 5000

_FIELDS = """totalItems items {
  id sku enabled price priceWithTax trackInventory outOfStockThreshold useGlobalOutOfStockThreshold
  options { name groupId } facetValues { id } featuredAsset { preview }
  stockLevels { stockLocationId stockOnHand stockAllocated }
  product { id name enabled featuredAsset { preview } facetValues { id } }
}"""
_LIST = "page: productVariants(options: {filter: $filter, skip: $skip, take: $take, sort: {id: ASC}})"
_TAKES = "$filter: ProductVariantFilterParameter, $skip: Int, $take: Int"
_ALL = f"query({_TAKES}) {{ {_LIST} {{ {_FIELDS} }} }}"
_COLLECTED = f"query({_TAKES}, $id: ID) {{ of: collection(id: $id) {{ {_LIST} {{ {_FIELDS} }} }} }}"


def in_order(options: list[Json]) -> list[Json]:
    """A variant's options by group, as Vendure returns them in no fixed order."""
    return sorted(options, key=lambda option: (len(option["groupId"]), option["groupId"]))


def option_names(variant: Json) -> str:
    return " / ".join(option["name"] for option in in_order(variant["options"]))


def image_of(*things: Json) -> str | None:
    return next((thing["featuredAsset"]["preview"] for thing in things if thing["featuredAsset"]), None)


@dataclass(frozen=True)
class Stocked:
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
    def label(self) -> str:
        options = option_names(self.raw)
        return f"{self.product['name']} ({options})" if options else str(self.product["name"])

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
    def facet_values(self) -> set[str]:
        return {value["id"] for value in self.raw["facetValues"] + self.product["facetValues"]}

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

    def row(self) -> dict[str, Any]:
        """The fields of a `VariantRow`."""
        return {
            "product_id": self.product["id"],
            "variant_id": self.id,
            "title": self.product["name"],
            "variant": option_names(self.raw),
            "sku": self.raw["sku"] or None,
            "status": "active" if self.enabled else "draft",
            "price": self.price,
            "stock": self.stock,
        }


async def matching(
    client: Client, channel: Channel, where: Json, *, most: int = MAX_READ, collection: str | None = None
) -> tuple[list[Stocked], int]:
    """The first of the variants that pass a filter of Vendure's, and how many do."""
    found, total = await client.every(_COLLECTED if collection else _ALL, most, filter=where, id=collection)
    return [Stocked(raw, channel) for raw in found], total


async def by_id(
    client: Client, channel: Channel, ids: Sequence[str], field: str = "id"
) -> dict[str, Stocked]:
    """The variants whose `field` is exactly one of these, by their id."""
    found: dict[str, Stocked] = {}
    for some in chunks(plausible(ids)):
        found |= {it.id: it for it in (await matching(client, channel, {field: {"in": some}}))[0]}
    return found


def plausible(ids: Sequence[str]) -> list[str]:
    """Without repeats, and without what no Vendure id looks like: its database fails on those."""
    return [it for it in dict.fromkeys(ids) if it.isascii() and _is_id(it)]


def _is_id(text: str) -> bool:
    if text.isdigit():
        return len(text) < 10 and text[0] != "0"
    return [len(part) for part in text.split("-")] == [8, 4, 4, 4, 12]


async def selected(client: Client, actor: Actor, wanted: Selection) -> list[Stocked]:
    """In the order asked. Products and variants are numbered apart, so a variant must match both its ids."""
    if not reaches(actor, None):
        return []
    channel = await client.channel(fresh=True)
    single = await by_id(client, channel, [variant for _, variant in wanted.variants])
    whole = (await by_id(client, channel, wanted.products, "productId")).values()
    known = {it.key: it for it in (*single.values(), *whole)}
    keys = [
        *wanted.variants,
        *(it.key for product in wanted.products for it in whole if it.key[0] == product),
    ]
    return [known[key] for key in dict.fromkeys(keys) if key in known]


def selection_of(items: Sequence[VariantItem]) -> Selection:
    return Selection(variants=[(item.product_id, item.variant_id) for item in items])


async def named(client: Client, actor: Actor, items: Sequence[VariantItem]) -> list[Stocked]:
    """One for each item, or `not_found`."""
    found = await selected(client, actor, selection_of(items))
    if len(found) < len(items):
        raise Refusal("not_found", f"Vendure has only {len(found):,} of these variants. Look them up again.")
    return found
