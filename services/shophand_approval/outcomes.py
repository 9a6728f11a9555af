"""Closing a change: from the adapter's journal, or on a person's word where the journal cannot say."""

from shophand.backend.changes import LineResult
from shophand.changes.change import Change, Status
from shophand.changes.decisions import Decision
from shophand.changes.journal import journalled_results
from shophand.changes.kind import kind_named
from shophand.changes.wording import status_text, summary
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.store import Store
from shophand_approval.desk import Desk
from shophand_approval.reservations import Locks, give_back


async def collect(desk: Desk, change: Change) -> Change:
    """Close it if the journal shows every batch finished. No event's own word is taken for that."""
    if change.status == "applying" and (results := await journalled_results(desk.store, change)) is not None:
        return await _close(desk, change, results)
    return change


async def settle(desk: Desk, change: Change, decision: Decision) -> Change:
    """A person has looked in the shop's own system, and says what became of the unknown lines."""
    if change.status != "outcome_unknown":
        raise Refusal("nothing_to_settle", f"Its outcome is not in doubt. {status_text(change)}")
    results = [result for result in change.results if result.outcome != "unknown"]
    if decision.verdict == "mark_failed":
        failed = {"outcome": "failed", "code": "marked_failed", "message": "Staff found it was not written."}
        results += [r.model_copy(update=failed) for r in change.results if r.outcome == "unknown"]
    return await _close(desk, change, results, decision.by)


async def _close(desk: Desk, change: Change, results: list[LineResult], by: Actor | None = None) -> Change:
    unknown, failed, noted = (
        [r for r in results if r.outcome == o] for o in ("unknown", "failed", "applied")
    )
    status: Status = "applied"
    if unknown:
        status = "outcome_unknown"
    elif len(failed) == len(change.lines):
        status = "stale" if all(result.code == "stale" for result in failed) else "failed"
    elif failed:
        status = "partly_applied"
    in_doubt = {result.key for result in unknown}
    keep = kind_named(change.kind).locks([line for line in change.lines if line.key in in_doubt])

    async def release(store: Store) -> None:
        await give_back(store, change, {result.key for result in failed})
        await Locks(store, change).free(desk.now(), keep)

    return await desk.records.move(
        change,
        status,
        along_with=release,
        results=[*unknown, *failed, *noted],
        problem=summary([*unknown, *failed]) if unknown or failed else None,
        closed_by=by,
    )
