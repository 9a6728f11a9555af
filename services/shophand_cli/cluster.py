"""A process for each service, on Kafka, all on this machine."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp

from shophand.errors import SetupError
from shophand.settings import Settings
from shophand.store import open_store
from shophand_cli import wiring
from shophand_cli.data_dir import DataDir
from shophand_cli.groundwork import Catalog, choose_model, stock, with_mongodb
from shophand_cli.lifetime import interruptible
from shophand_cli.local.kafka import local_kafka
from shophand_cli.local.processes import LOOPBACK, Child, child, free_port
from shophand_cli.secret_settings import environment_for
from shophand_cli.stack import Stack
from shophand_cli.terminal import note

_READY_SECONDS = 120
_SERVE = [sys.executable, "-P", "-m", "shophand_cli", "serve"]


@asynccontextmanager
async def on_kafka(settings: Settings, folder: DataDir, catalog: Catalog | None) -> AsyncIterator[Stack]:
    """Like `embedded`, with `shophand serve` for each service, and the folder's own Kafka if none is set."""
    async with AsyncExitStack() as stack:
        settings = with_mongodb(stack, folder.with_secrets(settings), folder)
        async with open_store(settings.mongodb) as store:
            await stock(store, settings, catalog)
        if not settings.kafka.servers:
            note("Starting Kafka")
            with interruptible():
                servers = stack.enter_context(local_kafka(folder.part("kafka")))
            settings = settings.changed(kafka={"servers": servers})
        model = await choose_model(stack, settings)
        settings = model.settings.changed(gateway={"port": settings.gateway.port or free_port()})

        logs, started = folder.part("logs"), {}
        note(f"Starting {', '.join(wiring.services())}, with their logs in {logs}")
        for name in wiring.services():
            port = free_port()
            own = settings.changed(telemetry={"host": LOOPBACK, "port": port})
            command = [*_SERVE, name, "--drain", "0", "--dev-model", model.name]
            started[port] = stack.enter_context(child(name, command, logs, environment_for(name, own)))
        for process in started.values():
            stack.callback(process.ask_to_stop)  # So that they stop together, not one after another.
        for port, process in started.items():
            await _until_ready(process, port)
        yield Stack(settings, model.words)


async def _until_ready(process: Child, port: int) -> None:
    try:
        async with asyncio.timeout(_READY_SECONDS), aiohttp.ClientSession() as session:
            while not await _ready(session, port):
                process.check()
                await asyncio.sleep(0.05)
    except TimeoutError:
        raise SetupError(
            f"{process.name} was not ready after {_READY_SECONDS} s. See {process.log}."
        ) from None


async def _ready(session: aiohttp.ClientSession, port: int) -> bool:
    try:
        async with session.get(f"http://{LOOPBACK}:{port}/readyz") as response:
            return response.ok
    except aiohttp.ClientError:
        return False
