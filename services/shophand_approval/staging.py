"""Staging a change or its undo, and discarding one. Nothing here writes to a shop."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from pydantic import BaseModel, ValidationError
from pymongo.errors import DuplicateKeyError

from shophand.backend.changes import Line, Preview
from shophand.bus.message import MAX_EVENT_BYTES
from shophand.changes import limits
from shophand.changes.change import WAITING, Change
from shophand.changes.kind import Kind, kind_named
from shophand.changes.ledger import CHANGES
from shophand.changes.wording import spell, status_text
from shophand.errors import Refusal, explain
from shophand.events.changes import DiscardRequested, NewChangeRequest, StageRequested, UndoRequested
from shophand.events.tools import Problem
from shophand.fencing import visible
from shophand.identity import Actor
from shophand_approval import policy
from shophand_approval.desk import Desk
from shophand_approval.records import Overtaken

# The record also holds the event that announces it, and both grow with approvals and results.
MAX_CHANGE_BYTES = MAX_EVENT_BYTES // 2
_MAX_CONFLICTS = 10


async def stage(desk: Desk, event: StageRequested) -> Change:
    if staged := await desk.ledger.record(event.shop, event.change, brief=True):
        return staged
    kind = kind_named(event.kind)
    await _admit(desk, event, kind)
    limits.check_line_count(_longest_list(event.request), desk.settings.rules_of(event.shop).limits)
    try:
        request = kind.request.model_validate(event.request, extra="forbid")
    except ValidationError as error:
        raise Refusal("invalid_input", explain(error)) from None
    preview = await desk.preview(event.shop, event.actor, event.change, kind, request)
    return await _hold(desk, event, kind, request, preview)


async def undo(desk: Desk, event: UndoRequested) -> Change:
    if staged := await desk.ledger.record(event.shop, event.change, brief=True):
        return staged
    done = await desk.ledger.get(event.shop, event.actor, event.undoes)
    kind = kind_named(done.kind)
    if kind.undo is None:
        raise Refusal("cannot_undo", f"A change of the kind {kind.name} cannot be undone.")
    if done.status not in ("applied", "partly_applied"):
        raise Refusal("cannot_undo", f"Only an applied change can be undone. {status_text(done)}")
    await _admit(desk, event, kind)
    if other := await desk.store.of(CHANGES, event.shop).find_one(
        {"undoing": done.id}, projection=["status"]
    ):
        if other["status"] in WAITING:
            return await desk.ledger.get(event.shop, event.actor, other["_id"], brief=True)
        raise Refusal("already_undone", f"It has an undo already, which is {other['status']}.")
    try:
        request = kind.undo(kind.request.model_validate(done.request), done.applied_lines())
    except ValidationError as error:
        raise Refusal("cannot_undo", f"The former values cannot be set again: {explain(error)}") from None
    preview = await desk.preview(event.shop, event.actor, event.change, kind, request)
    if kind.reads_back:
        _check_untouched_since(done, preview.lines)
    preview.title = f"Undo: {done.title}"
    return await _hold(desk, event, kind, request, preview, undoes=done.id)


async def discard(desk: Desk, event: DiscardRequested) -> Change:
    change = await desk.ledger.get(event.shop, event.actor, event.change)
    if change.asker.person != event.actor.person:
        raise Refusal("forbidden", "Only the person who asked can discard it. An approver can reject it.")
    if change.status == "rejected":
        return change
    if change.status not in WAITING:
        raise Refusal("too_late", f"It can no longer be discarded. {status_text(change)}")
    return await desk.records.move(
        change,
        "rejected",
        report=event.conversation != change.conversation,
        closed_by=event.actor,
        problem=Problem(code="discarded", message="The person who asked withdrew it."),
    )


async def _admit(desk: Desk, event: NewChangeRequest, kind: Kind[Any]) -> None:
    if not kind.may_be_asked_by(event.actor):
        who = ["a signed-in shopper"] * kind.shoppers
        who += [f"staff with the permission {kind.permission!r}"] * bool(kind.permission)
        raise Refusal("forbidden", f"Only {' or '.join(who)} can ask for a {kind.name} change.")
    policy.check_allowed(kind, desk.settings.rules_of(event.shop))
    most, unfinished = desk.settings.max_open, {"person": event.actor.person, "status": {"$in": WAITING}}
    if await desk.store.of(CHANGES, event.shop).count(unfinished, limit=most) >= most:
        raise limits.over("max_open", f"This person has {most:,} unfinished changes. Discard some")


async def _hold(
    desk: Desk,
    event: NewChangeRequest,
    kind: Kind[Any],
    request: BaseModel,
    preview: Preview,
    undoes: str | None = None,
) -> Change:
    rules, asker, now = desk.settings.rules_of(event.shop), event.actor, desk.now()
    customer = preview.customer or (asker.person if asker.role == "shopper" else None)
    _check_preview(asker, customer, preview.lines)
    try:
        claims = policy.claims_of(kind, rules, preview.lines, customer)
        impact, exposure = policy.money_moved(preview.lines)
    except ValueError as error:
        reason = explain(error) if isinstance(error, ValidationError) else error
        raise Refusal("invalid_input", f"The amounts do not fit the shop's own: {reason}") from None
    change = Change(
        id=event.change,
        shop=event.shop,
        kind=kind.name,
        title=preview.title,
        note=preview.note,
        asker=asker,
        reason=visible(event.reason),
        customer=customer,
        conversation=event.conversation,
        locale=event.locale,
        request=request.model_dump(mode="json"),
        lines=preview.lines,
        line_count=len(preview.lines),
        impact=impact,
        exposure=exposure,
        needs=policy.needs_of(kind, rules, asker, exposure, automatic=False),
        conflicts=await _conflicts(desk, event, kind.locks(preview.lines)),
        undoes=undoes,
        created_at=now,
        updated_at=now,
        expires_at=now + timedelta(seconds=desk.settings.expires_after),
    )
    if (size := len(change.model_dump_json(exclude_none=True).encode())) > MAX_CHANGE_BYTES:
        raise limits.over(
            "size", f"The change has {size:,} bytes; the most is {MAX_CHANGE_BYTES:,}. Split it"
        )
    counters = desk.counters(desk.store, event.shop)
    await counters.check(change, claims)
    bounds = policy.automatic_claims(change, rules, change.lines)
    if bounds is not None and await counters.allow(change, bounds):
        change.needs = policy.needs_of(kind, rules, asker, exposure, automatic=True)
    change.digest = change.current_digest()
    change.status = "approved" if change.has_approvals else "pending"
    try:
        await desk.records.add(change)
    except DuplicateKeyError:
        raise Overtaken from None
    return change


def _check_preview(asker: Actor, customer: str | None, lines: Sequence[Line]) -> None:
    """The backend should have refused these itself. It is not relied on."""
    of_another_shopper = asker.role == "shopper" and customer != asker.person
    if of_another_shopper or (asker.seller and any(line.facts.seller != asker.seller for line in lines)):
        raise Refusal("not_found", "Something that the change names was not found.")
    if len({line.key for line in lines}) < len(lines):
        raise Refusal("bad_preview", "The shop's system listed one field of one item twice.")


def _check_untouched_since(done: Change, inverse: Sequence[Line]) -> None:
    """An undo must not wipe out what somebody did afterwards."""
    left = {line.key: line.after for line in done.lines if line.delta is None}
    left |= {result.key: result.current for result in done.results if result.outcome == "applied"}
    for line in inverse:
        if line.delta is None and left.get(line.key, line.before) != line.before:
            now = f"{line.label} ({line.field}) has changed since, and is now {spell(line.before)}"
            raise Refusal("stale", f"{now}. Stage a new change instead.")


async def _conflicts(desk: Desk, event: NewChangeRequest, keys: set[str]) -> list[str]:
    where = {"touches": {"$exists": True, "$in": list(keys)}, "_id": {"$ne": event.change}}
    found = await desk.store.of(CHANGES, event.shop).find(where, projection=["_id"], limit=_MAX_CONFLICTS)
    return [other["_id"] for other in found]


def _longest_list(request: dict[str, Any]) -> int:
    """So that a request far too long is refused before the backend is troubled with it."""
    nested = (_longest_list(value) for value in request.values() if isinstance(value, dict))
    return max([0, *nested, *(len(value) for value in request.values() if isinstance(value, list))])
