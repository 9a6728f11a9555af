"""Calls Claude through the Anthropic SDK. It never retries: the caller knows the deadline."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import orjson

from shophand.errors import SetupError
from shophand.model.dozing import Dozers
from shophand.model.failures import ModelFailure, api_failure
from shophand.settings.agent import ModelSettings

Take = Callable[[dict[str, Any]], None]

_CONNECT_SECONDS = 5
_PATH = "/v1/messages"
_DATA = (b"data: {", b"data:{")
_CLIENTS = {
    "anthropic": "AsyncAnthropic",
    "bedrock": "AsyncAnthropicBedrock",
    "vertex": "AsyncAnthropicVertex",
    "foundry": "AsyncAnthropicFoundry",
}


def has_credentials(settings: ModelSettings) -> bool:
    """A cloud provider finds its own credentials, so choosing one counts as having them."""
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    return settings.provider != "anthropic" or bool(settings.api_key) or any(map(os.environ.get, keys))


@dataclass
class _Upload:
    """A request body that can be let go of. The SDK would keep plain bytes until the answer has ended."""

    body: bytes

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self.body


class ModelClient:
    def __init__(self, settings: ModelSettings) -> None:
        import anthropic  # Slow to load, and most commands never call a model.

        if not has_credentials(settings):
            raise SetupError("Set ANTHROPIC_API_KEY, or set model.provider to bedrock, vertex or foundry.")
        self._sdk = anthropic
        self._idle_seconds = settings.idle_timeout
        self._first_party = settings.provider == "anthropic"
        key = {"api_key": settings.api_key.get_secret_value()} if settings.api_key else {}
        try:
            self._client = getattr(anthropic, _CLIENTS[settings.provider])(
                base_url=settings.base_url,
                max_retries=0,
                timeout=anthropic.Timeout(settings.idle_timeout, connect=_CONNECT_SECONDS),
                http_client=anthropic.DefaultAioHttpClient(),
                **key,
            )
        except (anthropic.AnthropicError, TypeError, ValueError) as error:
            raise SetupError(f"Cannot use model.provider {settings.provider}: {error}") from error
        self._url = str(self._client.base_url).rstrip("/") + _PATH  # Or the SDK joins them for each call.
        self._dozers = Dozers()

    async def stream(self, body: bytes, take: Take, is_unhurried: Callable[[], bool] = lambda: False) -> None:
        """Send a serialised request and hand each event to `take`. Raises `ModelFailure`, also midway.

        While `is_unhurried`, deltas may come a few at a time.
        """
        upload = _Upload(body)
        del body
        with self._failures():
            if self._first_party:
                last = await self._stream_directly(upload, take, is_unhurried)
            else:
                last = await self._stream_in_a_cloud(upload.body, take)
        if last != "message_stop":
            raise ModelFailure("stream_cut", "retry", "the stream ended early")

    async def create(self, body: dict[str, Any]) -> dict[str, Any]:
        """One whole message, not streamed. Raises `ModelFailure`."""
        with self._failures():
            message: dict[str, Any] = await self._post(_PATH, body=body)
            return message

    async def close(self) -> None:
        await self._client.close()

    async def _stream_directly(self, upload: _Upload, take: Take, is_unhurried: Callable[[], bool]) -> str:
        """The SDK's general reader, and its timer for each chunk, would be a sixth of an agent's CPU time."""
        loop, last, begun = asyncio.get_running_loop(), "", b""
        options = {
            "timeout": self._sdk.Timeout(None, connect=_CONNECT_SECONDS),
            # Compressed, the end of a message would be too small to wake a dozing socket.
            "headers": {"Content-Length": str(len(upload.body)), "Accept-Encoding": "identity"},
        }
        async with (
            asyncio.timeout(self._idle_seconds) as silence,
            await self._post_for_a_stream(self._url, content=upload, options=options) as stream,
        ):
            upload.body, renew_at = b"", 0.0
            with self._dozers.watching(stream.response) as may_doze:
                async for chunk in stream.response.aiter_bytes():
                    if (time := loop.time()) > renew_at:
                        renew_at = time + self._idle_seconds / 20
                        silence.reschedule(renew_at + self._idle_seconds)
                    *lines, begun = (begun + chunk).split(b"\n")
                    for line in lines:
                        if line.startswith(_DATA) and (event := _event_in(line)):
                            take(event)
                            if (last := event["type"]) == "message_delta":
                                self._dozers.note_ending(line)
                    may_doze(is_unhurried() and not begun)
        return last

    async def _stream_in_a_cloud(self, body: bytes, take: Take) -> str:
        """A cloud's client rewrites the body, and may have a framing of its own."""
        event = {"type": ""}
        async with await self._post_for_a_stream(_PATH, body=orjson.loads(body)) as stream:
            async for event in stream:
                take(event)
        return event["type"]

    async def _post_for_a_stream(self, url: str, **request: Any) -> Any:
        plain: Any = self._sdk.AsyncStream[object]
        return await self._post(url, stream=True, stream_cls=plain, **request)

    async def _post(self, url: str, **request: Any) -> Any:
        try:
            return await self._client.post(url, cast_to=object, **request)
        except Exception as error:
            if self._first_party or isinstance(error, self._sdk.AnthropicError):
                raise
            # A cloud's own library looks for the credentials, and has errors of its own.
            raise ModelFailure("credentials", "retry", f"{type(error).__name__}: {error}"[:300]) from error

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except self._sdk.APIStatusError as error:
            raise api_failure(error.status_code, error.body, error.response.headers) from error
        except (self._sdk.APIConnectionError, TimeoutError) as error:
            raise ModelFailure("connection", "retry", str(error) or "no word from the model") from error
        except self._sdk.AnthropicError as error:
            raise ModelFailure("client", "none", str(error)) from error
        except ValueError as error:
            raise ModelFailure("stream_garbled", "retry", type(error).__name__) from error


def _event_in(line: bytes) -> dict[str, Any] | None:
    """Each event of the Messages API is one line of JSON that names its type."""
    event: dict[str, Any] = orjson.loads(line[5:])
    if event.get("error"):
        raise api_failure(200, event, {})
    return None if event.get("type", "ping") == "ping" else event
