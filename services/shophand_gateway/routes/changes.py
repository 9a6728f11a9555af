"""Staged changes: the inbox, its live feed, and people's decisions, which the gateway signs."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from shophand.changes.change import Change, Status
from shophand.changes.client import NO_ANSWER, ApprovalClient
from shophand.changes.decisions import Decision, Verdict, check_digest, sign
from shophand.changes.kind import all_kinds
from shophand.changes.ledger import ChangePage, Ledger
from shophand.changes.views import seen_by
from shophand.clock import Id, new_id
from shophand.errors import Outage, Refusal
from shophand.events.changes import MAX_REASON_CHARS, DecisionMade, UndoRequested
from shophand.tokens import Identity
from shophand_gateway.access import Anyone, Shopper, staff
from shophand_gateway.context import Context, Wired
from shophand_gateway.streaming.response import STREAMS, EventStream, take_seat

UI = "gateway"
"""The name of our key in `approval.keys`."""

router = APIRouter(prefix="/v1/changes", tags=["Changes"])

Staff = Annotated[Identity, staff()]


class Seen(BaseModel):
    # A misspelt `apply_at` must not turn into "apply now".
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    digest: str = Field(pattern=r"^[0-9a-f]{64}$")
    """Of the change as the person saw it."""


class Approving(Seen):
    apply: bool = False
    """Take it to the gate as soon as it has every approval, unless it is scheduled."""
    apply_at: AwareDatetime | None = None
    """Take it to the gate at this time."""


class WithReason(Seen):
    reason: str = Field(default="", max_length=MAX_REASON_CHARS)


class Settling(Seen):
    applied: bool
    """Whether the shop's own system shows that the lines in doubt were written."""


@router.get("", response_model_exclude_none=True)
async def list_changes(
    context: Wired,
    who: Anyone,
    status: Annotated[
        list[Status] | None, Query(description="Repeat it for more; `pending` is the inbox")
    ] = None,
    kind: Id | None = None,
    own: Annotated[bool, Query(description="Only those that the caller asked for")] = False,
    after: Annotated[Id | None, Query(description="The `next` of the page before")] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 25,
) -> ChangePage:
    """The changes that the caller may see, newest first, each with its first ten lines."""
    if kind and kind not in all_kinds():
        raise Refusal("invalid_input", f"kind: must be one of {', '.join(all_kinds())}")
    return await _ledger(context).page(
        who.shop, who.actor, statuses=status or (), kind=kind, own=own, after=after, limit=limit
    )


@router.get("/events", **STREAMS)
async def follow_changes(request: Request, context: Wired, who: Anyone) -> Response:
    """Stream a brief copy of each change that moves. On `ready`, list the changes: nothing is replayed."""
    take_seat(request, who)
    return EventStream(request, context.changes.follow(context, who))


@router.get("/{change}", response_model_exclude_none=True)
async def show_change(context: Wired, who: Anyone, change: Id, brief: bool = False) -> Change:
    """A change with every line, or with `brief` the first ten."""
    return seen_by(await _ledger(context).get(who.shop, who.actor, change, brief=brief), who.actor)


@router.post("/{change}/approve", response_model_exclude_none=True)
async def approve_change(context: Wired, who: Staff, change: Id, body: Approving) -> Change:
    """Approve it. The answer's `status` is the gate's verdict, or what it still waits for."""
    return await _decide(context, who, change, "approve", **dict(body))


@router.post("/{change}/reject", response_model_exclude_none=True)
async def reject_change(context: Wired, who: Staff, change: Id, body: WithReason) -> Change:
    """Reject a change that has not been applied."""
    return await _decide(context, who, change, "reject", **dict(body))


@router.post("/{change}/confirm", response_model_exclude_none=True)
async def confirm_change(context: Wired, who: Shopper, change: Id, body: Seen) -> Change:
    """Confirm the caller's own change. It is applied at once, or when staff have approved it too."""
    return await _decide(context, who, change, "approve", digest=body.digest, apply=True)


@router.post("/{change}/decline", response_model_exclude_none=True)
async def decline_change(context: Wired, who: Shopper, change: Id, body: Seen) -> Change:
    """Decline the caller's own change."""
    return await _decide(context, who, change, "reject", digest=body.digest)


@router.post("/{change}/settle", response_model_exclude_none=True)
async def settle_change(context: Wired, who: Staff, change: Id, body: Settling) -> Change:
    """Record what became of a change whose outcome is unknown."""
    verdict: Verdict = "mark_applied" if body.applied else "mark_failed"
    return await _decide(context, who, change, verdict, digest=body.digest)


@router.post("/{change}/undo", response_model_exclude_none=True)
async def undo_change(context: Wired, who: Staff, change: Id, body: WithReason) -> Change:
    """Stage the inverse of an applied change, and answer with that new change."""
    check_digest(await _ledger(context).get(who.shop, who.actor, change, brief=True), body.digest)
    undo = UndoRequested(shop=who.shop, actor=who.actor, call=new_id(), undoes=change, reason=body.reason)
    return await _ask(context, who, undo)


def _ledger(context: Context) -> Ledger:
    return Ledger(context.runtime.store, context.runtime.settings.approval)


async def _decide(context: Context, who: Identity, change: str, verdict: Verdict, **more: Any) -> Change:
    # Asking the ledger first keeps requests for other people's changes off the bus.
    await _ledger(context).get(who.shop, who.actor, change, brief=True)
    if (key := context.runtime.settings.approval.keys.get(UI)) is None:
        raise Refusal("no_signing_key", f"This gateway cannot sign decisions. Set approval.keys.{UI}.")
    decision = Decision(shop=who.shop, change=change, verdict=verdict, by=who.actor, **more)
    return await _ask(context, who, sign(decision, UI, key))


async def _ask(context: Context, who: Identity, request: DecisionMade | UndoRequested) -> Change:
    try:
        change = await ApprovalClient(context.runtime.bus, context.runtime.settings.approval).ask(request)
    except Refusal as refusal:
        if refusal.code == NO_ANSWER:
            raise Outage(refusal.message) from None
        raise
    return seen_by(change, who.actor)
