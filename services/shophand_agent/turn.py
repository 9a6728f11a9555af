"""One run of one turn: claim it, open it, hand it to the loop, and store how it ended."""

import asyncio
import time
from collections.abc import Sequence

from opentelemetry import trace

from shophand import metrics
from shophand.clock import derived_id
from shophand.conversations import Ending, StoredTurn
from shophand.errors import Refusal
from shophand.events.audit import AuditEntry
from shophand.events.conversation import ButtonPressed, MessageSent, StaffActed, TurnRequest
from shophand.fencing import clean, fence
from shophand_agent import counterpart, loop, segments
from shophand_agent.asking import Asking, history_tokens
from shophand_agent.context import ToolContext
from shophand_agent.delegation import run_delegate
from shophand_agent.executor import Call, Executor
from shophand_agent.history import context_block, entry, text_block
from shophand_agent.interrupts import Interrupts
from shophand_agent.pinning import compact, pin
from shophand_agent.preloads import Preloaded, own_call, preload
from shophand_agent.profiles import Profile
from shophand_agent.refs import Ref
from shophand_agent.releases import Release
from shophand_agent.results import Result
from shophand_agent.round import Round
from shophand_agent.screen import Screen
from shophand_agent.tools import Delegate
from shophand_agent.transcript import Transcript
from shophand_agent.words import FAILURES, Stopped
from shophand_agent.workshop import Workshop

_OPENED = "opened"
_ANSWERED = Ending(outcome="answered")
_CANCELLED = Ending(outcome="cancelled")


def failure(code: str, locale: str) -> Ending:
    return Ending(outcome="failed", code=code, message=FAILURES[code].say(locale))


class Turn:
    _screen: Screen

    def __init__(self, workshop: Workshop, request: TurnRequest, transcript: Transcript) -> None:
        self.request = request
        self.interrupts = Interrupts(workshop.runtime.settings.agent.turn_timeout)
        self._workshop = workshop
        self._transcript = transcript
        self._limits = workshop.runtime.settings.agent
        self._began = time.monotonic()
        self._assistant = workshop.profiles[request.shop, request.actor.role]
        self._equip(self._assistant, self._assistant.release)

    async def run(self) -> tuple[StoredTurn, Screen]:
        """Returns once the ending is stored. Raises `Fenced` if another process has the conversation."""
        preloading = None
        await self._pin()
        if not isinstance(self.request, MessageSent):  # A card's buttons work whoever has the conversation.
            self._equip(self._assistant, self._assistant.release)
        elif not self._is_opened and counterpart.STAFF not in self._transcript.notes:
            preloading = asyncio.create_task(self._preload())
        try:
            stored = await self._claim()
            try:
                ending = await self._answer(preloading)
            except Stopped as stop:
                ending = self._stopped(stop.code)
            except Refusal as refusal:
                ending = Ending(outcome="failed", code=refusal.code, message=refusal.message)
            finally:
                self._screen.close()
        finally:
            if preloading and not preloading.cancel() and not preloading.cancelled():
                preloading.exception()
        return await self._end(stored, ending)

    async def abort(self) -> tuple[StoredTurn, Screen]:
        """End a turn that cannot be run, and leave a history that the next turn can build on."""
        stored = await self._claim()
        if calls := [Call(block["id"], block["name"]) for block in self._transcript.unanswered_calls()]:
            for call in calls:
                call.result = self._executor.unanswered(call)
            self._executor.record(calls)
        return await self._end(stored, self._stopped("internal"))

    @property
    def _is_opened(self) -> bool:
        return self._transcript.notes.get(_OPENED) == self.request.id

    @property
    def _due_profile(self) -> Profile:
        """A specialist that was taken out of the settings leaves its conversations to the assistant."""
        agent = counterpart.agent_of(self.request, self._transcript.notes)
        return self._workshop.profiles.get((self.request.shop, agent), self._assistant)

    def _equip(self, profile: Profile, release: Release) -> None:
        runtime, transcript = self._workshop.runtime, self._transcript
        off = runtime.switches.of(self.request.shop).skills_off
        context = ToolContext(
            runtime,
            self._workshop.backend,
            self.request,
            transcript.refs,
            transcript.notes,
            {name: skill for name, skill in release.skills.items() if name not in off},
            frozenset(profile.tools),
            self._delegate,
        )
        self._profile, self._release = profile, release
        self._executor = Executor(context, profile.tools, transcript)

    async def _pin(self) -> None:
        profile, transcript = self._due_profile, self._transcript
        release = await pin(self._workshop, self.request.shop, profile, transcript, midway=self._is_opened)
        self._equip(profile, release)
        too_long = history_tokens(transcript, release) > self._limits.compact_at_tokens
        if too_long and transcript.entries and not self._is_opened:
            compact(transcript, profile, release, self._limits.compact_at_tokens)

    async def _claim(self) -> StoredTurn:
        stored = await self._transcript.claim(self.request)
        self._screen = Screen(self._workshop.runtime.bus, self.request, stored.epoch)
        self._screen.start(stored.parts)
        return stored

    async def _end(self, stored: StoredTurn, ending: Ending) -> tuple[StoredTurn, Screen]:
        seconds, role, segment = (
            time.monotonic() - self._began,
            self.request.actor.role,
            self._transcript.segment,
        )
        details: dict[str, str | int | float | bool] = {"type": self.request.type}
        if segment:
            details["release"] = segment.release
        if self._screen.first_ms is not None:
            details["first_ms"] = self._screen.first_ms
        if isinstance(self.request, StaffActed):
            details |= {"action": self.request.action, "staff": self.request.staff.person}
        outcome = "ok" if ending.outcome == "answered" else ending.code or ending.outcome
        self._transcript.audit(
            AuditEntry(kind="turn", name=role, outcome=outcome, ms=round(seconds * 1000, 1), details=details)
        )
        trace.get_current_span().set_attributes(
            {
                "gen_ai.operation.name": "invoke_agent",
                "gen_ai.agent.name": self._release.agent,
                "gen_ai.agent.version": self._release.id,
                "shophand.shop": self.request.shop,
                "shophand.outcome": outcome,
            }
        )
        await self._transcript.save(self._screen.take_parts(), ending)
        del self._executor  # It refers back to us, and all that the turn holds would wait for a collection.
        metrics.TURN.labels(role, ending.outcome).observe(seconds)
        return stored, self._screen

    async def _answer(self, preloading: asyncio.Task[Preloaded] | None) -> Ending:
        request, transcript = self.request, self._transcript
        if isinstance(request, StaffActed):
            await counterpart.staff_acts(self._workshop.runtime.store, request, transcript, self._screen)
            return _ANSWERED
        if not isinstance(request, MessageSent):
            return await self._act()
        if not self._is_opened:
            said = text_block(clean(request.text, len(request.text)))
            transcript.append(entry("user", [said, self._executor.context.situation()], opens_turn=True))
            transcript.note({_OPENED: request.id})
        if counterpart.STAFF in transcript.notes:
            return _ANSWERED
        if preloading:
            async with self.interrupts.allowed():
                self._add(await preloading)
        elif transcript.unanswered_calls():
            await loop.resume(self._executor, self._screen, "model")
            await transcript.save(self._screen.take_parts())
        await self._converse()
        return _ANSWERED

    async def _converse(self) -> None:
        """The round cap is the turn's, so two agents cannot pass a person back and forth for ever."""
        while True:
            if self._due_profile is not self._profile:
                await self._hand_over()
            asking = Asking(
                self._workshop, self._release, self._executor, self._screen, self.interrupts, self._compact
            )
            await loop.converse(asking, self._limits.max_rounds)
            if self._due_profile is self._profile:
                return

    async def _hand_over(self) -> None:
        transcript = self._transcript
        summary = fence(clean(transcript.notes.get(counterpart.SUMMARY, "")))
        transcript.append(
            entry("user", [context_block(f"The conversation is now yours. Summary: {summary}")])
        )
        await self._pin()
        self._add(await self._preload())
        await transcript.save(self._screen.take_parts())

    async def _act(self) -> Ending:
        """A turn with no model call. The model sees the call and its result in its next turn."""
        request, transcript, executor = self.request, self._transcript, self._executor
        by = "button" if isinstance(request, ButtonPressed) else "server"
        if self._is_opened:
            (call,) = await loop.resume(executor, self._screen, by)
        else:
            call = self._requested_call()
            why = "The person pressed a button." if by == "button" else "News, shown to the person."
            transcript.append(
                entry("user", [context_block(why)], opens_turn=True), entry("assistant", [call.block()])
            )
            transcript.note({_OPENED: request.id})
            calls = Round(executor, self._screen)
            calls.add(call)
            await loop.settle(calls, executor, self._screen, self.interrupts)
        if call.result and call.result.refused:
            raise Refusal(call.result.refused, clean(str((call.result.data or {}).get("reason", "")), 500))
        return _ANSWERED

    def _requested_call(self) -> Call:
        request = self.request
        if isinstance(request, ButtonPressed):
            # Only checked arguments may enter the history, where they read as the model's own words.
            call = Call(f"btn_{derived_id(request.id)}", request.tool, request.input, by="button")
            self._executor.check(call)
            return call
        for toolkit in self._profile.toolkits:
            if reaction := toolkit.reactions.get(type(request)):
                return own_call(self._executor, reaction(request), "btn")
        raise Refusal("unsupported", f"Nothing here answers a {request.type} event.")

    def _stopped(self, code: str) -> Ending:
        if code == "refused":  # Left in, the message would be refused again in every later turn.
            reloaded = self._profile.reloaded
            self._transcript.open_segment(
                "refusal", keep=lambda tool: tool not in reloaded, cut=segments.without_last_turn
            )
        elif self._is_opened:
            why = "That answer was stopped." if code == "cancelled" else "That answer broke off."
            self._transcript.append(entry("user", [context_block(why)]))
        return _CANCELLED if code == "cancelled" else failure(code, self.request.locale)

    async def _preload(self) -> Preloaded:
        preloads = [it for toolkit in self._profile.toolkits for it in toolkit.preloads]
        return await preload(self._executor, preloads, self._limits.preload_timeout)

    def _add(self, preloaded: Preloaded) -> None:
        if gone := preloaded.withdrawn:
            self._transcript.open_segment("withdrawn results", keep=lambda tool: tool not in gone)
        self._executor.record_own(preloaded.calls)

    async def _compact(self) -> None:
        compact(self._transcript, self._profile, self._release, self._limits.compact_at_tokens)
        self._add(await self._preload())

    async def _delegate(
        self, turn: ToolContext, delegate: Delegate, task: str, about: Sequence[Ref]
    ) -> Result:
        return await run_delegate(self._workshop, self._executor, self._screen, turn, delegate, task, about)
