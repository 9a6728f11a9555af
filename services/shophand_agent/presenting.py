"""Draws a presentation call while its arguments are still arriving."""

import asyncio
from typing import Any

import jiter

from shophand.cards import Card
from shophand.errors import Refusal
from shophand.telemetry import log
from shophand_agent.executor import Call, Executor
from shophand_agent.screen import Screen


class Drafting:
    """The card comes first and the closing words after it, however fast the model writes."""

    def __init__(self, call: Call, executor: Executor, screen: Screen, part: str) -> None:
        self._call = call
        self._executor = executor
        self._screen = screen
        self._card_part, self._words_part = part, f"{part}.words"
        self._fields: dict[str, Any] = {}
        self._fed = 0
        self._words = ""
        self._words_shown = ""
        self._card_is_current = True
        self._closed = False
        self._failed = False
        self._changed = asyncio.Event()

    def feed(self, arguments: str) -> None:
        """`arguments` is all of the JSON so far."""
        fresh, self._fed = arguments[self._fed :], len(arguments)
        has_words = '"message"' in arguments
        if '"' not in fresh and not has_words:  # No text has closed, so the card would be the same.
            return
        raw = arguments.encode(errors="replace")
        try:
            fields = jiter.from_json(raw, partial_mode="on")
            if not isinstance(fields, dict):
                return
            if has_words:
                words = jiter.from_json(raw, partial_mode="trailing-strings").get("message")
                self._words = words if isinstance(words, str) else ""
        except ValueError:
            return
        fields.pop("message", None)
        fields.pop("final", None)
        if fields != self._fields:
            self._fields, self._card_is_current = fields, False
            self._changed.set()
        elif self._card_is_current and self._fields:
            self._say(self._words)

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    async def follow(self) -> None:
        """Keep the card up with the arguments until they close."""
        shown: Card | None = None
        while not self._closed:
            await self._changed.wait()
            self._changed.clear()
            if not (self._closed or self._failed) and (card := await self._draft()) and card != shown:
                self._screen.card(self._card_part, card, complete=False)
                shown = card
            # With no card yet, the words wait for the finished call.
            self._card_is_current = shown is not None and not self._changed.is_set()

    def finish(self) -> None:
        """Show the closing words of a call that went as the model expected; else they may be wrong."""
        result, words = self._call.result, self._call.input.get("message")
        if result and result.card is None:
            self._screen.retract([self._card_part])
        if result and result.settled and not result.refused and isinstance(words, str):
            self._say(words)
        else:
            self._screen.retract([self._words_part])

    async def _draft(self) -> Card | None:
        try:
            draft = self._executor.admit(self._call).draft
            return await draft(self._executor.context_for(self._call), self._fields) if draft else None
        except Refusal:
            return None  # The finished call meets the same refusal, and reports it.
        except Exception:  # A draft reads unchecked arguments, and the turn can do without it.
            log.exception("draft failed", tool=self._call.name)
            self._failed = True
            return None

    def _say(self, words: str) -> None:
        if not words.startswith(self._words_shown):  # The key was written twice.
            self._screen.retract([self._words_part])
            self._words_shown = ""
        if words.strip() and (more := words[len(self._words_shown) :]):
            self._screen.text(self._words_part, more)
            self._words_shown = words
