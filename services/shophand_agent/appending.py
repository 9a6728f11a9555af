"""Appends steps to conversations' logs. Steps of many conversations share a write."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pymongo.errors import BulkWriteError

from shophand.conversations import STEPS, Step
from shophand.errors import Outage
from shophand.gathering import Gatherer
from shophand.store import Document, Store, duplicates_in

PATIENCE = 0.3
"""Seconds that a step which nothing waits for may wait for company: less than a model takes to begin."""
SLOW_SECONDS = 2


class Fenced(Outage):
    """Another process has written to this conversation since we read it."""


@dataclass
class _Appending:
    document: Document
    fenced: bool = False


class Appender:
    """Each shop has a writer of its own, so that none waits for another's round trip."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._gatherers: dict[str, Gatherer[_Appending]] = {}

    def log(self, shop: str) -> "Log":
        if shop not in self._gatherers:
            self._gatherers[shop] = Gatherer(partial(self._insert, shop))
        return Log(self._gatherers[shop])

    async def pass_slow_writes(self) -> None:
        """A write on a dead connection can hang for many minutes. It must hold up only its own conversations."""
        for gatherer in self._gatherers.values():
            gatherer.overtake(SLOW_SECONDS)

    async def close(self) -> None:
        for gatherer in self._gatherers.values():
            await gatherer.close()

    async def _insert(self, shop: str, batch: Sequence[_Appending]) -> None:
        try:
            await self._store.of(STEPS, shop).insert(*(it.document for it in batch), ordered=False)
        except BulkWriteError as error:
            for position in duplicates_in(error):
                batch[position].fenced = True


class Log:
    """One conversation's log. A step is sent only once the one before it is stored, so there is never a gap."""

    def __init__(self, gatherer: Gatherer[_Appending]) -> None:
        self._gatherer = gatherer
        self._unconfirmed: asyncio.Task[None] | None = None

    async def write(self, step: Step, wait: bool) -> None:
        """Raises `Fenced`. Without `wait` it returns at once, and the next call raises in its place."""
        if earlier := self._unconfirmed:
            if not earlier.done():
                await asyncio.sleep(0)  # It may not have begun.
                await self._gatherer.flush()
            await earlier
            self._unconfirmed = None
        appending = _Appending(step.document())
        if wait:
            await self._append(appending, 0)
        else:
            self._unconfirmed = asyncio.create_task(self._append(appending, PATIENCE))

    def abandon(self) -> None:
        """Drop a step that is still waiting. Stored later, it could outlive the conversation's erasure."""
        if (waiting := self._unconfirmed) and not waiting.cancel() and not waiting.cancelled():
            waiting.exception()

    async def _append(self, appending: _Appending, patience: float) -> None:
        await self._gatherer.add(appending, patience)
        if appending.fenced:
            raise Fenced("another process has taken the conversation")
