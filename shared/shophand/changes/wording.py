"""A change in words, for cards, the model and the command line."""

from collections.abc import Sequence

from shophand.backend.changes import LineResult, Value
from shophand.changes.change import Change, Status
from shophand.events.tools import Problem

_STATUS: dict[Status, str] = {
    "approved": "Approved, and not applied yet.",
    "applying": "Being applied now.",
    "applied": "Applied.",
    "partly_applied": "Partly applied.",
    "rejected": "Rejected. Nothing was changed.",
    "expired": "Expired. Nothing was changed.",
    "stale": "Out of date. Nothing was changed.",
    "failed": "Failed. Nothing was changed.",
    "outcome_unknown": "Outcome unknown. It will not be retried; staff must check the shop's own system.",
}


def spell(value: Value, most: int = 120) -> str:
    text = "none" if value is None else str(value)
    return text if len(text) <= most else text[: most - 1] + "…"


def describe(result: LineResult) -> str:
    return f"{result.label} ({result.field}): {result.message}"


def status_text(change: Change) -> str:
    if change.status == "pending":
        waits = ["the shopper's confirmation"] * change.awaits_confirmation
        if missing := change.missing_approvers:
            second = "a second approver" if change.staff_approvers else "approval by staff"
            waits.append("approval by two members of staff" if missing > 1 else second)
        text = f"Not applied. Waiting for {' and '.join(waits)}."
    elif change.status == "scheduled":
        text = f"Approved, to be applied at {change.apply_at:%Y-%m-%d %H:%M %Z}."
    else:
        text = _STATUS[change.status]
    return f"{text} {change.problem.message}" if change.problem else text


def summary(troubled: Sequence[LineResult]) -> Problem:
    """The first of these, and how many more there are."""
    more = f" ({len(troubled) - 1:,} more lines are affected.)" if len(troubled) > 1 else ""
    return Problem(code=troubled[0].code, message=describe(troubled[0]) + more)
