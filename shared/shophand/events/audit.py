"""What happened, for analytics and for whoever must answer for it. Never any message text."""

from datetime import timedelta
from decimal import Decimal
from typing import Literal

from pydantic import AwareDatetime, Field

from shophand.clock import now
from shophand.events.base import Event, Payload, Topic


class Usage(Payload):
    """Tokens of one model call. The three kinds of input do not overlap."""

    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_write + self.cache_read


class AuditEntry(Payload):
    kind: Literal["turn", "model_call", "tool_call", "write", "change", "memory", "access", "request"]
    name: str
    """The role, model, tool, operation, action or route."""
    outcome: str
    """`ok`, or a stable code that says what went wrong or which gate refused."""
    at: AwareDatetime = Field(default_factory=now)
    ms: float | None = None
    usage: Usage | None = None
    cost: Decimal | None = None
    """US dollars."""
    details: dict[str, str | int | float | bool] = Field(default_factory=dict)
    """Ids and figures only."""


class Audited(Event):
    """A batch of entries, such as all those of one turn."""

    type: Literal["audited"] = "audited"
    conversation: str | None = None
    turn: str | None = None
    person: str | None = None
    entries: list[AuditEntry]


AUDIT: Topic[Audited] = Topic(
    "audit",
    "Ids, outcomes, tokens, cost and timings from every service",
    (Audited,),
    lambda event: event.conversation or event.id,
    "conversation",
    retention=timedelta(days=30),
)
