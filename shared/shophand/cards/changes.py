"""The card of a staged change. Its status is the ledger's, whatever the model says."""

from typing import Literal

from pydantic import AwareDatetime, Field

from shophand.backend.changes import Value
from shophand.cards.base import Card
from shophand.changes.change import Status
from shophand.events.base import Payload
from shophand.money import Money


class ChangeCardLine(Payload):
    label: str
    field: str
    before: Value = None
    after: Value = None
    refund: Money | None = None
    charge: Money | None = None


class ChangeCard(Card):
    """A later card with the same `change` and a higher `revision` supersedes this one."""

    kind: Literal["change"] = "change"
    ref: str
    change: str
    """The id for the HTTP API and the command line."""
    digest: str
    revision: int
    change_kind: str
    title: str
    status: Status
    status_text: str
    """The status in a sentence, with what it waits for or what went wrong."""
    reason: str | None = None
    note: str | None = None
    lines: list[ChangeCardLine]
    more_lines: int = 0
    impact: Money | None = None
    """For a shopper's change, below zero is a refund and above zero a charge."""
    warnings: list[str] = Field(default_factory=list)
    expires_at: AwareDatetime | None = None
    actions: list[Literal["approve", "reject", "confirm", "decline"]] = Field(default_factory=list)
    """What this person can do: `POST /v1/changes/{change}/{action}` with the digest. The agent never decides."""
