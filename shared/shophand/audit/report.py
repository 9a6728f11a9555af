"""What a report holds. Each list is a table, and a field's title is its column's heading."""

from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import AwareDatetime, Field

from shophand.events.base import Payload

TableName = Literal["releases", "days", "refusals", "skills", "approvals", "searches"]


class Figures(Payload):
    """A ratio or a timing is null where there was nothing to measure."""

    conversations: int = Field(title="Conversations")
    turns: int = Field(title="Turns")
    failed_turns: int = Field(title="Failed turns")
    cart_adds: int = Field(title="Cart adds")
    checkouts: int = Field(title="Checkout hand-offs")
    empty_searches: int = Field(title="Empty searches")
    first_ms_p50: int | None = Field(title="First output, median (ms)")
    first_ms_p95: int | None = Field(title="First output, 95th (ms)")
    turn_ms_p50: int | None = Field(title="Turn, median (ms)")
    turn_ms_p95: int | None = Field(title="Turn, 95th (ms)")
    rounds_per_turn: float | None = Field(title="Rounds per turn")
    model_calls: int = Field(title="Model calls")
    tool_calls: int = Field(title="Tool calls")
    prompt_tokens: int = Field(title="Prompt tokens")
    output_tokens: int = Field(title="Output tokens")
    cache_hit_percent: float | None = Field(title="Cache hit rate (%)")
    cost: Decimal = Field(title="Model cost (USD)")
    cost_per_conversation: Decimal | None = Field(title="Cost per conversation (USD)")


class OfRelease(Payload):
    role: str = Field(title="Role")
    release: str = Field(title="Release")
    """Empty for what ran on no release. With no role either, it is the work of the other services."""


class OfDay(Payload):
    day: date = Field(title="Day")


class ReleaseRow(Figures, OfRelease):
    first_day: date = Field(title="First day")
    last_day: date = Field(title="Last day")


class DayRow(Figures, OfDay):
    pass


class RefusalRow(OfRelease):
    kind: str = Field(title="Where")
    gate: str = Field(title="Gate")
    count: int = Field(title="Count")


class SkillRow(OfRelease):
    skill: str = Field(title="Skill")
    loads: int = Field(title="Loads")
    conversations: int = Field(title="Conversations")
    percent: float = Field(title="Share (%)")
    belongs_in_prompt: bool = Field(title="Move to prompt")
    """A third or more of the release's conversations needed it."""


class ApprovalRow(Payload):
    at: AwareDatetime = Field(title="Time")
    change: str = Field(title="Change")
    kind: str = Field(title="Kind")
    status: str = Field(title="Status")
    asked_by: str = Field(title="Asked by")
    approved_by: list[str] = Field(title="Approved by")
    """Each is `person@ui`, or `policy`."""
    closed_by: str = Field(title="Closed by")
    impact: Decimal | None = Field(title="Impact")
    currency: str = Field(title="Currency")


class SearchRow(Payload):
    query: str = Field(title="Query")
    filters: str = Field(title="Filters")
    count: int = Field(title="Count")
    last_at: AwareDatetime = Field(title="Last seen")


class Report(Payload):
    since: date
    until: date
    """The last day that is counted. Days are UTC."""
    total: Figures
    releases: list[ReleaseRow]
    days: list[DayRow]
    refusals: list[RefusalRow]
    skills: list[SkillRow]
    approvals: list[ApprovalRow] = Field(default_factory=list)
    """The latest state of each decided change, newest first."""
    searches: list[SearchRow] | None = None
    """Null for a reader who may not read conversations."""
    cut_short: list[TableName] = Field(default_factory=list)
    """The tables that reached the limit, and so lack older records."""


TABLES: dict[TableName, tuple[str, type[Payload]]] = {
    "releases": ("Releases", ReleaseRow),
    "days": ("By day", DayRow),
    "refusals": ("Refusals by gate", RefusalRow),
    "skills": ("Skills", SkillRow),
    "approvals": ("Who approved what", ApprovalRow),
    "searches": ("Searches that found nothing", SearchRow),
}
