"""Writes figures and dates for a card, in the person's language."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import partial

from babel import dates, numbers

from shophand.backend.analytics import Period
from shophand.cards.merchant import Stat, Tone, Unit
from shophand.clock import now
from shophand.fencing import clean
from shophand.money import Money
from shophand_agent.context import ToolContext
from shophand_agent.words import Line

UNKNOWN = "–"
_LANGUAGE = Line("en", "ru")


@dataclass(frozen=True)
class Metric:
    label: Line
    unit: Unit
    more_is: Tone = "good"


METRICS = {
    "revenue": Metric(Line("Revenue", "Выручка"), "money"),
    "net_revenue": Metric(Line("Revenue less refunds", "Выручка без возвратов"), "money"),
    "orders": Metric(Line("Orders", "Заказы"), "count"),
    "units": Metric(Line("Units", "Штуки"), "count"),
    "average_order": Metric(Line("Average order", "Средний чек"), "money"),
    "refunds": Metric(Line("Refunds", "Возвраты"), "money", "bad"),
    "refund_rate": Metric(Line("Refund rate", "Доля возвратов"), "percent", "bad"),
    "cancelled_orders": Metric(Line("Cancelled orders", "Отменённые заказы"), "count", "bad"),
    "gross_profit": Metric(Line("Gross profit", "Валовая прибыль"), "money"),
    "margin": Metric(Line("Margin", "Маржа"), "percent"),
}


def metric_named(name: str) -> Metric:
    """A backend's own metric is shown as a plain number."""
    label = clean(name, 60).replace("_", " ").capitalize().replace("{", "{{").replace("}", "}}")
    return METRICS.get(name) or Metric(Line(label, label), "ratio", "neutral")


def shop_day(turn: ToolContext, moment: datetime) -> date:
    return moment.astimezone(turn.runtime.settings.shops[turn.shop].timezone).date()


def last_day(turn: ToolContext, ends: datetime) -> date:
    """A promotion that ends at midnight does not run on the day that begins then."""
    return shop_day(turn, ends - timedelta(seconds=1))


def today(turn: ToolContext) -> date:
    return shop_day(turn, now())


def tenths(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.1"), ROUND_HALF_UP) + 0


def percent_of(part: Money | None, whole: Money | None) -> Decimal | None:
    return tenths(part.amount * 100 / whole.amount) if part and whole and whole.amount else None


def change(metric: str, value: Decimal | None, baseline: Decimal | None) -> str | None:
    """A rate moves in percentage points. There is no percentage of a move from nothing."""
    if value is None or baseline is None:
        return None
    if metric_named(metric).unit == "percent":
        return f"{tenths(value - baseline):+} pp"
    return f"{tenths((value - baseline) * 100 / abs(baseline)):+}%" if baseline else None


class Pen:
    def __init__(self, turn: ToolContext) -> None:
        self.language = _LANGUAGE.say(turn.request.locale)

    def say(self, line: Line, **values: object) -> str:
        return line.say(self.language, **{name: self.cell(value) for name, value in values.items()})

    def cell(self, value: object) -> str:
        if value is None:
            return UNKNOWN
        if isinstance(value, Line):
            return value.say(self.language)
        if isinstance(value, Money):
            return value.format(self.language)
        if isinstance(value, int | Decimal):
            return numbers.format_decimal(value, locale=self.language)
        if isinstance(value, Period):
            return " – ".join(map(self.cell, dict.fromkeys((value.first, value.last))))
        if isinstance(value, date):
            return dates.format_date(value, locale=self.language)
        return clean(", ".join(value) if isinstance(value, list) else str(value), 200)

    def figure(self, metric: str, value: Decimal | None, currency: str) -> str:
        unit = metric_named(metric).unit
        if value is not None and unit == "money":
            return numbers.format_currency(value, currency, locale=self.language)
        return self.cell(value) + ("%" if value is not None and unit == "percent" else "")

    def stat(self, metric: str, value: Decimal | None, baseline: Decimal | None, currency: str) -> Stat:
        known, figure = metric_named(metric), partial(self.figure, metric, currency=currency)
        tone: Tone = "neutral"
        if value is not None and baseline is not None and value != baseline and known.more_is != "neutral":
            tone = "good" if (value > baseline) == (known.more_is == "good") else "bad"
        return Stat(
            label=self.say(known.label),
            value=value,
            text=figure(value),
            baseline=None if baseline is None else figure(baseline),
            change=change(metric, value, baseline),
            tone=tone,
        )
