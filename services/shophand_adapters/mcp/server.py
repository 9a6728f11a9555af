"""One MCP server, over Streamable HTTP. Each call has a session of its own, so no two people share one."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, TypeVar, cast

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import RequestParamsMeta, TextContent, Tool

from shophand_adapters.remote import MAX_ANSWER_BYTES, BadAnswer, RemoteOptions

T = TypeVar("T")

_MAX_PAGES = 20


class NotSent(BadAnswer):
    """No session could be opened, so the server was asked to do nothing."""


@dataclass(frozen=True)
class Outcome:
    """With the credentials hidden. Images and other content that is not text are left out."""

    failed: bool
    text: str
    structured: str | None
    """As JSON."""


class McpServer:
    """Its methods raise `BadAnswer` or `TimeoutError`, and never repeat a call that may have run."""

    def __init__(self, http: httpx2.AsyncClient, options: RemoteOptions) -> None:
        self._http = http
        self._options = options
        self._credentials = options.credentials()
        self._known: dict[str, Any] = {}

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        meta: Mapping[str, Any] | None = None,
        url: str | None = None,
    ) -> Outcome:
        sent = cast(RequestParamsMeta | None, meta)
        result = await self._in_session(
            lambda client: client.call_tool(tool, dict(arguments), meta=sent), url
        )
        text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
        data = result.structured_content
        structured = None if data is None else self._credentials.hide(json.dumps(data))
        return Outcome(bool(result.is_error), self._credentials.hide(text), structured)

    async def tools(self) -> dict[str, Tool]:
        async def listed(client: Client) -> dict[str, Tool]:
            tools, cursor = dict[str, Tool](), None
            for _ in range(_MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools |= {tool.name: tool for tool in page.tools}
                if not (cursor := page.next_cursor):
                    break
            return tools

        return await self._in_session(listed, None)

    async def _in_session(self, work: Callable[[Client], Awaitable[T]], url: str | None) -> T:
        transport = streamable_http_client(url or str(self._options.url), http_client=self._http)
        client = Client(
            transport, cache=None, validate_tool_results=False, input_required_max_rounds=0, **self._known
        )
        opened, done = False, list[T]()
        try:
            async with asyncio.timeout(self._options.timeout), client:
                opened, found = True, client.session.discover_result
                # Knowing the server's revision saves the next session a round trip.
                self._known = {
                    "mode": client.protocol_version if found else "legacy",
                    "prior_discover": found,
                }
                done.append(await work(client))
        except Exception as error:
            if done:
                return done[0]  # Only closing the session failed.
            self._known = {}
            if not opened:
                fix = "Check the server's url and token, and that it speaks MCP over Streamable HTTP."
                raise NotSent(
                    f"no MCP session could be opened ({_name(error)}).", fix, reached=False
                ) from None
            if isinstance(error, TimeoutError):
                raise
            raise BadAnswer(f"the MCP request failed ({_name(error)}).", "See the server's log.") from None
        return done[0]


def _name(error: BaseException) -> str:
    """Never the message, which may quote a header."""
    return _name(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else type(error).__name__


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_ANSWER_BYTES:
                raise httpx2.ReadError("the answer is too large")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _bound(response: httpx2.Response) -> None:
    response.stream = _Bounded(cast(httpx2.AsyncByteStream, response.stream))


@asynccontextmanager
async def open_server(options: RemoteOptions) -> AsyncIterator[McpServer]:
    """Connects to nothing yet, so a server that is away does not stop the adapter from starting."""
    for name in ("mcp.client", "client"):  # The SDK's tracebacks quote what a server sent.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    async with httpx2.AsyncClient(
        headers={"Accept-Encoding": "identity"} | options.secret_headers(),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        timeout=None,
        limits=httpx2.Limits(max_connections=options.max_connections, keepalive_expiry=4),
        event_hooks={"response": [_bound]},
        trust_env=False,
    ) as http:
        yield McpServer(http, options)
