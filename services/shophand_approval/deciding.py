"""Taking a signed decision into the ledger."""

from datetime import UTC, datetime, timedelta

from shophand.changes.change import WAITING, Approval, Change, Status
from shophand.changes.decisions import Decision, check_digest, verify
from shophand.changes.kind import kind_named
from shophand.changes.wording import status_text
from shophand.errors import Refusal
from shophand.events.changes import DecisionMade
from shophand.events.tools import Problem
from shophand.fencing import visible
from shophand_approval import outcomes
from shophand_approval.desk import Desk
from shophand_approval.gate import ALTERED, Gate

MAX_DECISION_AGE = timedelta(hours=1)
MAX_APPROVALS = 50
_CLOCK_SLACK = timedelta(minutes=5)


async def decide(desk: Desk, event: DecisionMade) -> Change:
    decision, ui = verify(event, desk.settings.keys_for(event.shop))
    change = await desk.ledger.get(decision.shop, decision.by, decision.change)
    check_digest(change, decision.digest)
    if not any(approval.decision == decision.id for approval in change.approvals):
        if not -_CLOCK_SLACK < desk.now() - decision.at < MAX_DECISION_AGE:
            raise Refusal("old_decision", "at: a decision counts for one hour after it is made.")
        change = await desk.expire_if_due(change)
        role = kind_named(change.kind).approver_under(desk.settings.rules_of(change.shop))
        if not _may_decide(change, decision, role):
            raise Refusal("forbidden", f"That takes a member of staff with the permission {role!r}.")
        if decision.verdict == "reject":
            return await _reject(desk, change, decision)
        if decision.verdict != "approve":
            return await outcomes.settle(desk, change, decision)
        change = await _approve(desk, change, decision, ui, role)
    return await Gate(desk, change).open() if change.apply_at else change


def _may_decide(change: Change, decision: Decision, role: str) -> bool:
    own = decision.by.person == change.asker.person
    confirms = decision.verdict == "approve" and change.needs.confirmation
    return decision.by.may(role) or (own and (confirms or decision.verdict == "reject"))


async def _reject(desk: Desk, change: Change, decision: Decision) -> Change:
    if change.status == "rejected":
        return change
    if change.status not in WAITING:
        raise Refusal("too_late", f"It can no longer be rejected. {status_text(change)}")
    if decision.by.role == "shopper":
        problem = Problem(code="declined", message="The shopper declined it.")
    else:
        problem = Problem(code="rejected", message=f"Reason: {visible(decision.reason) or 'none was given.'}")
    return await desk.records.move(change, "rejected", closed_by=decision.by, problem=problem)


async def _approve(desk: Desk, change: Change, decision: Decision, ui: str, role: str) -> Change:
    if change.status in ("applying", "applied", "partly_applied", "outcome_unknown"):
        return change
    if change.status not in WAITING:
        raise Refusal("too_late", f"It can no longer be approved. {status_text(change)}")
    if change.current_digest() != change.digest:
        raise Refusal(ALTERED.code, ALTERED.message)
    change = change.model_copy(update={"needs": change.needs.model_copy(update={"role": role})})
    _check_approver(change, decision)
    now = desk.now()
    approval = Approval(decision=decision.id, by=decision.by, ui=ui, digest=decision.digest, at=now)
    approvals = [*change.approvals, approval]
    apply_at, expires_at = _timing(desk, change, decision, now)
    status: Status = "pending"
    if change.model_copy(update={"approvals": approvals}).has_approvals:
        status = "scheduled" if apply_at and apply_at > now else "approved"
    return await desk.records.move(
        change,
        status,
        approvals=approvals,
        needs=change.needs,
        apply_at=apply_at,
        expires_at=expires_at,
        problem=None,
    )


def _check_approver(change: Change, decision: Decision) -> None:
    by = decision.by.person
    if sum(approval.by.person == by for approval in change.approvals) >= MAX_APPROVALS:
        raise Refusal("limit_approvals", f"One person can approve a change {MAX_APPROVALS} times at most.")
    if decision.by.role == "shopper":
        if decision.apply_at:
            raise Refusal("invalid_input", "apply_at: only staff can schedule a change.")
    elif change.awaits_confirmation and not change.needs.approvers:
        raise Refusal("shopper_confirms", "This change waits only for the shopper's own confirmation.")
    elif change.missing_approvers and change.staff_approvers - {by} and by == change.asker.person:
        raise Refusal("second_approver", "The second approver must not be the person who asked.")


def _timing(
    desk: Desk, change: Change, decision: Decision, now: datetime
) -> tuple[datetime | None, datetime]:
    """When to apply it, and when it expires. A bare "apply" never brings a scheduled change forward."""
    settings = desk.settings
    if decision.apply_at is None:
        return change.apply_at or (now if decision.apply else None), change.expires_at
    if decision.apply_at < decision.at - _CLOCK_SLACK:
        raise Refusal("invalid_input", "apply_at: that time has passed.")
    if decision.apply_at > now + timedelta(seconds=settings.max_schedule):
        days = settings.max_schedule / 86_400
        raise Refusal("limit_max_schedule", f"apply_at: at most {days:g} days ahead (limit max_schedule).")
    apply_at = max(decision.apply_at, now).astimezone(UTC)
    return apply_at, apply_at + timedelta(seconds=settings.expires_after)
