"""Turns "last week" into days, and picks a fair baseline for them."""

from datetime import date, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta
from pydantic import ValidationError

from shophand.backend.analytics import Period
from shophand.errors import Refusal, explain

Named = Literal[
    "today",
    "yesterday",
    "last_7_days",
    "last_30_days",
    "last_90_days",
    "this_week",
    "last_week",
    "this_month",
    "last_month",
    "this_year",
    "last_year",
    "last_12_months",
]
Baseline = Literal["previous", "year_before", "none"]

_DAY, _WEEK = timedelta(days=1), timedelta(days=7)


def period_of(first: date, last: date) -> Period:
    try:
        return Period(first=first, last=last)
    except ValidationError as error:
        raise Refusal("bad_arguments", explain(error)) from None


def named_period(name: Named, today: date) -> Period:
    """The "last" periods hold only whole days. Weeks start on Monday."""
    monday, month, year = today - today.weekday() * _DAY, today.replace(day=1), today.replace(month=1, day=1)
    spans: dict[Named, tuple[date, date]] = {
        "today": (today, today),
        "yesterday": (today - _DAY, today - _DAY),
        "last_7_days": (today - _WEEK, today - _DAY),
        "last_30_days": (today - 30 * _DAY, today - _DAY),
        "last_90_days": (today - 90 * _DAY, today - _DAY),
        "this_week": (monday, today),
        "last_week": (monday - _WEEK, monday - _DAY),
        "this_month": (month, today),
        "last_month": (month - relativedelta(months=1), month - _DAY),
        "this_year": (year, today),
        "last_year": (year - relativedelta(years=1), year - _DAY),
        "last_12_months": (month - relativedelta(years=1), month - _DAY),
    }
    return period_of(*spans[name])


def baseline_of(period: Period, baseline: Baseline, name: Named | None) -> Period | None:
    """Calendar months and years are compared date for date, and other short periods weekday for weekday."""
    if baseline == "none":
        return None
    first, last = period.first, period.last
    whole_months = first.day == 1 and (last + _DAY).day == 1 and not (name or "").endswith("_days")
    if not (whole_months or name in ("this_month", "this_year")):
        shift = 52 * _WEEK if baseline == "year_before" else max(period.days * _DAY, _WEEK)
        return period_of(first - shift, last - shift)
    months = (last.year - first.year) * 12 + last.month - first.month + 1
    back = relativedelta(months=12 if baseline == "year_before" or name == "this_year" else months)
    return period_of(first - back, last + _DAY - back - _DAY if whole_months else last - back)
