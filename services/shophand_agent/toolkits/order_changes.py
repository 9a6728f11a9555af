"""Staging a change to the shopper's own order or address. The rules are the backend's, and the yes is the card's."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, ValidationError

from shophand.backend.changes import R
from shophand.changes.kind import Kind
from shophand.changes.kinds import orders as kinds
from shophand.errors import Refusal, explain
from shophand_agent.context import ToolContext
from shophand_agent.refs import Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING, stage
from shophand_agent.toolkits.customer import PaymentRef
from shophand_agent.toolkits.orders import ORDER_ITEM, OrderRef
from shophand_agent.toolkits.products import VARIANT
from shophand_agent.tools import PROMPTS, SHOPPER, Args, Toolkit, tool

_changes_an_order = tool(
    roles=SHOPPER, writes=True, needs=("orders", "order_changes"), signed_in=True, progress=STAGING
)


# Lengths and ranges are left to the requests' own models: every bound in a schema is paid for in tokens.
class Cancel(Args):
    order: OrderRef
    reason: str


class Move(Args):
    order: OrderRef | None = None
    line1: str
    line2: str = ""
    city: str
    region: str = ""
    postal_code: str = ""
    country: str


class Repay(Args):
    order: OrderRef
    payment: PaymentRef


class Item(Args):
    item: Annotated[Ref, RefTo(ORDER_ITEM)]
    quantity: int = Field(default=1, strict=True)


class Swap(Item):
    to: Annotated[Ref, RefTo(VARIANT)]


class Return(Args):
    items: list[Item]
    payment: PaymentRef | None = None


class Swaps(Args):
    items: list[Swap]
    payment: PaymentRef | None = None


async def _stage(turn: ToolContext, kind: Kind[R], **fields: Any) -> Result:
    try:
        request = kind.request.model_validate(fields)
    except ValidationError as error:
        raise Refusal("bad_arguments", explain(error)) from None
    return await stage(turn, kind, request)


def _about_items(items: Sequence[Item], payment: Ref | None) -> dict[str, Any]:
    orders = {named.item.id for named in items}
    if len(orders) != 1:
        raise Refusal(
            "bad_arguments", "items: name one or more, all of one order. Make a call for each order."
        )
    lines = [
        {"line_id": named.item.ids[1], "quantity": named.quantity}
        | ({"product_id": named.to.id, "variant_id": named.to.ids[1]} if isinstance(named, Swap) else {})
        for named in items
    ]
    return {"order_id": orders.pop(), "items": lines, "payment_method_id": payment.id if payment else None}


@_changes_an_order
async def cancel_order(turn: ToolContext, args: Cancel) -> Result:
    """Stage cancelling a whole order."""
    return await _stage(turn, kinds.CANCEL, order_id=args.order.id, reason=args.reason)


@tool(roles=SHOPPER, writes=True, needs=("order_changes|customer_changes",), signed_in=True, progress=STAGING)
async def change_address(turn: ToolContext, args: Move) -> Result:
    """Stage an order's new address; without `order`, the account's default."""
    address = {name: " ".join(text.split()) for name, text in args if name != "order"}
    if args.order is None:
        return await _stage(turn, kinds.DEFAULT_ADDRESS, address=address)
    return await _stage(turn, kinds.ADDRESS, order_id=args.order.id, address=address)


@tool(
    roles=SHOPPER,
    writes=True,
    needs=("orders", "order_changes", "customer"),
    signed_in=True,
    progress=STAGING,
)
async def change_payment(turn: ToolContext, args: Repay) -> Result:
    """Stage paying for an order another way."""
    return await _stage(turn, kinds.PAYMENT, order_id=args.order.id, payment_method_id=args.payment.id)


@_changes_an_order
async def change_items(turn: ToolContext, args: Swaps) -> Result:
    """Stage other variants for an unsent order."""
    return await _stage(turn, kinds.ITEMS, **_about_items(args.items, args.payment))


@_changes_an_order
async def return_items(turn: ToolContext, args: Return) -> Result:
    """Stage a return of delivered items."""
    return await _stage(turn, kinds.RETURN, **_about_items(args.items, args.payment))


@_changes_an_order
async def exchange_items(turn: ToolContext, args: Swaps) -> Result:
    """Stage an exchange of delivered items."""
    return await _stage(turn, kinds.EXCHANGE, **_about_items(args.items, args.payment))


ORDER_CHANGES = Toolkit(
    [cancel_order, change_address, change_payment, change_items, return_items, exchange_items],
    prompts={"shopper": PROMPTS / "orders.md"},
)
