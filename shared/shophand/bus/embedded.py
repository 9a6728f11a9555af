"""The bus for one process. It carries the same bytes as Kafka, and journals unfinished events in MongoDB."""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial
from typing import Any

from bson import ObjectId
from pymongo.errors import PyMongoError

from shophand.bus.base import Bus
from shophand.bus.lanes import Lanes
from shophand.bus.message import Message
from shophand.clock import now
from shophand.errors import Outage
from shophand.events.dead_letters import DEAD_LETTERS
from shophand.store import Document, Store, Table, expiry, index
from shophand.telemetry import log

JOURNAL = Table("bus_journal", [index("topic", "group", "order"), expiry()])
_OPERATOR = "operator"
_SWEEP_SECONDS = 0.5


class EmbeddedBus(Bus):
    def __init__(self, service: str, store: Store) -> None:
        super().__init__(service)
        self._store = store
        self._journal = store.across_shops(JOURNAL)
        self._order = itertools.count(time.time_ns())
        self._queues: defaultdict[int, asyncio.Queue[tuple[Message, ObjectId | None]]]
        self._queues = defaultdict(asyncio.Queue)
        self._finished: list[ObjectId] = []
        self._feeders: list[asyncio.Task[None]] = []
        self._sweeper: asyncio.Task[None] | None = None
        self._first_order = next(self._order)

    async def connect(self) -> None:
        await self._store.prepare(JOURNAL)

    async def start(self) -> None:
        for lanes in self._consumers:
            self._feeders.append(asyncio.create_task(self._feed(lanes, await self._left_over(lanes))))
        self._sweeper = asyncio.create_task(self._keep_sweeping())

    async def drain(self, seconds: float) -> None:
        # A running turn still needs its tool calls answered, so only journalled topics stop at once.
        for journalled in (True, False):
            stopping = [
                (lanes, feeder)
                for lanes, feeder in zip(self._consumers, self._feeders, strict=False)
                if lanes.subscription.topic.journalled == journalled
            ]
            for _, feeder in stopping:
                feeder.cancel()
            await asyncio.gather(*(lanes.drain(seconds if journalled else 0) for lanes, _ in stopping))

    async def close(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
        await self._sweep()

    async def send(self, message: Message, *, journalled: bool = True) -> None:
        consumers = self._consumers_of(message)
        groups = [lanes.subscription.group for lanes in consumers]
        entries = [self._entry(message, group) for group in groups] if journalled else []
        if message.topic == DEAD_LETTERS.name:
            entries.append(self._entry(message, _OPERATOR) | {"expires_at": now() + DEAD_LETTERS.retention})
        try:
            await self._journal.insert(*entries)
        except PyMongoError as error:
            raise Outage(f"cannot journal an event: {error}") from error
        for lanes, entry in itertools.zip_longest(consumers, entries[: len(consumers)]):
            self._queues[id(lanes)].put_nowait((message, entry["_id"] if entry else None))
        self._tell_listeners(message)

    async def dead_letters(self) -> AsyncIterator[Message]:
        where = {"topic": DEAD_LETTERS.name, "group": _OPERATOR}
        async for entry in self._journal.scan(where, sort=[("order", 1)]):
            yield _message(entry)

    def _send_soon(self, message: Message, wanted_until: datetime | None = None) -> None:
        for lanes in self._consumers_of(message):
            self._queues[id(lanes)].put_nowait((message, None))
        self._tell_listeners(message)

    def _consumers_of(self, message: Message) -> list[Lanes[Any]]:
        return [lanes for lanes in self._consumers if lanes.subscription.topic.name == message.topic]

    def _tell_listeners(self, message: Message) -> None:
        for listener in self._listeners:
            if listener.topic == message.topic:
                self._tell(listener, message)

    def _entry(self, message: Message, group: str) -> Document:
        return {
            "_id": ObjectId(),
            "topic": message.topic,
            "group": group,
            "order": next(self._order),
            "key": message.key,
            "value": message.value,
            "headers": dict(message.headers),
        }

    async def _left_over(self, lanes: Lanes[Any]) -> list[Document]:
        """What an earlier process accepted and did not finish."""
        subscription = lanes.subscription
        where = {"topic": subscription.topic.name, "group": subscription.group}
        return await self._journal.find(where | {"order": {"$lt": self._first_order}}, sort=[("order", 1)])

    async def _feed(self, lanes: Lanes[Any], left_over: list[Document]) -> None:
        left_over.reverse()
        while True:
            await lanes.has_room.wait()
            entry_id: ObjectId | None
            if left_over:
                entry = left_over.pop()
                message, entry_id = _message(entry), entry["_id"]
            else:
                message, entry_id = await self._queues[id(lanes)].get()
            lanes.submit(message, partial(self._finish, entry_id))

    def _finish(self, entry_id: ObjectId | None) -> None:
        if entry_id:
            self._finished.append(entry_id)

    async def _keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            await self._sweep()

    async def _sweep(self) -> None:
        if finished := self._finished[:]:
            try:
                await self._journal.delete({"_id": {"$in": finished}})
            except PyMongoError as error:
                log.warning("cannot clear the journal yet", error=str(error)[:200])
            else:
                del self._finished[: len(finished)]


def _message(entry: Document) -> Message:
    return Message(entry["topic"], entry["key"], entry["value"], entry["headers"])
