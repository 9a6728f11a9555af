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
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import (
    ContentBlock,
    EmbeddedResource,
    RequestParamsMeta,
    TextContent,
    TextResourceContents,
    Tool,
)

from shophand_adapters.remote import MAX_ANSWER_BYTES, BadAnswer, RemoteOptions

T = TypeVar("T")

_MAX_PAGES = 100


class NotSent(BadAnswer):
    """No session could be opened, so the server was asked to do nothing."""


class ErrorAnswer(BadAnswer):
    """A JSON-RPC error. The SDK also reports a broken exchange as one, so the call may have run."""

    def __init__(self, error: MCPError) -> None:
        super().__init__(f"the MCP request failed with error {error.code}.", "See the server's log.")
        self.data = error.data


@dataclass(frozen=True)
class Outcome:
    """With the credentials hidden."""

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
        *,
        probe: bool = False,
    ) -> Outcome:
        """With `probe` the server is heard from first, so that one that is away raises `NotSent`."""
        sent = cast(RequestParamsMeta | None, meta)
        result = await self._in_session(
            lambda client: client.call_tool(tool, dict(arguments), meta=sent),
            url,
            {} if probe else self._known,
        )
        text = "\n".join(map(_text_of, result.content))
        data = result.structured_content
        structured = None if data is None else self._credentials.hide(json.dumps(data))
        return Outcome(bool(result.is_error), self._credentials.hide(text), structured)

    async def tools(self) -> dict[str, Tool]:
        async def listed(client: Client) -> dict[str, Tool]:
            tools, cursor = dict[str, Tool](), None
            for _ in range(_MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools |= {tool.name: tool for tool in page.tools}
                if (cursor := page.next_cursor) is None:  # An empty one is still a cursor.
                    break
            return tools

        return await self._in_session(listed, None, self._known)

    async def _in_session(
        self, work: Callable[[Client], Awaitable[T]], url: str | None, known: Mapping[str, Any]
    ) -> T:
        transport = streamable_http_client(
            url or str(self._options.url), http_client=self._http, max_sse_event_size=MAX_ANSWER_BYTES
        )
        client = Client(
            transport, cache=None, validate_tool_results=False, input_required_max_rounds=0, **known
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
            self._known, cause = {}, _cause(error)
            name = type(cause).__name__  # Never the message, which may quote a header.
            if not opened:
                fix = "Check the server's url and token, and that it speaks MCP over Streamable HTTP."
                raise NotSent(f"no MCP session could be opened ({name}).", fix, reached=False) from None
            if isinstance(error, TimeoutError):
                raise
            if isinstance(cause, MCPError):
                raise ErrorAnswer(cause) from None
            raise BadAnswer(f"the MCP request failed ({name}).", "See the server's log.") from None
        return done[0]


def _cause(error: BaseException) -> BaseException:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _text_of(block: ContentBlock) -> str:
    """Other content is named, or an answer of only that would read as "nothing found"."""
    inner = block.resource if isinstance(block, EmbeddedResource) else block
    return inner.text if isinstance(inner, TextContent | TextResourceContents) else f"[{block.type} left out]"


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
