"""What a service is given to start with. Each has one function, `start(runtime, ...)`, that wires it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from pymongo.errors import PyMongoError

from shophand import abandoned
from shophand.bus import Bus
from shophand.clock import until_beat
from shophand.settings import Settings
from shophand.store import Store, open_store
from shophand.switches import REFRESH_SECONDS, Switches
from shophand.telemetry import log


@dataclass
class Runtime:
    settings: Settings
    store: Store
    bus: Bus
    switches: Switches
    resources: AsyncExitStack
    """Closed after the bus has drained."""
    drain_seconds: float = 0
    """How long running handlers get on the way out."""
    _chores: list[tuple[float, Callable[[], Awaitable[object]]]] = field(default_factory=list)
    _tasks: list[asyncio.Task[None]] = field(default_factory=list)

    def every(self, seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
        """Run a chore on start and then repeatedly, in every process. A failure is logged, not fatal."""
        self._chores.append((seconds, chore))

    async def start(self) -> None:
        """Call once, after every service of this process is wired."""
        await self.bus.start()
        self._tasks = [asyncio.create_task(_repeat(*chore)) for chore in self._chores]

    async def problems(self) -> list[str]:
        """Why this process is not ready; empty when it is."""
        try:
            async with asyncio.timeout(2):
                await self.store.command("ping")
        except (PyMongoError, TimeoutError):
            return ["MongoDB does not answer", *self.bus.problems()]
        return self.bus.problems()

    async def _stop(self) -> None:
        await self.bus.drain(self.drain_seconds)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


@asynccontextmanager
async def open_runtime(settings: Settings, service: str, *, kafka: bool) -> AsyncIterator[Runtime]:
    """Connect to MongoDB and to one of the two buses. Raises `SetupError`."""
    async with open_store(settings.mongodb) as store, AsyncExitStack() as resources:
        bus = _new_bus(settings, service, store, kafka)
        resources.push_async_callback(bus.close)
        await bus.connect()
        runtime = Runtime(settings, store, bus, Switches(store), resources)
        await runtime.switches.refresh()
        runtime.every(REFRESH_SECONDS, runtime.switches.refresh)
        runtime.every(abandoned.LOOK_SECONDS, abandoned.Transactions(store).sweep)
        try:
            yield runtime
        finally:
            await runtime._stop()


def _new_bus(settings: Settings, service: str, store: Store, kafka: bool) -> Bus:
    # Imported here so that an embedded start does not pay for loading the Kafka client.
    if kafka:
        from shophand.bus.kafka import KafkaBus
        from shophand.events.topics import topics_of

        return KafkaBus(service, settings.kafka, topics_of(settings))
    from shophand.bus.embedded import EmbeddedBus

    return EmbeddedBus(service, store)


async def _repeat(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await chore()
        except Exception:
            log.exception("chore failed", chore=getattr(chore, "__qualname__", repr(chore)))
        await asyncio.sleep(until_beat(seconds))
