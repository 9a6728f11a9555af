"""The card of a staged change. Its status is the ledger's, whatever the model says."""

from typing import Literal

from pydantic import AwareDatetime, Field

from shophand.backend.changes import Line, Value
from shophand.cards.base import Card
from shophand.changes.change import WAITING, Change, Status
from shophand.changes.wording import describe, overlap_text, status_text
from shophand.events.base import Payload
from shophand.fencing import clean
from shophand.identity import Actor
from shophand.money import Money

Action = Literal["approve", "reject", "confirm", "decline"]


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
    viewer: str | None = None
    """The person for whom the card was drawn."""
    actions: list[Action] = Field(default_factory=list)
    """What this person can do, by `POST /v1/changes/{change}/{action}` with the digest."""


def change_card(change: Change, viewer: Actor | None = None, ref: str = "", locale: str = "en") -> ChangeCard:
    """With as many lines as this copy of the change has."""
    actions: list[Action] = []
    to_shopper = viewer is not None and viewer.role == "shopper"
    if viewer and change.awaits(viewer):
        actions = ["confirm", "decline"] if to_shopper else ["approve", "reject"]
    # The status already tells of the first line that went wrong.
    warnings = [clean(describe(result), 500) for result in change.results[bool(change.problem) :]]
    if change.conflicts and change.status in WAITING:
        warnings.append(overlap_text(locale, to_shopper=to_shopper))
    return ChangeCard(
        ref=ref,
        change=change.id,
        digest=change.digest,
        revision=change.revision,
        change_kind=change.kind,
        title=clean(change.title, 200),
        status=change.status,
        status_text=clean(status_text(change, locale, to_shopper=to_shopper), 1200),
        reason=clean(change.reason) or None,
        note=change.note and clean(change.note),
        lines=[_card_line(line) for line in change.lines],
        more_lines=change.line_count - len(change.lines),
        impact=change.impact,
        warnings=warnings,
        expires_at=change.expires_at if change.status in WAITING else None,
        viewer=viewer.person if viewer else None,
        actions=actions,
    )


def _card_line(line: Line) -> ChangeCardLine:
    # Not shortened: an approver must be able to read all that would be written.
    before, after = (clean(v, len(v)) if isinstance(v, str) else v for v in (line.before, line.after))
    return ChangeCardLine(
        label=clean(line.label, 200),
        field=clean(line.field, 100),
        before=before,
        after=after,
        refund=line.refund,
        charge=line.charge,
    )
