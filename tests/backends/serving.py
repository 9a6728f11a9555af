import asyncio
import socket
from contextlib import asynccontextmanager, nullcontext

import uvicorn

from tests.support.waiting import eventually


@asynccontextmanager
async def serving(app):
    """An ASGI app on a free loopback port. Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        server.capture_signals = nullcontext
        running = asyncio.create_task(server.serve([listener]))
        await eventually(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await running
