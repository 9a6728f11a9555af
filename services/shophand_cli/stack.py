"""Every service in one process, for `dev`, `ask` and `chat`, and for tests, evals and benchmarks."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from shophand.settings import Settings
from shophand.settings.servers import TelemetrySettings
from shophand_cli import wiring
from shophand_cli.data_dir import DataDir
from shophand_cli.groundwork import Catalog, choose_model, stock, with_mongodb

if TYPE_CHECKING:
    from shophand.runtime import Runtime


@dataclass(frozen=True)
class Stack:
    settings: Settings
    """As they are in use: with the secrets, the servers' addresses and the gateway's real port."""
    model: str
    """Which model is answering, in words."""

    @property
    def port(self) -> int:
        return self.settings.gateway.port

    @property
    def url(self) -> str:
        return f"http://{self.settings.gateway.host}:{self.port}"


@dataclass(frozen=True)
class Embedded(Stack):
    runtime: "Runtime"


@asynccontextmanager
async def embedded(
    settings: Settings, folder: DataDir | None = None, catalog: Catalog | None = None
) -> AsyncIterator[Embedded]:
    """Run every service on the in-process bus, with the gateway listening. Raises `SetupError`.

    What the settings lack is supplied: MongoDB and secrets from `folder`, which the caller has claimed (a
    temporary one by default); the demo model, if there is neither a key nor `model.base_url`; and the demo
    catalog, if there is no other.
    """
    async with AsyncExitStack() as stack:
        folder = folder or DataDir(Path(stack.enter_context(TemporaryDirectory(prefix="shophand-"))))
        names = wiring.services()
        settings = with_mongodb(stack, folder.with_secrets(settings), folder, lambda: wiring.load(names))
        from shophand.runtime import open_runtime
        from shophand_cli.replays import take_replays

        model = await choose_model(stack, settings)
        runtime = await stack.enter_async_context(open_runtime(model.settings, "embedded", kafka=False))
        runtime.drain_seconds = 1  # A client sees a turn end before its last events are journalled.
        await stock(runtime.store, settings, catalog)
        take_replays(runtime, folder)
        gateway = await wiring.start(runtime, names, dev_model=model.name)
        assert gateway
        port = urlsplit(gateway.url).port
        yield Embedded(runtime.settings.changed(gateway={"port": port}), model.words, runtime)


def quiet(telemetry: TelemetrySettings) -> TelemetrySettings:
    """Logs share the terminal with a person here, so only warnings show unless the settings ask for more."""
    asked = "log_level" in telemetry.model_fields_set
    return telemetry if asked else telemetry.model_copy(update={"log_level": "warning"})
