"""A person's own conversations."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import AwareDatetime

from shophand.clock import Id
from shophand.conversations import Conversation, Conversations, Ending, StoredTurn
from shophand.events.base import Payload
from shophand_gateway import transcript
from shophand_gateway.access import Anyone, own
from shophand_gateway.context import Wired
from shophand_gateway.streaming.relay import Relay
from shophand_gateway.streaming.response import STREAMS, EventStream, take_seat

router = APIRouter(prefix="/v1/conversations", tags=["Conversations"])


class Message(Payload):
    """An AG-UI message."""

    id: str
    role: Literal["user", "assistant", "activity"]
    content: str | dict[str, Any]
    """Text, or for an activity its `card`."""
    activityType: Literal["card"] | None = None


class Turn(Payload):
    id: str
    at: AwareDatetime
    ending: Ending | None = None
    """Missing while the turn runs."""
    messages: list[Message]

    @classmethod
    def of(cls, turn: StoredTurn) -> "Turn":
        messages = [Message.model_validate(message) for message in transcript.messages(turn)]
        return cls(id=turn.id, at=turn.at, ending=turn.ending, messages=messages)


class History(Payload):
    conversation: Conversation
    turns: list[Turn]
    """Oldest first."""


class ConversationList(Payload):
    conversations: list[Conversation]
    """Most recently active first."""


def for_its_owner(head: Conversation) -> Conversation:
    """The hand-off's summary is written for staff, and it names who has the conversation."""
    return head.model_copy(update={"handoff": None})


@router.get("")
async def list_conversations(
    context: Wired,
    who: Anyone,
    before: Annotated[AwareDatetime | None, Query(description="Only those last active before this")] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> ConversationList:
    """The caller's conversations, with those from before signing in."""
    records = Conversations(context.runtime.store, who.shop)
    people = {who.actor.person, f"guest:{who.actor.former_guest}"}
    found = [
        for_its_owner(conversation)
        for person in filter(who.actor.owns, people)
        for conversation in await records.recent(person, before=before, limit=limit)
    ]
    return ConversationList(conversations=sorted(found, key=lambda c: c.active_at, reverse=True)[:limit])


@router.get("/{conversation}", response_model_exclude_none=True)
async def read_conversation(
    context: Wired, who: Anyone, conversation: Id, last: Annotated[int, Query(ge=1, le=1000)] = 50
) -> History:
    """The last turns as they are stored. Text that is still streaming is not among them."""
    head = await own(context, who, conversation)
    turns = await Relay(context, who, conversation).history(last)
    return History(conversation=for_its_owner(head), turns=[Turn.of(turn) for turn in turns])


@router.get("/{conversation}/events", **STREAMS)
async def follow_conversation(request: Request, context: Wired, who: Anyone, conversation: Id) -> Response:
    """Stream the history, then every turn as it happens, whoever began it. Connect again when it closes."""
    take_seat(request, who)
    await own(context, who, conversation)
    return EventStream(request, Relay(context, who, conversation).follow())
