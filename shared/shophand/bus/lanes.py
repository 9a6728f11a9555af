"""Consuming, written once for both buses: in order within a key, concurrent across keys, bounded."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Hashable
from contextvars import Context
from dataclasses import dataclass
from typing import Generic

from opentelemetry.trace import SpanKind
from pydantic import ValidationError

from shophand import metrics, store
from shophand.bus.message import MAX_EVENT_BYTES, Message
from shophand.bus.subscription import Subscription
from shophand.errors import Outage, Poison, explain
from shophand.events.base import E
from shophand.events.dead_letters import UNKNOWN_SHOP, DeadLettered
from shophand.telemetry import log, tracer

TRIES = 3
FIRST_DELAY = 0.05
LONGEST_DELAY = 2.0
# More unexplained failures than this in a minute are a bad deploy, not bad messages: they wait for the fix.
MAX_GIVEN_UP_A_MINUTE = 20


@dataclass(slots=True)
class _Lane:
    lock: asyncio.Lock  # Wakes its waiters first come, first served.
    length: int = 0


class Lanes(Generic[E]):
    def __init__(
        self, subscription: Subscription[E], dead_letter: Callable[[DeadLettered], Awaitable[None]]
    ) -> None:
        self.subscription = subscription
        self.has_room = asyncio.Event()
        self.has_room.set()
        self._dead_letter = dead_letter
        self._tasks: dict[asyncio.Task[None], Hashable] = {}
        self._lanes: dict[tuple[str, str], _Lane] = {}
        self._given_up: deque[float] = deque(maxlen=MAX_GIVEN_UP_A_MINUTE)
        self._failing_since: dict[int, float] = {}
        self._draining = False
        self._taken_at: dict[asyncio.Task[None], float] = {}
        self._moved_at = time.monotonic()
        topic, group = subscription.topic.name, subscription.group
        self._span_attributes = {
            "messaging.operation.type": "process",
            "messaging.destination.name": topic,
            "messaging.consumer.group.name": group,
        }
        self._in_flight = metrics.IN_FLIGHT.labels(topic, group)
        metrics.OLDEST_MESSAGE.labels(topic, group).set_function(self._oldest_age)
        # A counter that first appears at 1 shows no increase, and no alert would fire for it.
        metrics.DEAD_LETTERS.labels(topic)

    @property
    def room(self) -> int:
        return self.subscription.max_in_flight - len(self._tasks)

    @property
    def stuck_for(self) -> float:
        """Seconds for which the oldest failing message has been failing."""
        return time.monotonic() - min(self._failing_since.values(), default=time.monotonic())

    @property
    def jammed_for(self) -> float:
        """Seconds for which there has been no room, and nothing has finished."""
        return time.monotonic() - self._moved_at if self.room <= 0 else 0

    def submit(self, message: Message, finished: Callable[[], None], origin: Hashable = None) -> None:
        """Start on a message. `finished` is called once it is handled or dead-lettered."""
        task = asyncio.create_task(self._process(message, finished), context=Context())
        self._tasks[task], self._taken_at[task] = origin, time.monotonic()
        task.add_done_callback(self._forget)
        self._count()

    async def abandon(self, origins: set[Hashable]) -> None:
        """Cancel the work that came from these partitions, which another process now has."""
        await _cancel([task for task, origin in self._tasks.items() if origin in origins])

    async def drain(self, seconds: float) -> None:
        """Let running handlers finish, start no others, and cancel what is left after this long."""
        self._draining = True
        if self._tasks and seconds:
            await asyncio.wait(self._tasks, timeout=seconds)
        await _cancel(list(self._tasks))

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self._tasks[task], self._taken_at[task]
        self._count()

    def _oldest_age(self) -> float:
        taken = list(self._taken_at.values())  # A scrape may come from another thread.
        return time.monotonic() - taken[0] if taken else 0

    def _count(self) -> None:
        self._moved_at = time.monotonic()
        self._in_flight.set(len(self._tasks))
        if self.room > 0:
            self.has_room.set()
        else:
            self.has_room.clear()

    async def _process(self, message: Message, finished: Callable[[], None]) -> None:
        subscription = self.subscription
        try:
            event = subscription.topic.decode(message.value)
        except ValidationError as error:
            await self._give_up(message, UNKNOWN_SHOP, explain(error))
            return finished()
        if not subscription.in_order(event):
            await self._handle(message, event, subscription.handle)
            return finished()

        # The body's key, not the record's: a producer that forgot the key must not put all in one lane.
        key = (event.shop, subscription.topic.key(event))
        lane = self._lanes.get(key) or self._lanes.setdefault(key, _Lane(asyncio.Lock()))
        if subscription.turn_away and subscription.max_waiting and lane.length > subscription.max_waiting:
            await self._handle(message, event, subscription.turn_away)
            return finished()
        lane.length += 1
        try:
            async with lane.lock:
                if not self._draining:
                    await self._handle(message, event, subscription.handle)
                    finished()
        finally:
            lane.length -= 1
            if not lane.length:
                del self._lanes[key]
        return None

    async def _handle(self, message: Message, event: E, handler: Callable[[E], Awaitable[None]]) -> None:
        with tracer.start_as_current_span(
            f"process {message.topic}",
            message.trace_context(),
            SpanKind.CONSUMER,
            self._span_attributes,
            record_exception=False,
        ):
            if reason := await self._persist(message, lambda: handler(event)):
                await self._give_up(message, event.shop, reason)

    async def _persist(self, message: Message, work: Callable[[], Awaitable[None]]) -> str | None:
        """Repeat `work` until it succeeds, or return the reason to give up on it."""
        faults, delay = 0, FIRST_DELAY
        try:
            while True:
                try:
                    await work()
                except Poison as error:
                    return str(error)
                except Exception as error:
                    if isinstance(error, Outage) or store.is_outage(error):
                        log.warning("waiting out an outage", topic=message.topic, error=str(error)[:200])
                    else:
                        faults += 1
                        log.exception("handler failed", topic=message.topic, key=message.key)
                        if faults >= TRIES and self._may_give_up():
                            return f"the handler raised {type(error).__name__}"
                else:
                    return None
                metrics.RETRIES.labels(message.topic).inc()
                self._failing_since.setdefault(id(message), time.monotonic())
                await asyncio.sleep(delay)
                delay = min(delay * 2, LONGEST_DELAY)
        finally:
            self._failing_since.pop(id(message), None)

    def _may_give_up(self) -> bool:
        if len(self._given_up) == self._given_up.maxlen and time.monotonic() - self._given_up[0] < 60:
            return False
        self._given_up.append(time.monotonic())
        return True

    async def _give_up(self, message: Message, shop: str, reason: str) -> None:
        log.error("dead letter", topic=message.topic, key=message.key[:128], reason=reason)
        metrics.DEAD_LETTERS.labels(message.topic).inc()
        letter = DeadLettered(
            shop=shop,
            topic=message.topic,
            group=self.subscription.group,
            key=message.key[:256],
            # Base64 makes it a third longer, and the letter must fit too.
            value=message.value[: MAX_EVENT_BYTES * 2 // 3],
            reason=reason,
        )
        await self._persist(message, lambda: self._dead_letter(letter))
        if tell := self.subscription.give_up:
            await self._persist(message, lambda: tell(message, reason))


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
