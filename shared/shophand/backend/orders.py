"""A signed-in shopper's orders. A backend can offer `orders` alone, or `order_changes` with it.

Every operation is scoped to the caller. Refuse a guest with `sign_in`, and treat another customer's order
exactly as one that does not exist.
"""

from collections.abc import Callable
from datetime import date
from typing import Literal

from pydantic import AwareDatetime, Field

from shophand.backend.address import Address
from shophand.backend.catalog import Link
from shophand.backend.changes import Approved, Preview, Written
from shophand.backend.contract import Caller, Capability, Effect, M, operation
from shophand.backend.customer import BackendId, NewAddress, PaymentLabel
from shophand.errors import Refusal
from shophand.events.base import Payload
from shophand.money import Money

OrderStatus = Literal[
    "pending",
    "processing",
    "shipped",
    "delivered",
    "cancelled",
    "return_requested",
    "exchange_requested",
    "returned",
]
OrderAction = Literal["cancel", "change_address", "change_payment", "change_items", "return", "exchange"]

MAX_ORDERS = 20
MAX_ITEMS = 50


class OrderLine(Payload):
    id: str
    """Unique within its order."""
    product_id: str | None = None
    """The catalog's, if the line is a product."""
    variant_id: str | None = None
    title: str
    variant_title: str = ""
    quantity: int
    unit_price: Money
    """What was paid for one, which need not be today's price."""


class Shipment(Payload):
    carrier: str | None = None
    tracking_number: str | None = None
    tracking_url: Link = None
    expected: date | None = None
    delivered: date | None = None


class Paid(Payload):
    """Payments less refunds on one method."""

    label: PaymentLabel
    amount: Money


class Order(Payload):
    id: str
    number: str
    """What the shopper knows it by."""
    status: OrderStatus
    placed_at: AwareDatetime | None = None
    lines: list[OrderLine]
    total: Money
    address: Address | None = None
    shipments: list[Shipment] = Field(default_factory=list)
    paid: list[Paid] = Field(default_factory=list)
    note: str | None = None
    """The shop's own words, such as which items are coming back."""


class OrderQuery(Payload):
    number: str | None = Field(default=None, max_length=100)
    """As the shopper typed it, so perhaps with a `#` or in another case."""
    item: str | None = Field(default=None, max_length=100)
    """Words from the title of something in the order."""
    limit: int = Field(default=5, ge=1, le=MAX_ORDERS)
    offset: int = Field(default=0, ge=0, le=1000)


class OrderIds(Payload):
    ids: list[BackendId] = Field(max_length=MAX_ORDERS)


class OrderPage(Payload):
    orders: list[Order]
    more: bool = False


class Orders(Capability, name="orders"):
    @operation()
    async def find(self, caller: Caller, query: OrderQuery) -> OrderPage:
        """The caller's orders, newest first. Refuse a filter that cannot be applied with `unsupported_filter`."""
        raise NotImplementedError

    @operation()
    async def get(self, caller: Caller, wanted: OrderIds) -> OrderPage:
        """The caller's orders as of now, in the order asked. Other ids are left out."""
        raise NotImplementedError


class OrderRequest(Payload):
    order_id: BackendId


class CancelOrder(OrderRequest):
    reason: str = Field(min_length=1, max_length=200)


class ChangeAddress(OrderRequest):
    address: NewAddress


class ChangePayment(OrderRequest):
    payment_method_id: BackendId


class Units(Payload):
    """Some of one order line. A line may be named several times, up to its quantity in all."""

    line_id: BackendId
    quantity: int = Field(default=1, ge=1, le=100_000, strict=True)


class Swap(Units):
    product_id: BackendId
    variant_id: BackendId
    """What the shopper wants in their place."""


class ReturnItems(OrderRequest):
    items: list[Units] = Field(min_length=1, max_length=MAX_ITEMS)
    payment_method_id: BackendId | None = None
    """Where the refund goes. The default is what paid for the order."""


class SwapItems(OrderRequest):
    items: list[Swap] = Field(min_length=1, max_length=MAX_ITEMS)
    payment_method_id: BackendId | None = None
    """What pays or receives the difference. The default is what paid for the order."""


class Allowed(Payload):
    """What the shop's rules let a shopper ask for on one order now. A preview has the last word."""

    actions: list[OrderAction] = Field(default_factory=list)
    cancel_reasons: list[str] = Field(default_factory=list)
    """Empty if any reason will do."""
    return_by: date | None = None


class AllowedByOrder(Payload):
    orders: dict[str, Allowed]


def _optional(effect: Effect = "read") -> Callable[[M], M]:
    """An operation that a backend may leave as it is, refusing."""

    def declare(method: M) -> M:
        vars(operation(effect)(method))["__isabstractmethod__"] = False
        return method

    return declare


def _unsupported() -> Refusal:
    return Refusal("unsupported", "This shop does not make this change here. Point to its support.")


class OrderChanges(Capability, name="order_changes"):
    """Override the pairs that the shop has. Each preview needs a line whose target is `order:ID`.

    Put every amount in a line's `refund` or `charge`, also one that moves only when the goods come back.
    """

    @operation()
    async def allowed(self, caller: Caller, wanted: OrderIds) -> AllowedByOrder:
        """For each of these that is the caller's, what can be changed."""
        raise NotImplementedError

    @_optional()
    async def preview_cancel(self, caller: Caller, request: CancelOrder) -> Preview:
        """What cancelling would refund, and to where."""
        raise _unsupported()

    @_optional("change")
    async def cancel(self, caller: Caller, approved: Approved[CancelOrder]) -> Written:
        """Cancel the whole order."""
        raise _unsupported()

    @_optional()
    async def preview_address(self, caller: Caller, request: ChangeAddress) -> Preview:
        """The delivery address before and after."""
        raise _unsupported()

    @_optional("change")
    async def change_address(self, caller: Caller, approved: Approved[ChangeAddress]) -> Written:
        """Deliver the order elsewhere."""
        raise _unsupported()

    @_optional()
    async def preview_payment(self, caller: Caller, request: ChangePayment) -> Preview:
        """The charge to the new method and the refund to the old."""
        raise _unsupported()

    @_optional("change")
    async def change_payment(self, caller: Caller, approved: Approved[ChangePayment]) -> Written:
        """Move the payment to another of the caller's methods."""
        raise _unsupported()

    @_optional()
    async def preview_items(self, caller: Caller, request: SwapItems) -> Preview:
        """The new variants of an order that has not been sent, and the difference in price."""
        raise _unsupported()

    @_optional("change")
    async def change_items(self, caller: Caller, approved: Approved[SwapItems]) -> Written:
        """Swap variants before the order is sent."""
        raise _unsupported()

    @_optional()
    async def preview_return(self, caller: Caller, request: ReturnItems) -> Preview:
        """What sending these items back would refund."""
        raise _unsupported()

    @_optional("change")
    async def request_return(self, caller: Caller, approved: Approved[ReturnItems]) -> Written:
        """Open a return."""
        raise _unsupported()

    @_optional()
    async def preview_exchange(self, caller: Caller, request: SwapItems) -> Preview:
        """The replacements for delivered items, and the difference in price."""
        raise _unsupported()

    @_optional("change")
    async def request_exchange(self, caller: Caller, approved: Approved[SwapItems]) -> Written:
        """Open an exchange."""
        raise _unsupported()
