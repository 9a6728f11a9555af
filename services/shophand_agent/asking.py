"""One model call, tried until it gives a usable message: spending, stop reasons, retries and the fallback."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from shophand.errors import Refusal
from shophand.events.audit import AuditEntry, Usage
from shophand.events.conversation import MessageSent
from shophand.model import ModelFailure, account, cost_of
from shophand.model.failures import Remedy
from shophand.model.observing import ObservedCall
from shophand.spending import Reservation
from shophand.telemetry import log
from shophand_agent.executor import Executor
from shophand_agent.history import context_block, entry, estimate_tokens, request_body
from shophand_agent.interrupts import Interrupts
from shophand_agent.message import Message
from shophand_agent.releases import Release
from shophand_agent.round import Round
from shophand_agent.screen import Screen
from shophand_agent.transcript import Transcript
from shophand_agent.words import Stopped
from shophand_agent.workshop import Workshop

_MOST_TOKENS = 64_000
# We use no server tools and no beta, so for any other stop reason the request is simply sent again.
_REMEDIES: dict[str | None, Remedy] = {
    "max_tokens": "more_tokens",
    "model_context_window_exceeded": "compact",
}


def history_tokens(transcript: Transcript, release: Release) -> int:
    """The size of the next request: the API's own count for the last one, plus an estimate of what is new."""
    counted: int = transcript.notes.get("tokens", len(release.prefix) // 3)
    return counted + estimate_tokens(transcript.entries[transcript.notes.get("cached", 0) :])


@dataclass
class Asking:
    workshop: Workshop
    release: Release
    executor: Executor
    screen: Screen
    interrupts: Interrupts
    compact: Callable[[], Awaitable[None]] | None = None
    payer: Transcript | None = None
    """For a delegate, the conversation whose cap its calls count against."""

    @property
    def transcript(self) -> Transcript:
        return self.executor.transcript

    async def ask(self, *, with_tools: bool, may_be_empty: bool) -> Message:
        """A whole message whose reads have started. Raises `Stopped`; nothing of a failed try stays on screen."""
        settings = self.workshop.runtime.settings
        max_tokens = self.release.choice.max_tokens
        tried: list[Remedy] = []
        for attempt in range(1, settings.agent.max_attempts + 1):
            self.screen.attempt = attempt
            try:
                return await self._attempt(max_tokens, with_tools, may_be_empty)
            except ModelFailure as failure:
                log.warning("model call failed", attempt=attempt, reason=str(failure))
                remedy, again = failure.remedy, failure.remedy in tried
                tried.append(remedy)
                if remedy == "none" or (again and remedy in ("compact", "strip_thinking")):
                    break
                if remedy == "more_tokens":
                    max_tokens = min(max_tokens * 2, _MOST_TOKENS)
                elif remedy == "compact" and self.compact:
                    await self.compact()
                elif remedy == "strip_thinking":
                    self.transcript.open_segment("thinking rejected")
                elif (
                    again
                    and remedy == "retry_or_fall_back"
                    and settings.model.fallback not in (None, self._model)
                ):
                    self.transcript.open_segment("fallback", model=str(settings.model.fallback))
                elif attempt < settings.agent.max_attempts:
                    backoff = settings.agent.retry_delay * 2 ** (attempt - 1) * random.uniform(0.75, 1)
                    await self._wait(max(backoff, failure.retry_after))
        raise Stopped("model_unavailable")

    @property
    def _model(self) -> str:
        assert self.transcript.segment
        return self.transcript.segment.model

    async def _wait(self, seconds: float) -> None:
        if seconds > self.interrupts.seconds_left:
            raise Stopped("model_unavailable")
        async with self.interrupts.allowed():
            await asyncio.sleep(seconds)

    async def _attempt(self, max_tokens: int, with_tools: bool, may_be_empty: bool) -> Message:
        context, transcript = self.executor.context, self.transcript
        settings, model = context.runtime.settings, self._model
        if transcript.entries[-1].role == "assistant":  # A new segment has dropped the results that followed.
            transcript.append(entry("user", [context_block("Go on.")]))
        worst = Usage(cache_write=history_tokens(transcript, self.release), output=max_tokens)
        worst_cost = cost_of(settings.model, model, worst)
        payer = self.payer or transcript
        reservation = await self._reserve(payer, worst_cost)
        message = Message(Round(self.executor, self.screen), self.screen, transcript.has_call)
        began, outcome = time.monotonic(), "interrupted"
        observed = ObservedCall(settings.model.provider, model)
        try:
            async with self.interrupts.allowed():
                await self.workshop.client.stream(
                    self._body(max_tokens, with_tools), message.take, message.is_unhurried
                )
            _judge(message, with_tools, may_be_empty)
            outcome = "ok"
            return message
        except (ModelFailure, Stopped) as error:
            outcome = error.code
            raise
        finally:
            if outcome != "ok":
                self._discard(message, keep_text=outcome == "cancelled")
            usage = message.usage
            if usage.prompt and message.stop_reason is None:
                usage.output = max(usage.output, message.written_tokens())
            cost = account(settings.model, model, usage)
            reservation.settle(cost)
            payer.spend(cost - worst_cost)
            if outcome == "ok":
                transcript.note({"cached": len(transcript.entries), "tokens": usage.prompt})
            ms = round((time.monotonic() - began) * 1000, 1)
            transcript.audit(
                AuditEntry(kind="model_call", name=model, outcome=outcome, ms=ms, usage=usage, cost=cost)
            )
            observed.end(usage, outcome)

    async def _reserve(self, payer: Transcript, worst_cost: Decimal) -> Reservation:
        """The conversation pays the worst case first, so that delegates running at once cannot pass its cap."""
        request = self.executor.context.request
        if payer.cost + worst_cost > self.workshop.runtime.settings.agent.spending.conversation:
            raise Stopped("conversation_cap")
        payer.spend(worst_cost)
        address = request.address if isinstance(request, MessageSent) else None
        try:
            return await self.workshop.spending.reserve(request.shop, request.actor, worst_cost, address)
        except BaseException as error:
            payer.spend(-worst_cost)
            if isinstance(error, Refusal):
                raise Stopped(error.code) from None
            raise

    def _body(self, max_tokens: int, with_tools: bool) -> bytes:
        options: dict[str, Any] = {
            "model": self._model,
            "max_tokens": max_tokens,
            "stream": True,
            "output_config": {"effort": self.release.choice.effort},
        }
        if not with_tools:
            options["tool_choice"] = {"type": "none"}
        return request_body(
            self.release, self.transcript.entries, self.transcript.notes.get("cached", 0), options
        )

    def _discard(self, message: Message, *, keep_text: bool) -> None:
        """Whoever stops an answer has read its text so far, so that stays, on the screen and in the history."""
        for call in message.round.calls:
            call.result = None
        message.round.abandon()
        if not keep_text:
            self.screen.retract()
        elif texts := message.texts():
            self.transcript.append(entry("assistant", texts))


def _judge(message: Message, with_tools: bool, may_be_empty: bool) -> None:
    reason, calls = message.stop_reason, message.round.calls
    if reason == "refusal":
        raise Stopped("refused")
    if reason not in ("end_turn", "stop_sequence", "tool_use"):
        raise ModelFailure(str(reason)[:40], _REMEDIES.get(reason, "retry"))
    if calls and not with_tools:
        raise Stopped("too_many_rounds")
    if calls and not (reason == "tool_use" and message.is_whole):
        raise ModelFailure("unfinished_calls", "retry")
    if not message.blocks() and not may_be_empty:
        raise ModelFailure("empty", "retry")
