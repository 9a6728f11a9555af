"""Staged changes. A tool can stage one, show it, take it to the gate or withdraw it. None can approve it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from shophand.backend.changes import R
from shophand.cards.changes import change_card
from shophand.changes.change import WAITING, Change, Status
from shophand.changes.client import ApprovalClient
from shophand.changes.kind import Kind as ChangeKind
from shophand.changes.kind import all_kinds
from shophand.changes.ledger import Ledger
from shophand.changes.views import seen_by
from shophand.changes.wording import spell, status_text
from shophand.erasure.changes import without_the_customers_words
from shophand.events.changes import (
    MAX_REASON_CHARS,
    AnyChangeRequest,
    ApplyRequested,
    DiscardRequested,
    StageRequested,
    UndoRequested,
)
from shophand.events.conversation import ChangeReported
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.tools import EVERYONE, STAFF, Args, Loaded, Presentation, Tool, Toolkit, tool
from shophand_agent.words import Line

CHANGE = Kind("c", "change")
ChangeRef = Annotated[Ref, RefTo(CHANGE)]
Reason = Annotated[str, Field(max_length=MAX_REASON_CHARS)]
STAGING = Line("Preparing the change", "Готовлю изменение")

_LINES_FOR_THE_MODEL = 5
_LISTS: dict[str, tuple[Status, ...]] = {"open": (*WAITING, "applying", "outcome_unknown"), "all": ()}
_NEXT: dict[Status, str] = {
    "pending": "Nothing has changed yet. A person decides on the card, not in this chat.",
    "approved": "Nothing has changed yet.",
    "applying": "Do not say that it is done: the outcome will be shown when it is known.",
    "outcome_unknown": "Do not stage it again.",
}


class OneChange(Args):
    change: ChangeRef


class Show(Presentation):
    change: ChangeRef


class Undo(OneChange):
    reason: Reason = ""


class Listing(Args):
    which: Literal["open", "all"] = "open"


async def stage(turn: ToolContext, kind: ChangeKind[R], request: R, reason: str = "") -> Result:
    """For a `writes=True` tool: stage one change, once for this call, and show its card. Raises `Refusal`."""
    event = StageRequested(**_new(turn, reason), kind=kind.name, request=request.model_dump(mode="json"))
    return await _ask(turn, event)


def change_result(turn: ToolContext, change: Change) -> Result:
    """The card for the person, and less than that for the model."""
    change, customer = seen_by(change, turn.actor), change.customer
    if is_anothers := customer is not None and not turn.actor.owns(customer):
        # A staff conversation is out of reach of the customer's erasure, so their details stay in the inbox.
        blanked = without_the_customers_words(change, str(customer), "(see the approval inbox)")
        change = change.model_copy(update=blanked)
    card = change_card(change, turn.actor, turn.refs.issue(CHANGE(change.id)), turn.request.locale)
    lines = [
        {"item": line.label, "field": line.field, "before": spell(line.before), "after": spell(line.after)}
        | {"refund": line.refund, "charge": line.charge}
        for line in change.lines[:_LINES_FOR_THE_MODEL]
    ]
    conflicts = [CHANGE(other) for other in change.conflicts] if change.status in WAITING else []
    data = _outline(change) | {
        "detail": status_text(change),
        "lines": lines,
        "more_lines": change.line_count - len(lines) or None,
        "shop_note": change.note,
        "conflicts_with": conflicts or None,
    }
    return Result(
        data,
        note=_NEXT.get(change.status),
        card=card.model_copy(update={"actions": []}) if is_anothers else card,
        slot=change.id,
        audit={"change": change.id, "kind": change.kind, "status": change.status},
    )


def _outline(change: Change) -> dict[str, Any]:
    ref = CHANGE(change.id, seen=change.status)
    return {"ref": ref, "title": change.title, "status": change.status, "impact": change.impact}


def _origin(turn: ToolContext) -> dict[str, Any]:
    return {"shop": turn.shop, "actor": turn.actor, "conversation": turn.request.conversation}


def _new(turn: ToolContext, reason: str) -> dict[str, Any]:
    return _origin(turn) | {
        "call": turn.call_id,
        "reason": reason[:MAX_REASON_CHARS],
        "locale": turn.request.locale,
    }


async def _ask(turn: ToolContext, event: AnyChangeRequest) -> Result:
    approval = ApprovalClient(turn.runtime.bus, turn.runtime.settings.approval)
    return change_result(turn, await approval.ask(event))


def _ledger(turn: ToolContext) -> Ledger:
    return Ledger(turn.runtime.store, turn.runtime.settings.approval)


@tool(roles=EVERYONE, button=True)
async def show_change(turn: ToolContext, args: Show) -> Result:
    """Show a staged change with its current status."""
    change = await _ledger(turn).get(turn.shop, turn.actor, args.change.id, brief=True)
    return replace(change_result(turn, change), settled=turn.seen(args.change) == change.status)


@tool(roles=EVERYONE, signed_in=True)
async def list_changes(turn: ToolContext, args: Listing) -> Result:
    """List staged changes, newest first."""
    page = await _ledger(turn).page(turn.shop, turn.actor, statuses=_LISTS[args.which], limit=20)
    changes = [_outline(change) | {"staged": f"{change.created_at:%Y-%m-%d}"} for change in page.changes]
    return Result({"changes": changes, "more": bool(page.next) or None})


@tool(roles=STAFF, writes=True, button=True, progress=Line("Applying the change", "Применяю изменение"))
async def apply_change(turn: ToolContext, args: OneChange) -> Result:
    """Apply a change that is already approved. This cannot approve one."""
    result = await _ask(turn, ApplyRequested(**_origin(turn), change=args.change.id))
    status = str(result.audit["status"])
    return replace(result, refused=status) if status in ("rejected", "expired", "stale", "failed") else result


@tool(roles=EVERYONE, writes=True, button=True)
async def discard_change(turn: ToolContext, args: OneChange) -> Result:
    """Withdraw a staged change that this person no longer wants."""
    return await _ask(turn, DiscardRequested(**_origin(turn), change=args.change.id))


@tool(roles=STAFF, writes=True, button=True, progress=STAGING)
async def undo_change(turn: ToolContext, args: Undo) -> Result:
    """Stage the inverse of an applied change. It needs approval too."""
    return await _ask(turn, UndoRequested(**_new(turn, args.reason), undoes=args.change.id))


def _offered(*tools: Tool) -> Iterator[Tool]:
    """Each role gets them only in a shop that has some kind of change for that role."""
    for role in EVERYONE:
        usable = {kind.capability for kind in all_kinds().values() if role == "staff" or kind.shoppers}
        any_of = "|".join(sorted(usable))
        yield from (replace(it, roles=(role,), needs=(any_of,)) for it in tools if role in it.roles)


CHANGES = Toolkit(
    list(_offered(show_change, list_changes, apply_change, discard_change, undo_change)),
    reactions={ChangeReported: lambda news: Loaded(show_change.name, {"change": CHANGE(news.change)})},
)
