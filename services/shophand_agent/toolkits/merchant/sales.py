"""Sales questions. The model passes a query; every figure, change and share is worked out here or below."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from shophand.backend.analytics import COST_METRICS, GRAINS, Analytics, SalesQuery, SalesReport, SalesRow
from shophand.backend.permissions import SEE_COSTS, require
from shophand.errors import Refusal
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.catalog import Word
from shophand_agent.toolkits.merchant.campaigns import CAMPAIGN, CampaignRef
from shophand_agent.toolkits.merchant.periods import Baseline, Named, baseline_of, named_period, period_of
from shophand_agent.toolkits.merchant.promotions import Day
from shophand_agent.toolkits.merchant.writing import change, tenths, today
from shophand_agent.toolkits.products import PRODUCT, ProductRef
from shophand_agent.tools import STAFF, Args, tool
from shophand_agent.words import Line

COUNTING = Line("Adding up sales", "Считаю продажи")
_SHARED_OUT = ("revenue", "net_revenue", "units", "refunds", "gross_profit")
_UNFINISHED = Line(
    "Today is not over, so its figures are incomplete.", "День не закончился, данные неполные."
)
_NO_BASELINE = Line(
    "There is no comparison: the records do not reach back far enough.",
    "Сравнения нет: данных за прошлый период недостаточно.",
)
_SINCE = Line("The records begin on {day}.", "Данные есть с {day}.")
_SHORT_STEP = Line("The first or last step is a short one.", "Первый или последний интервал неполный.")


class Sales(Args):
    metrics: list[Word] = Field(default=["revenue", "orders", "average_order"], min_length=1, max_length=10)
    """Usually also: units, net_revenue, refunds, refund_rate, cancelled_orders, gross_profit, margin"""
    period: Named | None = None
    """Or give first and last. The default is last_30_days."""
    first: Day | None = None
    last: Day | None = None
    baseline: Baseline = "previous"
    by: Word | None = None
    """day, week, month, product, category, department, brand, channel, campaign, country or seller"""
    sort: Literal["top", "bottom", "gain", "drop"] = "top"
    """By the first metric, or by its change"""
    limit: int = Field(default=10, ge=1, le=50)
    where: dict[Word, Word] = Field(default_factory=dict, max_length=2)
    """Such as {"category": "Tents"}"""
    product: ProductRef | None = None
    campaign: CampaignRef | None = None

    @model_validator(mode="after")
    def _is_one_question(self) -> Self:
        if (self.first is None) != (self.last is None) or (self.period and self.first):
            raise ValueError("give either period, or both first and last")
        if by_name := self.where.keys() & {"product", "campaign"}:
            raise ValueError(f"where: give the ref of a {min(by_name)} in the argument of that name")
        return self


@dataclass(frozen=True)
class Answer:
    query: SalesQuery
    """Its baseline is null if nothing could be compared."""
    report: SalesReport
    cautions: list[Line]

    def result(self) -> Result:
        query, report = self.query, self.report
        data = {
            "period": f"{query.period.first} to {query.period.last}",
            "baseline": query.baseline and f"{query.baseline.first} to {query.baseline.last}",
            "currency": report.currency,
            "where": report.where or None,
            "total": self._figures(report.total),
            "rows": [self._row(row) for row in report.rows] if query.by else None,
            "more_rows": report.more_rows or None,
        }
        return Result(data, " ".join(line.say("en", day=report.since) for line in self.cautions) or None)

    def _figures(self, row: SalesRow) -> dict[str, str]:
        told = {}
        for metric in self.query.metrics:
            value, before = row.figures.get(metric), (row.baseline or {}).get(metric)
            compared = filter(
                None, [None if before is None else f"was {before}", change(metric, value, before)]
            )
            told[metric] = ", ".join(["not known" if value is None else str(value), *compared])
        return told

    def _row(self, row: SalesRow) -> dict[str, Any]:
        kind = {"product": PRODUCT, "campaign": CAMPAIGN}.get(self.query.by or "")
        metric = self.query.metrics[0]
        part, whole = row.figures.get(metric), self.report.total.figures.get(metric)
        shared = metric in _SHARED_OUT and self.query.by not in GRAINS
        return {
            "ref": kind(row.key) if kind and row.key else None,
            "name": row.label,
            **self._figures(row),
            "share": f"{tenths(part * 100 / whole)}%" if shared and part is not None and whole else None,
        }


async def answer(turn: ToolContext, args: Sales) -> Answer:
    require(turn.actor, "sales")
    if set(args.metrics) & set(COST_METRICS):
        require(turn.actor, *SEE_COSTS)
    day, name = today(turn), None if args.first else args.period or "last_30_days"
    if args.first and args.first > day:
        raise Refusal("no_data", f"first: {args.first} is in the future. There are no forecasts.")
    period = named_period(name, day) if name else period_of(args.first or day, min(args.last or day, day))
    refs = {"product": args.product, "campaign": args.campaign}
    query = SalesQuery(
        metrics=list(dict.fromkeys(args.metrics)),
        period=period,
        baseline=baseline_of(period, args.baseline, name),
        where=args.where | {dimension: ref.id for dimension, ref in refs.items() if ref},
        **args.model_dump(include={"by", "sort", "limit"}),
    )
    report = await turn.call(Analytics.sales, query)
    uneven = {
        "week": period.days % 7 != 0,
        "month": period.first.day != 1 or (period.last + timedelta(days=1)).day != 1,
    }
    cautions = {
        _UNFINISHED: period.last == day,
        _NO_BASELINE: query.baseline is not None and report.total.baseline is None,
        _SINCE: report.since is not None and report.since > period.first,
        _SHORT_STEP: uneven.get(args.by or "", False),
    }
    if report.total.baseline is None:
        query.baseline = None
    return Answer(query, report, [line for line, applies in cautions.items() if applies])


@tool(roles=STAFF, needs=("analytics",), permission="sales", progress=COUNTING)
async def get_sales(turn: ToolContext, args: Sales) -> Result:
    """Sales figures for a period against a baseline: in total, over time, or ranked by a segment. Ask for the
    metric or segment that the person named; the result says if the shop does not have it."""
    return (await answer(turn, args)).result()
