"""Group commit: many handlers share one write, and none returns before that write has."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextvars import Context
from typing import Generic, TypeVar

from shophand.errors import Outage
from shophand.store import is_outage

T = TypeVar("T")

MAX_BATCH = 500

_Waiting = list[tuple[T, asyncio.Future[Exception | None]]]


class Gatherer(Generic[T]):
    def __init__(self, write: Callable[[Sequence[T]], Awaitable[None]]) -> None:
        self._write = write
        self._waiting: _Waiting[T] = []
        self._due = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._writers: list[asyncio.Task[None]] = []
        self._busy_since: float | None = None

    async def add(self, item: T, patience: float) -> None:
        """Waits at most `patience` seconds for company. Returns once written, or raises what the write did.

        Cancelled before its write has begun, the item is left out.
        """
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[Exception | None] = loop.create_future()
        self._waiting.append((item, outcome))
        if patience <= 0 or len(self._waiting) >= MAX_BATCH:
            self._due.set()
        elif self._timer is None:
            self._timer = loop.call_later(patience, self._due.set)
        if not self._writers:
            self._start_writer()
        if error := await outcome:
            raise error

    async def flush(self) -> None:
        """Write what is waiting now, and return when that has been tried."""
        if outcomes := [outcome for _, outcome in self._waiting]:
            self._due.set()
            await asyncio.wait(outcomes)

    def overtake(self, seconds: float) -> None:
        """Let later writes pass one that has taken this long. Unless this is called, writes never overlap."""
        if self._busy_since is not None and time.monotonic() - self._busy_since >= seconds:
            self._start_writer()

    async def close(self) -> None:
        """What is unwritten is unacknowledged too, so the bus delivers it again."""
        for writer in self._writers:
            writer.cancel()
        await asyncio.gather(*self._writers, return_exceptions=True)

    def _start_writer(self) -> None:
        self._busy_since = None
        self._writers.append(asyncio.create_task(self._keep_writing(), context=Context()))

    async def _keep_writing(self) -> None:
        writer = self._writers[-1]
        while writer is self._writers[-1]:
            self._busy_since = None
            await self._due.wait()
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            if not self._waiting:
                self._due.clear()
            if self._timer:
                self._timer.cancel()
                self._timer = None
            self._busy_since = time.monotonic()
            if wanted := [waiting for waiting in batch if not waiting[1].cancelled()]:
                await self._settle(wanted)
        self._writers.remove(writer)

    async def _settle(self, batch: _Waiting[T]) -> None:
        failure = None
        try:
            await self._write([item for item, _ in batch])
        except Exception as error:
            if len(batch) > 1 and not (isinstance(error, Outage) or is_outage(error)):
                # One bad item must not take the others to the dead letters.
                await self._settle(batch[: len(batch) // 2])
                await self._settle(batch[len(batch) // 2 :])
                return
            failure = error
        for _, outcome in batch:
            if not outcome.done():
                outcome.set_result(failure)
