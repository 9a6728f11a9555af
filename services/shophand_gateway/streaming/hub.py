"""Recent events of every conversation, so that any process can take up any running turn."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from shophand.bus.message import Message, readable
from shophand.events.conversation import EVENTS, TurnEvent
from shophand.settings.gateway import GatewaySettings
from shophand.tokens import Identity
from shophand_gateway.errors import ComeBackLater

_OVERHEAD = 200
"""About what Python needs to keep one message, besides its bytes."""


class Watcher(Protocol):
    def take(self, event: TurnEvent) -> None: ...

    def wake(self) -> None: ...


class Hub:
    """Keeps messages as bytes, dropping the oldest, and decodes only those that somebody is watching."""

    def __init__(
        self, settings: GatewaySettings, keep_seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._settings = settings
        self._keep_seconds = keep_seconds
        self._clock = clock
        self._recent: dict[str, deque[bytes]] = {}
        self._arrivals: deque[tuple[float, str]] = deque()
        self._watchers: dict[str, list[Watcher]] = {}
        self._seats: Counter[tuple[str, str]] = Counter()
        self.size = 0
        self.streams = 0
        self.closing = False

    def hear(self, message: Message) -> None:
        time = self._clock()
        self._recent.setdefault(message.key, deque()).append(message.value)
        self._arrivals.append((time, message.key))
        self.size += len(message.value) + _OVERHEAD
        while self._arrivals and (
            self.size > self._settings.buffer_bytes or self._arrivals[0][0] < time - self._keep_seconds
        ):
            _, key = self._arrivals.popleft()
            self.size -= len(self._recent[key].popleft()) + _OVERHEAD
            if not self._recent[key]:
                del self._recent[key]
        if (watchers := self._watchers.get(message.key)) and (event := readable(EVENTS, message.value)):
            for watcher in watchers:
                watcher.take(event)

    def recent(self, conversation: str, turn: str = "") -> Iterator[TurnEvent]:
        """Oldest first, of any shop and person. Naming a turn saves decoding most events of other turns."""
        mark = turn.encode()
        for value in self._recent.get(conversation, ()):
            if mark in value and (event := readable(EVENTS, value)):
                yield event

    def last(self, conversation: str) -> TurnEvent | None:
        recent = self._recent.get(conversation)
        return readable(EVENTS, recent[-1]) if recent else None

    @contextmanager
    def watch(self, conversation: str, watcher: Watcher) -> Iterator[None]:
        watchers = self._watchers.setdefault(conversation, [])
        watchers.append(watcher)
        try:
            yield
        finally:
            watchers.remove(watcher)
            if not watchers:
                del self._watchers[conversation]

    @contextmanager
    def seat(self, who: Identity) -> Iterator[None]:
        """Hold one of the places for an open stream, or raise `ComeBackLater`."""
        person = (who.shop, who.actor.person)
        if self._seats[person] >= (most := self._settings.max_visitor_streams):
            raise ComeBackLater("too_many_streams", f"One person may have {most} streams open. Close one.", 1)
        if self.streams >= self._settings.max_streams:
            raise ComeBackLater("too_many_streams", "The gateway is full. Try again shortly.", 5)
        self._seats[person] += 1
        self.streams += 1
        try:
            yield
        finally:
            self.streams -= 1
            self._seats[person] -= 1
            if not self._seats[person]:
                del self._seats[person]

    def close(self) -> None:
        """End every stream. Its client resumes on another process."""
        self.closing = True
        for watchers in self._watchers.values():
            for watcher in watchers:
                watcher.wake()
