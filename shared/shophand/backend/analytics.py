"""Sales figures, and orders that need attention. A seller's staff get only that seller's order lines."""

from datetime import date
from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, model_validator

from shophand.backend.contract import Caller, Capability, operation
from shophand.backend.listings import Limit
from shophand.events.base import Payload
from shophand.money import Money

MAX_DAYS = 1100
GRAINS = ("day", "week", "month")
COST_METRICS = ("gross_profit", "margin")
"""These need a permission to see costs, as well as `sales`."""

Figures = dict[str, Decimal | None]
"""By metric: money in major units, rates in percent. Null is "not known or not defined", never zero."""


class Period(Payload):
    """Days in the shop's time zone, both ends included."""

    first: date = Field(ge=date(1990, 1, 1), le=date(2999, 12, 31))
    last: date = Field(le=date(2999, 12, 31))

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if not 0 < self.days <= MAX_DAYS:
            raise ValueError(f"a period runs forwards, for at most {MAX_DAYS:,} days")
        return self

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


class SalesQuery(Payload):
    metrics: list[str] = Field(min_length=1, max_length=12)
    period: Period
    baseline: Period | None = None
    by: str | None = None
    """A dimension, or one of `GRAINS`."""
    where: dict[str, str] = Field(default_factory=dict, max_length=4)
    """A value for each dimension: an id for `product` and `campaign`, otherwise a name."""
    sort: Literal["top", "bottom", "gain", "drop"] = "top"
    """How the values of a dimension are ranked, by the first metric. The last two go by the baseline."""
    limit: int = Field(default=10, ge=1, le=50)


class SalesRow(Payload):
    key: str
    """The value's id or name, or the first day of a step in time. Empty for "none"."""
    label: str
    figures: Figures
    baseline: Figures | None = None
    """For a step in time, the step at the same distance from the baseline's start."""


class SalesReport(Payload):
    currency: str
    total: SalesRow
    rows: list[SalesRow] = Field(default_factory=list)
    more_rows: int = 0
    where: dict[str, str] = Field(default_factory=dict)
    """The segments that were asked for, by the shop's own names."""
    since: date | None = None
    """The day on which the shop's records begin."""


class Analytics(Capability, name="analytics"):
    @operation()
    async def sales(self, caller: Caller, query: SalesQuery) -> SalesReport:
        """Never answer another question than the one asked.

        Refuse with `unknown_metric` or `unknown_segment`, listing real ones, and with `no_data` a period
        from before the records begin.
        """
        raise NotImplementedError


AlertKind = Literal["not_shipped", "delivery_overdue", "return_requested", "exchange_requested"]


class OrderAlert(Payload):
    kind: AlertKind
    number: str
    placed: date
    items: list[str]
    total: Money


class OrderAlertList(Payload):
    alerts: list[OrderAlert]
    counts: dict[AlertKind, int]


class OrderAlerts(Capability, name="order_alerts"):
    @operation()
    async def open(self, caller: Caller, wanted: Limit) -> OrderAlertList:
        """Orders that wait for staff: of each kind, up to the limit, oldest first."""
        raise NotImplementedError
