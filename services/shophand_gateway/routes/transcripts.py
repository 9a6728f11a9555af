"""Shoppers' conversations for staff, with what each turn did and cost. Every read is audited."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AwareDatetime

from shophand.clock import Id
from shophand.conversations import Conversation, Conversations, StoredTurn
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.base import Payload
from shophand.identity import Name
from shophand.tokens import Identity
from shophand_gateway.access import staff
from shophand_gateway.context import Context, Wired
from shophand_gateway.errors import not_found
from shophand_gateway.routes import conversations

PERMISSION = "conversations"

router = APIRouter(prefix="/v1/transcripts", tags=["Transcripts"])


Reader = Annotated[Identity, staff(PERMISSION, sellers=False)]


class AuditedTurn(conversations.Turn):
    steps: list[AuditEntry]
    """Its model calls and tool calls in order, and last the turn as a whole."""


class Transcript(Payload):
    conversation: Conversation
    turns: list[AuditedTurn]
    """Oldest first."""


class TranscriptList(Payload):
    conversations: list[Conversation]
    """Most recently active first. There may be fewer than the limit, and still a next page."""
    next: AwareDatetime | None = None
    """Pass it as `before` for the next page."""


@router.get("", response_model_exclude_none=True)
async def list_transcripts(
    context: Wired,
    who: Reader,
    person: Annotated[Name | None, Query(description="Such as `shopper:42`")] = None,
    before: AwareDatetime | None = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> TranscriptList:
    """Shoppers' conversations and the caller's own. A title is the start of the first message."""
    found = await Conversations(context.runtime.store, who.shop).recent(person, before=before, limit=limit)
    shown = [head for head in found if _may_read(who, head)]
    await record_access(context, who, "list_conversations", None, {"conversations": len(shown)})
    return TranscriptList(conversations=shown, next=found[-1].active_at if len(found) == limit else None)


@router.get("/{conversation}", response_model_exclude_none=True)
async def read_transcript(
    context: Wired, who: Reader, conversation: Id, last: Annotated[int, Query(ge=1, le=1000)] = 100
) -> Transcript:
    """The last turns, each with its tools, timings, tokens and cost."""
    records = Conversations(context.runtime.store, who.shop)
    head = await records.get(conversation)
    if head is None or not _may_read(who, head):
        raise not_found("conversation")
    turns = await records.turns(conversation, last=last)
    await record_access(context, who, "read_conversation", conversation, {"turns": len(turns)})
    return Transcript(conversation=head, turns=[_audited(turn) for turn in turns])


def _may_read(who: Identity, head: Conversation) -> bool:
    """A colleague's conversation may hold figures that the reader has no permission for."""
    return head.role == "shopper" or who.actor.owns(head.person)


def _audited(turn: StoredTurn) -> AuditedTurn:
    return AuditedTurn(**dict(conversations.Turn.of(turn)), steps=turn.audit)


async def record_access(
    context: Context, who: Identity, name: str, conversation: str | None, figures: dict[str, int]
) -> None:
    """Awaited before the answer, so that nothing is shown unless its record cannot be lost."""
    entry = AuditEntry(kind="access", name=name, outcome="ok", details={**figures})
    event = Audited(shop=who.shop, conversation=conversation, person=who.actor.person, entries=[entry])
    await context.runtime.bus.publish(AUDIT, event)
