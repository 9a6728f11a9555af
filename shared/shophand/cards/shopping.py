"""The cards of a shopping conversation."""

from typing import Literal

from pydantic import Field

from shophand.backend.catalog import Availability, Link
from shophand.cards.base import Card
from shophand.events.base import Payload
from shophand.money import Money


class VariantChoice(Payload):
    ref: str
    """Press `add_to_cart` with `{"item": ref}` to add it."""
    title: str
    """Empty when the product has no options."""
    price: Money
    compare_at: Money | None = None
    availability: Availability


class ProductTile(Payload):
    ref: str
    title: str
    brand: str | None = None
    price: Money
    """The lowest price that can be bought now."""
    price_varies: bool = False
    compare_at: Money | None = None
    availability: Availability
    rating: float | None = None
    review_count: int = 0
    image: Link | None = None
    url: Link | None = None
    legal: str | None = None
    """The shop's own notice. Show it unchanged."""
    variants: list[VariantChoice]
    more_variants: int = 0
    """How many further variants the product has."""
    reason: str | None = None
    """The model's words on why it fits."""


class ProductsCard(Card):
    """Products, in the order in which the conversation refers to them."""

    kind: Literal["products"] = "products"
    title: str | None = None
    layout: Literal["carousel", "grid", "list"] = "carousel"
    """One row, two columns or one column. Keep to it: the person may say "the left one" next."""
    products: list[ProductTile]


class ComparisonRow(Payload):
    label: str
    values: list[str | None]
    """One for each product; null where the shop does not say."""


class ComparisonCard(Card):
    """Products side by side. The rows are the shop's own attributes."""

    kind: Literal["comparison"] = "comparison"
    products: list[ProductTile]
    rows: list[ComparisonRow] = Field(default_factory=list)


class CartCardLine(Payload):
    ref: str
    """Press `update_cart` with `{"item": ref, "quantity": n}` or `remove_from_cart` with `{"item": ref}`."""
    title: str
    variant: str
    quantity: int
    unit_price: Money
    total: Money
    availability: Availability
    image: Link | None = None


class CartCard(Card):
    """The cart as the shop has it."""

    kind: Literal["cart"] = "cart"
    lines: list[CartCardLine]
    discount: Money | None = None
    coupons: list[str] = Field(default_factory=list)
    total: Money | None = None
    """Null for an empty cart."""
    note: str | None = None
    """The shop's own words on tax and delivery."""


class CheckoutCard(Card):
    """A hand-off to the shop's own checkout, after every line was checked again."""

    kind: Literal["checkout"] = "checkout"
    cart: CartCard
    changes: list[str] = Field(default_factory=list)
    """What is different from when the items were added."""
    url: Link | None = None
    """Null when nothing in the cart can be bought."""


class RepliesCard(Card):
    """Things that the person might say next. Pressing one sends it as a message."""

    kind: Literal["replies"] = "replies"
    replies: list[str]
