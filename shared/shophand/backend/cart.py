"""The shopper's cart, and the hand-off to the shop's own checkout. Nothing here takes money."""

from typing import Literal

from pydantic import Field

from shophand.backend.catalog import Availability, Link
from shophand.backend.contract import Caller, Capability, Nothing, operation
from shophand.events.base import Payload
from shophand.money import Money


class CartLine(Payload):
    product_id: str
    variant_id: str
    title: str
    variant_title: str = ""
    quantity: int
    unit_price: Money
    availability: Availability = "unknown"
    image: Link = None


class Cart(Payload):
    lines: list[CartLine] = Field(default_factory=list)
    discount: Money | None = None
    """Taken off the sum of the lines."""
    coupons: list[str] = Field(default_factory=list)
    total: Money | None = None
    """Null for an empty cart."""
    note: str | None = None
    """Such as "Includes VAT; delivery is added at checkout"."""
    version: str | None = None
    """Changes with every edit, if the backend can tell."""

    def quantity_of(self, variant_id: str) -> int:
        return sum(line.quantity for line in self.lines if line.variant_id == variant_id)


class SetLine(Payload):
    product_id: str
    variant_id: str
    quantity: int = Field(ge=0)
    """What the line must hold afterwards; 0 removes it."""
    if_version: str | None = None
    """A backend that has cart versions does nothing when the cart is no longer at this one."""


class LineChange(Payload):
    """How a line differs from when it was added."""

    variant_id: str
    title: str
    kind: Literal["repriced", "sold_out", "short_stock"]
    was: Money | None = None
    now: Money | None = None
    available: int | None = None


class Handoff(Payload):
    cart: Cart
    changes: list[LineChange] = Field(default_factory=list)
    url: Link = None
    """Where the shopper pays. Null when nothing in the cart can be bought."""


class Carts(Capability, name="cart"):
    """The cart is the one that `caller.actor.cart` names, else the one of `caller.actor.person`."""

    @operation()
    async def get(self, caller: Caller, _: Nothing) -> Cart:
        """The cart at today's prices; an empty one if there is none yet."""
        raise NotImplementedError

    @operation("write")
    async def set_line(self, caller: Caller, line: SetLine) -> Nothing:
        """Set a line to an absolute quantity, so that a repeat is harmless. The cart is then read back."""
        raise NotImplementedError

    @operation()
    async def checkout(self, caller: Caller, _: Nothing) -> Handoff:
        """Check each line's price and stock again, and say where to pay."""
        raise NotImplementedError


class EditCart(Payload):
    product_id: str
    variant_id: str
    mode: Literal["add", "set"]
    quantity: int = Field(ge=0)


class CartEdited(Payload):
    cart: Cart
    """As read back."""
    before: int
    wanted: int
    """The quantity that the line should now hold. Compare it with the cart."""
    problem: str | None = None
    """What the backend said, if it complained."""


class CartEditing(Capability, name="cart_editing"):
    """The adapter service offers this on top of any `Carts`, adding the caps and the journal."""

    @operation("write")
    async def edit(self, caller: Caller, edit: EditCart) -> CartEdited:
        """Add to a line or set it, once for each idempotency key. Refuses with `cart_limit` past a cap."""
        raise NotImplementedError
