"""An order as the built-in shop keeps it."""

from datetime import date
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from shophand.backend.address import Address
from shophand.money import Money
from shophand_adapters.builtin.products import Listing, ListingVariant

OrderStatus = Literal[
    "pending",
    "amended",
    "shipped",
    "delivered",
    "cancelled",
    "return_requested",
    "exchange_requested",
    "returned",
]
"""`amended` is an order that has not shipped, and whose items were changed."""

UNSHIPPED: tuple[OrderStatus, ...] = ("pending", "amended")


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")


class OrderLine(_Stored):
    """An item as it was when it was sold. One variant may be on several lines."""

    product_id: str
    variant_id: str
    title: str
    options: dict[str, str] = Field(default_factory=dict)
    quantity: int = Field(default=1, ge=1)
    unit_price: Money
    """What was paid for one, after promotions and coupons."""
    refunded: Money | None = None
    """Paid back for returned goods. A cancellation or a cheaper item is not counted here."""
    cost: Money | None = None
    """Of one."""
    category: str | None = None
    brand: str | None = None
    seller: str | None = None

    @classmethod
    def of(cls, listing: Listing, variant: ListingVariant, quantity: int, unit_price: Money) -> "OrderLine":
        return cls(
            product_id=listing.id,
            variant_id=variant.id,
            title=listing.title,
            options=variant.options,
            quantity=quantity,
            unit_price=unit_price,
            cost=variant.cost,
            category=listing.category,
            brand=listing.brand,
            seller=listing.seller,
        )

    @property
    def total(self) -> Money:
        return self.unit_price * self.quantity


class Payment(_Stored):
    kind: Literal["charge", "refund"]
    amount: Money
    """Never below zero."""
    method: str
    """The id of one of the customer's payment methods."""
    at: AwareDatetime | None = None


class Fulfilment(_Stored):
    variant_ids: list[str]
    tracking: list[str] = Field(default_factory=list)
    carrier: str | None = None
    url: str | None = None
    shipped_at: AwareDatetime | None = None
    expected: date | None = None
    delivered_at: AwareDatetime | None = None


class AfterSale(_Stored):
    """A return or an exchange that the customer asked for. No money has moved for it."""

    kind: Literal["return", "exchange"]
    variant_ids: list[str]
    """What comes back, named once for each unit."""
    new_variant_ids: list[str] = Field(default_factory=list)
    """For an exchange, what replaces each of them."""
    method: str
    amount: Money
    """Above zero the customer will pay it; below zero they will get it back."""
    reason: str | None = None
    at: AwareDatetime | None = None


class Order(_Stored):
    id: str = Field(min_length=1, max_length=128)
    number: str
    """What the customer calls it, such as `#1042`."""
    customer_id: str
    """The shopper's `Actor.id`."""
    status: OrderStatus
    placed_at: AwareDatetime
    day: date
    """The day of `placed_at` in the shop's time zone. Every sales figure of the order counts on this day."""
    lines: list[OrderLine] = Field(min_length=1, max_length=10_000)
    address: Address
    payments: list[Payment] = Field(default_factory=list)
    fulfilments: list[Fulfilment] = Field(default_factory=list)
    after_sale: AfterSale | None = None
    cancel_reason: str | None = None
    channel: str = "direct"
    """How the customer came, such as `search` or `email`."""
    campaign_id: str | None = None

    @property
    def currency(self) -> str:
        return self.lines[0].unit_price.currency

    @property
    def total(self) -> Money:
        return Money.total((line.total for line in self.lines), self.currency)
