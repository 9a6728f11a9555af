"""Orders that wait for staff."""

import asyncio
from datetime import timedelta

from pydantic import Field

from shophand.backend.analytics import AlertKind, OrderAlert, OrderAlertList, OrderAlerts
from shophand.backend.contract import Caller
from shophand.backend.listings import Limit
from shophand.backend.permissions import reaches, require
from shophand.clock import now
from shophand.identity import Actor
from shophand.money import Money
from shophand.settings.section import Section
from shophand.store import Document, Store
from shophand_adapters.builtin.office.sums import today
from shophand_adapters.builtin.order import UNSHIPPED, Order
from shophand_adapters.builtin.orders import ORDER_TABLES, open_orders
from shophand_adapters.builtin.parts import Part, PerShop


class AlertOptions(Section):
    ship_within_days: int = Field(default=2, ge=0, le=365)
    """An order that has not shipped by then is late."""


class BuiltinOrderAlerts(OrderAlerts):
    def __init__(self, store: Store, options: PerShop[AlertOptions]) -> None:
        self._store = store
        self._options = options

    async def open(self, caller: Caller, wanted: Limit) -> OrderAlertList:
        actor = caller.actor
        require(actor, "orders")
        book = await open_orders(self._store, caller.shop)
        late = now() - timedelta(days=self._options.of(caller.shop).ship_within_days)
        overdue = {"expected": {"$lt": today(caller).isoformat()}, "delivered_at": None}
        filters: dict[AlertKind, Document] = {
            "not_shipped": {"status": {"$in": UNSHIPPED}, "placed_at": {"$lt": late}},
            "delivery_overdue": {"status": "shipped", "fulfilments": {"$elemMatch": overdue}},
            "return_requested": {"status": "return_requested"},
            "exchange_requested": {"status": "exchange_requested"},
        }
        answer = OrderAlertList(alerts=[], counts={})
        for kind, where in filters.items():
            where |= _concerns(actor.seller, kind)
            answer.counts[kind], orders = await asyncio.gather(
                book.count(where), book.find(where, sort=[("placed_at", 1)], limit=wanted.limit)
            )
            answer.alerts += [_alert(kind, order, actor) for order in orders]
        return answer


def _concerns(seller: str | None, kind: AlertKind) -> Document:
    if seller is None:
        return {}
    if kind in ("not_shipped", "delivery_overdue"):
        return {"lines.seller": seller}
    theirs = {"$filter": {"input": "$lines", "cond": {"$eq": ["$$this.seller", {"$literal": seller}]}}}
    variants = {"$map": {"input": theirs, "in": "$$this.variant_id"}}
    coming_back = {"$setIntersection": [variants, {"$ifNull": ["$after_sale.variant_ids", []]}]}
    return {"lines.seller": seller, "$expr": {"$gt": [{"$size": coming_back}, 0]}}


def _alert(kind: AlertKind, order: Order, actor: Actor) -> OrderAlert:
    lines = [line for line in order.lines if reaches(actor, line.seller)]
    return OrderAlert(
        kind=kind,
        number=order.number,
        placed=order.day,
        items=[f"{line.quantity} × {line.title}" for line in lines],
        total=Money.total((line.total for line in lines), order.currency),
    )


ORDER_ALERTS = Part(OrderAlerts, BuiltinOrderAlerts, AlertOptions, ORDER_TABLES)
