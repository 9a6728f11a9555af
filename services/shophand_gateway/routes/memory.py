"""A person's rights over what is kept about them: view, correct, delete, opt out, export and erase."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import AwareDatetime, BaseModel, StrictBool

from shophand.changes.change import Change
from shophand.changes.ledger import Ledger
from shophand.clock import Id, now
from shophand.conversations import Conversations
from shophand.erasure.ordering import ErasureProgress, erasure_progress, former_guests, order_erasure
from shophand.events.base import Payload
from shophand.events.memory import (
    MEMORY_REQUESTS,
    ConsentChanged,
    CorrectionRequested,
    ForgettingRequested,
    Value,
)
from shophand.memory.facts import Fact
from shophand.memory.reading import Memory
from shophand.tokens import Identity
from shophand_gateway.access import Anyone
from shophand_gateway.context import Context, Wired
from shophand_gateway.errors import not_found
from shophand_gateway.routes import conversations
from shophand_gateway.transcript import is_for_the_owner

router = APIRouter(prefix="/v1", tags=["Memory and privacy"])

_REPLY_SECONDS = 10


class Remembered(Payload):
    state: Literal["on", "opted_out", "off", "guest"]
    """`off` is the shop's choice, and `opted_out` the person's. A guest has no memory."""
    facts: list[Fact]
    """Newest first. Empty when the state is `off` or `guest`."""


class Correction(BaseModel):
    value: Value


class Consent(BaseModel):
    remember: StrictBool


class Export(Payload):
    shop: str
    person: str
    exported_at: AwareDatetime
    opted_out: bool
    facts: list[Fact]
    conversations: list[conversations.History]
    changes: list[Change]
    """Brief copies of those that they asked for."""


@router.get("/memory")
async def read_memory(context: Wired, who: Anyone) -> Remembered:
    """What is remembered about the caller."""
    if not context.runtime.settings.memory.is_on_for(who.shop, who.actor):
        return Remembered(state="guest" if who.actor.guest else "off", facts=[])
    memory = Memory(context.runtime.store, who.shop, who.actor.person)
    return Remembered(state="opted_out" if await memory.opted_out() else "on", facts=await memory.all())


@router.patch("/memory/facts/{fact}")
async def correct_fact(context: Wired, who: Anyone, fact: Id, correction: Correction) -> Fact:
    """Give a fact another value. Card numbers, credentials, identity numbers and contact details are refused."""
    asked = CorrectionRequested(shop=who.shop, actor=who.actor, fact=fact, value=correction.value)
    return Fact.model_validate(await context.runtime.bus.request(MEMORY_REQUESTS, asked, _REPLY_SECONDS))


@router.delete("/memory/facts/{fact}", status_code=204, response_class=Response)
async def forget_fact(context: Wired, who: Anyone, fact: Id) -> None:
    """Delete a fact. Conversations that had loaded it stop sending it."""
    asked = ForgettingRequested(shop=who.shop, actor=who.actor, fact=fact)
    await context.runtime.bus.request(MEMORY_REQUESTS, asked, _REPLY_SECONDS)


@router.put("/memory/consent")
async def set_consent(context: Wired, who: Anyone, consent: Consent) -> Remembered:
    """Opt out, or in again. Facts are kept meanwhile, but none is used and none is added."""
    asked = ConsentChanged(shop=who.shop, actor=who.actor, remember=consent.remember)
    await context.runtime.bus.request(MEMORY_REQUESTS, asked, _REPLY_SECONDS)
    return await read_memory(context, who)


@router.get("/export", response_model_exclude_none=True)
async def export_person(context: Wired, who: Anyone) -> Export:
    """The caller's facts, conversations and changes, also where memory is off."""
    memory = Memory(context.runtime.store, who.shop, who.actor.person)
    return Export(
        shop=who.shop,
        person=who.actor.person,
        exported_at=now(),
        opted_out=await memory.opted_out(),
        facts=await memory.all(),
        conversations=await _histories(context, who),
        changes=await _changes(context, who),
    )


@router.post("/erasure", status_code=202)
async def erase_person(context: Wired, who: Anyone) -> ErasureProgress:
    """Erase the caller from every service. It cannot be undone. Poll `GET /v1/erasure` until it is `done`."""
    await order_erasure(context.runtime, who.shop, who.actor)
    return await read_erasure(context, who)


@router.get("/erasure")
async def read_erasure(context: Wired, who: Anyone) -> ErasureProgress:
    """How far the caller's latest erasure has got."""
    if progress := await erasure_progress(context.runtime.store, who.shop, who.actor.person):
        return progress
    raise not_found("erasure")


async def _histories(context: Context, who: Identity) -> list[conversations.History]:
    store = context.runtime.store
    records, histories = Conversations(store, who.shop), []
    for person in (who.actor.person, *await former_guests(store, who.shop, who.actor)):
        heads = await records.recent(person, limit=0)
        stored = await records.turns_in([head.id for head in heads])
        for head in heads:
            turns = [*map(conversations.Turn.of, filter(is_for_the_owner, stored[head.id]))]
            histories.append(
                conversations.History(conversation=conversations.for_its_owner(head), turns=turns)
            )
    return histories


async def _changes(context: Context, who: Identity) -> list[Change]:
    ledger = Ledger(context.runtime.store, context.runtime.settings.approval)
    page = await ledger.page(who.shop, who.actor, own=True)
    changes = page.changes
    while page.next:
        page = await ledger.page(who.shop, who.actor, own=True, after=page.next)
        changes += page.changes
    return changes
