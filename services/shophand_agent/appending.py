"""Appends steps to conversations' logs. Steps of many conversations share a write."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pymongo.errors import BulkWriteError

from shophand.conversations import STEPS, Step
from shophand.errors import Outage
from shophand.gathering import Gatherer
from shophand.store import Document, Store, duplicates_in

PATIENCE = 0.3
"""Seconds that a step which nothing waits for may wait for company: less than a model takes to begin."""


class Fenced(Outage):
    """Another process has written to this conversation since we read it."""


@dataclass
class _Appending:
    shop: str
    document: Document
    fenced: bool = False


class Appender:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.gatherer = Gatherer(self._insert)

    async def append(self, shop: str, document: Document, patience: float) -> None:
        appending = _Appending(shop, document)
        await self.gatherer.add(appending, patience)
        if appending.fenced:
            raise Fenced("another process has taken the conversation")

    async def _insert(self, batch: Sequence[_Appending]) -> None:
        by_shop: defaultdict[str, list[_Appending]] = defaultdict(list)
        for appending in batch:
            by_shop[appending.shop].append(appending)
        for shop, theirs in by_shop.items():
            try:
                await self._store.of(STEPS, shop).insert(*(it.document for it in theirs), ordered=False)
            except BulkWriteError as error:
                for position in duplicates_in(error):
                    theirs[position].fenced = True


class Log:
    """One conversation's log. A step is sent only once the one before it is stored, so there is never a gap."""

    def __init__(self, appender: Appender, shop: str) -> None:
        self._appender = appender
        self._shop = shop
        self._unconfirmed: asyncio.Task[None] | None = None

    async def write(self, step: Step, wait: bool) -> None:
        """Raises `Fenced`. Without `wait` it returns at once, and the next call raises in its place."""
        if earlier := self._unconfirmed:
            if not earlier.done():
                await asyncio.sleep(0)  # It may not have begun.
                await self._appender.gatherer.flush()
            await earlier
            self._unconfirmed = None
        appending = self._appender.append(self._shop, step.document(), 0 if wait else PATIENCE)
        if wait:
            await appending
        else:
            self._unconfirmed = asyncio.create_task(appending)
            # A turn that is abandoned never asks how it went.
            self._unconfirmed.add_done_callback(lambda task: task.cancelled() or task.exception())
