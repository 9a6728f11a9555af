"""Reading many variants for staff, without the parts of a listing that are large."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from shophand.backend.listings import Selection, VariantKey
from shophand.backend.permissions import reaches
from shophand.backend.staff_changes import VariantItem
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.money import Money
from shophand.store import Document
from shophand_adapters.builtin.indexing import document_key
from shophand_adapters.builtin.products import Sale
from shophand_adapters.builtin.shelf import Shelf

LEAN = dict.fromkeys(("id", "title", "status", "category", "seller", "variants"), True) | {"_id": False}


@dataclass(frozen=True, slots=True)
class Held:
    """A variant and its listing as they are stored. Checking a thousand whole listings again is too slow."""

    listing: Document
    variant: Document

    @property
    def id(self) -> str:
        return str(self.variant["id"])

    @property
    def key(self) -> VariantKey:
        return self.listing["id"], self.id

    @property
    def options(self) -> str:
        return " / ".join(self.variant["options"].values())

    @property
    def label(self) -> str:
        return f"{self.listing['title']} ({self.options})" if self.options else str(self.listing["title"])

    @property
    def seller(self) -> str | None:
        return self.listing.get("seller")

    @property
    def stock(self) -> int | None:
        return self.variant.get("stock")

    @property
    def price(self) -> Money:
        return Money.model_validate(self.variant["price"])

    @property
    def sale(self) -> Sale | None:
        return Sale.model_validate(self.variant["sale"]) if "sale" in self.variant else None

    def price_at(self, moment: datetime) -> Money:
        return sale.applied_to(self.price, moment) if (sale := self.sale) else self.price

    @property
    def cost(self) -> Money | None:
        return Money.model_validate(self.variant["cost"]) if "cost" in self.variant else None

    def row(self) -> dict[str, Any]:
        """The fields of a `VariantRow`."""
        return {
            "product_id": self.listing["id"],
            "variant_id": self.id,
            "title": self.listing["title"],
            "variant": self.options,
            "sku": self.variant.get("sku"),
            "status": self.listing["status"],
            "category": self.listing.get("category"),
            "price": self.variant["price"],
            "stock": self.stock,
        }


def variants_in(listings: Iterable[Document]) -> Iterator[Held]:
    return (Held(listing, variant) for listing in listings for variant in listing["variants"])


def own(actor: Actor) -> Document:
    """A filter for what this person reaches."""
    return {} if actor.seller is None else {"seller": actor.seller}


def scan_all(shelf: Shelf, where: Document, projection: Document) -> AsyncIterator[Document]:
    """For a filter that no index serves. Left alone, MongoDB walks a search index, word by word."""
    return shelf.products.scan(where | whole(shelf), projection=projection, hint="_id_")


def whole(shelf: Shelf) -> Document:
    """The range of the index `_id_` that holds this shop's listings."""
    start = document_key(shelf.shop, "")
    return {"_id": {"$gte": start, "$lte": start + "\U0010ffff" * 2}}


async def selected(shelf: Shelf, actor: Actor, wanted: Selection) -> list[Held]:
    """In the order asked. What is unknown or another seller's is left out."""
    ids = {*wanted.products, *(product_id for product_id, _ in wanted.variants)}
    keys = [document_key(shelf.shop, product_id) for product_id in ids]
    found = await shelf.products.find({"_id": {"$in": keys}}, projection=LEAN, hint="_id_", batch_size=10_000)
    listings = {listing["id"]: listing for listing in found if reaches(actor, listing.get("seller"))}
    held = {it.key: it for it in variants_in(listings.values())}
    of_products = variants_in(
        listings[product_id] for product_id in wanted.products if product_id in listings
    )
    return [
        held[key] for key in dict.fromkeys([*wanted.variants, *(it.key for it in of_products)]) if key in held
    ]


async def named(shelf: Shelf, actor: Actor, items: Sequence[VariantItem]) -> list[Held]:
    """One for each item. Refuses with `not_found` if any is unknown or another seller's."""
    found = await selected(shelf, actor, Selection(variants=[(i.product_id, i.variant_id) for i in items]))
    if missing := len(items) - len(found):
        raise Refusal("not_found", f"{missing:,} of the variants cannot be found. Look them up again.")
    return found
