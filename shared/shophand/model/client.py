"""Calls Claude through the Anthropic SDK. It never retries: the caller knows the deadline."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from shophand.errors import SetupError
from shophand.model.failures import ModelFailure, api_failure
from shophand.settings.agent import ModelSettings

_PATH = "/v1/messages"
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


class ModelClient:
    def __init__(self, settings: ModelSettings) -> None:
        import anthropic  # Slow to load, and most commands never call a model.

        if not has_credentials(settings):
            raise SetupError("Set ANTHROPIC_API_KEY, or set model.provider to bedrock, vertex or foundry.")
        self._sdk = anthropic
        self._first_party = settings.provider == "anthropic"
        key = {"api_key": settings.api_key.get_secret_value()} if settings.api_key else {}
        try:
            self._client = getattr(anthropic, _CLIENTS[settings.provider])(
                base_url=settings.base_url,
                max_retries=0,
                timeout=anthropic.Timeout(settings.idle_timeout, connect=5),
                http_client=anthropic.DefaultAioHttpClient(),
                **key,
            )
        except (anthropic.AnthropicError, TypeError, ValueError) as error:
            raise SetupError(f"Cannot use model.provider {settings.provider}: {error}") from error

    async def stream(self, body: bytes, take: Callable[[dict[str, Any]], None]) -> None:
        """Send a serialised request and hand each event to `take`. Raises `ModelFailure`, also midway."""
        # Bytes and plain events halve the SDK's CPU time. Cloud clients rewrite the body, so they parse it.
        content: dict[str, Any] = {"content": body} if self._first_party else {"body": orjson.loads(body)}
        last = None
        with self._failures():
            events = await self._client.post(
                _PATH, cast_to=object, stream=True, stream_cls=self._sdk.AsyncStream[object], **content
            )
            async with events:
                async for last in events:
                    take(last)
        if last is None or last.get("type") != "message_stop":
            raise ModelFailure("stream_cut", "retry", "the stream ended early")

    async def create(self, body: dict[str, Any]) -> dict[str, Any]:
        """One whole message, not streamed. Raises `ModelFailure`."""
        with self._failures():
            message: dict[str, Any] = await self._client.post(_PATH, cast_to=object, body=body)
            return message

    async def close(self) -> None:
        await self._client.close()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except self._sdk.APIStatusError as error:
            raise api_failure(error.status_code, error.body, error.response.headers) from error
        except self._sdk.APIConnectionError as error:
            raise ModelFailure("connection", "retry", str(error)) from error
        except self._sdk.AnthropicError as error:
            raise ModelFailure("client", "none", str(error)) from error
        except ValueError as error:
            raise ModelFailure("stream_garbled", "retry", type(error).__name__) from error
