"""Finding and showing the shopper's own orders. A typed number only ever goes to a lookup that is scoped to them."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Annotated, Any

from pydantic import Field

from shophand.backend.catalog import Product
from shophand.backend.orders import (
    Allowed,
    Order,
    OrderChanges,
    OrderIds,
    OrderLine,
    OrderPage,
    OrderQuery,
    Orders,
    OrderStatus,
    Paid,
    Shipment,
)
from shophand.cards.orders import OrderCardLine, OrdersCard, OrderTile
from shophand.errors import Refusal
from shophand.fencing import clean
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.products import PRODUCT, choice, read_products
from shophand_agent.tools import SHOPPER, Args, Loaded, Preload, Presentation, Toolkit, tool
from shophand_agent.words import Line

ORDER = Kind("o", "order")
ORDER_ITEM = Kind("i", "order item")
"""Its ids are the order's and then the line's."""
OrderRef = Annotated[Ref, RefTo(ORDER)]

_ORDERS_ON_A_CARD = 5
_LINES_ON_A_CARD = 20
_ABOUT_AN_ORDER = re.compile(
    r"(?i)\b(?:my|last|latest|recent) (?:\w+ )?(?:order|parcel|package|purchase)s?\b"
    r"|\b(?:мо[йиеяю]\w*|последн\w+|где) (?:\w+ )?(?:заказ|посылк)"
)
_STATUS: Mapping[OrderStatus, Line] = {
    "pending": Line("Not sent yet", "Ещё не отправлен"),
    "processing": Line("Being packed", "Собирается"),
    "shipped": Line("On its way", "В пути"),
    "delivered": Line("Delivered", "Доставлен"),
    "cancelled": Line("Cancelled", "Отменён"),
    "return_requested": Line("Return requested", "Оформлен возврат"),
    "exchange_requested": Line("Exchange requested", "Оформлен обмен"),
    "returned": Line("Returned", "Возвращён"),
}


class FindOrders(Args):
    number: str | None = Field(default=None, max_length=100)
    containing: str | None = Field(default=None, max_length=100)
    """An item's name"""
    skip: int = Field(default=0, ge=0, le=1000)


class PresentOrders(Presentation):
    orders: list[OrderRef] = Field(min_length=1, max_length=_ORDERS_ON_A_CARD)


async def _allowed(turn: ToolContext, ids: Sequence[str]) -> Mapping[str, Allowed]:
    """Empty if the shop makes no changes, or cannot say now: tracking must not depend on it."""
    try:
        return (await turn.call(OrderChanges.allowed, OrderIds(ids=list(ids)))).orders if ids else {}
    except Refusal:
        return {}


def _standing(order: Order) -> str:
    """What the model's words about an order may rest on."""
    return " ".join([order.status, *(str(shipment.expected or "") for shipment in order.shipments)]).strip()


def _told(turn: ToolContext, order: Order, allowed: Allowed) -> dict[str, Any]:
    items = [
        {
            "ref": ORDER_ITEM(order.id, line.id),
            # The model has seen no price but the old one, so a product card must not end its turn.
            "product": line.product_id and PRODUCT(line.product_id, seen=f"{line.unit_price} when ordered"),
            "title": clean(line.title, 200),
            "variant": line.variant_title,
            "quantity": line.quantity,
            "paid_each": line.unit_price,
        }
        for line in order.lines
    ]
    return {
        "ref": ORDER(order.id, seen=_standing(order)),
        "number": order.number,
        "status": order.status,
        "placed": _placed(turn, order),
        "total": order.total,
        "items": items,
        "address": order.address,
        "shipments": [dict(shipment) | {"tracking_url": None} for shipment in order.shipments] or None,
        "paid": order.paid or None,
        "note": order.note,
        "can": allowed.actions or None,
        "cancel_reasons": allowed.cancel_reasons or None,
        "return_by": allowed.return_by,
    }


def _placed(turn: ToolContext, order: Order) -> date | None:
    zone = turn.runtime.settings.shops[turn.shop].timezone
    return order.placed_at.astimezone(zone).date() if order.placed_at else None


async def _listed(turn: ToolContext, page: OrderPage) -> Result:
    allowed = await _allowed(turn, [order.id for order in page.orders])
    told = [_told(turn, order, allowed.get(order.id, Allowed())) for order in page.orders]
    note = None if told else "No such order is on this shopper's account."
    return Result({"orders": told, "more": page.more or None}, note, audit={"found": len(told)})


@tool(roles=SHOPPER, needs=("orders",), signed_in=True, progress=Line("Finding your orders", "Ищу заказы"))
async def find_orders(turn: ToolContext, args: FindOrders) -> Result:
    """The shopper's orders, newest first, with items, tracking and what `can` be changed."""
    query = OrderQuery(number=args.number, item=args.containing, offset=args.skip)
    return await _listed(turn, await turn.call(Orders.find, query))


@tool(roles=SHOPPER, needs=("orders",), signed_in=True, button=True)
async def present_orders(turn: ToolContext, args: PresentOrders) -> Result:
    """Show orders with their status and tracking."""
    refs = {ref.id: ref for ref in args.orders}
    page, allowed = await asyncio.gather(
        turn.call(Orders.get, OrderIds(ids=list(refs))), _allowed(turn, list(refs))
    )
    if not page.orders:
        raise Refusal("not_found", "These orders are no longer on the shopper's account.")
    products = await _still_sold(turn, page.orders)
    tiles = [_tile(turn, order, allowed.get(order.id, Allowed()), products) for order in page.orders]
    moved = [order for order in page.orders if turn.seen(refs[order.id]) != _standing(order)]
    changed = [_told(turn, order, allowed.get(order.id, Allowed())) for order in moved]
    return Result(
        {"on_screen": [order.number for order in page.orders], "changed": changed or None},
        "An order has moved on since you read it. Say how it stands now." if changed else None,
        OrdersCard(orders=tiles),
        settled=not changed and len(page.orders) == len(refs),
    )


async def _still_sold(turn: ToolContext, orders: Sequence[Order]) -> Mapping[str, Product]:
    ids = [line.product_id for order in orders for line in order.lines[:_LINES_ON_A_CARD] if line.product_id]
    try:
        return await read_products(turn, ids)
    except Refusal:
        return {}


def _tile(turn: ToolContext, order: Order, allowed: Allowed, products: Mapping[str, Product]) -> OrderTile:
    lines = order.lines[:_LINES_ON_A_CARD]
    return OrderTile(
        ref=turn.refs.issue(ORDER(order.id)),
        number=clean(order.number, 100),
        status=order.status,
        status_text=_STATUS[order.status].say(turn.request.locale),
        placed=_placed(turn, order),
        lines=[_card_line(turn, line, products.get(line.product_id or "")) for line in lines],
        more_lines=len(order.lines) - len(lines),
        total=order.total,
        address=clean(str(order.address), 700) if order.address else None,
        shipments=[_cleaned(shipment) for shipment in order.shipments],
        paid=[Paid(label=clean(paid.label, 100), amount=paid.amount) for paid in order.paid],
        note=order.note and clean(order.note, 1000),
        actions=allowed.actions,
        return_by=allowed.return_by,
    )


def _cleaned(shipment: Shipment) -> Shipment:
    texts = {"carrier": shipment.carrier, "tracking_number": shipment.tracking_number}
    return shipment.model_copy(update={name: text and clean(text, 200) for name, text in texts.items()})


def _card_line(turn: ToolContext, line: OrderLine, product: Product | None) -> OrderCardLine:
    shown = OrderCardLine(
        title=clean(line.title, 200),
        variant=clean(line.variant_title, 120),
        quantity=line.quantity,
        paid=line.unit_price,
        image=product.image if product else None,
    )
    if product and (variant := next((v for v in product.variants if v.id == line.variant_id), None)):
        shown.today = choice(turn, product, variant)
    return shown


async def _predicted(turn: ToolContext) -> list[Loaded]:
    if turn.actor.guest:
        return []
    if turn.page.kind == "order" and turn.page.id:
        page = await turn.call(Orders.get, OrderIds(ids=[turn.page.id]))
        if page.orders:
            asked = {"number": clean(page.orders[0].number, 100)}
            return [Loaded(find_orders.name, asked, await _listed(turn, page), only_if_new=True)]
    if turn.page.kind == "order" or _ABOUT_AN_ORDER.search(turn.text):
        return [Loaded(find_orders.name, only_if_new=True)]
    return []


ORDERS = Toolkit([find_orders, present_orders], [Preload(_predicted)])
