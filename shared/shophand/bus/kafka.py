"""The bus on Apache Kafka.

FastStream makes the consumers. Its own consume loop is not used: it commits the read position, and so
loses unfinished work in a crash.
"""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.errors import KafkaError
from faststream import AckPolicy
from faststream.kafka import Topic as KafkaTopic
from faststream.kafka import TopicPartition

from shophand.bus.base import STUCK_AFTER, Bus
from shophand.bus.kafka_client import MAX_RECORD_BYTES, ensure_topics, partition_of, reading_broker, stop
from shophand.bus.kafka_group import GroupReader, fetch_forever, message_of
from shophand.bus.kafka_sender import Sender
from shophand.bus.lanes import Lanes
from shophand.bus.message import Message
from shophand.bus.subscription import Listener
from shophand.clock import until_beat
from shophand.errors import SetupError
from shophand.events.base import Topic
from shophand.events.dead_letters import DEAD_LETTERS
from shophand.settings import KafkaSettings

_METADATA_SECONDS = 30
_GROWTH_REWIND_SECONDS = 300
# A poll ends as soon as there is an event. But a process that stalls just as a poll ends leaves a partition
# out of the next, and so hears of its events up to this much later.
_BRISK_POLL_MS, _POLL_MS = 500, 3000
_WORTH_A_FETCH_BYTES = 100_000
_FETCH: dict[str, Any] = {
    "consumer_timeout_ms": 10_000,  # aiokafka wakes this often for nothing.
    "isolation_level": "read_committed",  # Another team's aborted transaction asked for nothing.
    "max_partition_fetch_bytes": MAX_RECORD_BYTES,
}


class _Listening(NamedTuple):
    topic: str
    consumer: AIOKafkaConsumer
    since: float

    @property
    def unanswered_for(self) -> float:
        """Any partition's answer counts: one that is offline must not take every process out of service."""
        answers = (self.consumer.last_poll_timestamp(it) or 0 for it in self.consumer.assignment())
        return time.time() - max(self.since, max(answers, default=0) / 1000)


class KafkaBus(Bus):
    def __init__(self, service: str, settings: KafkaSettings, topics: Sequence[Topic[Any]]) -> None:
        super().__init__(service)
        self._settings = settings
        self._topics = topics
        self._brisk = {topic.name for topic in topics if topic.brisk}
        self._partitions: dict[str, list[int]] = {}
        self._sender = Sender(settings, self._process)
        self._reading = reading_broker(
            settings, self._process, metadata_max_age_ms=int(_METADATA_SECONDS * 1000)
        )
        self._groups: list[GroupReader] = []
        self._listening: list[_Listening] = []
        self._subscribers: list[Any] = []
        self._tasks: list[asyncio.Task[None]] = []

    async def connect(self) -> None:
        try:
            self._partitions = await ensure_topics(self._settings, self._topics)
            await self._sender.connect()
            await self._reading.connect()
        except KafkaError as error:
            raise SetupError(
                f"Cannot use Kafka at {self._settings.servers} ({error}). Check the kafka settings."
            ) from error

    async def start(self) -> None:
        by_topic: defaultdict[tuple[str, str | None, float], list[Listener]] = defaultdict(list)
        for listener in self._listeners:
            by_topic[listener.topic, listener.only_key, listener.rewind].append(listener)
        await asyncio.gather(*map(self._start_listeners, by_topic.values()))
        await asyncio.gather(*map(self._join, self._consumers))

    async def drain(self, seconds: float) -> None:
        await asyncio.gather(*(group.drain(seconds) for group in self._groups))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(self._sender.close(), stop(*self._subscribers))

    def problems(self) -> list[str]:
        stalled = [
            group.lanes.subscription.topic.name for group in self._groups if group.idle_for > STUCK_AFTER
        ]
        return (
            super().problems()
            + [f"the consumer of {topic} is making no progress" for topic in stalled]
            + [
                f"no word from Kafka on {it.topic}"
                for it in self._listening
                if it.unanswered_for > STUCK_AFTER
            ]
            + ["cannot publish to Kafka"] * self._sender.broken.is_set()
        )

    async def send(self, message: Message, *, journalled: bool = True) -> None:
        await self._sender.send(message)

    async def dead_letters(self) -> AsyncIterator[Message]:
        consumer = await self._assigned(DEAD_LETTERS.name, self._partitions_of(DEAD_LETTERS.name))
        ends = await consumer.end_offsets(list(consumer.assignment()))
        while unread := [it for it, end in ends.items() if await consumer.position(it) < end]:
            consumer.resume(*unread)
            batches = await consumer.getmany(timeout_ms=1000)
            consumer.pause(*unread)
            for record in itertools.chain(*batches.values()):
                yield message_of(DEAD_LETTERS.name, record)

    def _send_soon(self, message: Message, wanted_until: datetime | None = None) -> None:
        self._sender.send_soon(message, wanted_until)

    def _partitions_of(self, topic: str) -> list[int]:
        if topic not in self._partitions:
            raise SetupError(
                f"Topic {self._settings.prefix}{topic} is missing, or this user may not read it. "
                "Create it, or set kafka.create_topics to true."
            )
        return self._partitions[topic]

    async def _assigned(self, topic: str, partitions: Iterable[int]) -> AIOKafkaConsumer:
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
        partitions = _wanted(listener, self._partitions_of(listener.topic))
        consumer = await self._listen(listeners, partitions, listener.rewind)
        self._tasks.append(asyncio.create_task(self._follow_growth(listeners, consumer, partitions)))

    async def _follow_growth(
        self, listeners: list[Listener], first: AIOKafkaConsumer, read: set[int]
    ) -> None:
        """Producers use the partitions that are added to a topic, and only a group is told of them."""
        name = self._settings.prefix + listeners[0].topic
        while True:
            await asyncio.sleep(until_beat(_METADATA_SECONDS))
            if added := _wanted(listeners[0], first.partitions_for_topic(name) or ()) - read:
                with suppress(KafkaError):
                    await self._listen(listeners, added, rewind=_GROWTH_REWIND_SECONDS)
                    read |= added

    async def _listen(
        self, listeners: list[Listener], partitions: Iterable[int], rewind: float
    ) -> AIOKafkaConsumer:
        topic = listeners[0].topic
        consumer = await self._assigned(topic, partitions)
        assigned = list(consumer.assignment())
        starts = await consumer.end_offsets(assigned)
        if rewind:
            since = dict.fromkeys(assigned, int((time.time() - rewind) * 1000))
            starts |= {
                p: found.offset for p, found in (await consumer.offsets_for_times(since)).items() if found
            }
        for partition, offset in starts.items():
            consumer.seek(partition, offset)
        consumer.resume(*assigned)

        def tell_all(_partition: object, record: ConsumerRecord) -> None:
            message = message_of(topic, record)
            for each in listeners:
                self._tell(each, message)

        self._tasks.append(asyncio.create_task(fetch_forever(consumer, tell_all)))
        self._listening.append(_Listening(topic, consumer, time.time()))
        return consumer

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
            # A full consumer asks for nothing, and must keep its partitions until its work is done.
            max_poll_interval_ms=2**31 - 1,
            **self._fetching(topic, lanes.subscription.patience),
        )
        self._subscribers.append(subscriber)
        await subscriber.start()
        group.start()
        self._groups.append(group)


def _wanted(listener: Listener, partitions: Iterable[int]) -> set[int]:
    numbers = sorted(partitions)
    if listener.only_key and numbers:
        return {partition_of(listener.only_key.encode(), numbers, numbers)}
    return set(numbers)
