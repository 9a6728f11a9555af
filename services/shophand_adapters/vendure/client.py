"""Vendure's two GraphQL APIs. A failure comes as HTTP 200, so every answer is inspected here."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import aiohttp
import orjson

from shophand.errors import Refusal
from shophand.telemetry import log
from shophand_adapters.calls import Unavailable
from shophand_adapters.vendure import channel
from shophand_adapters.vendure.channel import Channel, Json
from shophand_adapters.vendure.options import Options

T = TypeVar("T")

PAGE = 100
"""The most that Vendure's Shop API lists at once by default."""
FAULT = "... on ErrorResult { errorCode message }"

_TOKEN_HEADER = "vendure-auth-token"
_LOGIN = "mutation($name: String!, $word: String!) { login(username: $name, password: $word) { __typename } }"
_CHANNEL_SECONDS = 30
_LOGIN_SECONDS = 5
# Vendure rolls a mutation back whole after these. After any other error, it may have been written.
_REFUSED = {"USER_INPUT_ERROR": "invalid_input", "ENTITY_NOT_FOUND": "not_found"}


class NotAllowed(Refusal):
    """The adapter's own administrator is unknown to Vendure, or lacks a permission."""

    def __init__(self) -> None:
        super().__init__(
            "not_set_up",
            "The shop's system does not let the assistant do this. Its operator must check the Vendure "
            "administrator's password and role.",
        )


def chunks(things: Sequence[T]) -> Iterator[Sequence[T]]:
    return (things[start : start + PAGE] for start in range(0, len(things), PAGE))


class Client:
    """Calls raise `Refusal`: `Unavailable` when it is not known what Vendure did. No write is retried."""

    def __init__(self, http: aiohttp.ClientSession, options: Options) -> None:
        self.options = options
        self._http = http
        self._token: str | None = None
        self._signing_in = asyncio.Lock()
        self._sign_in_after = 0.0
        self._channel: tuple[float, Channel] | None = None

    async def shop(self, query: str, **variables: Any) -> Json:
        """As a visitor with no session."""
        return (await self.in_session(None, query, **variables))[0]

    async def in_session(self, token: str | None, query: str, **variables: Any) -> tuple[Json, str | None]:
        """The answer, and the session's token, which is a new one if this one is null or has lapsed."""
        return await self._post(str(self.options.shop_api), token, query, variables)

    async def admin(self, query: str, **variables: Any) -> Json:
        url, token = str(self.options.admin_api), self._token or await self._sign_in(None)
        try:
            return (await self._post(url, token, query, variables))[0]
        except NotAllowed:
            # Vendure checks access before it runs an operation, so nothing was written.
            return (await self._post(url, await self._sign_in(token), query, variables))[0]

    async def every(
        self, query: str, most: int, *, start: int = 0, **variables: Any
    ) -> tuple[list[Json], int]:
        """Up to `most` items of an Admin API list from `start` on, and how many it has.

        The query takes `$skip` and `$take`, and calls the list `page`, at the top or within `of`.
        """
        items: list[Json] = []
        while True:
            take = min(10 * PAGE, most - len(items))
            answer = await self.admin(query, skip=start + len(items), take=take, **variables)
            page = answer.get("of", answer)["page"]
            items += page["items"]
            if not page["items"] or len(items) >= min(most, page["totalItems"] - start):
                return items, page["totalItems"]

    async def channel(self, *, fresh: bool = False) -> Channel:
        if fresh or self._channel is None or self._channel[0] < time.monotonic():
            read = Channel.of(await self.admin(channel.QUERY), add_tax=self.options.add_tax)
            self._channel = time.monotonic() + _CHANNEL_SECONDS, read
        return self._channel[1]

    async def _sign_in(self, rejected: str | None) -> str:
        async with self._signing_in:
            # Hashing a password is slow, so a missing permission must not cause a login for each call.
            if self._token == rejected and self._sign_in_after <= time.monotonic():
                secret = {"name": self.options.username, "word": self.options.password.get_secret_value()}
                answer, token = await self._post(str(self.options.admin_api), None, _LOGIN, secret)
                self._token = token if answer["login"]["__typename"] == "CurrentUser" else None
                if rejected or self._token is None:
                    self._sign_in_after = time.monotonic() + _LOGIN_SECONDS
            if self._token is None or self._token == rejected:
                raise NotAllowed
            return self._token

    async def _post(
        self, url: str, token: str | None, query: str, variables: Json
    ) -> tuple[Json, str | None]:
        headers = {"Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if self.options.channel_token:
            headers["vendure-token"] = self.options.channel_token.get_secret_value()
        body = orjson.dumps({"query": query, "variables": variables})
        try:
            async with self._http.post(url, data=body, headers=headers, allow_redirects=False) as response:
                answer = await response.json(loads=orjson.loads)
        except (aiohttp.ClientError, orjson.JSONDecodeError) as error:
            log.warning("Vendure gave no answer", error=type(error).__name__)
            raise Unavailable(timed_out=False) from None
        if answer.get("errors") or not answer.get("data"):
            raise _refusal(answer.get("errors") or [{}])
        return answer["data"], response.headers.get(_TOKEN_HEADER, token)


def _refusal(errors: list[Json]) -> Refusal:
    code = str(errors[0].get("extensions", {}).get("code"))
    # An error deeper in the answer arose while reading the result of an operation that had run.
    if len(errors[0].get("path", ())) <= 1:
        if code in ("FORBIDDEN", "CHANNEL_NOT_FOUND"):
            return NotAllowed()
        if code in _REFUSED:
            return Refusal(_REFUSED[code], f"The shop's system refused this: {errors[0]['message'][:200]}")
    log.warning("Vendure answered with an error", code=code[:60], at=errors[0].get("path"))
    return Unavailable(timed_out=False)
