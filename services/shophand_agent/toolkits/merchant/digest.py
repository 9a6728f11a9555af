"""The morning digest: every part is read at once, and one that fails says so without taking the rest down."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from shophand.backend.campaigns import CampaignQuery
from shophand.cards.merchant import DigestCard, DigestItem, DigestSection, MetricsCard
from shophand.changes.ledger import Ledger
from shophand.errors import Refusal
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import CHANGE
from shophand_agent.toolkits.merchant.campaigns import CAMPAIGNS, campaigns_report
from shophand_agent.toolkits.merchant.cards import SALES, SalesCards
from shophand_agent.toolkits.merchant.inventory import (
    ALERTS,
    LOW_STOCK,
    ORDERS_WAITING,
    alerts_report,
    stock_report,
)
from shophand_agent.toolkits.merchant.periods import Named
from shophand_agent.toolkits.merchant.sales import Sales, answer
from shophand_agent.toolkits.merchant.writing import Pen, today
from shophand_agent.tools import STAFF, Presentation, tool
from shophand_agent.words import Line

_ITEMS = 5
_MOST_CHANGES = 50
_NOT_THEIRS = ("forbidden", "unsupported")
_ALL_CLEAR = Line("Nothing here.", "Ничего нет.")
_UNREAD = Line("This could not be read just now.", "Эти данные сейчас недоступны.")
_MANY = Line("There are more than {count}.", "Всего их больше {count}.")
_NO_SALES = Line("There are no sales figures.", "Данных о продажах нет.")
_LEFT = Line("{stock} left, {sold} sold in {days} days", "остаток {stock}, продано {sold} за {days} дней")
_SPENT = Line(
    "{spent} of {budget} spent, {revenue} in revenue", "потрачено {spent} из {budget}, выручка {revenue}"
)
_UNKNOWN_OUTCOME = Line("Its outcome is unknown: check the shop.", "Результат неизвестен: проверьте магазин.")
_SALES: dict[Named, Line] = {
    "yesterday": Line("Yesterday", "Вчера"),
    "last_7_days": Line("Last 7 days", "За 7 дней"),
}


@dataclass
class _Found:
    data: Any
    """For the model."""
    items: list[DigestItem] = field(default_factory=list)
    more: int = 0
    note: str | None = None


@dataclass(frozen=True)
class _Part:
    topic: Literal["orders", "stock", "changes", "campaigns", "best_sellers"]
    title: Line
    ask: Line
    read: Callable[[ToolContext, Pen], Awaitable[_Found]]


async def _orders(turn: ToolContext, pen: Pen) -> _Found:
    report = await alerts_report(turn)
    items = [
        DigestItem(
            text=f"{pen.say(ALERTS[kind])}: {pen.cell(count)}",
            detail=pen.cell([row["number"] for row in report.rows if row["kind"] == ALERTS[kind]][:_ITEMS]),
            urgent=kind == "not_shipped",
        )
        for kind, count in report.facts["counts"].items()
        if count
    ]
    return _Found(report.facts["counts"], items)


async def _stock(turn: ToolContext, pen: Pen) -> _Found:
    report = await stock_report(turn, None)
    rows, days = report.rows[:_ITEMS], report.facts["sold_over_days"]
    items = [
        DigestItem(
            text=pen.cell(row["item"]),
            detail=pen.say(_LEFT, stock=row["stock"], sold=row["sold"], days=days),
            urgent=bool(row["sold"]) and (row["stock"] or 0) <= 0 and not row["backorder"],
        )
        for row in rows
    ]
    return _Found({**report.facts, "total": report.total, "rows": rows}, items, report.total - len(rows))


async def _changes(turn: ToolContext, pen: Pen) -> _Found:
    ledger = Ledger(turn.runtime.store, turn.runtime.settings.approval)
    page = await ledger.page(
        turn.shop, turn.actor, statuses=("pending", "outcome_unknown"), limit=_MOST_CHANGES
    )
    changes = sorted(page.changes, key=lambda change: change.status == "pending")
    items = [
        DigestItem(text=pen.cell(it.title), detail=pen.say(_UNKNOWN_OUTCOME), urgent=True)
        if it.status == "outcome_unknown"
        else DigestItem(text=pen.cell(it.title), detail=it.impact and pen.cell(it.impact))
        for it in changes[:_ITEMS]
    ]
    told = [{"ref": CHANGE(it.id), "title": it.title, "status": it.status} for it in changes[:_ITEMS]]
    if page.next:
        return _Found(told, items, note=pen.say(_MANY, count=_MOST_CHANGES))
    return _Found(told, items, len(changes) - len(items))


async def _campaigns(turn: ToolContext, pen: Pen) -> _Found:
    report = await campaigns_report(turn, CampaignQuery(status="active", limit=_ITEMS))
    items = [
        DigestItem(
            text=pen.cell(row["name"]),
            detail=pen.say(_SPENT, spent=row["spent"], budget=row["budget"], revenue=row["revenue"]),
            urgent=row["revenue_per_spent"] is not None and row["revenue_per_spent"] < 1,
        )
        for row in report.rows
    ]
    return _Found(report.result().data, items, report.total - len(items))


async def _best_sellers(turn: ToolContext, pen: Pen) -> _Found:
    found = await answer(turn, Sales(metrics=["revenue"], period="last_7_days", by="product", limit=3))
    items = [
        DigestItem(text=pen.cell(row.label), detail=pen.figure("revenue", revenue, found.report.currency))
        for row in found.report.rows
        if (revenue := row.figures.get("revenue"))
    ]
    return _Found((found.result().data or {})["rows"], items)


_PARTS = (
    _Part(
        "orders", ORDERS_WAITING, Line("Which orders need attention?", "Какие заказы задерживаются?"), _orders
    ),
    _Part("stock", LOW_STOCK, Line("What is low on stock?", "Что заканчивается?"), _stock),
    _Part(
        "changes",
        Line("Changes that wait for a person", "Изменения, ждущие решения"),
        Line("List the open changes", "Покажи открытые изменения"),
        _changes,
    ),
    _Part("campaigns", CAMPAIGNS, Line("How are the campaigns doing?", "Как идут кампании?"), _campaigns),
    _Part(
        "best_sellers",
        Line("Best sellers of the last 7 days", "Лучшие товары за 7 дней"),
        Line("Show sales by product for the last 7 days", "Покажи продажи по товарам за 7 дней"),
        _best_sellers,
    ),
)


async def _section(turn: ToolContext, pen: Pen, part: _Part, data: dict[str, Any]) -> DigestSection | None:
    section = DigestSection(topic=part.topic, title=pen.say(part.title), items=[])
    try:
        found = await part.read(turn, pen)
    except Refusal as refusal:
        if refusal.code in (*_NOT_THEIRS, "no_data"):
            return None
        data[part.topic], section.note = f"could not be read: {refusal.code}", pen.say(_UNREAD)
        return section
    data[part.topic], section.items, section.more_items = found.data, found.items, found.more
    section.note, section.ask = (
        (found.note, pen.say(part.ask)) if found.items else (pen.say(_ALL_CLEAR), None)
    )
    return section


async def _sales(turn: ToolContext, pen: Pen, period: Named, data: dict[str, Any]) -> MetricsCard | Refusal:
    try:
        found = await answer(turn, Sales(period=period))
    except Refusal as refusal:
        if refusal.code not in _NOT_THEIRS:
            data[period] = refusal.message
        return refusal
    data[period] = found.result().data
    return SalesCards(found, pen).metrics(_SALES[period])


@tool(
    roles=STAFF,
    needs=("analytics|inventory|order_alerts|campaigns",),
    button=True,
    progress=Line("Preparing the digest", "Готовлю сводку"),
)
async def present_digest(turn: ToolContext, args: Presentation) -> Result:
    """Show the morning digest: sales, late orders, low stock, waiting changes and campaigns, as far as this
    person may see them. Leave out `final` to read it and say what to do first."""
    if not turn.actor.permissions:
        raise Refusal("forbidden", "This person has no permissions, so there is nothing to show them.")
    pen = Pen(turn)
    data: dict[str, Any] = dict.fromkeys([*_SALES, *(part.topic for part in _PARTS)])
    sales, sections = await asyncio.gather(
        asyncio.gather(*(_sales(turn, pen, period, data) for period in _SALES)),
        asyncio.gather(*(_section(turn, pen, part, data) for part in _PARTS)),
    )
    failures = {it.code for it in sales if isinstance(it, Refusal)} - set(_NOT_THEIRS)
    unread = f"{pen.say(SALES)}. {pen.say(_UNREAD)}"
    card = DigestCard(
        title=pen.say(Line("Digest for {day}", "Сводка на {day}"), day=today(turn)),
        day=today(turn),
        sales=[it for it in sales if isinstance(it, MetricsCard)],
        sections=[section for section in sections if section],
        note=None if not failures else pen.say(_NO_SALES) if failures == {"no_data"} else unread,
    )
    return Result(data, card=card)
