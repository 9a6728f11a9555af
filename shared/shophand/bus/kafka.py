"""The bus on Apache Kafka.

FastStream makes the connections. Its own consume loop is not used: it commits the read position, and so
loses unfinished work in a crash.
"""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.errors import KafkaError
from aiokafka.partitioner import murmur2
from faststream import AckPolicy
from faststream.kafka import KafkaBroker, TopicPartition
from faststream.kafka import Topic as KafkaTopic

from shophand.bus.base import STUCK_AFTER, Bus
from shophand.bus.kafka_client import MAX_RECORD_BYTES, ensure_topics, new_broker
from shophand.bus.kafka_group import GroupReader, fetch_forever, message_of
from shophand.bus.lanes import Lanes
from shophand.bus.message import Message
from shophand.bus.subscription import Listener
from shophand.errors import Outage, SetupError
from shophand.events.base import Topic
from shophand.events.dead_letters import DEAD_LETTERS
from shophand.settings import KafkaSettings
from shophand.telemetry import log

_CONFIRM_SECONDS = 10
_MAX_UNSENT = 50_000
# A poll ends as soon as there is an event. But a process that stalls just as a poll ends leaves a partition
# out of the next, and so hears of its events up to this much later.
_BRISK_POLL_MS, _POLL_MS = 500, 3000
_WORTH_A_FETCH_BYTES = 100_000
_FETCH: dict[str, Any] = {
    "consumer_timeout_ms": 10_000,  # aiokafka wakes this often for nothing.
    "isolation_level": "read_committed",  # Another team's aborted transaction asked for nothing.
    "max_partition_fetch_bytes": MAX_RECORD_BYTES,
}
_hash_of = lru_cache(10_000)(murmur2)


def _partition_of(key: bytes, partitions: list[int], _available: list[int]) -> int:
    """As Java's clients choose it. aiokafka's own hashes the key again for each message, in Python."""
    return partitions[int(_hash_of(key) & 0x7FFFFFFF) % len(partitions)]


class KafkaBus(Bus):
    def __init__(self, service: str, settings: KafkaSettings, topics: Sequence[Topic[Any]]) -> None:
        super().__init__(service)
        self._settings = settings
        self._topics = topics
        self._brisk = {topic.name for topic in topics if topic.brisk}
        self._partitions: dict[str, list[int]] = {}
        self._producer = self._new_producer()
        self._reading = new_broker(settings, self._process, consumer_only=True)
        self._unsent: asyncio.Queue[tuple[Message, asyncio.Future[None] | None]] = asyncio.Queue()
        self._producer_broken = asyncio.Event()
        self._mending = asyncio.Lock()
        self._groups: list[GroupReader] = []
        self._subscribers: list[Any] = []
        self._tasks: list[asyncio.Task[None]] = []

    async def connect(self) -> None:
        try:
            self._partitions = await ensure_topics(self._settings, self._topics)
            await self._producer.connect()
            await self._reading.connect()
        except KafkaError as error:
            raise SetupError(
                f"Cannot use Kafka at {self._settings.servers} ({error}). Check the kafka settings."
            ) from error
        self._tasks += map(asyncio.create_task, (self._keep_sending(), self._keep_mending()))

    async def start(self) -> None:
        by_topic: defaultdict[tuple[str, str | None, float], list[Listener]] = defaultdict(list)
        for listener in self._listeners:
            by_topic[listener.topic, listener.only_key, listener.rewind].append(listener)
        await asyncio.gather(*map(self._start_listeners, by_topic.values()))
        await asyncio.gather(*map(self._join, self._consumers))

    async def drain(self, seconds: float) -> None:
        await asyncio.gather(*(group.drain(seconds) for group in self._groups))

    async def close(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                await self._unsent.join()
        for task in self._tasks:
            task.cancel()
        await _stop(*self._subscribers, self._producer)

    def problems(self) -> list[str]:
        stalled = [
            group.lanes.subscription.topic.name for group in self._groups if group.idle_for > STUCK_AFTER
        ]
        return (
            super().problems()
            + [f"the consumer of {topic} is making no progress" for topic in stalled]
            + ["cannot publish to Kafka"] * self._producer_broken.is_set()
        )

    async def send(self, message: Message, *, journalled: bool = True) -> None:
        confirmed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._unsent.put_nowait((message, confirmed))
        try:
            async with asyncio.timeout(_CONFIRM_SECONDS):
                await confirmed
        except TimeoutError:
            raise Outage("Kafka did not confirm a message in time") from None

    async def dead_letters(self) -> AsyncIterator[Message]:
        consumer = await self._assigned(DEAD_LETTERS.name, self._partitions_of(DEAD_LETTERS.name))
        ends = await consumer.end_offsets(list(consumer.assignment()))
        while unread := [it for it, end in ends.items() if await consumer.position(it) < end]:
            consumer.resume(*unread)
            batches = await consumer.getmany(timeout_ms=1000)
            consumer.pause(*unread)
            for record in itertools.chain(*batches.values()):
                yield message_of(DEAD_LETTERS.name, record)

    def _send_soon(self, message: Message) -> None:
        if self._unsent.qsize() < _MAX_UNSENT:
            self._unsent.put_nowait((message, None))

    def _new_producer(self) -> KafkaBroker:
        return new_broker(
            self._settings,
            self._process,
            enable_idempotence=True,
            max_request_size=MAX_RECORD_BYTES,
            max_batch_size=2**17,
            partitioner=_partition_of,
        )

    async def _keep_sending(self) -> None:
        """The one sender, so that messages leave in the order in which they were given."""
        while True:
            message, confirmed = await self._unsent.get()
            try:
                if confirmed is None or not confirmed.cancelled():
                    (await self._hand_over(message)).add_done_callback(partial(self._settle, confirmed))
            except Exception as error:
                self._fail(confirmed, error)
            finally:
                self._unsent.task_done()

    async def _keep_mending(self) -> None:
        """A process that is not ready gets no requests, so no next message would find Kafka back."""
        while await self._producer_broken.wait():
            await asyncio.sleep(1)
            with suppress(KafkaError, OSError):
                await self._mend()

    async def _mend(self) -> None:
        """After some errors an idempotent producer refuses everything for good."""
        async with self._mending:
            if self._producer_broken.is_set():
                await _stop(self._producer)
                self._producer = self._new_producer()
                await self._producer.connect()
                self._producer_broken.clear()

    async def _hand_over(self, message: Message) -> asyncio.Future[Any]:
        if self._producer_broken.is_set():
            await self._mend()
        return await self._producer.publish(
            message.value,
            self._settings.prefix + message.topic,
            key=message.key.encode(),
            headers=dict(message.headers),
            correlation_id=message.headers.get("ce_id"),
            no_confirm=True,
        )

    def _settle(self, confirmed: asyncio.Future[None] | None, sent: asyncio.Future[Any]) -> None:
        if error := (Outage("the producer stopped") if sent.cancelled() else sent.exception()):
            self._fail(confirmed, error)
        elif confirmed and not confirmed.done():
            confirmed.set_result(None)

    def _fail(self, confirmed: asyncio.Future[None] | None, error: BaseException) -> None:
        if not self._producer_broken.is_set():
            log.warning("cannot publish to Kafka", error=repr(error)[:200])
        self._producer_broken.set()
        if confirmed and not confirmed.done():
            confirmed.set_exception(Outage(f"cannot publish to Kafka: {error!r}"))

    def _partitions_of(self, topic: str) -> list[int]:
        if topic not in self._partitions:
            raise SetupError(
                f"Topic {self._settings.prefix}{topic} is missing, or this user may not read it. "
                "Create it, or set kafka.create_topics to true."
            )
        return self._partitions[topic]

    async def _assigned(self, topic: str, partitions: list[int]) -> AIOKafkaConsumer:
        name = self._settings.prefix + topic
        subscriber = self._reading.subscriber(
            partitions=[TopicPartition(name, number, declare=False) for number in partitions],
            auto_offset_reset="earliest",
            ack_policy=AckPolicy.ACK_FIRST,  # With no group there is nothing to commit.
            **self._fetching(topic),
        )
        self._subscribers.append(subscriber)
        await subscriber.start()
        # Until it is resumed: a question to the broker would wait behind a poll.
        subscriber.consumer.pause(*subscriber.consumer.assignment())
        return subscriber.consumer

    def _fetching(self, topic: str, patience: float = 0) -> dict[str, Any]:
        if patience:
            return _FETCH | {
                "fetch_max_wait_ms": int(patience * 1000),
                "fetch_min_bytes": _WORTH_A_FETCH_BYTES,
            }
        return _FETCH | {"fetch_max_wait_ms": _BRISK_POLL_MS if topic in self._brisk else _POLL_MS}

    async def _start_listeners(self, listeners: list[Listener]) -> None:
        """They want the same messages, and share a consumer."""
        listener = listeners[0]
        partitions = self._partitions_of(listener.topic)
        if listener.only_key:
            partitions = [_partition_of(listener.only_key.encode(), partitions, partitions)]
        consumer = await self._assigned(listener.topic, partitions)
        assigned = list(consumer.assignment())
        starts = await consumer.end_offsets(assigned)
        if listener.rewind:
            since = dict.fromkeys(assigned, int((time.time() - listener.rewind) * 1000))
            starts |= {
                p: found.offset for p, found in (await consumer.offsets_for_times(since)).items() if found
            }
        for partition, offset in starts.items():
            consumer.seek(partition, offset)
        consumer.resume(*assigned)

        def tell_all(_partition: object, record: ConsumerRecord) -> None:
            message = message_of(listener.topic, record)
            for each in listeners:
                self._tell(each, message)

        self._tasks.append(asyncio.create_task(fetch_forever(consumer, tell_all, lambda: 500)))

    async def _join(self, lanes: Lanes[Any]) -> None:
        topic, prefix = lanes.subscription.topic.name, self._settings.prefix
        self._partitions_of(topic)
        group = GroupReader(lanes, lambda: subscriber.consumer)
        session_ms = int(self._settings.session_timeout * 1000)
        subscriber: Any = self._reading.subscriber(
            KafkaTopic(prefix + topic, declare=False),
            # A group for each topic, so that one topic's rebalance never stops another.
            group_id=f"{prefix}{lanes.subscription.group}.{topic}",
            listener=group,
            ack_policy=AckPolicy.MANUAL,
            auto_offset_reset="earliest",
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=session_ms // 3,
            **self._fetching(topic, lanes.subscription.patience),
        )
        self._subscribers.append(subscriber)
        await subscriber.start()
        group.start()
        self._groups.append(group)


async def _stop(*clients: Any) -> None:
    """Stop Kafka clients, without hanging on a broker that is gone."""
    stopping = [asyncio.ensure_future(client.stop()) for client in clients]
    with suppress(TimeoutError):
        async with asyncio.timeout(5):
            await asyncio.gather(*stopping, return_exceptions=True)
