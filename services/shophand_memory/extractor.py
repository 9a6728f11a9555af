"""Asks a small model what some turns change. It is shown what was said, and never a tool result."""

import asyncio
import time
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path
from string import Template
from typing import Any

import orjson
from pydantic import BaseModel, ValidationError

from shophand.clock import new_id
from shophand.conversations import Conversations
from shophand.errors import Outage, Poison
from shophand.events.audit import AUDIT, Audited, AuditEntry, Usage
from shophand.events.conversation import TurnFinished
from shophand.fencing import clean, fence
from shophand.memory.facts import Fact
from shophand.model import ModelClient, ModelFailure, account, cost_of, usage_of
from shophand.model.observing import ObservedCall
from shophand.runtime import Runtime
from shophand.spending import Spending
from shophand.words import stems

TRIES = 2
_MOST_KNOWN = 80
_ASSISTANT_CHARS = 600
_SHORT_ANSWER_CHARS = 80
_LONGEST_PAUSE = 30
_REQUEST_FAULTS = ("invalid_request_error", "request_too_large")


class Proposal(BaseModel):
    """Unchecked. Its limits are applied one proposal at a time, so that a bad one does not cost the rest."""

    turn: int
    quote: str
    action: str
    key: str
    value: str
    category: str
    cues: list[str]


class _Answer(BaseModel):
    changes: list[Proposal]


class Extractor:
    def __init__(self, runtime: Runtime, client: ModelClient, spending: Spending) -> None:
        self._runtime = runtime
        self._client = client
        self._spending = spending
        settings, choice = runtime.settings.memory, runtime.settings.model.memory
        kept = {name: category.about for name, category in settings.categories.items() if category.days}
        system = Template(Path(__file__).with_suffix(".md").read_text(encoding="utf-8")).substitute(
            languages=", ".join(settings.languages),
            categories="\n".join(f"- `{name}`: {about}." for name, about in kept.items()),
        )
        self._request = {
            "model": choice.name,
            "max_tokens": choice.max_tokens,
            "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            "output_config": {"effort": choice.effort, "format": _format(list(settings.categories))},
        }

    async def propose(self, turns: Sequence[TurnFinished], known: Collection[Fact]) -> list[Proposal]:
        """Raises `Outage` while the model is away, `Poison` for no usable answer, and `Refusal` at a cap."""
        material = {
            "known": [_tell(fact) for fact in _closest(known, turns)],
            "turns": [await self._retell(number, turn) for number, turn in enumerate(turns, 1)],
        }
        messages = [{"role": "user", "content": fence(orjson.dumps(material).decode())}]
        for _ in range(TRIES):
            began = time.monotonic()
            message, observed = await self._call_within_caps(
                turns[-1], self._request | {"messages": messages}
            )
            proposals = _proposals_in(message)
            outcome = "malformed" if proposals is None else "ok"
            observed.end(usage_of(message.get("usage") or {}), outcome)
            await self._account(turns[-1], message, outcome, began)
            if proposals is not None:
                return proposals
        raise Poison(f"the extractor's answer was malformed {TRIES} times")

    async def _retell(self, number: int, turn: TurnFinished) -> dict[str, object]:
        asked = await self._question_before(turn) if len(turn.user_text) <= _SHORT_ANSWER_CHARS else ""
        return {
            "turn": number,
            "date": turn.time.date().isoformat(),
            "asked": clean(asked[-_ASSISTANT_CHARS:]),
            "user": clean(turn.user_text, 8000),
            "assistant": clean(turn.assistant_text, _ASSISTANT_CHARS),
        }

    async def _question_before(self, turn: TurnFinished) -> str:
        """A bare "43" means something only after "What size do you wear?"."""
        stored = await Conversations(self._runtime.store, turn.shop).turns(turn.conversation, last=4)
        for before, it in pairwise(stored):
            if it.id == turn.turn:
                return "\n".join(part.text for part in before.parts if part.text)
        return ""

    async def _call_within_caps(
        self, turn: TurnFinished, request: dict[str, Any]
    ) -> tuple[dict[str, Any], ObservedCall]:
        settings, used = self._runtime.settings.model, Usage()
        worst = Usage(cache_write=len(orjson.dumps(request)) // 3, output=settings.memory.max_tokens)
        model = settings.memory.name
        reservation = await self._spending.reserve(turn.shop, turn.actor, cost_of(settings, model, worst))
        observed = ObservedCall(settings.provider, model)
        try:
            message = await self._call(request, observed)
            used = usage_of(message.get("usage") or {})
            return message, observed
        finally:
            reservation.settle(cost_of(settings, model, used))

    async def _call(self, request: dict[str, Any], observed: ObservedCall) -> dict[str, Any]:
        try:
            return await self._client.create(request)
        except ModelFailure as failure:
            observed.end(Usage(), failure.code)
            if failure.code in _REQUEST_FAULTS:
                raise Poison(f"the model refused the request: {failure.code}") from None
            # A bad key or an empty account is put right by someone, and the turn should still be there.
            await asyncio.sleep(min(failure.retry_after, _LONGEST_PAUSE))
            raise Outage(f"the model is away: {failure.code}") from None

    async def _account(self, turn: TurnFinished, message: dict[str, Any], outcome: str, began: float) -> None:
        settings, usage = self._runtime.settings.model, usage_of(message.get("usage") or {})
        entry = AuditEntry(
            kind="model_call",
            name=settings.memory.name,
            outcome=outcome,
            ms=round((time.monotonic() - began) * 1000, 1),
            usage=usage,
            cost=account(settings, settings.memory.name, usage),
            details={"purpose": "memory"},
        )
        # It names no person, who may have been erased while the model was at work.
        await self._runtime.bus.publish(AUDIT, Audited(id=new_id(), shop=turn.shop, entries=[entry]))


def _proposals_in(message: dict[str, Any]) -> list[Proposal] | None:
    if message.get("stop_reason") == "refusal":
        return []
    text = "".join(block.get("text", "") for block in message.get("content") or ())
    try:
        return _Answer.model_validate_json(text).changes
    except ValidationError:
        return None


def _closest(known: Collection[Fact], turns: Sequence[TurnFinished]) -> list[Fact]:
    if len(known) <= _MOST_KNOWN:
        return list(known)
    words = set(stems(" ".join(turn.user_text for turn in turns)))
    ranked = sorted(
        known, key=lambda fact: (len(words.intersection(fact.terms())), fact.said_at), reverse=True
    )
    return ranked[:_MOST_KNOWN]


def _tell(fact: Fact) -> dict[str, str]:
    date = fact.said_at.date().isoformat()
    return {"key": fact.key, "value": fact.value, "category": fact.category, "date": date}


def _format(categories: list[str]) -> dict[str, Any]:
    text = {"type": "string"}
    change = _closed(
        turn={"type": "integer"},
        quote=text,
        action=text | {"enum": ["set", "remove"]},
        key=text,
        value=text,
        category=text | {"enum": categories},
        cues={"type": "array", "items": text},
    )
    return {"type": "json_schema", "schema": _closed(changes={"type": "array", "items": change})}


def _closed(**properties: object) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}
