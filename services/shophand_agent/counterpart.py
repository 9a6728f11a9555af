"""Who answers the person: the assistant, a specialist, or a member of staff. It is state of the conversation."""

from collections.abc import Mapping
from typing import Any

from shophand.cards.handoff import HandoffCard, StaffMessageCard
from shophand.clock import now
from shophand.conversations import CONVERSATIONS, Handoff
from shophand.errors import Refusal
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


async def staff_acts(store: Store, request: StaffActed, transcript: Transcript, screen: Screen) -> None:
    """Take over, reply or hand back. The model reads all of it when it next has the conversation."""
    holder, staff = transcript.notes.get(STAFF), request.staff.person
    if not request.staff.may(HANDOFF_PERMISSION):
        raise Refusal("forbidden", f"This needs the {HANDOFF_PERMISSION} permission.")
    if request.action != "take_over" and holder != staff:
        raise Refusal("not_taken_over", "Take the conversation over first.")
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
