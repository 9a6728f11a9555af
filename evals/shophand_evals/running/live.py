"""The real model, behind one spending cap that the agent, memory, the judge and the customer share."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from decimal import Decimal
from typing import Any, TypeVar

import orjson
from pydantic import BaseModel, ValidationError

from shophand.events.audit import Usage
from shophand.model import ModelClient, ModelFailure, cost_of, usage_of
from shophand.settings.agent import ModelSettings

M = TypeVar("M", bound=BaseModel)

_TRIES = 3
_ANSWER_TOKENS = 4096


class CapReached(Exception):
    """The call's worst case would pass the cap."""


class Live:
    """Calls raise `CapReached` or `ModelFailure`."""

    def __init__(self, settings: ModelSettings, cap: Decimal) -> None:
        self.spent = Decimal(0)
        self.is_exhausted = False
        self._settings = settings
        self._client = ModelClient(settings)
        self._cap = cap
        self._reserved = Decimal(0)
        self._settled = asyncio.Event()

    async def close(self) -> None:
        await self._client.close()

    async def stream(self, body: bytes, take: Callable[[dict[str, Any]], None]) -> None:
        request = orjson.loads(body)
        async with self._paying(request, len(body)) as bill:

            def count(event: dict[str, Any]) -> None:
                if event["type"] == "message_start":
                    # Until the end is reported, a broken stream may have cost all that it could.
                    bill.append(
                        usage_of(event["message"]["usage"] | {"output_tokens": request["max_tokens"]})
                    )
                elif event["type"] == "message_delta":
                    bill.append(usage_of(event["usage"], bill[-1]))
                take(event)

            await self._client.stream(body, count)

    async def create(self, body: dict[str, Any]) -> dict[str, Any]:
        async with self._paying(body, len(orjson.dumps(body))) as bill:
            message = await self._client.create(body)
            bill.append(usage_of(message.get("usage") or {}))
            return message

    async def ask(self, model: str, system: str, text: str, answer: type[M]) -> M:
        """A structured answer, in up to three tries."""
        schema = answer.model_json_schema() | {"additionalProperties": False}
        body = {
            "model": model,
            "max_tokens": _ANSWER_TOKENS,
            "system": system,
            "messages": [{"role": "user", "content": text}],
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }
        for attempt in range(1, _TRIES + 1):
            try:
                return answer.model_validate_json(text_of(await self.create(body)))
            except ValidationError:
                continue
            except ModelFailure as failure:
                if failure.remedy == "none" or attempt == _TRIES:
                    raise
                await asyncio.sleep(min(failure.retry_after or attempt, 30))
        raise ModelFailure("malformed", "none", f"no usable answer in {_TRIES} tries")

    @asynccontextmanager
    async def _paying(self, request: dict[str, Any], size: int) -> AsyncIterator[list[Usage]]:
        """Holds the call's worst case, and then charges the last usage that was put on the bill."""
        model = request["model"]
        worst = cost_of(self._settings, model, Usage(cache_write=size // 2, output=request["max_tokens"]))
        while self.spent + self._reserved + worst > self._cap:
            if not self._reserved:
                self.is_exhausted = True
                raise CapReached(f"the spending cap of ${self._cap} was reached")
            self._settled.clear()
            await self._settled.wait()
        self._reserved += worst
        bill = [Usage()]
        try:
            yield bill
        finally:
            self._reserved -= worst
            self.spent += cost_of(self._settings, model, bill[-1])
            self._settled.set()


def text_of(message: dict[str, Any]) -> str:
    return "".join(block.get("text", "") for block in message.get("content") or ())
