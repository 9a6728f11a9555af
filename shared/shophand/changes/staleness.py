"""Whether what was approved is still what would be written."""

from collections.abc import Sequence
from typing import Literal

from shophand.backend.changes import Line, LineResult, Value
from shophand.changes.wording import spell


def result_of(
    line: Line,
    outcome: Literal["applied", "failed", "unknown"],
    code: str,
    message: str,
    current: Value = None,
) -> LineResult:
    return LineResult(
        target=line.target,
        field=line.field,
        label=line.label,
        outcome=outcome,
        code=code,
        message=message[:500],
        current=current,
    )


def stale_lines(approved: Sequence[Line], fresh: Sequence[Line]) -> list[LineResult]:
    """The lines that a new preview shows differently, each with its current value."""
    was, now = ({line.key: line for line in lines} for lines in (approved, fresh))
    stale = [result_of(was[key], "failed", "stale", "It no longer applies.") for key in was if key not in now]
    for line in fresh:
        if difference := _difference(was.get(line.key), line):
            stale.append(result_of(line, "failed", "stale", difference, line.before))
    return stale


def _difference(was: Line | None, now: Line) -> str | None:
    if was is None:
        return "It was not part of the change as approved."
    if was.facts.seller != now.facts.seller:
        return "It now belongs to another seller."
    if (was.refund, was.charge) != (now.refund, now.charge):
        return f"The refund would now be {spell(now.refund)}, and the charge {spell(now.charge)}."
    if was.delta is not None and was.delta == now.delta:
        runs_short = was.delta < 0 and isinstance(now.after, int) and now.after < 0
        return f"Only {spell(now.before)} are left." if runs_short else None
    if was.before != now.before:
        return f"It is now {spell(now.before)}, not {spell(was.before)}."
    if (was.after, was.delta) != (now.after, now.delta):
        return f"It would now become {spell(now.after)}, not {spell(was.after)}."
    return None
