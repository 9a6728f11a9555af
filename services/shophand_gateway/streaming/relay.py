"""The two kinds of stream: one turn, and every turn of a conversation."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import suppress

from pymongo.errors import PyMongoError

from shophand.clock import new_id
from shophand.conversations import Conversations, Ending, StoredTurn
from shophand.events.conversation import TurnEnded, TurnEvent
from shophand.tokens import Identity
from shophand_gateway import transcript
from shophand_gateway.context import Context
from shophand_gateway.streaming.answer import NO_CURSOR, Answer
from shophand_gateway.streaming.screen import PING, Screen, frames, run_ended, run_started, said, snapshot
from shophand_gateway.transcript import Json

Stream = AsyncGenerator[bytes]

_FOLLOW_SECONDS = 900
_MAX_UNREAD_TURNS = 50
_NO_ANSWER = Ending(
    outcome="failed",
    code="no_answer",
    message="No answer has come yet. Your message is kept, and will be answered when the assistant is back.",
)


class Relay:
    """Serves one stream to one person. Check that the conversation is theirs first."""

    def __init__(self, context: Context, who: Identity, conversation: str) -> None:
        self._hub = context.hub
        self._settings = context.settings
        self._records = Conversations(context.runtime.store, who.shop)
        self._who = who
        self._conversation = conversation
        self._answers: dict[str, Answer] = {}
        self._following = False
        self._told: set[str] = set()
        self._news = asyncio.Event()
        self._heard_at = time.monotonic()

    def take(self, event: TurnEvent) -> None:
        if not self._is_mine(event):
            return
        self._heard_at = time.monotonic()
        if self._following and event.turn not in self._answers and event.turn not in self._told:
            if len(self._answers) >= _MAX_UNREAD_TURNS:
                self._following = False
                return
            self._answers[event.turn] = Answer(event.turn)
        if answer := self._answers.get(event.turn):
            answer.take(event)
            self.wake()

    def wake(self) -> None:
        self._news.set()

    def has_heard_of(self, turn: str) -> bool:
        events = self._hub.recent(self._conversation, turn)
        return any(event.turn == turn and self._is_mine(event) for event in events)

    def was_just_answered(self) -> bool:
        """Whether the agent has lately taken the conversation for theirs, which saves looking it up."""
        last = self._hub.last(self._conversation)
        return isinstance(last, TurnEnded) and last.outcome == "answered" and self._is_mine(last)

    async def record(self, turn: str) -> StoredTurn | None:
        stored = await self._records.turn(self._conversation, turn)
        return stored if stored and transcript.may_see(self._who.actor, stored) else None

    async def history(self, last: int) -> list[StoredTurn]:
        turns = await self._records.turns(self._conversation, last=last)
        return [turn for turn in turns if transcript.may_see(self._who.actor, turn)]

    async def turn(self, turn: str, cursor: str | None, stored: StoredTurn | None = None) -> Stream:
        """One run: from its start without a cursor, else from the cursor if we can, else from a snapshot."""
        answer = self._answers[turn] = Answer(turn)
        screen = Screen(answer, blank=cursor is None)
        for event in self._hub.recent(self._conversation, turn):
            self.take(event)
            if cursor == answer.cursor != NO_CURSOR and event.turn == turn:
                screen.assume_current()
        if stored:
            answer.take_record(stored)
        with self._hub.watch(self._conversation, self):
            yield frames([run_started(self._conversation, turn)], cursor or NO_CURSOR)
            async for piece in self._run(answer, screen, later_turns=True):
                yield piece

    async def follow(self) -> Stream:
        """A run that holds the finished turns, then a run for each further turn, until the token expires."""
        self._following = True
        until = min(self._who.expires, time.time() + _FOLLOW_SECONDS)
        for event in self._hub.recent(self._conversation):
            self.take(event)
        with self._hub.watch(self._conversation, self):
            yield frames(await self._catch_up())
            while self._following and not self._hub.closing and time.time() < until:
                if not self._answers:
                    if not await self._wait():
                        yield PING
                    continue
                answer = next(iter(self._answers.values()))
                opening = [run_started(self._conversation, answer.turn)]
                if stored := await self.record(answer.turn):
                    answer.take_record(stored)
                    opening += [event for asked in transcript.question(stored) for event in said(asked)]
                yield frames(opening)
                async for piece in self._run(answer, Screen(answer, blank=True), later_turns=False):
                    yield piece
                if answer.ending is None:
                    return
                self._told.add(self._answers.pop(answer.turn).turn)

    async def _catch_up(self) -> list[Json]:
        heard_before = set(self._answers)
        turns = await self.history(self._settings.history_turns)
        # Turns run in order, so one that a later turn has passed will never end.
        running = {turn.id: Answer(turn.id) for turn in turns[-1:] if not turn.ending}
        finished = [turn for turn in turns if turn.id not in running]
        # A turn that ended before we looked is in the snapshot, or too old for it, or was never taken.
        over = {turn for turn in heard_before if self._answers[turn].ending and turn not in running}
        self._told = over | {turn.id for turn in finished}
        self._answers = {t: answer for t, answer in (running | self._answers).items() if t not in self._told}
        self._following = True
        run = f"history-{new_id()}"
        return [
            run_started(self._conversation, run),
            *snapshot([message for turn in finished for message in transcript.messages(turn)]),
            run_ended(self._conversation, run, Ending(outcome="answered")),
        ]

    async def _run(self, answer: Answer, screen: Screen, *, later_turns: bool) -> Stream:
        while True:
            self._news.clear()
            if screen.needs_snapshot():
                turns = await self.history(self._settings.history_turns)
                events = screen.snapshot(_messages(turns, answer, later_turns))
            else:
                events = screen.additions()
            silent = time.monotonic() - self._heard_at > self._settings.answer_timeout
            if ending := answer.ending or (_NO_ANSWER if silent else None):
                yield frames(events + screen.finish(self._conversation, ending))
                return
            if events:
                yield frames(events, answer.cursor)
            if self._hub.closing:
                return
            if not await self._wait():
                yield PING
                # Events are not stored, so the one that ends the turn can be lost. Its record cannot.
                with suppress(PyMongoError):
                    if stored := await self.record(answer.turn):
                        answer.take_record(stored)

    async def _wait(self) -> bool:
        """Whether there was news within a heartbeat."""
        try:
            async with asyncio.timeout(self._settings.heartbeat):
                await self._news.wait()
        except TimeoutError:
            return False
        self._news.clear()
        return True

    def _is_mine(self, event: TurnEvent) -> bool:
        return event.shop == self._who.shop and self._who.actor.owns(event.person)


def _messages(turns: list[StoredTurn], answer: Answer, later_turns: bool) -> list[Json]:
    """The conversation, with the answer as it now is in place of its record."""
    at = next((n for n, turn in enumerate(turns) if turn.id == answer.turn), len(turns))
    shown = [message for turn in turns[:at] for message in transcript.messages(turn)]
    shown += [message for turn in turns[at : at + 1] for message in transcript.question(turn)]
    shown += transcript.reply(answer.turn, answer.parts)
    if later_turns:
        shown += [message for turn in turns[at + 1 :] for message in transcript.messages(turn)]
    return shown
