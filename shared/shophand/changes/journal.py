"""The adapters' journal of writes: one entry for each batch of a change. Approval reads outcomes from it."""

from pydantic import AwareDatetime, Field

from shophand.backend.changes import Line, LineResult
from shophand.changes.change import Change
from shophand.events.base import Payload
from shophand.store import Store, Table, index

WRITES = Table("change_writes", [index("shop", "change"), index("shop", "person")])


class Entry(Payload):
    """Stored before the backend is called, so that whoever finds it unfinished knows a write may have begun."""

    change: str
    person: str
    lines: list[Line]
    """Those still in doubt, with the absolute values that were sent. Empty once the batch is finished."""
    results: list[LineResult] = Field(default_factory=list)
    idempotent: bool = False
    turn: int = 0
    """Rises when a process takes the entry, and so shuts out the one before."""
    failures: int = 0
    held_until: AwareDatetime


async def journalled_results(store: Store, change: Change) -> list[LineResult] | None:
    """What did not simply go as approved; None until every batch is finished."""
    finished = await store.of(WRITES, change.shop).find(
        {"change": change.id, "lines": []}, projection=["results"], sort=[("_id", 1)]
    )
    if len(finished) < len(change.batches()):
        return None
    return [LineResult.model_validate(result) for entry in finished for result in entry["results"]]
