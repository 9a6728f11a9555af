"""The cards of a staff conversation. The server computes every figure, and writes it out in `text`."""

from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import Field

from shophand.cards.base import Card
from shophand.events.base import Payload

Unit = Literal["money", "count", "percent", "ratio"]
Tone = Literal["good", "bad", "neutral"]


class Stat(Payload):
    """One figure against its baseline."""

    label: str
    value: Decimal | None = None
    """Null when it is not known or not defined, which is not zero."""
    text: str
    """The value as it is shown, such as `$1,204.50`."""
    baseline: str | None = None
    """The baseline's value as it is shown."""
    change: str | None = None
    """Such as `+12.5%`."""
    tone: Tone = "neutral"
    """Whether the change is welcome. More refunds are `bad`."""


class MetricsCard(Card):
    kind: Literal["metrics"] = "metrics"
    title: str
    period: str
    baseline_period: str | None = None
    stats: list[Stat]
    note: str | None = None


class Series(Payload):
    name: str
    values: list[Decimal | None]
    """One for each label. Draw null as a gap."""
    texts: list[str]
    """The values as they are shown."""
    baseline: bool = False
    """Draw it fainter: it is there for comparison."""


class ChartCard(Card):
    """One metric: a `line` over time, or a `bar` for each segment."""

    kind: Literal["chart"] = "chart"
    title: str
    period: str
    style: Literal["line", "bar"]
    unit: Unit
    currency: str | None = None
    labels: list[str]
    series: list[Series]
    note: str | None = None


class Column(Payload):
    label: str
    numeric: bool = False
    """Align it to the right."""


class TableCard(Card):
    kind: Literal["table"] = "table"
    title: str
    period: str | None = None
    columns: list[Column]
    rows: list[list[str]]
    """One text for each column."""
    more_rows: int = 0
    note: str | None = None


class DigestItem(Payload):
    text: str
    detail: str | None = None
    urgent: bool = False


class DigestSection(Payload):
    topic: Literal["orders", "stock", "changes", "campaigns", "best_sellers"]
    title: str
    items: list[DigestItem]
    more_items: int = 0
    note: str | None = None
    """Why there are no items: nothing needs attention, or this part could not be read."""
    ask: str | None = None
    """A message that asks for more on this. Pressing it sends it."""


class DigestCard(Card):
    """Yesterday's sales and what needs attention today. It leaves out what this person may not see."""

    kind: Literal["digest"] = "digest"
    title: str
    day: date
    sales: list[MetricsCard] = Field(default_factory=list)
    """Yesterday, and the last seven days."""
    sections: list[DigestSection]
    note: str | None = None
