"""The answer as the person sees it: numbered events, with deltas gathered so that each costs little."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from typing import Any

from shophand import metrics
from shophand.bus import Bus
from shophand.cards import Card, CartCard
from shophand.clock import BEAT_SECONDS, derived_id, until_beat
from shophand.conversations import Ending
from shophand.events.conversation import (
    EVENTS,
    CardShown,
    CartChanged,
    Part,
    PartsRetracted,
    ProgressMade,
    TextStreamed,
    TurnEnded,
    TurnEvent,
    TurnRequest,
    TurnStarted,
)

# A model writes ten times as fast as people read. Once a text is this far ahead, every second beat will do.
_CHARS_AHEAD = 150


class Screen:
    """The first sign of life, the first text and the start of each card go out at once; the rest, on the beat."""

    def __init__(self, bus: Bus, request: TurnRequest, epoch: int) -> None:
        self.step = 0
        self.attempt = 1
        self._bus = bus
        self._role = request.actor.role
        self._id = derived_id(request.shop, request.conversation, request.id)
        self._origin = {
            "shop": request.shop,
            "conversation": request.conversation,
            "turn": request.id,
            "person": request.actor.person,
            "epoch": epoch,
        }
        self._epoch = epoch
        self._seq = 0
        self._parts: dict[str, str | Card] = {}
        self._unsent: dict[str, str | Card] = {}
        self._queued: list[TurnEvent] = []
        self._beat: asyncio.TimerHandle | None = None
        self._began = time.monotonic()
        self.first_ms: int | None = None
        """How long the first text or card took."""
        self._firsts = {"text": metrics.FIRST_TOKEN, "card": metrics.FIRST_CARD}

    def part_id(self, name: object) -> str:
        return f"{self._epoch}.{self.step}.{self.attempt}.{name}"

    def shows(self, part: str) -> bool:
        return part in self._parts

    def start(self, stored: Sequence[Part]) -> None:
        self._queued.append(TurnStarted(parts=list(stored), **self._envelope()))
        self._await_beat()

    def text(self, part: str, more: str) -> None:
        shown = self._parts.get(part)
        if isinstance(shown, str):
            self._parts[part] = shown + more
            self._unsent[part] = f"{self._unsent.get(part, '')}{more}"
            self._await_beat(2 if len(shown) > _CHARS_AHEAD else 1)
        elif more.strip():
            self._parts[part] = more
            self._emit(TextStreamed, part=part, text=more)
            if self._first("text"):
                self._flush()

    def card(self, part: str, card: Card, *, complete: bool) -> None:
        is_new = part not in self._parts
        self._parts[part] = card
        if is_new or complete:
            self._unsent.pop(part, None)
            self._first("card")
            self._emit(CardShown, part=part, card=card, complete=complete)
        else:
            self._unsent[part] = card
            self._await_beat()
        if is_new:
            self._flush()

    def progress(self, tool: str, text: str) -> None:
        is_first = self._seq == 1
        self._emit(ProgressMade, tool=tool, text=text)
        if is_first:
            self._flush()

    def cart(self, cart: CartCard) -> None:
        self._emit(CartChanged, cart=cart)

    def retract(self, parts: Iterable[str] | None = None) -> None:
        """Take back these parts, or all that are not stored yet."""
        shown = [part for part in (self._parts if parts is None else parts) if part in self._parts]
        for part in shown:
            del self._parts[part]
            self._unsent.pop(part, None)
        if shown:
            self._emit(PartsRetracted, parts=shown)

    def take_parts(self) -> list[Part]:
        """What was shown since the last call, to be stored. It can no longer be retracted."""
        self._queue_growth()
        parts, self._parts = self._parts, {}
        return [
            Part(id=id_, text=it) if isinstance(it, str) else Part(id=id_, card=it)
            for id_, it in parts.items()
        ]

    def close(self) -> None:
        if self._beat:
            self._beat.cancel()
            self._beat = None

    async def end(self, ending: Ending, parts: Sequence[Part]) -> None:
        self._flush()
        envelope = self._envelope() | {"id": f"{self._id}.ended"}
        await self._bus.publish(EVENTS, TurnEnded(parts=list(parts), **dict(ending), **envelope))

    def _emit(self, kind: type[Any], **fields: Any) -> None:
        self._queue_growth()
        self._queued.append(kind(step=self.step, attempt=self.attempt, **fields, **self._envelope()))
        self._await_beat()

    def _queue_growth(self) -> None:
        unsent, self._unsent = self._unsent, {}
        for part, content in unsent.items():
            if isinstance(content, str):
                self._emit(TextStreamed, part=part, text=content)
            else:
                self._emit(CardShown, part=part, card=content, complete=False)

    def _await_beat(self, every: int = 1) -> None:
        if self._beat is None:
            self._beat = asyncio.get_running_loop().call_later(until_beat(every * BEAT_SECONDS), self._flush)

    def _flush(self) -> None:
        self._queue_growth()
        self.close()
        queued, self._queued = self._queued, []
        for event in queued:
            self._bus.emit(EVENTS, event)

    def _envelope(self) -> dict[str, Any]:
        seq, self._seq = self._seq, self._seq + 1
        return {"id": f"{self._id}.{self._epoch}.{seq}", "seq": seq, **self._origin}

    def _first(self, kind: str) -> bool:
        if histogram := self._firsts.pop(kind, None):
            seconds = time.monotonic() - self._began
            histogram.labels(self._role).observe(seconds)
            self.first_ms = self.first_ms or round(seconds * 1000)
        return histogram is not None


async def end_untaken(bus: Bus, request: TurnRequest, ending: Ending) -> None:
    """Announce the end of a turn that is in no conversation's log."""
    screen = Screen(bus, request, 0)
    screen.start([])
    await screen.end(ending, [])
