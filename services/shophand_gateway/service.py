"""Wires the gateway, and runs its HTTP server inside the caller's event loop."""

import asyncio
import errno
import socket
from collections.abc import Generator
from contextlib import contextmanager

import uvicorn

from shophand.backend.client import BackendClient, Routes
from shophand.errors import SetupError
from shophand.events.conversation import EVENTS
from shophand.runtime import Runtime
from shophand.settings.gateway import GatewaySettings
from shophand.tokens import Verifier
from shophand_gateway.app import new_app
from shophand_gateway.context import Context, DevInfo
from shophand_gateway.rates import COUNTERS, Rates
from shophand_gateway.streaming.changes import ChangeFeed
from shophand_gateway.streaming.hub import Hub

__all__ = ["DevInfo", "Gateway", "start"]


async def start(runtime: Runtime, routes: Routes, *, dev: DevInfo | None = None) -> "Gateway":
    """Takes the port, but answers nobody until `serve`. Raises `SetupError`."""
    settings = runtime.settings.gateway
    if settings.secret is None:
        raise SetupError("Set gateway.secret (SHOPHAND_GATEWAY__SECRET) to 32 or more random characters.")
    if unknown := settings.shops.keys() - runtime.settings.shops.keys():
        raise SetupError(f"Bad setting: gateway.shops.{min(unknown)}: there is no such table under [shops].")
    listener = runtime.resources.enter_context(_listen(settings))
    await runtime.store.prepare(COUNTERS)
    turn_timeout = runtime.settings.agent.turn_timeout
    hub = Hub(settings, keep_seconds=turn_timeout)
    runtime.bus.listen_raw(EVENTS, hub.hear, rewind=turn_timeout)
    context = Context(
        runtime=runtime,
        backend=BackendClient(runtime.bus, routes),
        verifier=Verifier(runtime.settings),
        rates=Rates(runtime.store, settings.rate, settings.secret.get_secret_value()),
        hub=hub,
        changes=ChangeFeed(runtime),
        dev=dev,
    )
    gateway = Gateway(context, listener)
    runtime.resources.push_async_callback(gateway.stop)
    return gateway


class Gateway:
    def __init__(self, context: Context, listener: socket.socket) -> None:
        self.context = context
        self.app = new_app(context)
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self._listener = listener
        self._running: asyncio.Task[None] | None = None
        self._server = _Server(
            uvicorn.Config(
                self.app,
                http="httptools",
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,
                server_header=False,
                headers=[("x-content-type-options", "nosniff")],
                proxy_headers=bool(context.settings.proxies),
                forwarded_allow_ips=[str(network) for network in context.settings.proxies],
                # Longer than load balancers keep an idle connection, or they reuse one that we are closing.
                timeout_keep_alive=75,
                timeout_graceful_shutdown=5,
            )
        )

    async def serve(self) -> None:
        """Call after `runtime.start()`. Returns at once; requests are answered until the runtime closes."""
        self._running = asyncio.create_task(self._server.serve([self._listener]))
        await asyncio.wait((self._running, self._server.accepting), return_when=asyncio.FIRST_COMPLETED)
        if self._running.done():
            self._running.result()

    async def stop(self) -> None:
        """Take no more requests and end every stream. Closing the runtime does this too."""
        self.context.hub.close()
        self._server.should_exit = True
        if self._running:
            await self._running


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.accepting: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.accepting.set_result(None)

    @contextmanager
    def capture_signals(self) -> Generator[None]:
        """Signals belong to whoever runs the loop."""
        yield


def _listen(settings: GatewaySettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {settings.port} is taken. Stop what is using it, or choose another with --port or "
                "gateway.port."
            ) from None
        raise SetupError(
            f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). Check gateway.host and "
            "gateway.port."
        ) from None
    # Connections inherit these. asyncio sets the first only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if user_timeout := getattr(socket, "TCP_USER_TIMEOUT", None):
        # Closing a socket waits for its buffer to empty, which for a client that never reads is for ever.
        listener.setsockopt(socket.IPPROTO_TCP, user_timeout, int(settings.client_timeout * 2000))
    return listener
