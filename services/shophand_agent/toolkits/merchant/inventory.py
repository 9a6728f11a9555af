"""Stock levels, stock changes, and orders that wait for staff."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from shophand.backend.analytics import AlertKind, OrderAlerts
from shophand.backend.listings import SALES_DAYS, Inventory, Limit, Selection, StockLevel
from shophand.backend.permissions import require
from shophand.changes.kinds.staff import STOCK as STOCK_CHANGE
from shophand.errors import Refusal
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING
from shophand_agent.toolkits.merchant.listings import ITEM, SHOWN, STOCK, item_row
from shophand_agent.toolkits.merchant.pricing import SOLD, Chosen
from shophand_agent.toolkits.merchant.sets import Items, freeze, require_all, selection
from shophand_agent.toolkits.merchant.staging import Staged, require_one, stage_fields
from shophand_agent.toolkits.merchant.tables import Report
from shophand_agent.tools import STAFF, Args, tool
from shophand_agent.words import Line

LOW_STOCK = Line("Low stock", "Заканчивается")
ORDERS_WAITING = Line("Orders that need attention", "Заказы, требующие внимания")
ALERTS: dict[AlertKind, Line] = {
    "not_shipped": Line("Late to ship", "Не отправлены в срок"),
    "delivery_overdue": Line("Delivery overdue", "Доставка задерживается"),
    "return_requested": Line("Return requested", "Запрошен возврат"),
    "exchange_requested": Line("Exchange requested", "Запрошен обмен"),
}
_MOST_IN_A_SET = 1000
_ALERTS_OF_A_KIND = 10

Units = Annotated[int, Field(strict=True, ge=-(10**9), le=10**9)]


class Levels(Args):
    items: Items | None = None
    """Leave out for everything that is sold out or running low"""


class StockRule(Chosen):
    add: Units | None = None
    """Units for each variant; below zero to write off"""
    up_to: Annotated[Units, Field(ge=1)] | None = None
    """Top each up to this level"""
    cover_days: Annotated[Units, Field(ge=1, le=365)] | None = None
    """Top each up to last this long at its recent rate of sale"""

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        require_one(self, "add", "up_to", "cover_days")
        return self

    def units_for(self, row: StockLevel) -> int:
        if self.add is not None:
            return self.add
        if row.stock is None or (self.up_to is None and row.sold is None):
            missing = "stock figure" if row.stock is None else "record of sales"
            raise Refusal("not_known", f"{row.label} has no {missing}, so this rule cannot be worked out.")
        level = self.up_to or -(-(row.sold or 0) * (self.cover_days or 0) // SALES_DAYS)
        return max(level - row.stock, 0)


class Restock(Staged):
    rules: list[StockRule] = Field(min_length=1, max_length=50)


async def stock_report(turn: ToolContext, wanted: Selection | None) -> Report:
    require(turn.actor, "stock")
    facts: dict[str, object] = {"sold_over_days": SALES_DAYS}
    if wanted:
        found = await turn.call(Inventory.levels, wanted)
    else:
        found = await turn.call(Inventory.low, Limit(limit=_MOST_IN_A_SET))
        if keys := [row.key for row in found.rows if row.stock is not None]:
            facts |= {"set": await freeze(turn, keys), "in_set": len(keys)}
    rows = [
        item_row(row)
        | {
            "stock": row.stock,
            "sold": row.sold,
            "cover_days": row.cover_days,
            "backorder": row.backorder or None,
        }
        for row in found.rows[:SHOWN]
    ]
    columns = {"item": ITEM, "stock": STOCK, "sold": SOLD, "cover_days": Line("Days left", "Хватит на, дней")}
    return Report(STOCK if wanted else LOW_STOCK, columns, rows, found.total, facts)


async def alerts_report(turn: ToolContext) -> Report:
    require(turn.actor, "orders")
    found = await turn.call(OrderAlerts.open, Limit(limit=_ALERTS_OF_A_KIND))
    columns = {
        "number": Line("Order", "Заказ"),
        "kind": Line("Why", "Причина"),
        "placed": Line("Placed", "Дата"),
        "items": Line("Items", "Товары"),
        "total": Line("Total", "Сумма"),
    }
    rows = [dict(alert) | {"kind": ALERTS[alert.kind], "items": alert.items[:5]} for alert in found.alerts]
    return Report(ORDERS_WAITING, columns, rows, sum(found.counts.values()), {"counts": found.counts})


@tool(
    roles=STAFF, needs=("inventory",), permission="stock", progress=Line("Checking stock", "Смотрю остатки")
)
async def get_stock(turn: ToolContext, args: Levels) -> Result:
    """Stock, recent sales and days of cover. Without `items`: what is low, most urgent first, with a set."""
    return (await stock_report(turn, await selection(turn, args.items) if args.items else None)).result()


@tool(
    roles=STAFF,
    needs=("order_alerts",),
    permission="orders",
    progress=Line("Checking orders", "Смотрю заказы"),
)
async def get_order_alerts(turn: ToolContext, args: Args) -> Result:
    """Orders that are late to ship or to arrive, or wait for a return or an exchange."""
    return (await alerts_report(turn)).result()


@tool(
    roles=STAFF,
    writes=True,
    needs=("inventory", STOCK_CHANGE.capability),
    permission="stock",
    progress=STAGING,
)
async def stage_stock_change(turn: ToolContext, args: Restock) -> Result:
    """Stage units received or written off, and show it for approval. It orders nothing from a supplier."""
    items = []
    for rule in args.rules:
        wanted = await selection(turn, rule.items)
        rows = (await turn.call(Inventory.levels, wanted)).rows
        require_all(wanted, [row.key for row in rows])
        items += [
            {"product_id": row.product_id, "variant_id": row.variant_id, "add": units}
            for row in rows
            if (units := rule.units_for(row))
        ]
    if not items:
        raise Refusal("no_change", "The rule would move no stock.")
    return await stage_fields(turn, STOCK_CHANGE, args, items=items)
