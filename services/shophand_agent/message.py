"""Assembles the model's message from stream events, passing text and calls on as they arrive."""

import re
from collections.abc import Callable
from typing import Any

import orjson

from shophand.clock import new_id
from shophand.events.audit import Usage
from shophand.model import usage_of
from shophand_agent.executor import INVALID_JSON, Call
from shophand_agent.history import Block
from shophand_agent.round import Round
from shophand_agent.screen import Screen

_VALID_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
_MAX_DEPTH = 16
_GROWS = {"thinking_delta": "thinking", "signature_delta": "signature"}


class Message:
    def __init__(self, calls: Round, screen: Screen, in_history: Callable[[str], bool]) -> None:
        self._in_history = in_history
        self.round = calls
        self.stop_reason: str | None = None
        self.usage = Usage()
        self._screen = screen
        self._blocks: list[Block] = []
        self._part = ""
        """The open block's part of the screen; empty between blocks."""
        self._call: Call | None = None
        self._arguments = ""

    def take(self, event: dict[str, Any]) -> None:
        kind = event["type"]
        if kind == "content_block_delta":
            self._grow(event["delta"])
        elif kind == "content_block_start":
            self._open(event["content_block"])
        elif kind == "content_block_stop":
            self._close()
        elif kind == "message_start":
            self.usage = usage_of(event["message"].get("usage") or {})
        elif kind == "message_delta":
            self.stop_reason = event["delta"].get("stop_reason")
            self.usage = usage_of(event.get("usage") or {}, self.usage)

    def is_unhurried(self) -> bool:
        """Whether the open block only grows what is on the screen, or is thinking, which nobody is shown."""
        if self._call:
            return self.round.is_drawn(self._call)
        return bool(self._part) and (self._blocks[-1]["type"] == "thinking" or self._screen.shows(self._part))

    def blocks(self) -> list[Block]:
        """What can be sent back. The API rejects blank text, and a message that ends in thinking."""
        blocks = [block for block in self._blocks if block["type"] != "text" or block["text"].strip()]
        while blocks and blocks[-1]["type"] not in ("text", "tool_use"):
            blocks.pop()
        return blocks

    def texts(self) -> list[Block]:
        return [block for block in self.blocks() if block["type"] == "text"]

    @property
    def is_whole(self) -> bool:
        return self._call is None

    def written_tokens(self) -> int:
        """For a stream that broke before it reported its usage."""
        return (len(orjson.dumps(self._blocks)) + len(self._arguments)) // 4

    def _open(self, block: Block) -> None:
        self._part = self._screen.part_id(len(self._blocks))
        if block["type"] == "tool_use":
            # An id or a name that the API would reject must not get into the history, where it would stay.
            taken = any(call.id == block["id"] for call in self.round.calls) or self._in_history(block["id"])
            call_id = block["id"] if _VALID_NAME.fullmatch(block["id"]) and not taken else f"call_{new_id()}"
            name = block["name"] if _VALID_NAME.fullmatch(block["name"]) else "unknown"
            self._call, self._arguments = Call(call_id, name), ""
            self.round.opened(self._call)
            block |= {"id": call_id, "name": name}
        elif block["type"] == "text":
            block = {"type": "text", "text": block["text"]}
            self._screen.text(self._part, block["text"])
        self._blocks.append(block)

    def _grow(self, delta: dict[str, Any]) -> None:
        kind, block = delta["type"], self._blocks[-1]
        if kind == "text_delta":
            block["text"] += delta["text"]
            self._screen.text(self._part, delta["text"])
        elif kind == "input_json_delta" and self._call:
            self._arguments += delta["partial_json"]
            self.round.streamed(self._call, self._arguments)
        elif field := _GROWS.get(kind):
            block[field] = block.get(field, "") + delta[field]

    def _close(self) -> None:
        call, self._call, self._part = self._call, None, ""
        if call:
            call.input = self._blocks[-1]["input"] = _parsed(self._arguments)
            self.round.closed(call)


def _parsed(arguments: str) -> dict[str, Any]:
    try:
        value = orjson.loads(arguments or "{}")
    except orjson.JSONDecodeError:
        value = None
    if isinstance(value, dict) and _is_shallow(value):
        return value
    return {INVALID_JSON: arguments[:200].encode(errors="replace").decode()}


def _is_shallow(value: Any, depth: int = _MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return True
    children = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_shallow(child, depth - 1) for child in children)
