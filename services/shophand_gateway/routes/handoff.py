"""The staff's queue: take a shopper's conversation over, reply in it, and hand it back."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict

from shophand.clock import Id, derived_id
from shophand.conversations import Conversation, Conversations, Ending
from shophand.errors import Refusal
from shophand.events.base import Payload
from shophand.events.conversation import (
    CONTROL,
    HANDOFF_PERMISSION,
    TURNS,
    MessageText,
    StaffActed,
    TakeOverAnnounced,
    TurnEnded,
    TurnEvent,
)
from shophand.identity import Actor
from shophand.tokens import Identity
from shophand_gateway.access import staff
from shophand_gateway.context import Context, Wired
from shophand_gateway.errors import not_found
from shophand_gateway.routes import conversations, transcripts

router = APIRouter(prefix="/v1/handoffs", tags=["Hand-off"])

_ANSWER_SECONDS = 20
_UNCHANGED: dict[int | str, dict[str, Any]] = {204: {"description": "Nothing has changed since `seen`."}}
_DONE: dict[str, Any] = {"status_code": 204, "response_class": Response}


Helper = Annotated[Identity, staff(HANDOFF_PERMISSION, sellers=False)]
Seen = Annotated[str, Query(max_length=64, description="The `version` that the caller already has")]


class HandoffQueue(Payload):
    conversations: list[Conversation]
    """The first 200 that wait for staff or are with them, the longest first."""
    version: str = ""


class HandedOff(conversations.History):
    version: str = ""


class StaffAction(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    id: Id
    """Made up by the caller. A repeat with the same id gets the first outcome and does nothing."""


class TakeOver(StaffAction):
    force: bool = False
    """Take it from a colleague."""


class StaffReply(StaffAction):
    text: MessageText


class HandBack(StaffAction):
    text: MessageText | None = None
    """A note for the assistant. It is not shown to the shopper, but the assistant may repeat it."""


@router.get("", response_model=HandoffQueue, response_model_exclude_none=True, responses=_UNCHANGED)
async def list_handoffs(context: Wired, who: Helper, seen: Seen = "") -> Payload | Response:
    """The queue. Each entry's `handoff` has the assistant's summary, and who has the conversation."""
    queue = HandoffQueue(conversations=await _records(context, who).queue())
    queue.version = derived_id(queue.model_dump_json())
    if queue.version == seen:
        return Response(status_code=204)
    await transcripts.record_access(context, who, "list_handoffs", None, {})
    return queue


@router.get(
    "/{conversation}", response_model=HandedOff, response_model_exclude_none=True, responses=_UNCHANGED
)
async def read_handoff(
    context: Wired,
    who: Helper,
    conversation: Id,
    seen: Seen = "",
    last: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> Payload | Response:
    """The last turns of a conversation, for as long as it is in the queue."""
    head, records = await _in_reach(context, who, conversation), _records(context, who)
    # Taken before the turns are read, so that a step which lands in between is fetched by the next poll.
    version = derived_id(head.model_dump_json(), f"{await records.length(conversation)}/{last}")
    if version == seen:
        return Response(status_code=204)
    turns = [conversations.Turn.of(turn) for turn in await records.turns(conversation, last=last)]
    await transcripts.record_access(context, who, "read_handoff", conversation, {})
    return HandedOff(conversation=head, turns=turns, version=version)


@router.post("/{conversation}/take-over", **_DONE)
async def take_over(context: Wired, who: Helper, conversation: Id, action: TakeOver) -> None:
    """Stop the assistant, even mid-answer. One that is not queued also needs the permission `conversations`."""
    await _act(context, who, conversation, "take_over", action.id, force=action.force)


@router.post("/{conversation}/reply", **_DONE)
async def reply_as_staff(context: Wired, who: Helper, conversation: Id, action: StaffReply) -> None:
    """Write to the shopper, in a conversation that the caller has taken over."""
    await _act(context, who, conversation, "reply", action.id, action.text)


@router.post("/{conversation}/hand-back", **_DONE)
async def hand_back(context: Wired, who: Helper, conversation: Id, action: HandBack) -> None:
    """Let the assistant answer again. The conversation leaves the queue."""
    await _act(context, who, conversation, "hand_back", action.id, action.text)


def _records(context: Context, who: Identity) -> Conversations:
    return Conversations(context.runtime.store, who.shop)


async def _in_reach(context: Context, who: Identity, id: str, *, unqueued: bool = False) -> Conversation:
    head = await _records(context, who).get(id)
    if head is None or head.role != "shopper" or not (head.handoff or unqueued):
        raise not_found("conversation in the queue")
    return head


async def _act(
    context: Context,
    who: Identity,
    conversation: str,
    action: Literal["take_over", "reply", "hand_back"],
    key: str,
    text: str | None = None,
    *,
    force: bool = False,
) -> None:
    """Returns once the agent has stored it. The agent decides who holds the conversation, and audits that."""
    records, taking = _records(context, who), action == "take_over"
    turn = derived_id("staff", who.actor.person, action, key)
    outcome = _Outcome(who.shop, turn)
    with context.hub.watch(conversation, outcome):
        if await records.turn(conversation, turn) is None:
            unqueued = taking and who.actor.may(transcripts.PERMISSION)
            head = await _in_reach(context, who, conversation, unqueued=unqueued)
            latest = await records.turns(conversation, last=1)
            where: dict[str, Any] = {"shop": who.shop, "conversation": conversation, "staff": who.actor}
            locale = TURNS.decode(latest[-1].request.encode()).locale if latest else "en"
            acted = StaffActed(
                id=turn, actor=_owner(head), action=action, text=text, force=force, locale=locale, **where
            )
            await context.runtime.bus.publish(TURNS, acted)
            if taking:
                await context.runtime.bus.publish(CONTROL, TakeOverAnnounced(**where))
        ending = await outcome.wait(records, conversation, context.settings.heartbeat)
    if ending.outcome != "answered":
        raise Refusal(
            ending.code or ending.outcome, ending.message or "It was stopped. Send it with a new id."
        )


def _owner(head: Conversation) -> Actor:
    """The turn is the shopper's, so that it reaches their open streams and their history."""
    kind, _, id = head.person.partition(":")
    return Actor(id=id, guest=kind == "guest")


class _Outcome:
    """Watches a conversation for the end of one turn."""

    def __init__(self, shop: str, turn: str) -> None:
        self._shop, self._turn = shop, turn
        self._ending: Ending | None = None
        self._heard = asyncio.Event()

    def take(self, event: TurnEvent) -> None:
        if isinstance(event, TurnEnded) and (event.shop, event.turn) == (self._shop, self._turn):
            self._ending = Ending(outcome=event.outcome, code=event.code, message=event.message)
            self._heard.set()

    def wake(self) -> None:
        """A gateway that is closing lets the wait run out."""

    async def wait(self, records: Conversations, conversation: str, every: float) -> Ending:
        """The event can be lost, so the record is read too. Raises `TimeoutError`."""
        async with asyncio.timeout(_ANSWER_SECONDS):
            while self._ending is None:
                if (stored := await records.turn(conversation, self._turn)) and stored.ending:
                    return stored.ending
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._heard.wait(), every)
            return self._ending
