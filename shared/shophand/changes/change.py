"""A change as the ledger holds it, and its one state machine."""

import hashlib
from collections.abc import Mapping
from typing import Any, Literal, Self

import orjson
from pydantic import AwareDatetime, Field

from shophand.backend.changes import Line, LineResult
from shophand.clock import Id
from shophand.events.base import Payload
from shophand.events.tools import Problem
from shophand.identity import Actor
from shophand.money import Money

Status = Literal[
    "pending",
    "approved",
    "scheduled",
    "applying",
    "applied",
    "partly_applied",
    "rejected",
    "expired",
    "stale",
    "failed",
    "outcome_unknown",
]

_AT_THE_GATE: set[Status] = {"pending", "applying", "rejected", "expired", "stale", "failed"}
MOVES: Mapping[Status, set[Status]] = {
    "pending": {"pending", "approved", "scheduled", "rejected", "expired"},
    "approved": {"approved", "scheduled", *_AT_THE_GATE},
    "scheduled": {"approved", "scheduled", *_AT_THE_GATE},
    "applying": {"applied", "partly_applied", "stale", "failed", "outcome_unknown"},
    "outcome_unknown": {"applied", "partly_applied", "failed"},
}
"""Where each status can lead. One that is not a key is final."""

WAITING: tuple[Status, ...] = ("pending", "approved", "scheduled")
"""Nothing has been written yet, and something still may be."""

BRIEF_LINES = 10
_DIGESTED: dict[str, Any] = {
    **dict.fromkeys(("shop", "id", "kind", "title", "note", "reason", "customer", "request"), True),
    **dict.fromkeys(("impact", "exposure", "undoes"), True),
    "asker": {"id", "role", "seller"},
    "lines": {"__all__": {"target", "field", "label", "before", "after", "delta", "refund", "charge"}},
}
"""Approval UIs compute the digest too, so this is part of the public API."""


class Approval(Payload):
    """One person's yes."""

    decision: Id
    by: Actor
    ui: str
    """The name of the key that signed it."""
    digest: str
    at: AwareDatetime


class Needs(Payload):
    """What policy asks for in all, counting the approvals already given."""

    confirmation: bool = False
    """From the shopper whose change it is."""
    approvers: int = 0
    """Different members of staff. The second must not be the one who asked."""
    role: str
    """The permission that they must hold."""
    automatic: bool = False
    """Policy stands in for the staff approver, while the change stays within its bounds."""


class Route(Payload):
    """How a change is written. It is fixed at the gate, so that every try cuts the same batches."""

    adapter: str
    batch: int


class Change(Payload):
    id: Id
    shop: Id
    kind: str
    status: Status = "pending"
    revision: int = 0
    """Rises with every update. Drop an event whose revision is below one already seen."""
    title: str
    note: str | None = None
    """The shop's own words about it."""
    asker: Actor
    reason: str = ""
    """Why it was asked for, often in the model's words. Show it as plain text."""
    customer: str | None = None
    """The person whose order or account it changes."""
    conversation: Id | None = None
    locale: str = "en"
    request: dict[str, Any] = Field(default_factory=dict)
    """The kind's typed request. Empty in a brief copy."""
    lines: list[Line]
    """A brief copy has only the first ten."""
    line_count: int
    impact: Money | None = None
    """The net amount by which it moves prices, stock at cost, budgets or payments. A refund is negative."""
    exposure: Money | None = None
    """The same with nothing cancelling out. Policy thresholds use it."""
    digest: str = ""
    """Of everything that an approver sees. A decision names it."""
    needs: Needs
    approvals: list[Approval] = Field(default_factory=list)
    conflicts: list[Id] = Field(default_factory=list)
    """Unfinished changes that touched one of its fields when it was staged."""
    undoes: Id | None = None
    created_at: AwareDatetime
    updated_at: AwareDatetime
    expires_at: AwareDatetime
    apply_at: AwareDatetime | None = None
    """When it goes to the gate by itself, once approved."""
    route: Route | None = None
    closed_by: Actor | None = None
    """Who rejected or discarded it, or settled its unknown outcome."""
    problem: Problem | None = None
    """Why it is not, or not wholly, applied."""
    results: list[LineResult] = Field(default_factory=list)
    """The lines that did not simply go as approved."""

    def current_digest(self) -> str:
        """Equal to `digest` unless the record was altered. Needs the whole change, not a brief copy."""
        content = self.model_dump(mode="json", include=_DIGESTED, exclude_none=True)
        return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()

    def brief(self) -> Self:
        short = {"request": {}, "lines": self.lines[:BRIEF_LINES], "results": self.results[:BRIEF_LINES]}
        return self.model_copy(update=short)

    def batches(self) -> list[list[Line]]:
        size = self.route.batch if self.route else len(self.lines)
        return [self.lines[start : start + size] for start in range(0, len(self.lines), size)]

    def applied_lines(self) -> list[Line]:
        if self.status not in ("applied", "partly_applied", "outcome_unknown"):
            return []
        not_applied = {result.key for result in self.results if result.outcome != "applied"}
        return [line for line in self.lines if line.key not in not_applied]

    def awaits(self, actor: Actor) -> bool:
        """Whether this person's yes would bring it nearer to being approved."""
        own = actor.person == self.asker.person
        if self.status != "pending" or actor.role == "shopper":
            return self.status == "pending" and own and self.awaits_confirmation
        given = self.staff_approvers
        is_new = actor.person not in given and not (own and given)
        return is_new and self.missing_approvers > 0 and actor.may(self.needs.role)

    @property
    def awaits_confirmation(self) -> bool:
        return self.needs.confirmation and not any(by.person == self.asker.person for by in self._approvers())

    @property
    def staff_approvers(self) -> set[str]:
        return {by.person for by in self._approvers() if by.may(self.needs.role)}

    @property
    def missing_approvers(self) -> int:
        return max(self.needs.approvers - len(self.staff_approvers), 0)

    @property
    def has_approvals(self) -> bool:
        return not self.awaits_confirmation and not self.missing_approvers

    def _approvers(self) -> list[Actor]:
        return [approval.by for approval in self.approvals if approval.digest == self.digest]
