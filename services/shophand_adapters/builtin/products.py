"""A product as its seller keeps it, of which a shopper sees only part."""

from datetime import datetime
from hashlib import blake2b
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from shophand.backend.catalog import Availability, Link, Review
from shophand.money import Money

MAX_VARIANTS = 2048
MAX_DESCRIPTION = 100_000
_ATTRIBUTE = "attributes."

Status = Literal["active", "draft", "archived"]


def stable_id(*parts: str) -> str:
    """The same id for the same parts, in every import and every process."""
    return blake2b("\0".join(parts).encode(), digest_size=8).hexdigest()


class Sale(BaseModel):
    """A lower price for a time, as a catalog file gives it. Without a date, it is open at that end."""

    model_config = ConfigDict(extra="forbid")

    price: Money
    starts: AwareDatetime | None = None
    ends: AwareDatetime | None = None

    def applied_to(self, price: Money, moment: datetime) -> Money:
        is_on = (self.starts or moment) <= moment and (self.ends is None or moment < self.ends)
        return min(price, self.price) if is_on else price


class ListingVariant(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str = ""
    """Left empty, it is derived from the listing's id and the options, then the SKU if those repeat."""
    sku: str | None = None
    options: dict[str, str] = Field(default_factory=dict)
    price: Money
    """What a shopper pays, before a sale and promotions. Zero is stored and never offered."""
    compare_at: Money | None = None
    sale: Sale | None = None
    cost: Money | None = None
    stock: int | None = Field(default=None, gt=-(10**12), lt=10**12)
    """Null when the shop gives no figure."""
    in_stock: bool | None = None
    """For a shop that says "in stock" or "sold out" without a figure. `stock` overrides it."""
    backorder: bool = False
    """It can be ordered when there is none left."""
    enabled: bool = True
    """False withdraws this variant alone."""

    def price_at(self, moment: datetime) -> Money:
        """Before promotions."""
        return self.sale.applied_to(self.price, moment) if self.sale else self.price

    def price_above(self, paid: Money) -> Money | None:
        """The former price to show beside this one, if there is any."""
        former = max(self.price, self.compare_at) if self.compare_at else self.price
        return former if former.amount > paid.amount else None

    @property
    def offered(self) -> bool:
        return self.enabled and self.price.amount > 0

    @property
    def availability(self) -> Availability:
        in_stock = self.in_stock if self.stock is None else self.stock > 0
        if in_stock is None:
            return "unknown"
        if in_stock:
            return "in_stock"
        return "backorder" if self.backorder else "out_of_stock"

    @property
    def obtainable(self) -> int | None:
        """The most that can be ordered; null when no limit is known."""
        if self.availability == "out_of_stock":
            return 0
        return None if self.backorder else self.stock

    def backorders(self, quantity: int) -> bool:
        """Whether an order for this many would wait for new stock."""
        return self.backorder and (self.in_stock is False if self.stock is None else self.stock < quantity)


class Listing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    handle: str = Field(min_length=1, max_length=1000)
    """What identifies the product from one import to the next."""
    id: str = Field(default="", max_length=128)
    """Left empty, it is derived from the handle."""
    title: str = Field(min_length=1, max_length=1000)
    status: Status = "active"
    description: str = Field(default="", max_length=MAX_DESCRIPTION)
    """Plain text."""
    brand: str | None = None
    category: str | None = None
    """A name, or a path such as `Camping > Tents`."""
    tags: list[str] = Field(default_factory=list)
    keywords: list[str] = Field(default_factory=list)
    """Other names for the product, in any language. They rank like the title and are never shown."""
    attributes: dict[str, str] = Field(default_factory=dict)
    seller: str | None = None
    """The marketplace seller; null for the shop's own goods."""
    image: Link = None
    url: Link = None
    legal: str | None = None
    reviews: list[Review] = Field(default_factory=list)
    imported: dict[str, str | None] = Field(default_factory=dict)
    """For each field that staff have edited, what the catalog file had."""
    variants: list[ListingVariant] = Field(default_factory=list, max_length=MAX_VARIANTS)

    @model_validator(mode="after")
    def _identify(self) -> Self:
        self.id = self.id or stable_id(self.handle)
        taken: set[str] = set()
        for position, variant in enumerate(self.variants):
            if variant.price.amount < 0:
                raise ValueError(f"variants.{position}.price: {variant.price} is negative")
            if not variant.id:
                key = [
                    self.id,
                    *sorted(f"{name}={value}".casefold() for name, value in variant.options.items()),
                ]
                derived = stable_id(*key)
                for tie_break in ((variant.sku or "",), (variant.sku or "", str(position))):
                    if derived in taken:
                        derived = stable_id(*key, *tie_break)
                variant = self.variants[position] = variant.model_copy(update={"id": derived})
            if variant.id in taken:
                raise ValueError(f"variants.{position}.id: another variant has the same id")
            taken.add(variant.id)
        return self

    @property
    def offered(self) -> list[ListingVariant]:
        """The variants that a shopper may see: none of a draft's, and none without a price."""
        return [variant for variant in self.variants if variant.offered] if self.status == "active" else []

    @property
    def rating(self) -> float | None:
        stars = [review.rating for review in self.reviews]
        return round(sum(stars) / len(stars), 1) if stars else None

    def value(self, field: str) -> str | None:
        """Of a field that staff can edit, such as `brand` or `attributes.Weight`."""
        if field.startswith(_ATTRIBUTE):
            return self.attributes.get(field.removeprefix(_ATTRIBUTE)) or None
        return getattr(self, field) or None

    def override(self, field: str, value: str | None) -> None:
        """Edit a field, so that the edit outlasts every import in which the field is what it was."""
        if self.imported.setdefault(field, self.value(field)) == (value or None):
            del self.imported[field]
        if not field.startswith(_ATTRIBUTE):
            setattr(self, field, value or ("" if field == "description" else None))
        elif value:
            self.attributes[field.removeprefix(_ATTRIBUTE)] = value
        else:
            self.attributes.pop(field.removeprefix(_ATTRIBUTE), None)

    def offer(self, variant_id: str) -> ListingVariant | None:
        return next((variant for variant in self.offered if variant.id == variant_id), None)
