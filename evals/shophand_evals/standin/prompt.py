"""An accepted request, as a driver reads it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from shophand_evals.standin.rejection import Json

_SYNTHETIC_IDS = ("pre_", "btn_")
_FENCE = "<data>"


def is_reply(message: Json) -> bool:
    """Whether the model wrote a message. The agent writes those whose calls are all preloads or buttons."""
    if message["role"] != "assistant":
        return False
    ids = [block["id"] for block in message["content"] if block["type"] == "tool_use"]
    return not ids or not all(id.startswith(_SYNTHETIC_IDS) for id in ids)


def _text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(b["text"] for b in content if "text" in b)


@dataclass(frozen=True)
class ToolResult:
    """A result, with the name and input of the call that it answers."""

    name: str
    input: Json
    text: str
    is_error: bool
    id: str = ""

    @property
    def synthetic(self) -> bool:
        """Whether the agent made the call, as a preload or for a button."""
        return self.id.startswith(_SYNTHETIC_IDS)

    @cached_property
    def data(self) -> Any:
        """The JSON inside `<data>…</data>`, or None if the result does not start with any."""
        if not self.text.startswith(_FENCE):
            return None
        try:
            return json.JSONDecoder().raw_decode(self.text.removeprefix(_FENCE).lstrip())[0]
        except ValueError:
            return None


@dataclass(frozen=True)
class Prompt:
    """`body` is the request as sent. In `messages`, content is blocks and same-role neighbours are one."""

    body: Json
    messages: list[Json] = field(repr=False)
    path: str = "/v1/messages"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @property
    def system(self) -> str:
        return _text_of(self.body.get("system") or "")

    @cached_property
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.body.get("tools", ())]

    @property
    def may_call(self) -> bool:
        """False under `tool_choice: none`, when the stand-in leaves a reply's calls out."""
        return bool(self.body.get("tool_choice", {}).get("type") != "none")

    @property
    def schema(self) -> Json | None:
        """The JSON schema that the answer must follow, if the request asks for structured output."""
        output = self.body.get("output_config", {}).get("format")
        return output["schema"] if output else None

    @cached_property
    def utterances(self) -> list[tuple[int, str]]:
        """Everything that the user said, each with the index of its message, without `<context>` blocks."""
        return [
            (index, block["text"])
            for index, message in enumerate(self.messages)
            if message["role"] == "user"
            for block in message["content"]
            if block["type"] == "text" and not block["text"].startswith("<context>")
        ]

    @property
    def text(self) -> str:
        """What the user said last."""
        return self.utterances[-1][1] if self.utterances else ""

    @property
    def _turn(self) -> list[Json]:
        return self.messages[self.utterances[-1][0] + 1 :] if self.utterances else self.messages

    @cached_property
    def round(self) -> int:
        """How many replies the model has given since `text`."""
        return sum(map(is_reply, self._turn))

    @cached_property
    def results(self) -> list[ToolResult]:
        """The tool results since `text`, preloads included."""
        return _results_in(self._turn)

    @cached_property
    def history(self) -> list[ToolResult]:
        """Every tool result, oldest first."""
        return _results_in(self.messages)

    def last(self, tool: str) -> ToolResult | None:
        return next((result for result in reversed(self.history) if result.name == tool), None)

    def refs(self, prefix: str) -> list[str]:
        """The refs of one kind (`"p"` or `"p_"`) in all results, in order, once each."""
        pattern = re.compile(rf"\b{re.escape(prefix.removesuffix('_'))}_[a-z0-9]+\b")
        return list(dict.fromkeys(ref for result in self.history for ref in pattern.findall(result.text)))


def _results_in(messages: list[Json]) -> list[ToolResult]:
    calls: dict[str, Json] = {}
    results = []
    for message in messages:
        for block in message["content"]:
            if block["type"] == "tool_use":
                calls[block["id"]] = block
            elif block["type"] == "tool_result":
                call = calls[block["tool_use_id"]]
                failed = bool(block.get("is_error")) or block.get("status") == "failed"
                text = _text_of(block.get("content") or "")
                results.append(ToolResult(call["name"], call["input"], text, failed, call["id"]))
    return results
