"""A stream of server-sent events, for any route that has one."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from fastapi import Request, Response
from starlette.types import Receive, Scope, Send

from shophand.store import is_outage
from shophand.telemetry import log
from shophand.tokens import Identity
from shophand_gateway.context import context_of
from shophand_gateway.guards import HELD

STREAMS: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"description": "Server-sent events", "content": {"text/event-stream": {}}}},
}
"""Arguments for the decorator of a route that returns an `EventStream`."""


def take_seat(request: Request, who: Identity) -> None:
    """Count this request as one of the person's open streams until it ends. Raises `ComeBackLater`."""
    request.scope[HELD].enter_context(context_of(request).hub.seat(who))


class EventStream(Response):
    """Asks for the next piece once the client has taken the last, and drops a client that takes none."""

    def __init__(self, request: Request, pieces: AsyncGenerator[bytes]) -> None:
        self.status_code = 200
        self.background = None
        self.raw_headers = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]
        self._pieces = pieces
        self._patience = context_of(request).settings.client_timeout

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sending = asyncio.create_task(self._send(send))
        # The body has been read, so all that can still arrive is the news that the client has gone.
        gone = asyncio.create_task(_disconnect(receive))
        try:
            await asyncio.wait((sending, gone), return_when=asyncio.FIRST_COMPLETED)
        finally:
            gone.cancel()
            if not sending.done():
                sending.cancel()
                await asyncio.wait((sending,))
        if not sending.cancelled():
            sending.result()

    async def _send(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        try:
            async with aclosing(self._pieces) as pieces:
                async for piece in pieces:
                    async with asyncio.timeout(self._patience):
                        await send({"type": "http.response.body", "body": piece, "more_body": True})
        except TimeoutError:
            log.info("dropped a stream that was not being read")
            return
        except Exception as error:
            if not is_outage(error):
                raise
            log.warning("ended a stream early, as MongoDB is away")
        await send({"type": "http.response.body", "body": b""})


async def _disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
