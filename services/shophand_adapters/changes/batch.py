"""Writing one batch of a change once: record the intent, write, read back.

An unfinished journal entry means that a write may have begun. It is sent again only to a backend that takes
each key once, or for a kind that is safe to retry and reads back as not done. Otherwise its outcome is unknown.
"""

import asyncio
from collections.abc import Sequence
from datetime import datetime

from pymongo.errors import DuplicateKeyError

from shophand.backend.changes import Line, LineResult, Value, field_key, is_unanswered
from shophand.changes.journal import WRITES, Entry
from shophand.changes.staleness import result_of, stale_lines
from shophand.changes.wording import spell
from shophand.clock import now
from shophand.errors import Outage, Refusal
from shophand.store import Store
from shophand_adapters.changes.writer import Writer

MAX_FAILURES = 3
# Asking again is free of risk here, and the only way to learn the outcome. This is some minutes' worth.
MAX_IDEMPOTENT_FAILURES = 100
_POLL_SECONDS = 0.1
_NO_ANSWER = "The shop's system gave no clear answer."


class Batch:
    def __init__(self, store: Store, writer: Writer, number: int, lines: Sequence[Line]) -> None:
        self._journal = store.of(WRITES, writer.change.shop)
        self._writer = writer
        self._lines = lines
        self._id = f"{writer.change.id}:{number:04}"

    async def finish(self) -> None:
        """Returns once the journal has a result for every line. Raises `Outage`; then call it again."""
        while True:
            found = await self._journal.find_one({"_id": self._id})
            entry = Entry.model_validate(found) if found else None
            if entry is None:
                await self._begin()
            elif not entry.lines:
                return
            elif entry.held_until > now():
                await asyncio.sleep(_POLL_SECONDS)  # Its writer may be alive, or its call still under way.
            else:
                await self._recover(entry)

    async def _begin(self) -> None:
        change = self._writer.change
        entry = Entry(change=change.id, person=change.asker.person, lines=[], held_until=now())
        try:
            fresh = await self._writer.preview(self._lines)
        except Outage:
            if now() < change.expires_at:
                raise
            entry.results = _failed(self._lines, "unavailable", "The shop's system stayed out of reach.")
        except Refusal as refusal:
            entry.results = _failed(self._lines, "stale", refusal.message)
        else:
            entry.idempotent = fresh.idempotent
            entry.lines, entry.results = self._still_current(fresh.lines)
        entry.held_until = self._hold()
        try:
            await self._journal.insert({"_id": self._id, **entry.model_dump(mode="json")})
        except DuplicateKeyError:
            return
        if entry.lines:
            await self._write(entry)

    def _still_current(self, fresh: Sequence[Line]) -> tuple[list[Line], list[LineResult]]:
        """The lines to write, with their values as of now, and the results of those that went stale."""
        stale = {result.key: result for result in stale_lines(self._lines, fresh)}
        results = [stale[line.key] for line in self._lines if line.key in stale]
        if stale and not self._writer.kind.narrow:
            rest = [line for line in self._lines if line.key not in stale]
            return [], results + _failed(rest, "stale", "Another part of the change is out of date.")
        return [line for line in fresh if line.key not in stale], results

    async def _write(self, entry: Entry) -> None:
        # If the backend refuses a repeat, that may be because the first try went through.
        certain = entry.idempotent or entry.turn == 0
        try:
            written = await self._writer.write(entry.lines, self._id)
        except Refusal as refusal:
            refused = {line.key: refusal for line in entry.lines}
        except Outage:
            await self._update(entry, held_until=now(), failures=entry.failures + 1)
            raise
        else:
            refused = {field_key(r.target, r.field): Refusal(r.code, r.message) for r in written.refused}
        results = [
            result_of(
                line, "failed" if certain and not is_unanswered(why) else "unknown", why.code, why.message
            )
            for line in entry.lines
            if (why := refused.get(line.key))
        ]
        results += await self._verify(entry, [line for line in entry.lines if line.key not in refused])
        await self._update(entry, lines=[], results=entry.results + results)

    async def _verify(self, entry: Entry, lines: Sequence[Line]) -> list[LineResult]:
        """The backend said that it wrote these. Believe it, unless they read back otherwise."""
        # Sales move a count at any moment, so reading it back says nothing about an atomic addition.
        lines = [line for line in lines if line.delta is None or not entry.idempotent]
        try:
            current = await self._writer.read_back(lines)
        except Outage:
            return []
        results = []
        for line in lines:
            if (value := current.get(line.key, line.after)) == line.after:
                continue
            if value == line.before:
                # A slow replica reads the same as a lost write, so the reservation must stay.
                message = f"The shop's system accepted it, but it still reads {spell(value)}."
                results.append(result_of(line, "unknown", "not_read_back", message, value))
            else:
                results.append(
                    result_of(line, "applied", "reads_otherwise", f"It reads {spell(value)}.", value)
                )
        return results

    async def _recover(self, entry: Entry) -> None:
        if entry.idempotent and entry.failures < MAX_IDEMPOTENT_FAILURES:
            again, results = entry.lines, list[LineResult]()
        else:
            again, results = self._sort_out(entry, await self._writer.read_back(entry.lines))
        taken = await self._update(
            entry, lines=again, results=entry.results + results, turn=entry.turn + 1, held_until=self._hold()
        )
        if taken and again:
            await self._write(taken)

    def _sort_out(self, entry: Entry, current: dict[str, Value]) -> tuple[list[Line], list[LineResult]]:
        """Of the lines in doubt: those to send again, and those that stay unknown. The rest are done."""
        kind = self._writer.kind
        undone = [line for line in entry.lines if line.key not in current or current[line.key] != line.after]
        again = [line for line in undone if line.key in current and current[line.key] == line.before]
        may_repeat = kind.safe_to_retry and entry.failures < MAX_FAILURES
        if not (may_repeat and (kind.narrow or len(again) == len(undone))):
            again = []
        repeated = {line.key for line in again}
        unknown = [line for line in undone if line.key not in repeated]
        return again, [result_of(x, "unknown", "no_answer", _NO_ANSWER, current.get(x.key)) for x in unknown]

    async def _update(self, entry: Entry, **fields: object) -> Entry | None:
        """None if another process has taken or finished the entry meanwhile."""
        updated = entry.model_copy(update=fields)
        ours = {"_id": self._id, "turn": entry.turn, "lines": {"$ne": []}}
        stored = await self._journal.update_one(
            ours, {"$set": updated.model_dump(mode="json", include=set(fields))}
        )
        return updated if stored else None

    def _hold(self) -> datetime:
        """Longer than a call may take."""
        return now() + self._writer.timeout * 1.25


def _failed(lines: Sequence[Line], code: str, message: str) -> list[LineResult]:
    return [result_of(line, "failed", code, message) for line in lines]
