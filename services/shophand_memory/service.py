"""Wires the memory service."""

import asyncio
from contextlib import suppress
from functools import partial

from pymongo.errors import PyMongoError

from shophand.backend.client import Routes
from shophand.bus import Subscription
from shophand.bus.embedded import JOURNAL, EmbeddedBus
from shophand.erasure import join
from shophand.events.conversation import FINISHED
from shophand.events.memory import MEMORY_REQUESTS
from shophand.memory.facts import FACTS
from shophand.model import ModelClient
from shophand.runtime import Runtime
from shophand.spending import open_spending
from shophand_memory import requests
from shophand_memory.extractor import Extractor
from shophand_memory.storage import MARKS, Storage, erase
from shophand_memory.worker import Worker

GROUP = "memory"


async def start(runtime: Runtime, routes: Routes) -> None:
    settings, bus = runtime.settings.memory, runtime.bus
    client = ModelClient(runtime.settings.model)
    runtime.resources.push_async_callback(client.close)
    await runtime.store.prepare(FACTS, MARKS)
    erasure = await join(runtime, GROUP, partial(erase, runtime))
    storage = Storage(runtime, erasure)
    worker = Worker(runtime, Extractor(runtime, client, await open_spending(runtime)), storage, erasure)
    runtime.resources.push_async_callback(_finish, runtime, worker)
    bus.subscribe(Subscription(MEMORY_REQUESTS, GROUP, partial(requests.answer, runtime, storage)))
    # The worker orders a person's turns itself, so that it can take several at once.
    bus.subscribe(Subscription(FINISHED, GROUP, worker.handle, lambda _: False, settings.max_in_flight))


async def _finish(runtime: Runtime, worker: Worker) -> None:
    """An embedded `ask` stops as its turn ends, and no other process is there to learn from that turn."""
    settings = runtime.settings.memory
    deadline = asyncio.get_running_loop().time() + settings.closing_timeout
    if isinstance(runtime.bus, EmbeddedBus):
        with suppress(TimeoutError, PyMongoError):
            async with asyncio.timeout_at(deadline):
                left = await runtime.store.across_shops(JOURNAL).find(
                    {"topic": FINISHED.name, "group": GROUP},
                    sort=[("order", -1)],
                    limit=settings.max_in_flight,
                )
                # Whatever fails stays in the journal.
                await asyncio.gather(
                    *(_learn(worker, entry["value"]) for entry in left), return_exceptions=True
                )
    await worker.close(max(deadline - asyncio.get_running_loop().time(), 0))


async def _learn(worker: Worker, value: bytes) -> None:
    await worker.handle(FINISHED.decode(value))
