"""Draws a turn's events. What is settled is printed; on a terminal, the rest is redrawn below it."""

import logging
import sys
from typing import Self, TextIO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner

from shophand_cli.cards import draw
from shophand_cli.talking.turn import Json
from shophand_cli.terminal import err, plain

Content = str | Json


class View:
    def __init__(self, console: Console, turn: str) -> None:
        self._console = console
        self._turn = turn
        self._parts: dict[str, Content] = {}
        self._printed: dict[str, Content] = {}
        self._mid_line = False
        self._spinner = Spinner("dots", style="dim")
        self._live = Live(
            console=console,
            get_renderable=self._unsettled,
            transient=True,
            redirect_stderr=err.is_terminal,
            refresh_per_second=20,
        )

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
            _log_to(sys.stderr)  # Rich has replaced it with a stream that prints above the moving part.
        return self

    def __exit__(self, *_: object) -> None:
        self._print_settled(everything=True)
        self._end_line()
        if self._live.is_started:
            self._live.stop()
            _log_to(sys.stderr)

    def take(self, event: Json) -> None:
        match event:
            case {"type": "TEXT_MESSAGE_CONTENT", "messageId": part, "delta": delta}:
                self._parts[part] = f"{self._parts.get(part, '')}{delta}"
            case {"type": "ACTIVITY_SNAPSHOT", "messageId": part, "content": content}:
                self._parts[part] = content
            case {"type": "MESSAGES_SNAPSHOT", "messages": [_, *_] as messages}:
                self._replace(
                    {m["id"]: m["content"] for m in messages if m["id"].startswith(f"{self._turn}/")}
                )
            case {"type": "CUSTOM", "name": "progress", "value": {"text": text}}:
                self.remark(text)
        self._print_settled(everything=False)

    def remark(self, text: str) -> None:
        self._print_settled(everything=True)
        self._end_line()
        self._console.print(plain(f"· {text}", "dim"))

    def _replace(self, parts: dict[str, Content]) -> None:
        withdrawn = [
            part for part, shown in self._printed.items() if not _still_holds(shown, parts.get(part))
        ]
        if withdrawn:
            self._parts = {}
            self.remark("Disregard the last of this answer: it was taken back")
        self._printed = {part: shown for part, shown in self._printed.items() if part not in withdrawn}
        self._parts = parts

    def _print_settled(self, *, everything: bool) -> None:
        """Print in order, up to an unfinished card. On a terminal the last line waits to be wrapped."""
        last = next(reversed(self._parts), None)
        for part, content in self._parts.items():
            if isinstance(content, str):
                waits = self._live.is_started and part == last and not everything
                self._print_text(part, content[: content.rfind("\n") + 1] if waits else content)
            elif content.get("complete"):
                self._print_card(part, content)
            elif not everything:
                return

    def _print_text(self, part: str, text: str) -> None:
        done = len(self._printed.get(part, ""))
        if len(text) <= done:
            return
        self._printed[part] = text
        if self._live.is_started:
            self._console.print(plain(text[done:].removesuffix("\n")))
            return
        if not done:
            self._end_line()
        self._console.print(plain(text[done:]), end="", soft_wrap=True)
        self._mid_line = not text.endswith("\n")

    def _print_card(self, part: str, content: Json) -> None:
        if self._printed.get(part) != content:
            self._printed[part] = content
            self._end_line()
            self._console.print(Group(plain(""), draw(content["card"]), plain("")), crop=False)

    def _end_line(self) -> None:
        if self._mid_line:
            self._console.print()
            self._mid_line = False

    def _unsettled(self) -> RenderableType:
        """Called on Rich's own thread, hence the copy."""
        shown: list[RenderableType] = []
        for part, content in list(self._parts.items()):
            printed = self._printed.get(part, "")
            if isinstance(content, str) and content[len(printed) :]:
                shown.append(plain(content[len(printed) :]))
            elif isinstance(content, dict) and not printed:
                shown += [plain(""), draw(content["card"])]
        return Group(*shown, self._spinner)


def _log_to(stream: TextIO) -> None:
    for handler in logging.getLogger().handlers:
        if type(handler) is logging.StreamHandler:
            handler.setStream(stream)


def _still_holds(shown: Content, now: Content | None) -> bool:
    if isinstance(shown, str):
        return isinstance(now, str) and now.startswith(shown)
    return isinstance(now, dict)
