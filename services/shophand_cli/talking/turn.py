"""One turn over HTTP: post it, read its AG-UI events, and resume when the stream is cut."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from pydantic import ValidationError

from shophand.clock import Id, new_id
from shophand.errors import Outage, Refusal, explain
from shophand.events.base import Payload
from shophand.events.conversation import Locale, MessageText
from shophand_cli.client import GatewayClient

Json = dict[str, Any]

LAST_EVENTS = ("RUN_FINISHED", "RUN_ERROR")
_FIRST_CONTACT_SECONDS = 2
_RESUME_SECONDS = 60


class _Checked(Payload):
    text: MessageText | None
    conversation: Id | None
    locale: Locale


def check(text: str | None, conversation: str | None, locale: str) -> None:
    """Raise the `Refusal` that the gateway would, without waiting for one to start."""
    try:
        _Checked(text=text, conversation=conversation, locale=locale)
    except ValidationError as error:
        raise Refusal("invalid_input", explain(error).removeprefix("text: ")) from None


class Turn:
    def __init__(self, client: GatewayClient, conversation: str, text: str, locale: str = "en") -> None:
        self.id = new_id()
        self._client = client
        self._conversation = conversation
        self._body = {
            "threadId": conversation,
            "runId": self.id,
            "messages": [{"id": self.id, "role": "user", "content": text}],
            "forwardedProps": {"locale": locale},
        }
        self._cursor: str | None = None
        self._accepted = asyncio.Event()

    async def events(self) -> AsyncGenerator[Json]:
        """Every event up to the one that ends the turn. Raises `Refusal`, or `Outage` if it cannot resume."""
        give_up_at = time.monotonic() + _FIRST_CONTACT_SECONDS
        while True:
            # Posting the same turn again repeats the answer, not the work.
            headers = {"Last-Event-ID": self._cursor} if self._cursor else {}
            heard, problem = False, Outage("The gateway closed the stream early.")
            try:
                async with self._client.open(
                    "POST", "/v1/turns", json=self._body, headers=headers
                ) as response:
                    async for self._cursor, event in server_sent(response.content.iter_any()):
                        heard = True
                        self._accepted.set()
                        yield event
                        if event["type"] in LAST_EVENTS:
                            return
            except Outage as outage:
                problem = outage
            if heard:
                give_up_at = time.monotonic() + _RESUME_SECONDS
            elif time.monotonic() > give_up_at:
                raise problem
            await asyncio.sleep(0.5)

    async def cancel(self) -> None:
        """Ask for the turn to stop. `events` goes on until it has."""
        await self._accepted.wait()
        await self._client.call("POST", f"/v1/conversations/{self._conversation}/turns/{self.id}/cancel")


async def server_sent(chunks: AsyncIterator[bytes]) -> AsyncIterator[tuple[str | None, Json]]:
    """The id and JSON data of each whole event that the gateway sent. Comments are skipped."""
    pending = b""
    async for chunk in chunks:
        *blocks, pending = (pending + chunk).split(b"\n\n")
        for block in blocks:
            fields = dict(line.partition(": ")[::2] for line in block.decode().split("\n"))
            if "data" in fields:
                yield fields.get("id"), json.loads(fields["data"])
