"""Shows sales and reports. Each card is read afresh from the shop: the model only says which one."""

from dataclasses import replace
from datetime import date
from typing import Literal

from babel import dates

from shophand.backend.analytics import GRAINS, SalesRow
from shophand.backend.campaigns import CampaignQuery
from shophand.cards.merchant import ChartCard, Column, MetricsCard, Series, TableCard
from shophand.errors import Refusal
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.merchant.campaigns import campaigns_report
from shophand_agent.toolkits.merchant.inventory import alerts_report, stock_report
from shophand_agent.toolkits.merchant.listings import listings_report
from shophand_agent.toolkits.merchant.pricing import pricing_report
from shophand_agent.toolkits.merchant.promotions import NAME, promotions_report
from shophand_agent.toolkits.merchant.sales import COUNTING, Answer, Sales, answer
from shophand_agent.toolkits.merchant.sets import Items, selection
from shophand_agent.toolkits.merchant.tables import Report
from shophand_agent.toolkits.merchant.writing import UNKNOWN, Pen, change, metric_named
from shophand_agent.tools import STAFF, Presentation, tool
from shophand_agent.words import Line

SALES = Line("Sales", "Продажи")
_CHANGE = Line("Change", "Изменение")
_BY = {
    "day": Line("by day", "по дням"),
    "week": Line("by week", "по неделям"),
    "month": Line("by month", "по месяцам"),
    "product": Line("by product", "по товарам"),
    "category": Line("by category", "по категориям"),
    "department": Line("by department", "по отделам"),
    "brand": Line("by brand", "по брендам"),
    "channel": Line("by channel", "по каналам"),
    "campaign": Line("by campaign", "по кампаниям"),
    "country": Line("by country", "по странам"),
    "seller": Line("by seller", "по продавцам"),
}
_AGAINST = Line("Changes are against {period}.", "Изменения даны к периоду {period}.")


class ShowSales(Sales, Presentation):
    table: bool = False
    """With `by`: every metric in a table, not a chart of the first"""


class ShowTable(Presentation):
    report: Literal["listings", "pricing", "stock", "order_alerts", "promotions", "campaigns"]
    items: Items | None = None
    """For listings and pricing. Stock without them is what is low."""


class SalesCards:
    def __init__(self, found: Answer, pen: Pen) -> None:
        self._query, self._report, self._pen = found.query, found.report, pen
        self._cautions = [pen.say(line, day=found.report.since) for line in found.cautions]
        self._period = pen.cell(found.query.period)
        self._baseline = found.query.baseline and pen.cell(found.query.baseline)

    def metrics(self, title: Line = SALES) -> MetricsCard:
        total, currency = self._report.total, self._report.currency
        return MetricsCard(
            title=self._title(title),
            period=self._period,
            baseline_period=self._baseline,
            stats=[
                self._pen.stat(
                    metric, total.figures.get(metric), (total.baseline or {}).get(metric), currency
                )
                for metric in self._query.metrics
            ],
            note=" ".join(self._cautions) or None,
        )

    def chart(self) -> ChartCard:
        name, rows, currency = self._query.metrics[0], self._report.rows, self._report.currency
        drawn = {self._period: [row.figures.get(name) for row in rows]}
        if self._baseline:
            drawn[self._baseline] = [(row.baseline or {}).get(name) for row in rows]
        metric = metric_named(name)
        return ChartCard(
            title=self._title(metric.label),
            period=self._period,
            style="line" if self._query.by in GRAINS else "bar",
            unit=metric.unit,
            currency=currency if metric.unit == "money" else None,
            labels=[self._label(row) for row in rows],
            series=[
                Series(
                    name=period,
                    values=values,
                    texts=[self._pen.figure(name, value, currency) for value in values],
                    baseline=period != self._period,
                )
                for period, values in drawn.items()
            ],
            note=" ".join(self._cautions) or None,
        )

    def table(self) -> TableCard:
        pen, (first, *_) = self._pen, self._query.metrics
        headings = [metric_named(metric).label for metric in self._query.metrics]
        rows = []
        for row in self._report.rows:
            cells = [pen.figure(m, row.figures.get(m), self._report.currency) for m in self._query.metrics]
            if self._baseline:
                cells.insert(
                    1, change(first, row.figures.get(first), (row.baseline or {}).get(first)) or UNKNOWN
                )
            rows.append([self._label(row), *cells])
        notes = self._cautions
        if self._baseline:
            headings.insert(1, _CHANGE)
            notes = [pen.say(_AGAINST, period=self._baseline), *notes]
        return TableCard(
            title=self._title(SALES),
            period=self._period,
            columns=[
                Column(label=pen.say(NAME)),
                *(Column(label=pen.say(it), numeric=True) for it in headings),
            ],
            rows=rows,
            more_rows=self._report.more_rows,
            note=" ".join(notes) or None,
        )

    def _title(self, subject: Line) -> str:
        by = self._query.by
        title = " ".join(map(self._pen.cell, [subject, *([_BY.get(by, by)] if by else [])]))
        return (
            f"{title}: {self._pen.cell(list(self._report.where.values()))}" if self._report.where else title
        )

    def _label(self, row: SalesRow) -> str:
        if self._query.by not in GRAINS:
            return self._pen.cell(row.label)
        skeleton = "yMMM" if self._query.by == "month" else "MMMd"
        return dates.format_skeleton(skeleton, date.fromisoformat(row.key), locale=self._pen.language)


@tool(roles=STAFF, needs=("analytics",), permission="sales", progress=COUNTING)
async def present_sales(turn: ToolContext, args: ShowSales) -> Result:
    """Show a get_sales query as a card: headline figures, or with `by` a chart or a table."""
    found = await answer(turn, args)
    cards = SalesCards(found, Pen(turn))
    card = cards.metrics() if not args.by else cards.table() if args.table else cards.chart()
    return replace(found.result(), card=card)


async def _report(turn: ToolContext, args: ShowTable) -> Report:
    wanted = await selection(turn, args.items) if args.items else None
    match args.report, wanted:
        case "stock", _:
            return await stock_report(turn, wanted)
        case "listings" | "pricing", _ if wanted:
            return await (listings_report if args.report == "listings" else pricing_report)(turn, wanted)
        case "order_alerts", None:
            return await alerts_report(turn)
        case "promotions", None:
            return await promotions_report(turn)
        case "campaigns", None:
            return await campaigns_report(turn, CampaignQuery())
    raise Refusal("bad_arguments", f"items: {args.report} {'takes none' if wanted else 'needs them'}")


@tool(roles=STAFF, needs=("listings|inventory|pricing|order_alerts|promotions|campaigns",))
async def present_table(turn: ToolContext, args: ShowTable) -> Result:
    """Show a report as a table."""
    report = await _report(turn, args)
    return replace(report.result(), card=report.card(Pen(turn)))
