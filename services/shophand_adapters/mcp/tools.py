"""The gates in front of a shop's own tools. They hold whoever asks: the agent's word is not taken for them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson
from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError, create_model

from shophand.backend.changes import Approved, Line, Preview, Written
from shophand.backend.contract import Caller
from shophand.backend.permissions import require
from shophand.backend.shop_tools import PERMISSION, ShopActions, ShopTool, ShopTools, ToolCall, ToolOutput
from shophand.clock import derived_id
from shophand.errors import Refusal, explain
from shophand_adapters.calls import outcome_unknown
from shophand_adapters.mcp.server import McpServer, NotSent, Outcome

CALLER_META = "shophand/caller"
MAX_RESULT_CHARS = 100_000
MAX_DEPTH = 12
_MAX_ERROR_CHARS = 400


class Mounted:
    def __init__(self, name: str, tool: ShopTool, server: McpServer) -> None:
        self.tool, self.server = tool, server
        self.remote_name = tool.remote_name or name
        self._input: type[BaseModel] = create_model(
            name, __config__=ConfigDict(extra="forbid"), **tool.fields()
        )

    def admit(self, caller: Caller, call: ToolCall) -> dict[str, Any]:
        """The checked arguments. Raises `Refusal`."""
        actor, tool = caller.actor, self.tool
        # Nothing tells a tool to keep to one seller's things.
        if actor.role not in tool.roles or actor.seller:
            raise Refusal("forbidden", "This tool is not for this person.")
        if actor.role == "staff":
            for permission in filter(None, (PERMISSION, tool.permission)):
                require(actor, permission)
        if actor.guest and (tool.person_argument or not tool.read_only):
            raise Refusal("sign_in", "This needs the shopper to be signed in. Ask them to sign in first.")
        try:
            return self._input.model_validate(call.arguments).model_dump(by_alias=True, exclude_none=True)
        except ValidationError as error:
            raise Refusal("invalid_input", explain(error)) from None

    async def run(self, caller: Caller, call: ToolCall) -> Outcome:
        arguments = self.admit(caller, call)
        if self.tool.person_argument:
            arguments[self.tool.person_argument] = caller.actor.id
        meta = {CALLER_META: caller.model_dump(mode="json")}
        return await self.server.call(self.remote_name, arguments, meta, probe=not self.tool.read_only)


class McpTools(ShopTools, ShopActions):
    def __init__(self, mounted: Mapping[str, Mounted]) -> None:
        self.mounted = mounted

    async def read(self, caller: Caller, call: ToolCall) -> ToolOutput:
        outcome = await self._named(call, read_only=True).run(caller, call)
        if outcome.failed:
            raise _tool_error(outcome)
        if len(outcome.structured or outcome.text) > MAX_RESULT_CHARS:
            raise Refusal(
                "too_large", f"The tool's answer is over {MAX_RESULT_CHARS:,} characters. Ask for less."
            )
        return ToolOutput(result=_records(outcome.structured or outcome.text))

    async def preview(self, caller: Caller, call: ToolCall) -> Preview:
        mounted, actor = self._named(call, read_only=False), caller.actor
        arguments = mounted.admit(caller, call)
        # The target is what gets locked: a call whose outcome is unknown blocks its own repeat, and no other.
        whose = actor.person if actor.role == "shopper" or mounted.tool.person_argument else ""
        target = f"tool:{derived_id(call.tool, whose, json.dumps(arguments, sort_keys=True))}"
        title = call.tool.replace("_", " ").replace("-", " ").capitalize()
        shown = {name: str(it) if isinstance(it, float) else it for name, it in arguments.items()}
        lines = [
            Line(target=target, field=name, label=title, after=value)
            for name, value in (shown or {"call": call.tool}).items()
        ]
        if money := mounted.tool.money:
            carrier = next((line for line in lines if line.field == money.per), lines[0])
            setattr(carrier, "refund" if money.pays else "charge", money.of(arguments))
        return Preview(title=title, lines=lines, note=mounted.tool.description)

    async def apply(self, caller: Caller, approved: Approved[ToolCall]) -> Written:
        mounted = self._named(approved.request, read_only=False)
        try:
            outcome = await mounted.run(caller, approved.request)
        except NotSent:
            raise Refusal("not_sent", "The shop's system could not be reached. Ask again later.") from None
        if outcome.failed:
            raise _tool_error(outcome) if mounted.tool.errors_change_nothing else outcome_unknown()
        return Written()

    def _named(self, call: ToolCall, *, read_only: bool) -> Mounted:
        mounted = self.mounted.get(call.tool)
        if mounted is None or (mounted.tool.read_only and not read_only):
            raise Refusal("not_found", "The shop has no such tool.")
        if read_only and not mounted.tool.read_only:
            raise Refusal("needs_approval", "This tool runs only as an approved change. Stage one.")
        return mounted


def _tool_error(outcome: Outcome) -> Refusal:
    return Refusal("tool_error", outcome.text[:_MAX_ERROR_CHARS] or "The tool failed, and did not say why.")


def _records(text: str) -> JsonValue:
    """JSON as data, so that a long list can be cut by whole records. Anything else stays text."""
    with suppress(ValueError, TypeError, RecursionError):
        value: JsonValue = json.loads(text)
        orjson.dumps(value)  # It refuses what could not be sent on, such as a number of 30 digits.
        if isinstance(value, dict | list) and _is_shallow(value, MAX_DEPTH):
            return value
    return text.encode(errors="replace").decode()


def _is_shallow(value: JsonValue, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_shallow(it, depth - 1) for it in inner)
