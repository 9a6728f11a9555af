"""What a turn's answer is, as far as its events prove it."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from shophand.cards import Card
from shophand.conversations import Ending, StoredTurn
from shophand.events.conversation import (
    CardShown,
    CartChanged,
    Part,
    PartsRetracted,
    ProgressMade,
    TextStreamed,
    TurnEnded,
    TurnEvent,
    TurnStarted,
)

NO_CURSOR = "-"
"""A place from which only a snapshot can go on."""

Content = str | dict[str, Any]
"""A part's text, or its `card` and whether that is `complete`."""


class Notice(NamedTuple):
    """Something to tell that is no part of the answer."""

    after_parts: int
    name: str
    value: dict[str, Any]


class Answer:
    """Takes events in any state of repair: repeated, with gaps, or from a process that has lost the turn.

    After a gap no more text is added, as it would read wrong. The next epoch or the end makes it whole.
    """

    def __init__(self, turn: str) -> None:
        self.turn = turn
        self.parts: dict[str, Content] = {}
        self.notices: deque[Notice] = deque(maxlen=50)
        self.ending: Ending | None = None
        self._at = (-1, -1)
        self._whole = False

    @property
    def cursor(self) -> str:
        """Two processes with the same cursor have the same parts."""
        return "{}.{}".format(*self._at) if self._whole and not self.ending else NO_CURSOR

    def take(self, event: TurnEvent) -> None:
        epoch, seq = self._at
        if self.ending or (event.epoch, event.seq) <= self._at:
            return
        self._whole &= (event.epoch, event.seq) == (epoch, seq + 1)
        self._at = (event.epoch, event.seq)
        match event:
            case TextStreamed():
                if self._whole and event.text and isinstance(text := self.parts.get(event.part, ""), str):
                    self.parts[event.part] = text + event.text
            case CardShown():
                self.parts[event.part] = _card(event.card, event.complete)
            case ProgressMade():
                self._notice("progress", {"tool": event.tool, "text": event.text})
            case CartChanged():
                self._notice("cart", _plain(event.cart))
            case PartsRetracted():
                for part in event.parts:
                    self.parts.pop(part, None)
            case TurnStarted():
                self.parts, self._whole = contents(event.parts), True
            case TurnEnded():
                self.parts = contents(event.parts)
                self.ending = Ending(outcome=event.outcome, code=event.code, message=event.message)

    def take_record(self, stored: StoredTurn) -> None:
        """Use the record where it knows more than the events did."""
        if self.ending is None and (stored.ending or not (self._whole or self.parts)):
            self.parts, self.ending = contents(stored.parts), stored.ending

    def _notice(self, name: str, value: dict[str, Any]) -> None:
        self.notices.append(Notice(len(self.parts), name, value))


def contents(parts: Iterable[Part]) -> dict[str, Content]:
    return {
        part.id: _card(part.card, True) if part.card else part.text or ""
        for part in parts
        if part.card or part.text
    }


def _card(card: Card, complete: bool) -> Content:
    return {"card": _plain(card), "complete": complete}


def _plain(card: Card) -> dict[str, Any]:
    return card.model_dump(mode="json", exclude_none=True)
