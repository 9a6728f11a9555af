"""Staging a change, deciding on it, and the only road to a write that moves money."""

from typing import Any, Literal

from pydantic import Field

from shophand.changes.change import Change
from shophand.clock import Id, derived_id
from shophand.events.base import Event, Request, Topic
from shophand.events.conversation import Locale
from shophand.identity import Actor, Name

MAX_REASON_CHARS = 1000


class ChangeRequest(Request):
    """The reply is a brief copy of the change as it then stands."""

    actor: Actor
    conversation: Id | None = None
    """Where the request comes from, and where a new change's outcome is reported."""


class NewChangeRequest(ChangeRequest):
    call: Name
    """With the same person, conversation and call, one change is staged however often this is sent."""
    reason: str = Field(default="", max_length=MAX_REASON_CHARS)
    locale: Locale = "en"

    @property
    def change(self) -> str:
        """The id that the new change gets."""
        return "chg_" + derived_id(self.shop, self.actor.person, self.conversation or "", self.call)


class StageRequested(NewChangeRequest):
    """Preview a request and hold it for approval. Nothing is written to the shop."""

    type: Literal["change.stage"] = "change.stage"
    kind: Name
    request: dict[str, Any]


class UndoRequested(NewChangeRequest):
    """Stage the inverse of an applied change. It needs approval like any other."""

    type: Literal["change.undo"] = "change.undo"
    undoes: Id


class ApplyRequested(ChangeRequest):
    """Take a change to the gate. This event approves nothing."""

    type: Literal["apply_change"] = "apply_change"
    change: Id


class DiscardRequested(ChangeRequest):
    """The asker withdraws a change that has not been applied."""

    type: Literal["change.discard"] = "change.discard"
    change: Id


class DecisionMade(Request):
    """A person approved or rejected a change in some UI. The reply is a brief copy of the change."""

    type: Literal["change.decided"] = "change.decided"
    change: Id
    signed: str = Field(max_length=16_000)
    """The decision as a JWT, signed with HS256 and the UI's key, whose name is the `kid` header."""


class ChangePending(Event):
    """A change waits for a person. It is sent again when it has some of its approvals and needs more."""

    type: Literal["change.pending"] = "change.pending"
    change: Change


class ChangeResolved(Event):
    """A change no longer waits for a person, or has moved on since. It holds a brief copy."""

    type: Literal["change.resolved"] = "change.resolved"
    change: Change


class WriteOrdered(Event):
    """Write a change. The adapter takes the lines from the ledger, and only while it shows `applying`."""

    type: Literal["change.write"] = "change.write"
    change: Id
    digest: str
    adapter: str


class WriteFinished(Event):
    """The adapter is done. Approval takes what happened to each line from the adapter's journal."""

    type: Literal["change.written"] = "change.written"
    change: Id


AnyChangeRequest = StageRequested | UndoRequested | ApplyRequested | DiscardRequested

CHANGE_REQUESTS: Topic[AnyChangeRequest] = Topic(
    "changes.requests",
    "Requests to stage, undo, apply or discard a change",
    (StageRequested, UndoRequested, ApplyRequested, DiscardRequested),
    lambda event: event.change,
    "change",
)
DECISIONS: Topic[DecisionMade] = Topic(
    "changes.decisions", "Signed decisions from approval UIs", (DecisionMade,), lambda e: e.change, "change"
)
PENDING: Topic[ChangePending] = Topic(
    "changes.pending", "Changes that wait for a person", (ChangePending,), lambda e: e.change.id, "change"
)
RESOLVED: Topic[ChangeResolved] = Topic(
    "changes.resolved", "Every later status of a change", (ChangeResolved,), lambda e: e.change.id, "change"
)
COMMANDS: Topic[WriteOrdered] = Topic(
    "changes.commands", "Changes that passed the gate", (WriteOrdered,), lambda e: e.change, "change"
)
RESULTS: Topic[WriteFinished] = Topic(
    "changes.results", "Changes that an adapter has finished", (WriteFinished,), lambda e: e.change, "change"
)
