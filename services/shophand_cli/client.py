"""An HTTP client of a gateway, signed in as one person."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp

from shophand.errors import Outage, Refusal
from shophand_cli.signing import host_and_port

# Longer than the pause between a stream's keep-alive comments.
_SILENCE_SECONDS = 60


@dataclass(frozen=True)
class GatewayClient:
    url: str
    session: aiohttp.ClientSession
    token: Callable[[], str]
    model: str | None
    """Which model is answering, if the gateway is a local one."""

    async def call(self, method: str, path: str, **options: Any) -> Any:
        """The JSON answer, or None if it is empty. `options` are aiohttp's, such as `json` and `params`.

        Raises `Refusal` in the gateway's own words, or `Outage`, after which it may have taken effect.
        """
        async with self.open(method, path, **options) as response:
            return await response.json() if await response.read() else None

    @asynccontextmanager
    async def open(self, method: str, path: str, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        """Like `call`, for an answer that is streamed or is not JSON."""
        headers = {"Authorization": f"Bearer {self.token()}"} | options.pop("headers", {})
        try:
            async with self.session.request(
                method, self.url + path, headers=headers, allow_redirects=False, **options
            ) as response:
                if response.status >= 300:
                    raise await _problem(response)
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Outage(f"No answer from {self.url}: {str(error) or 'it timed out'}") from error


@asynccontextmanager
async def connect(
    url: str, token: Callable[[], str], model: str | None = None
) -> AsyncIterator[GatewayClient]:
    host_and_port(url)
    timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=_SILENCE_SECONDS)
    async with aiohttp.ClientSession(timeout=timeout) as session:
        yield GatewayClient(url.rstrip("/"), session, token, model)


async def _problem(response: aiohttp.ClientResponse) -> Exception:
    try:
        body = await response.json()
        problem = body["error"]
        code, message = str(problem["code"]), str(problem["message"])
    except (aiohttp.ContentTypeError, ValueError, KeyError, TypeError):
        code, message = (
            f"http_{response.status}",
            f"{response.url} answered {response.status} {response.reason}.",
        )
    return Outage(message) if response.status >= 500 else Refusal(code, message)
