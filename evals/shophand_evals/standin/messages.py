"""The API's rules for the system prompt and the messages."""

import re
from collections.abc import Set

from shophand_evals.standin.parameters import require_beta
from shophand_evals.standin.rejection import Json, Rejected, check_fields, listed
from shophand_evals.standin.schemas import TOOL_NAME

THINKING = ("thinking", "redacted_thinking")
_MOST_MESSAGES = 100_000
_CALL_ID = re.compile(r"[a-zA-Z0-9_-]+")
_FIELDS: dict[str, tuple[set[str], set[str]]] = {
    "text": ({"type", "text"}, {"cache_control", "citations"}),
    "image": ({"type", "source"}, {"cache_control"}),
    "document": ({"type", "source"}, {"cache_control", "citations", "context", "title"}),
    "thinking": ({"type", "thinking", "signature"}, set()),
    "redacted_thinking": ({"type", "data"}, set()),
    "tool_use": ({"type", "id", "name", "input"}, {"cache_control", "caller", "toolset_name"}),
    "tool_result": (
        {"type", "tool_use_id"},
        {"cache_control", "content", "is_error", "status", "toolset_name"},
    ),
    "tool_reference": ({"type", "tool_name"}, {"cache_control"}),
}
_BLOCKS_OF = {
    "user": ("text", "tool_result", "image", "document"),
    "assistant": ("text", "tool_use", *THINKING),
    "system": ("text",),
}
_BLOCKS_OF_A_RESULT = ("text", "image", "document", "tool_reference")


def read_system(body: Json) -> list[Json]:
    return _read_blocks(body.get("system") or [], "system", _BLOCKS_OF["system"])


def read_messages(body: Json, betas: Set[str]) -> list[Json]:
    """The messages as the model sees them: content as blocks, and neighbours of one role combined."""
    sent = listed(body["messages"], "messages")
    if not 0 < len(sent) <= _MOST_MESSAGES:
        raise Rejected(f"messages: from 1 to {_MOST_MESSAGES} messages are required")
    messages: list[Json] = []
    for index, message in enumerate(sent):
        blocks = _read_message(message, f"messages.{index}", betas)
        if messages and messages[-1]["role"] == message["role"]:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": message["role"], "content": blocks})
    _check_order(messages)
    _check_calls(messages, {tool["name"] for tool in body.get("tools", ())})
    return messages


def _read_message(message: Json, path: str, betas: Set[str]) -> list[Json]:
    role = message.get("role")
    if role not in _BLOCKS_OF:
        raise Rejected(f"{path}.role: Input should be 'user', 'assistant' or 'system'")
    check_fields(message, path, {"role", "content"}, {"clear_at"} if role == "system" else set())
    if not message["content"]:
        raise Rejected(f"{path}: all messages must have non-empty content")
    blocks = _read_blocks(message["content"], f"{path}.content", _BLOCKS_OF[role])
    if "clear_at" in message:
        require_beta("mid-conversation-system-clear-at-2026-08-21", betas, f"{path}.clear_at")
        if any(block.get("cache_control") for block in blocks):
            raise Rejected(f"{path}: cache_control cannot be set on a message with clear_at")
    return blocks


def _read_blocks(content: object, path: str, kinds: tuple[str, ...]) -> list[Json]:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else list(listed(content, path))
    for index, block in enumerate(blocks):
        here, kind = f"{path}.{index}", block.get("type")
        if kind not in kinds:
            raise Rejected(f"{here}.type: Input should be one of {', '.join(kinds)}")
        check_fields(block, here, *_FIELDS[kind])
        if kind == "text" and not block["text"].strip():
            raise Rejected(f"{here}: text content blocks must contain non-whitespace text")
        if kind == "tool_use":
            _check_call(block, here)
        elif kind == "tool_result":
            _check_result(block, here)
    return blocks


def _check_call(block: Json, path: str) -> None:
    if not _CALL_ID.fullmatch(block["id"]):
        raise Rejected(f"{path}.id: String should match pattern '^{_CALL_ID.pattern}$'")
    if not TOOL_NAME.fullmatch(block["name"]):
        raise Rejected(f"{path}.name: String should match pattern '^{TOOL_NAME.pattern}$'")
    if not isinstance(block["input"], dict):
        raise Rejected(f"{path}.input: Input should be an object")


def _check_result(block: Json, path: str) -> None:
    if "status" in block and "is_error" in block:
        raise Rejected(f"{path}: status and is_error cannot both be set")
    parts = _read_blocks(block.get("content") or [], f"{path}.content", _BLOCKS_OF_A_RESULT)
    if block.get("is_error") and {part["type"] for part in parts} != {"text"}:
        raise Rejected(f"{path}: content must be non-empty text when is_error is true")


def _check_order(messages: list[Json]) -> None:
    roles = [None, *(message["role"] for message in messages), None]
    for index, message in enumerate(messages):
        before, role, after = roles[index : index + 3]
        if role == "system" and (before != "user" or after == "user"):
            raise Rejected(
                f"messages.{index}: a system message must follow a user message, "
                "and be last or precede an assistant message"
            )
        if role == "assistant" and message["content"][-1]["type"] in THINKING:
            raise Rejected(f"messages.{index}: the final block of an assistant message cannot be thinking")
    if messages[-1]["role"] == "assistant":
        raise Rejected("messages: prefill is not supported; the conversation must end with a user message")


def _check_calls(messages: list[Json], tools: Set[str]) -> None:
    seen: set[str] = set()
    unanswered: set[str] = set()
    for index, message in enumerate(messages):
        blocks = message["content"]
        for position, block in enumerate(blocks):
            if block["type"] == "tool_result":
                path = f"messages.{index}.content.{position}"
                if position and blocks[position - 1]["type"] != "tool_result":
                    raise Rejected(f"{path}: tool_result blocks must come before any other content")
                if block["tool_use_id"] not in unanswered:
                    raise Rejected(
                        f"{path}: unexpected tool_use_id {block['tool_use_id']}; each tool_result must "
                        "answer a tool_use of the previous message, once"
                    )
                unanswered.remove(block["tool_use_id"])
                _check_tool_references(block, tools, path)
        if unanswered:
            raise Rejected(
                f"messages.{index - 1}: tool_use ids were found without tool_result blocks "
                f"immediately after: {', '.join(sorted(unanswered))}"
            )
        for block in blocks:
            if block["type"] == "tool_use":
                if block["id"] in seen:
                    raise Rejected(f"messages.{index}: tool_use ids must be unique: {block['id']}")
                seen.add(block["id"])
                unanswered.add(block["id"])


def _check_tool_references(result: Json, tools: Set[str], path: str) -> None:
    if isinstance(result.get("content"), list):
        for part in result["content"]:
            if part["type"] == "tool_reference" and part["tool_name"] not in tools:
                raise Rejected(f"{path}: tool_reference {part['tool_name']!r} is not among the tools")
