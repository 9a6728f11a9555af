"""Who answers the model requests of a turn: a script, a recording, or the live model while we take notes."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import orjson

from shophand.clock import derived_id
from shophand.fencing import clean
from shophand_evals.casebook.case import Learned, Script, Step
from shophand_evals.casebook.names import Names, Unresolved
from shophand_evals.reports.results import Halt
from shophand_evals.standin import Call, HttpError, Prompt, Reply, Text, ToolResult

NOTHING_LEARNED = '{"changes":[]}'
Prints = dict[str, str]
"""A digest of each part of a request that a team can change."""


@dataclass
class Player:
    message: str
    today: date
    script: Script | None = None
    """None for the live model."""
    recorded: list[Prints] | None = None
    """What the requests were when the script was recorded, the extractor's last."""
    trouble: Halt | None = None
    """Why the turn says nothing about the agent."""
    steps: list[Step] = field(default_factory=list)
    learns: list[Learned] = field(default_factory=list)
    prints: list[Prints] = field(default_factory=list)
    tasks: set[str] = field(default_factory=set)
    """The text arguments of its calls, one of which opens a delegate's request."""
    _seen: list[ToolResult] = field(default_factory=list)

    def names(self, prompt: Prompt) -> Names:
        is_delegate = prompt.text != clean(self.message, len(self.message))
        if not is_delegate:
            self._seen = prompt.history
        return Names((it.data for it in self._seen + (prompt.history if is_delegate else [])), self.today)

    def note_call(self, arguments: dict[str, Any]) -> None:
        self.tasks |= {clean(it) for it in arguments.values() if isinstance(it, str) and it}

    def play(self, prompt: Prompt) -> Reply:
        assert self.script
        position = len(self.prints)
        self._check(prompt, position)
        if prompt.schema:
            changes = [
                it.model_dump() | {"turn": 1, "quote": it.quote or self.message[:500]}
                for it in self.script.learns
            ]
            return Reply(orjson.dumps({"changes": changes}).decode())
        if self.trouble or position >= len(self.script.steps):
            return Reply("Done.")
        if not self.script.steps[position]:
            return Reply(stop_reason="refusal")
        names, blocks = self.names(prompt), list[Text | Call]()
        try:
            for item in self.script.steps[position]:
                if isinstance(item, str):
                    blocks.append(Text(item, deltas=1))
                    continue
                for tool, arguments in item.items():
                    self.note_call(resolved := names.resolved(arguments))
                    blocks.append(Call(tool, resolved, deltas=1))
        except Unresolved as error:
            self.trouble = Halt(
                "error" if self.recorded is None else "stale", f"Step {position + 1}: {error}"
            )
            return Reply("Done.")
        return Reply(*blocks)

    def _check(self, prompt: Prompt, position: int) -> None:
        self.prints.append(now := prints_of(prompt))
        if self.recorded is None or self.trouble:
            return
        then = self.recorded[position] if position < len(self.recorded) else {}
        if then.keys() != now.keys():
            self.trouble = Halt("stale", "The turn takes another course than it did when it was recorded.")
        elif changed := [part for part in now if then[part] != now[part]]:
            self.trouble = Halt("stale", f"Changed since the recording: {', '.join(changed)}.")


def prints_of(prompt: Prompt) -> Prints:
    model = [prompt.model, prompt.body.get("output_config", {}).get("effort")]
    parts: dict[str, Any] = {"the memory prompt": [prompt.system, prompt.schema], "the memory model": model}
    if not prompt.schema:
        skills = [it.text for it in prompt.history if it.name == "load_skill"]
        parts = {"the system prompt": prompt.system, "the tools": prompt.body.get("tools")}
        parts |= {"a skill": skills, "the model": model}
    return {name: derived_id(orjson.dumps(part).decode())[:12] for name, part in parts.items()}


def step_of(blocks: Iterable[dict[str, Any]], names: Names) -> Step:
    """A model's message as a step of a script."""
    step: Step = []
    for block in blocks:
        if block["type"] == "text" and block["text"].strip():
            step.append(block["text"])
        elif block["type"] == "tool_use":
            step.append({block["name"]: names.named(block["input"])})
    return step


class Switchboard:
    """A request does not name its conversation, so it is told by its message: equal ones take turns."""

    def __init__(self) -> None:
        self._players: dict[str, Player] = {}
        self._locks: dict[str, asyncio.Lock] = {}

    @asynccontextmanager
    async def connected(self, player: Player) -> AsyncIterator[None]:
        key = clean(player.message, len(player.message))
        async with self._locks.setdefault(key, asyncio.Lock()):
            self._players[key] = player
            try:
                yield
            finally:
                del self._players[key]

    def player_for(self, prompt: Prompt) -> Player | None:
        if prompt.schema:
            with suppress(KeyError, TypeError):
                return self._players[ToolResult("", {}, prompt.text, False).data["turns"][-1]["user"]]
            return None
        if player := self._players.get(prompt.text):
            return player
        fitting = [
            (it, task) for it in self._players.values() for task in it.tasks if prompt.text.startswith(task)
        ]
        return max(fitting, key=lambda found: len(found[1]))[0] if fitting else None

    def __call__(self, prompt: Prompt) -> Reply | HttpError:
        """The stand-in's driver."""
        player = self.player_for(prompt)
        if player and player.script:
            return player.play(prompt)
        if prompt.schema:
            return Reply(NOTHING_LEARNED)
        return HttpError(400, "invalid_request_error", "This request belongs to no running trial.")
