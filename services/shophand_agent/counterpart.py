"""Who answers the person: the assistant, a specialist, or a member of staff. It is state of the conversation."""

from collections.abc import Mapping
from typing import Any

from shophand.cards.handoff import HandoffCard, StaffMessageCard
from shophand.clock import now
from shophand.conversations import CONVERSATIONS, Ending, Handoff, StoredTurn
from shophand.events.audit import AuditEntry
from shophand.events.conversation import HANDOFF_PERMISSION, StaffActed, TurnRequest
from shophand.fencing import clean, fence, visible
from shophand.store import Store
from shophand_agent.history import context_block, entry
from shophand_agent.screen import Screen
from shophand_agent.transcript import Transcript
from shophand_agent.words import Line

SPECIALIST = "specialist"
"""The note that names the specialist who has the conversation."""
SUMMARY = "handoff_summary"
"""The note with what the last counterpart left for the next."""
STAFF = "staff"
"""The note that names the member of staff who has it. While it is set, no model is called."""

_STATES = {
    "waiting": Line("I have asked our staff to join this chat.", "Я позвал сотрудника в этот чат."),
    "person": Line("A member of staff has joined.", "К разговору подключился сотрудник."),
    "specialist": Line("A specialist assistant takes over.", "Дальше отвечает профильный помощник."),
    "assistant": Line("The assistant is back.", "Снова отвечает помощник."),
}


def handoff_card(state: str, locale: str) -> HandoffCard:
    return HandoffCard.model_validate({"state": state, "text": _STATES[state].say(locale)})


def agent_of(request: TurnRequest, notes: Mapping[str, Any]) -> str:
    specialist: str = notes.get(SPECIALIST, request.actor.role)
    return specialist


async def list_in_queue(store: Store, request: TurnRequest, handoff: Handoff | None) -> None:
    """Keep the staff's queue in step. Setting it twice is harmless."""
    change = {"$set": {"handoff": handoff.model_dump()}} if handoff else {"$unset": {"handoff": ""}}
    await store.of(CONVERSATIONS, request.shop).update_one({"id": request.conversation}, change)


def refusal_of(request: TurnRequest, notes: Mapping[str, Any]) -> Ending | None:
    """Why an action of staff may not be taken. A conversation's turns run in order, so the first of two wins."""
    if not isinstance(request, StaffActed):
        return None
    holder, taking = notes.get(STAFF), request.action == "take_over"
    if not request.staff.may(HANDOFF_PERMISSION):
        code, message = "forbidden", f"This needs the {HANDOFF_PERMISSION} permission."
    elif taking and not request.force and holder not in (None, request.staff.person):
        code, message = "taken", "A colleague has this conversation. Send `force` to take it."
    elif not taking and holder != request.staff.person:
        code, message = "not_taken_over", "Take the conversation over first."
    else:
        return None
    return Ending(outcome="failed", code=code, message=message)


async def store_refused(request: TurnRequest, transcript: Transcript, ending: Ending) -> StoredTurn:
    """It is stored, so that a repeat is refused too, whoever has the conversation by then."""
    assert isinstance(request, StaffActed) and ending.code
    stored = await transcript.claim(request)
    details = {"action": request.action, "staff": request.staff.person}
    transcript.audit(AuditEntry(kind="access", name=request.action, outcome=ending.code, details={**details}))
    await transcript.save((), ending)
    return stored


def addressed(request: TurnRequest, ending: Ending) -> TurnRequest:
    """With the person who is told of this ending as its actor. What staff failed to do is no news to a shopper."""
    if isinstance(request, StaffActed) and ending.outcome != "answered":
        return request.model_copy(update={"actor": request.staff})
    return request


async def staff_acts(store: Store, request: StaffActed, transcript: Transcript, screen: Screen) -> None:
    """Take over, reply or hand back, past `refusal_of`. The model reads it when it next has the conversation."""
    staff = request.staff.person
    said = fence(clean(request.text or "", 8000))
    if request.action == "reply":
        screen.card(
            screen.part_id("reply"), StaffMessageCard(text=visible(request.text or "")), complete=True
        )
        told = f"A member of staff wrote to the person: {said}"
    elif request.action == "take_over":
        summary = transcript.notes.get(SUMMARY, "")
        await list_in_queue(store, request, Handoff(since=now(), summary=summary, staff=staff))
        transcript.note({STAFF: staff})
        screen.card(screen.part_id("state"), handoff_card("person", request.locale), complete=True)
        told = "A member of staff took the conversation over."
    else:
        await list_in_queue(store, request, None)
        transcript.note({STAFF: None, SPECIALIST: None, SUMMARY: None})
        screen.card(screen.part_id("state"), handoff_card("assistant", request.locale), complete=True)
        told = f"Staff handed the conversation back to you. Their note, which the person has not seen: {said}"
    transcript.append(entry("user", [context_block(told)], opens_turn=True))
