"""What every request passes before it reaches a route. Plain ASGI, as it is on the path of every turn."""

import asyncio
import re
from collections.abc import Collection
from contextlib import ExitStack

from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shophand.errors import Refusal
from shophand.settings.gateway import GatewaySettings
from shophand_gateway.errors import response_to

HELD = "shophand.held"
"""The key in a request's scope of an `ExitStack` that closes when its response has ended."""

_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)


def check_origin(headers: Headers, allowed: Collection[str]) -> None:
    """Refuse a web page that is neither listed nor our own. Programs send no origin, and pass."""
    origin = headers.get("origin")
    if origin is not None and origin not in allowed and origin.partition("://")[2] != headers.get("host"):
        raise Refusal("origin_not_allowed", "This page may not call the gateway. Add it to gateway.origins.")


class Door:
    """Turns away pages that no shop lists and, in development, names that are not this machine's."""

    def __init__(self, app: ASGIApp, origins: Collection[str], loopback_only: bool) -> None:
        self._app = app
        self._origins = origins
        self._loopback_only = loopback_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        try:
            # A page can point its own name at 127.0.0.1, and would then count as our own.
            if self._loopback_only and not _LOOPBACK.fullmatch(headers.get("host", "")):
                raise Refusal(
                    "host_not_allowed", "In development, call the gateway as localhost or 127.0.0.1."
                )
            check_origin(headers, self._origins)
        except Refusal as refusal:
            await response_to(refusal)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


class Intake:
    """Reads the body within its limits, and answers whatever a route raises."""

    def __init__(self, app: ASGIApp, settings: GatewaySettings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread: list[Message] = []
        answered = False

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def answer(message: Message) -> None:
            nonlocal answered
            if not answered and scope["path"].startswith("/v1/"):
                message["headers"] = [*message["headers"], (b"cache-control", b"no-store, no-transform")]
            answered = True
            await send(message)

        try:
            unread.append(await self._read(Headers(scope=scope), receive))
            if unread[0]["type"] == "http.request":
                with ExitStack() as scope[HELD]:
                    await self._app(scope, replay, answer)
        except Exception as error:
            if answered:
                raise
            await response_to(error)(scope, receive, answer)

    async def _read(self, headers: Headers, receive: Receive) -> Message:
        self._check_size(int(headers.get("content-length", 0)))
        body = bytearray()
        try:
            async with asyncio.timeout(self._settings.client_timeout):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    self._check_size(len(body))
                    if not message.get("more_body"):
                        break
                else:
                    return message
        except TimeoutError:
            seconds = self._settings.client_timeout
            raise Refusal("request_timeout", f"The body did not arrive within {seconds:g} s.") from None
        if body and "json" in headers.get("content-type", "").lower():
            # Python's own parser lets through what nothing behind us can store: half a surrogate pair, NaN,
            # nesting without end.
            try:
                from_json(body, allow_inf_nan=False)
            except ValueError as error:
                raise Refusal("invalid_json", f"The body is not valid JSON: {error}.") from None
        return {"type": "http.request", "body": bytes(body)}

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.max_body_bytes):
            raise Refusal("too_large", f"The body is larger than the limit of {limit:,} bytes.")
