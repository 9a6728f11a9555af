"""Writing the ledger. Each update names the revision that it saw, and holds the events that announce it."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import Any, TypeVar

from shophand.bus import Bus
from shophand.bus.outbox import Outbox
from shophand.changes.change import MOVES, WAITING, Change, Status
from shophand.changes.kind import kind_named
from shophand.changes.ledger import CHANGES
from shophand.clock import Clock
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.changes import (
    COMMANDS,
    PENDING,
    RESOLVED,
    ChangePending,
    ChangeResolved,
    WriteOrdered,
)
from shophand.events.conversation import TURNS, ChangeReported
from shophand.store import Document, Store

T = TypeVar("T")

REMIND_AFTER = timedelta(seconds=60)
"""How long a change stays `applying` before its command is sent again."""
_LEFT_TO_ITS_APPROVER = timedelta(seconds=10)


class Overtaken(Exception):
    """Another process got there first. Read the change again."""


async def until_current(attempt: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await attempt()
        except Overtaken:
            continue


def command_for(change: Change) -> WriteOrdered:
    assert change.route
    return WriteOrdered(
        shop=change.shop, change=change.id, digest=change.digest, adapter=change.route.adapter
    )


class Records:
    def __init__(self, store: Store, bus: Bus, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self.outbox = Outbox(store, bus, CHANGES)

    async def add(self, change: Change) -> None:
        """Raises `DuplicateKeyError` if the change, or another undo of the same change, is there."""
        optional = {"seller": change.asker.seller, "undoing": change.undoes}
        document = {
            **change.model_dump(mode="json", exclude_none=True),
            **{field: value for field, value in optional.items() if value is not None},
            "_id": change.id,
            "person": change.asker.person,
            "position": f"{change.created_at:%Y%m%d%H%M%S%f}-{change.id}",
            "touches": sorted(kind_named(change.kind).locks(change.lines)),
            "due_at": _due(change),
            "outbox": self._letters(change, report=False),
        }
        await self._store.of(CHANGES, change.shop).insert(document)
        await self.outbox.send(document)

    async def move(
        self,
        change: Change,
        status: Status,
        *,
        report: bool = True,
        along_with: Callable[[Store], Awaitable[None]] | None = None,
        **fields: Any,
    ) -> Change:
        """Update a whole change and announce it, in one transaction with `along_with`. Raises `Overtaken`.

        Without `report`, the conversation that asked is not told: it is the one waiting for the reply.
        """
        if status not in MOVES.get(change.status, ()):
            raise ValueError(f"a change cannot go from {change.status} to {status}")
        fields |= {"status": status, "revision": change.revision + 1, "updated_at": self._clock()}
        moved = change.model_copy(update=fields)
        letters = self._letters(moved, report=report and status != change.status)
        kept = moved.model_dump(mode="json", include=set(fields))
        dropped = {}
        if due := _due(moved):
            kept["due_at"] = due
        else:
            dropped["due_at"] = ""
        if status not in MOVES:
            dropped["touches"] = ""
            if not moved.applied_lines():
                dropped["undoing"] = ""
        update = {"$set": kept, "$unset": dropped, "$push": {"outbox": {"$each": letters}}}

        async def write(store: Store) -> None:
            seen = {"_id": change.id, "revision": change.revision}
            if not await store.of(CHANGES, change.shop).update_one(seen, update):
                raise Overtaken
            if along_with:
                await along_with(store)

        await (self._store.transaction(write) if along_with else write(self._store))
        await self.outbox.send({"_id": change.id, "outbox": letters})
        return moved

    async def look_again(self, change: Change, at: datetime) -> None:
        """Have the sweep come back to a change, unless it moves first."""
        seen = {"_id": change.id, "revision": change.revision}
        await self._store.of(CHANGES, change.shop).update_one(seen, {"$set": {"due_at": at}})

    def _letters(self, change: Change, *, report: bool) -> list[Document]:
        letter, shop, stem = self.outbox.letter, change.shop, f"{change.id}-{change.revision}"
        if change.status == "pending":
            letters = [letter(PENDING, ChangePending(id=stem, shop=shop, change=change))]
        else:
            letters = [letter(RESOLVED, ChangeResolved(id=stem, shop=shop, change=change.brief()))]
        if change.status == "applying":
            letters.append(letter(COMMANDS, command_for(change)))
        on_its_way = change.status == "applying" or (change.status == "approved" and change.apply_at)
        if report and change.conversation and not on_its_way:
            reported = ChangeReported(
                id=f"{stem}-report",
                shop=shop,
                conversation=change.conversation,
                actor=change.asker,
                locale=change.locale,
                change=change.id,
            )
            letters.append(letter(TURNS, reported))
        return [*letters, letter(AUDIT, _audited(change, f"{stem}-audit"))]


def _due(change: Change) -> datetime | None:
    """When the sweep next has something to do for it."""
    if change.status == "applying":
        return change.updated_at + REMIND_AFTER
    if change.status not in WAITING:
        return None
    if change.apply_at is None or change.status == "pending":
        return change.expires_at
    # The handler that approved it is taking it to the gate. The sweep would do all of that work again.
    return change.updated_at + _LEFT_TO_ITS_APPROVER if change.status == "approved" else change.apply_at


def _audited(change: Change, event_id: str) -> Audited:
    details: dict[str, str | int | float | bool] = {
        "change": change.id,
        "kind": change.kind,
        "digest": change.digest,
        "revision": change.revision,
        "lines": change.line_count,
        "automatic": change.needs.automatic,
    }
    if change.impact:
        details |= {"impact": str(change.impact.amount), "currency": change.impact.currency}
    if change.approvals:
        details["approvers"] = ",".join(sorted({f"{a.by.person}@{a.ui}" for a in change.approvals}))
    if change.closed_by:
        details["closed_by"] = change.closed_by.person
    outcome = change.problem.code if change.problem else "ok"
    ms = (change.updated_at - change.created_at) // timedelta(milliseconds=1)
    entry = AuditEntry(
        kind="change", name=change.status, outcome=outcome, at=change.updated_at, ms=ms, details=details
    )
    return Audited(
        id=event_id,
        shop=change.shop,
        conversation=change.conversation,
        person=change.asker.person,
        entries=[entry],
    )
