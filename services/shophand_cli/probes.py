"""`/healthz`, `/readyz` and `/metrics` for a process that runs one service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from shophand.errors import SetupError
from shophand.runtime import Runtime
from shophand.settings.servers import TelemetrySettings
from shophand.telemetry import log


@dataclass
class Probes:
    serving: Runtime | None = None
    """Set while the process takes work."""

    async def health(self, _request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def readiness(self, _request: web.Request) -> web.Response:
        problems = await self.serving.problems() if self.serving else ["starting or stopping"]
        return web.json_response(
            {"ready": not problems, "problems": problems}, status=503 if problems else 200
        )


@asynccontextmanager
async def open_probes(settings: TelemetrySettings) -> AsyncIterator[Probes]:
    probes, app = Probes(), web.Application()
    app.router.add_get("/healthz", probes.health)
    app.router.add_get("/readyz", probes.readiness)
    app.router.add_get("/metrics", make_aiohttp_handler())
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise SetupError(f"Check telemetry.host and telemetry.port: {error.strerror}.") from None
        log.info("probes listening", host=settings.host, port=runner.addresses[0][1])
        yield probes
    finally:
        await runner.cleanup()
