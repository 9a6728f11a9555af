"""One consumer group's share of a Kafka topic: fetching, committing and rebalancing."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError

from shophand import metrics
from shophand.bus.lanes import Lanes
from shophand.bus.message import Message
from shophand.bus.offsets import Offsets
from shophand.clock import until_beat
from shophand.telemetry import log

_COMMIT_SECONDS = 2.0
_STALE_SECONDS = 12.0


def message_of(topic: str, record: ConsumerRecord) -> Message:
    headers = {name: (value or b"").decode(errors="replace") for name, value in record.headers}
    return Message(topic, (record.key or b"").decode(errors="replace"), record.value or b"", headers)


async def fetch_forever(
    consumer: AIOKafkaConsumer,
    take: Callable[[TopicPartition, ConsumerRecord], None],
    lanes: Lanes[Any] | None = None,
) -> None:
    """Takes no more than `lanes` have room for."""
    while True:
        if lanes:  # Not `pause`, which throws away what is fetched: megabytes again for each message.
            await lanes.has_room.wait()
        try:
            batches = await consumer.getmany(timeout_ms=60_000, max_records=lanes.room if lanes else 500)
        except KafkaError as error:
            log.warning("cannot fetch from Kafka", error=repr(error))
            await asyncio.sleep(1)
            continue
        for partition, records in batches.items():
            for record in records:
                take(partition, record)
        await asyncio.sleep(0)  # A backlog is handed over without waiting; let its handlers run.


class GroupReader(ConsumerRebalanceListener):  # type: ignore[misc]
    """Commits each partition's lowest unfinished offset, so that a crash repeats work and never loses it."""

    def __init__(self, lanes: Lanes[Any], consumer: Callable[[], AIOKafkaConsumer]) -> None:
        self.lanes = lanes
        self.joined = asyncio.Event()
        self._consumer = consumer
        self._offsets: dict[TopicPartition, Offsets] = {}
        self._committed: dict[TopicPartition, int] = {}
        self._moved_at = time.monotonic()
        self._tasks: list[asyncio.Task[None]] = []
        self._lag = metrics.LAG.labels(lanes.subscription.topic.name, lanes.subscription.group)

    @property
    def idle_for(self) -> float:
        """Seconds for which this consumer has been outside its group, unanswered, or behind and taking nothing."""
        return time.monotonic() - self._moved_at

    def start(self) -> None:
        fetch = fetch_forever(self._consumer(), self._take, self.lanes)
        self._tasks = [asyncio.create_task(work) for work in (fetch, self._keep_committing())]

    async def drain(self, seconds: float) -> None:
        for task in self._tasks:
            task.cancel()
        await self.lanes.drain(seconds)
        await self._commit()

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        await self._commit()
        # A commit during the rejoin resets our member id, and the group would never settle.
        self.joined.clear()

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        kept = {partition: await self._offsets_of(partition) for partition in assigned}
        lost = {partition for partition, held in self._offsets.items() if kept.get(partition) is not held}
        self._offsets, self._committed = kept, {}
        await self.lanes.abandon(lost)
        self.joined.set()

    async def _offsets_of(self, partition: TopicPartition) -> Offsets:
        """Ours, unless another process got further while we were frozen or cut off."""
        held = self._offsets.get(partition)
        if held and held.safe is not None:
            with suppress(KafkaError, TimeoutError):
                async with asyncio.timeout(2):
                    if (await self._consumer().committed(partition) or 0) <= held.safe:
                        return held
        return Offsets()

    def _take(self, partition: TopicPartition, record: ConsumerRecord) -> None:
        self._moved_at = time.monotonic()
        offsets = self._offsets.get(partition)
        if offsets and offsets.take(record.offset):
            message = message_of(self.lanes.subscription.topic.name, record)
            self.lanes.submit(message, partial(self._finish, offsets, record.offset), partition)

    def _finish(self, offsets: Offsets, offset: int) -> None:
        offsets.finish(offset)
        self._moved_at = time.monotonic()

    async def _keep_committing(self) -> None:
        while True:
            await asyncio.sleep(until_beat(_COMMIT_SECONDS))
            await self._commit()
            await self._measure()

    async def _commit(self) -> None:
        safe = {partition: offsets.safe for partition, offsets in self._offsets.items()}
        moved = {p: at for p, at in safe.items() if at is not None and at != self._committed.get(p)}
        if moved and self.joined.is_set():
            try:
                async with asyncio.timeout(5):
                    await self._consumer().commit(moved)
            except (KafkaError, TimeoutError) as error:
                log.warning("cannot commit yet", error=repr(error)[:200])
            else:
                self._committed |= moved

    async def _measure(self) -> None:
        if not self.joined.is_set():
            return
        consumer = self._consumer()
        held = {partition: self._offsets.get(partition) for partition in consumer.assignment()}
        ends = {partition: consumer.last_stable_offset(partition) for partition in held}
        # Without a recent answer from the broker, a lag of nought is only what it once was.
        stale = time.time() - _STALE_SECONDS
        is_known = all((consumer.last_poll_timestamp(partition) or 0) / 1000 > stale for partition in held)
        if self.lanes.room < self.lanes.subscription.max_in_flight:
            self._moved_at = time.monotonic()
        with suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(5):
                if self.lanes.room <= 0:  # It fetches nothing, so no fetch tells it how far behind it is.
                    ends = await consumer.end_offsets(list(held))
                lag = 0
                for partition, offsets in held.items():
                    if (end := ends[partition]) is not None:
                        # The position is also past the markers of transactions, which we never see.
                        oldest = offsets.oldest if offsets else None
                        lag += max(
                            end - (await consumer.position(partition) if oldest is None else oldest), 0
                        )
            self._lag.set(lag)
            if is_known and not lag:
                self._moved_at = time.monotonic()
