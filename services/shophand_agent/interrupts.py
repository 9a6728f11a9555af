"""A turn's deadline and its stop button. They act only where waiting is safe, never in a write or a save."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from shophand_agent.words import Stopped


class Interrupts:
    def __init__(self, seconds: float) -> None:
        self._clock = asyncio.get_running_loop().time
        self._deadline = self._clock() + seconds
        self._code = "timed_out"
        self._waits: set[asyncio.Timeout] = set()

    @property
    def seconds_left(self) -> float:
        return self._deadline - self._clock()

    def stop(self, code: str = "cancelled") -> None:
        self._code, self._deadline = code, self._clock()
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(self._deadline)

    @asynccontextmanager
    async def allowed(self) -> AsyncIterator[None]:
        """Raises `Stopped`, at once if the turn is already over."""
        if self.seconds_left <= 0:
            raise Stopped(self._code)
        wait = asyncio.timeout_at(self._deadline)
        try:
            async with wait:
                self._waits.add(wait)
                yield
        except TimeoutError:
            if wait.expired():
                raise Stopped(self._code) from None
            raise
        finally:
            self._waits.discard(wait)
