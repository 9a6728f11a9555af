"""The card of a shopper's orders. A change to one is shown on a `change` card."""

from datetime import date
from typing import Literal

from pydantic import Field

from shophand.backend.catalog import Link
from shophand.backend.orders import OrderAction, OrderStatus, Paid, Shipment
from shophand.cards.base import Card
from shophand.cards.shopping import VariantChoice
from shophand.events.base import Payload
from shophand.money import Money


class OrderCardLine(Payload):
    title: str
    variant: str
    quantity: int
    paid: Money
    """For one, when it was ordered."""
    image: Link | None = None
    today: VariantChoice | None = None
    """Today's price and stock, to buy it again. Null if it is no longer sold, or the catalog did not answer."""


class OrderTile(Payload):
    ref: str
    number: str
    status: OrderStatus
    status_text: str
    """The status in the shopper's language."""
    placed: date | None = None
    """In the shop's time zone."""
    lines: list[OrderCardLine]
    more_lines: int = 0
    total: Money
    address: str | None = None
    shipments: list[Shipment] = Field(default_factory=list)
    paid: list[Paid] = Field(default_factory=list)
    note: str | None = None
    """The shop's own words."""
    actions: list[OrderAction] = Field(default_factory=list)
    """What the shopper can ask for now. Each needs details, so offer it as a message that names the number."""
    return_by: date | None = None


class OrdersCard(Card):
    """Orders with their tracking, as the shop has them now."""

    kind: Literal["orders"] = "orders"
    orders: list[OrderTile]
