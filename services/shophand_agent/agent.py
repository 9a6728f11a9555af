"""Takes turns from the bus: each runs once and in order, and is announced until the announcement is out."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime

import orjson
from cachetools import TTLCache
from pydantic import ValidationError

from shophand.bus import Message
from shophand.clock import derived_id
from shophand.conversations import Conversations, Ending, StoredTurn
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.conversation import (
    EVENTS,
    FINISHED,
    HANDOFF_PERMISSION,
    TURNS,
    CancelRequested,
    MessageSent,
    TakeOverAnnounced,
    TurnEnded,
    TurnFinished,
    TurnRequest,
)
from shophand.identity import Actor
from shophand_agent import counterpart
from shophand_agent.appending import Fenced
from shophand_agent.records import Records
from shophand_agent.screen import Screen, end_untaken
from shophand_agent.transcript import Transcript
from shophand_agent.turn import Turn, failure
from shophand_agent.workshop import Workshop

CANCEL_MEMORY_SECONDS = 600

Play = Callable[[Turn], Awaitable[tuple[StoredTurn, Screen]]]


class Agent:
    def __init__(self, workshop: Workshop, records: Records) -> None:
        self._workshop = workshop
        self._records = records
        self._bus = workshop.runtime.bus
        self._running: dict[tuple[str, str], Turn] = {}
        self._serving: set[tuple[str, str, str]] = set()
        self._takeovers: TTLCache[tuple[str, str], datetime] = TTLCache(50_000, CANCEL_MEMORY_SECONDS)
        self._cancels: TTLCache[tuple[str, ...], bool] = TTLCache(50_000, CANCEL_MEMORY_SECONDS)

    async def handle(self, request: TurnRequest, play: Play = Turn.run) -> None:
        if request.shop not in self._workshop.runtime.settings.shops:
            return await self._decline(request, "unknown_shop")
        self._serving.add(key := (request.shop, request.conversation, request.id))
        try:
            await self._serve(request, play)
        except Fenced:  # Most often our copy was merely old. A second time, the bus backs off and retries.
            await self._serve(request, play)
        finally:
            self._serving.discard(key)

    def hear(self, order: CancelRequested | TakeOverAnnounced) -> None:
        where = (order.shop, order.conversation)
        if isinstance(order, CancelRequested):
            for person in order.actor.people:
                self._cancels[*where, order.turn, person] = True
        elif order.staff.may(HANDOFF_PERMISSION):
            self._takeovers[where] = order.time
        if turn := self._running.get(where):
            self._obey(turn)

    async def turn_away(self, request: TurnRequest) -> None:
        """A copy of a turn that has begun is dropped: that turn announces its own end."""
        key = (request.shop, request.conversation, request.id)
        if key not in self._serving and await self._stored(request) is None and key not in self._serving:
            await self._records.turn_away(request)
            await self._decline(request, "busy")

    async def give_up(self, message: Message, reason: str) -> None:
        """End a dead-lettered turn visibly, as far as it can be told whose it was."""
        try:
            request = TURNS.decode(message.value)
        except ValidationError:
            if ended := _ending_of_unreadable(message.value, reason):
                await self._bus.publish(EVENTS, ended)
            return
        try:
            await self.handle(request, Turn.abort)
        except (ValueError, LookupError, TypeError, AssertionError):  # The record itself cannot be read.
            await self._decline(request, "internal")

    async def _serve(self, request: TurnRequest, play: Play) -> None:
        record = await self._records.take(request)
        if record is None:
            await self._decline(request, "not_found")
            return
        try:
            await self._answer(request, record.transcript, play)
        finally:
            record.log.abandon()
        self._records.put_back(request.shop, record)

    async def _answer(self, request: TurnRequest, transcript: Transcript, play: Play) -> None:
        if transcript.open_turn and transcript.open_turn.id != request.id:
            await self._play(TURNS.decode(transcript.open_turn.request.encode()), transcript, play)
        may_be_known = transcript.base > 0 or request.id in transcript.turn_ids
        stored = transcript.open_turn or (await self._stored(request) if may_be_known else None)
        # A repeat runs, or is answered, as it was first accepted, whatever it says now.
        first = TURNS.decode(stored.request.encode()) if stored else request
        if stored and stored.ending:
            await self._announce_from_record(first, stored)
        elif not stored and self._records.was_turned_away(request):
            await self._decline(request, "busy")
        else:
            await self._play(first, transcript, play)

    async def _play(self, request: TurnRequest, transcript: Transcript, play: Play) -> None:
        if refusal := counterpart.refusal_of(request, transcript.notes):
            refused = await counterpart.store_refused(request, transcript, refusal)
            await self._announce_from_record(request, refused)
            return
        key = (request.shop, request.conversation)
        turn = self._running[key] = Turn(self._workshop, request, transcript)
        try:
            self._obey(turn)
            stored, screen = await play(turn)
        finally:
            self._running.pop(key, None)
        await self._announce(request, stored, screen)

    def _obey(self, turn: Turn) -> None:
        request = turn.request
        where = (request.shop, request.conversation)
        taken_at = self._takeovers.get(where)
        overtaken = isinstance(request, MessageSent) and taken_at and request.time < taken_at
        if self._workshop.runtime.switches.of(request.shop).shop_off:
            turn.interrupts.stop("switched_off")
        elif overtaken or (*where, request.id, request.actor.person) in self._cancels:
            turn.interrupts.stop()

    async def _stored(self, request: TurnRequest) -> StoredTurn | None:
        conversations = Conversations(self._workshop.runtime.store, request.shop)
        return await conversations.turn(request.conversation, request.id)

    async def _announce_from_record(self, request: TurnRequest, turn: StoredTurn) -> None:
        assert turn.ending
        screen = Screen(self._bus, counterpart.addressed(request, turn.ending), turn.epoch + 1)
        screen.start(turn.parts)
        await self._announce(request, turn, screen)

    async def _announce(self, request: TurnRequest, turn: StoredTurn, screen: Screen) -> None:
        """The request stays unfinished on the bus until this returns, and a repeat announces it again."""
        assert turn.ending
        sends = [screen.end(turn.ending, turn.parts), self._audit(request, turn.audit)]
        if isinstance(request, MessageSent) and not request.actor.guest and turn.ending.code != "refused":
            finished = TurnFinished(
                id=derived_id(request.shop, request.conversation, request.id, "finished"),
                shop=request.shop,
                time=turn.at,
                conversation=request.conversation,
                turn=request.id,
                actor=request.actor,
                user_text=request.text,
                assistant_text="\n".join(part.text for part in turn.parts if part.text),
            )
            sends.append(self._bus.publish(FINISHED, finished))
        await asyncio.gather(*sends)

    async def _audit(self, request: TurnRequest, entries: list[AuditEntry], what: str = "audit") -> None:
        audited = Audited(
            id=derived_id(request.shop, request.conversation, request.id, what),
            shop=request.shop,
            conversation=request.conversation,
            turn=request.id,
            person=request.actor.person,
            entries=entries,
        )
        await self._bus.publish(AUDIT, audited)

    async def _decline(self, request: TurnRequest, code: str) -> None:
        """End a turn without touching the conversation."""
        ending = failure(code, request.locale)
        await end_untaken(self._bus, counterpart.addressed(request, ending), ending)
        await self._audit(request, [AuditEntry(kind="turn", name=request.actor.role, outcome=code)], code)


def _ending_of_unreadable(value: bytes, reason: str) -> TurnEnded | None:
    try:
        sent = orjson.loads(value)
        return TurnEnded(
            shop=sent["shop"],
            conversation=sent["conversation"],
            turn=sent["id"],
            person=Actor.model_validate(sent["actor"]).person,
            **dict(Ending(outcome="failed", code="bad_request", message=reason)),
        )
    except (ValueError, LookupError, TypeError):
        return None
