"""One run of one turn: claim it, open it, hand it to the loop, and store how it ended."""

import asyncio
import time
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from shophand import metrics
from shophand.backend.client import BackendClient
from shophand.clock import derived_id, now
from shophand.conversations import Ending, Segment, StoredTurn
from shophand.errors import Refusal
from shophand.events.audit import AuditEntry
from shophand.events.conversation import ButtonPressed, MessageSent, TurnRequest
from shophand.fencing import clean
from shophand.model import ModelClient
from shophand.runtime import Runtime
from shophand.settings.agent import ModelChoice
from shophand_agent import loop, segments
from shophand_agent.asking import Asking, history_tokens
from shophand_agent.context import ToolContext, unanswered
from shophand_agent.executor import Call, Executor
from shophand_agent.history import context_block, entry, text_block
from shophand_agent.interrupts import Interrupts
from shophand_agent.preloads import Preloaded, own_call, preload
from shophand_agent.releases import Release, Releases
from shophand_agent.results import refused
from shophand_agent.round import Round
from shophand_agent.screen import Screen
from shophand_agent.spending import Spending
from shophand_agent.transcript import Transcript
from shophand_agent.words import FAILURES, Stopped

# After this long the cache is cold, so moving to today's release or back to the first model costs nothing.
_COLD_AFTER = timedelta(hours=1)
_OPENED = "opened"
_CANCELLED = Ending(outcome="cancelled")


@dataclass(frozen=True)
class Workshop:
    """What every turn of a process shares."""

    runtime: Runtime
    backend: BackendClient
    client: ModelClient
    releases: Releases
    spending: Spending


def failure(code: str, locale: str) -> Ending:
    return Ending(outcome="failed", code=code, message=FAILURES[code].say(locale))


class Turn:
    def __init__(self, workshop: Workshop, request: TurnRequest, transcript: Transcript) -> None:
        self.request = request
        self._workshop = workshop
        self._transcript = transcript
        self._settings = workshop.runtime.settings
        self._choice: ModelChoice = getattr(self._settings.model, request.actor.role)
        self._profile = profile = workshop.releases.profile(request.shop, request.actor.role)
        self._release = profile.release
        context = ToolContext(
            workshop.runtime,
            workshop.backend,
            request,
            transcript.refs,
            transcript.notes,
            profile.skills,
            frozenset(profile.tools),
        )
        self._executor = Executor(context, profile.tools, transcript)
        self.interrupts = Interrupts(self._settings.agent.turn_timeout)

    async def run(self) -> tuple[StoredTurn, Screen]:
        """Returns once the ending is stored. Raises `Fenced` if another process has the conversation."""
        began = time.monotonic()
        preloading = None
        if isinstance(self.request, MessageSent):
            await self._pin()
            if not self._is_opened:
                preloading = asyncio.create_task(self._preload())
        try:
            stored, screen = await self._claim()
            try:
                ending = await self._answer(screen, preloading)
            except Stopped as stop:
                ending = self._stopped(stop.code)
            except Refusal as refusal:
                ending = Ending(outcome="failed", code=refusal.code, message=refusal.message)
            finally:
                screen.close()
        finally:
            if preloading and not preloading.cancel() and not preloading.cancelled():
                preloading.exception()
        return await self._end(stored, screen, ending, began)

    async def abort(self) -> tuple[StoredTurn, Screen]:
        """End a turn that cannot be run, and leave a history that the next turn can build on."""
        began = time.monotonic()
        stored, screen = await self._claim()
        if calls := [Call(block["id"], block["name"]) for block in self._transcript.unanswered_calls()]:
            for call in calls:
                unknown = unanswered(reads=not self._executor.writes(call))
                call.result = refused(unknown.code, unknown.message)
            self._executor.record(calls)
        return await self._end(stored, screen, self._stopped("internal"), began)

    @property
    def _is_opened(self) -> bool:
        return self._transcript.notes.get(_OPENED) == self.request.id

    async def _claim(self) -> tuple[StoredTurn, Screen]:
        stored = await self._transcript.claim(
            self.request.id, self.request.model_dump_json(exclude_none=True)
        )
        screen = Screen(self._workshop.runtime.bus, self.request, stored.epoch)
        screen.start(stored.parts)
        return stored, screen

    async def _end(
        self, stored: StoredTurn, screen: Screen, ending: Ending, began: float
    ) -> tuple[StoredTurn, Screen]:
        seconds, role, segment = time.monotonic() - began, self.request.actor.role, self._transcript.segment
        details = {"type": self.request.type} | ({"release": segment.release} if segment else {})
        outcome = "ok" if ending.outcome == "answered" else ending.code or ending.outcome
        self._transcript.audit(
            AuditEntry(
                kind="turn", name=role, outcome=outcome, ms=round(seconds * 1000, 1), details={**details}
            )
        )
        await self._transcript.save(screen.take_parts(), ending)
        metrics.TURN.labels(role, ending.outcome).observe(seconds)
        return stored, screen

    async def _answer(self, screen: Screen, preloading: asyncio.Task[Preloaded] | None) -> Ending:
        request, transcript = self.request, self._transcript
        if not isinstance(request, MessageSent):
            return await self._act(screen)
        if preloading:
            await self._open(request, preloading)
        elif transcript.unanswered_calls():
            await loop.resume(self._executor, transcript, screen, "model")
            await transcript.save(screen.take_parts())
        workshop = self._workshop
        asking = Asking(
            workshop.client,
            workshop.spending,
            self._choice,
            self._release,
            transcript,
            self._executor,
            screen,
            self.interrupts,
            self._compact_midway,
        )
        await loop.converse(asking, self._settings.agent.max_rounds)
        return Ending(outcome="answered")

    async def _open(self, request: MessageSent, preloading: asyncio.Task[Preloaded]) -> None:
        local = now().astimezone(self._settings.shops[request.shop].timezone)
        facts = f"Time: {local:%a %Y-%m-%d %H:%M %Z}. Locale: {request.locale}."
        facts += f" Page: {request.page.kind}." if request.page else ""
        facts += " Not signed in." if request.actor.guest else ""
        said = text_block(clean(request.text, len(request.text)))
        self._transcript.append(entry("user", [said, context_block(facts)], opens_turn=True))
        self._transcript.note({_OPENED: request.id})
        async with self.interrupts.allowed():
            self._add(await preloading)

    async def _act(self, screen: Screen) -> Ending:
        """A turn with no model call. The model sees the call and its result in its next turn."""
        request, transcript, executor = self.request, self._transcript, self._executor
        by = "button" if isinstance(request, ButtonPressed) else "server"
        if self._is_opened:
            calls = await loop.resume(executor, transcript, screen, by)
        else:
            call = self._requested_call()
            why = (
                "The person pressed a button."
                if by == "button"
                else "News from the shop, shown to the person."
            )
            transcript.append(
                entry("user", [context_block(why)], opens_turn=True), entry("assistant", [call.block()])
            )
            transcript.note({_OPENED: request.id})
            round_ = Round(executor, screen)
            round_.add(call)
            await loop.settle(round_, executor, transcript, screen, self.interrupts)
            calls = [call]
        result = calls[0].result
        if result and result.refused:
            reason = clean(str((result.data or {}).get("reason", "")), 500)
            return Ending(outcome="failed", code=result.refused, message=reason)
        return Ending(outcome="answered")

    def _requested_call(self) -> Call:
        request = self.request
        call_id = f"btn_{derived_id(request.id)}"
        if isinstance(request, ButtonPressed):
            # Only checked arguments may enter the history, where they read as the model's own words.
            call = Call(call_id, request.tool, request.input, by="button")
            self._executor.check(call)
            return call
        for toolkit in self._profile.toolkits:
            if reaction := toolkit.reactions.get(type(request)):
                return own_call(self._executor, reaction(request), "btn")
        raise Refusal("unsupported", f"Nothing here answers a {request.type} event.")

    def _stopped(self, code: str) -> Ending:
        transcript = self._transcript
        if code == "refused" and transcript.segment:
            # Left in, the message would be refused again in every later turn.
            transcript.open_segment(self._segment("refusal"), segments.without_last_turn, unsent=None)
        elif self._is_opened:
            why = "The person stopped that answer." if code == "cancelled" else "That answer broke off."
            transcript.append(entry("user", [context_block(why)]))
        return _CANCELLED if code == "cancelled" else failure(code, self.request.locale)

    async def _preload(self) -> Preloaded:
        preloads = [it for toolkit in self._profile.toolkits for it in toolkit.preloads]
        return await preload(self._executor, preloads, self._settings.agent.preload_timeout)

    def _add(self, preloaded: Preloaded) -> None:
        if gone := preloaded.withdrawn:
            rewrite = partial(segments.keeping, keep=lambda tool: tool not in gone)
            self._transcript.open_segment(self._segment("withdrawn results"), rewrite, unsent=gone)
        self._executor.record_own(preloaded.calls)

    def _segment(self, reason: str) -> Segment:
        model = self._transcript.segment.model if self._transcript.segment else self._choice.name
        return Segment(reason=reason, release=self._release.id, model=model)

    async def _pin(self) -> None:
        """Keep the segment's release and model if we can; else, or if the history is too long, open a new one."""
        transcript, pinned = self._transcript, await self._pinned_release()
        if pinned:
            self._release = pinned
        else:
            reason = "new release" if transcript.segment else "start"
            segment = Segment(reason=reason, release=self._release.id, model=self._choice.name)
            transcript.open_segment(segment, segments.keeping)
        too_long = history_tokens(transcript, self._release) > self._settings.agent.compact_at_tokens
        if too_long and transcript.entries and not self._is_opened:
            self._compact()

    async def _pinned_release(self) -> Release | None:
        segment, idle_since = self._transcript.segment, self._transcript.saved_at
        if segment is None or segment.model not in (self._choice.name, self._settings.model.fallback):
            return None
        if (segment.release, segment.model) == (self._release.id, self._choice.name):
            return self._release
        if idle_since and now() - idle_since > _COLD_AFTER and not self._is_opened:
            return None
        release = await self._workshop.releases.get(self.request.shop, segment.release)
        return release if release and self._profile.can_serve(release) else None

    def _compact(self) -> None:
        limit = min(self._settings.agent.compact_at_tokens, history_tokens(self._transcript, self._release))
        budget = max(limit - len(self._release.prefix) // 3, 0) // 3
        lasting = {name for name, tool in self._profile.tools.items() if tool.effect != "read"}
        rewrite = partial(segments.compacted, budget=budget, lasting=lasting)
        self._transcript.open_segment(self._segment("compaction"), rewrite, unsent=None)

    async def _compact_midway(self) -> None:
        self._compact()
        self._add(await self._preload())
