"""What both buses share: publishing typed events, and requests with replies."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from datetime import datetime, timedelta
from typing import Any, TypeVar

from pydantic import BaseModel

from shophand.bus.lanes import Lanes
from shophand.bus.message import Message, encode, readable
from shophand.bus.subscription import Listener, Subscription
from shophand.clock import new_id, now
from shophand.errors import Outage, Refusal
from shophand.events.base import E, Request, Topic
from shophand.events.dead_letters import DEAD_LETTERS
from shophand.events.tools import REPLIES, Problem, Replied
from shophand.telemetry import log

R = TypeVar("R", bound=Request)

STUCK_AFTER = 30.0
_LONGEST_WAIT = timedelta(minutes=2)


class Bus(ABC):
    """Subscribe and listen first, then `start`. Publishing works from `connect` on."""

    def __init__(self, service: str) -> None:
        self.source = f"/shophand/{service}"
        self._process = f"{service}-{new_id()}"
        self._consumers: list[Lanes[Any]] = []
        self._listeners: list[Listener] = []
        self._awaited: dict[str, asyncio.Future[Replied]] = {}

    def subscribe(self, subscription: Subscription[E]) -> None:
        self._consumers.append(Lanes(subscription, lambda letter: self.publish(DEAD_LETTERS, letter)))

    def listen(self, topic: Topic[E], hear: Callable[[E], None], *, rewind: float = 0) -> None:
        """Call `hear` in this process with every event from now on. One that cannot be read is skipped."""
        self._listeners.append(Listener(topic.name, _decoding(topic, hear), rewind))

    def listen_raw(self, topic: Topic[E], hear: Callable[[Message], None], *, rewind: float = 0) -> None:
        """Like `listen`, for a reader that decodes only the keys that it cares about."""
        self._listeners.append(Listener(topic.name, hear, rewind))

    def expect_replies(self) -> None:
        """Call this before `start` in a process that makes requests."""
        if not any(listener.only_key == self._process for listener in self._listeners):
            hear = _decoding(REPLIES, self._hear_reply)
            self._listeners.append(Listener(REPLIES.name, hear, only_key=self._process))

    async def publish(self, topic: Topic[E], event: E) -> None:
        """Returns once the event cannot be lost. Raises `Outage`, after which it may or may not arrive."""
        await self.send(encode(topic, event, self.source), journalled=topic.journalled)

    def emit(self, topic: Topic[E], event: E) -> None:
        """Send without waiting, in order with `publish`. For deltas: an outage may lose it."""
        self._send_soon(encode(topic, event, self.source))

    async def request(self, topic: Topic[R], request: R, timeout: float) -> Any:
        """The result of a request. Raises the other side's `Refusal`, or `TimeoutError`."""
        request.reply_to = self._process
        request.deadline = now() + timedelta(seconds=timeout)
        answer = self._awaited[request.id] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(timeout):
                while not answer.done():
                    try:
                        await self.publish(topic, request)
                        break
                    except Outage:
                        await asyncio.sleep(0.2)
                reply = await answer
        finally:
            self._awaited.pop(request.id, None)
        if reply.problem:
            raise Refusal(reply.problem.code, reply.problem.message)
        return reply.result

    def reply(self, request: Request, answer: BaseModel | Refusal) -> None:
        """Send without waiting. It outlasts an outage that ends before the request's deadline."""
        if request.reply_to is None:
            return
        reply = Replied(shop=request.shop, reply_to=request.reply_to, correlation_id=request.id)
        if isinstance(answer, Refusal):
            reply.problem = Problem(code=answer.code, message=answer.message)
        else:
            reply.result = answer
        wanted_until = request.deadline and min(request.deadline, reply.time + _LONGEST_WAIT)
        self._send_soon(encode(REPLIES, reply, self.source), wanted_until)

    def problems(self) -> list[str]:
        """Why this process should not be counted as ready; empty when it is."""
        return [
            f"a message on {lanes.subscription.topic.name} has been failing for {lanes.stuck_for:.0f} s"
            for lanes in self._consumers
            if lanes.stuck_for > STUCK_AFTER
        ] + [
            f"the consumer of {lanes.subscription.topic.name} is full and has finished nothing for {seconds:.0f} s"
            for lanes in self._consumers
            if (seconds := lanes.jammed_for) > STUCK_AFTER
        ]

    @abstractmethod
    async def connect(self) -> None:
        """Raises `SetupError` if there is no bus to connect to."""

    @abstractmethod
    async def start(self) -> None:
        """Begin to deliver. On return every listener is in position."""

    @abstractmethod
    async def drain(self, seconds: float) -> None:
        """Take no more work, and give running handlers this long. What is unfinished is delivered again."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def send(self, message: Message, *, journalled: bool = True) -> None:
        """`publish` for an event that is already encoded."""

    @abstractmethod
    def dead_letters(self) -> AsyncIterator[Message]:
        """The dead letters that have not expired."""

    @abstractmethod
    def _send_soon(self, message: Message, wanted_until: datetime | None = None) -> None: ...

    def _hear_reply(self, reply: Replied) -> None:
        if (answer := self._awaited.get(reply.correlation_id)) and not answer.done():
            answer.set_result(reply)

    @staticmethod
    def _tell(listener: Listener, message: Message) -> None:
        if listener.only_key in (None, message.key):
            try:
                listener.hear(message)
            except Exception:
                log.exception("listener failed", topic=message.topic)


def _decoding(topic: Topic[E], hear: Callable[[E], None]) -> Callable[[Message], None]:
    def hear_message(message: Message) -> None:
        if event := readable(topic, message.value):
            hear(event)

    return hear_message
