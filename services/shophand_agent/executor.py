"""The gates that every tool call passes, whoever makes it, and the storing of its result."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from shophand import metrics, store
from shophand.errors import Outage, Refusal, explain
from shophand.events.audit import AuditEntry
from shophand.fencing import clean
from shophand.telemetry import log, tracer
from shophand_agent.context import SEEN, ToolContext, unanswered
from shophand_agent.history import Block, entry
from shophand_agent.refs import Mention
from shophand_agent.results import Result, refused, render
from shophand_agent.tools import Args, Tool
from shophand_agent.transcript import Transcript

INVALID_JSON = "INVALID_JSON"
"""The one key of a stored call whose arguments were not a JSON object."""
FAULT = "fault"
"""The audit detail that names what a tool raised: a bug of ours, or of whoever wrote the tool."""

_BROKEN = refused("internal", "This tool failed, through no fault of yours. Say so; do not guess.")


@dataclass(eq=False)
class Call:
    id: str
    name: str
    input: dict[str, Any] = field(default_factory=dict)
    by: str = "model"
    """Or `button`, or `server`."""
    resumed: bool = False
    result: Result | None = None
    ms: float = 0
    memo: dict[Any, Any] = field(default_factory=dict)

    def block(self) -> Block:
        return {"type": "tool_use", "id": self.id, "name": self.name, "input": self.input}


class Executor:
    def __init__(self, context: ToolContext, tools: Mapping[str, Tool], transcript: Transcript) -> None:
        self.context = context
        self.tools = tools
        self.transcript = transcript

    def writes(self, call: Call) -> bool:
        return call.name in self.tools and self.tools[call.name].effect == "write"

    def context_for(self, call: Call) -> ToolContext:
        return replace(self.context, call_id=call.id, memo=call.memo)

    def admit(self, call: Call) -> Tool:
        """The tool, if this person may use it in this way. Raises `Refusal`."""
        tool, actor = self.tools.get(call.name), self.context.actor
        if tool is None or (call.by == "button" and not tool.button):
            raise Refusal("unknown_tool", "There is no such tool here. Use one from your list.")
        if tool.signed_in and actor.guest:
            raise Refusal("sign_in", "This needs the shopper to be signed in. Ask them to sign in first.")
        if tool.permission and actor.role == "staff" and not actor.may(tool.permission):
            raise Refusal("forbidden", f"This person lacks the {tool.permission} permission. Tell them so.")
        switches = self.context.runtime.switches.of(self.context.shop)
        if tool.name in switches.tools_off and not call.resumed:
            raise Refusal("switched_off", "The shop has switched this off for now. Tell the person so.")
        if tool.effect == "write" and not call.resumed:
            switches.check_writes()
        return tool

    def check(self, call: Call) -> tuple[Tool, Args]:
        """The admitted tool and its arguments, with every ref resolved. Raises `Refusal`."""
        tool = self.admit(call)
        if INVALID_JSON in call.input:
            raise Refusal("invalid_json", "The arguments were not a valid JSON object. Make the call again.")
        if call.by == "button" and "message" in call.input:  # It would be shown as the assistant's words.
            raise Refusal("bad_arguments", "message: a button has no closing words")
        try:
            return tool, tool.input.model_validate(call.input, context=self.context.refs)
        except ValidationError as error:
            bad_ref = any(fault["type"] == "bad_ref" for fault in error.errors())
            raise Refusal("bad_ref" if bad_ref else "bad_arguments", explain(error)) from None

    async def run(self, call: Call, announce: Callable[[str, str], None] | None = None) -> Result:
        """Set and return the call's result. Only an outage of our own servers is raised."""
        began = time.monotonic()
        try:
            tool, args = self.check(call)
            if announce and tool.progress:
                words = {name: clean(str(value or ""), 60) for name, value in args}
                announce(tool.name, tool.progress.say(self.context.request.locale, **words))
            about = {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": tool.name,
                "gen_ai.tool.call.id": call.id,
            }
            with tracer.start_as_current_span(
                f"execute_tool {tool.name}", attributes=about, record_exception=False
            ):
                call.result = await tool.handler(self.context_for(call), args)
        except Refusal as refusal:
            call.result = refused(refusal.code, refusal.message)
        except Exception as error:
            if isinstance(error, Outage) or store.is_outage(error):
                raise
            if isinstance(error, TimeoutError):
                call.result = self.unanswered(call)
            else:
                log.exception("tool failed", tool=call.name)
                broken = self.unanswered(call) if self.writes(call) else _BROKEN
                call.result = replace(broken, audit={FAULT: type(error).__name__})
        call.ms = (time.monotonic() - began) * 1000
        return call.result

    def unanswered(self, call: Call) -> Result:
        """The result of a call that was begun and gave none. A write may have happened."""
        refusal = unanswered(reads=not self.writes(call))
        return refused(refusal.code, refusal.message)

    def record(self, calls: Sequence[Call]) -> None:
        """Add the results of a stored message's calls to the history, issuing the refs that they show."""
        self.transcript.append(entry("user", [self._result_block(call) for call in calls]))

    def record_own(self, calls: Sequence[Call]) -> None:
        """Add calls that the model did not make, with their results."""
        if calls:
            self.transcript.append(entry("assistant", [call.block() for call in calls]))
            self.record(calls)

    def _result_block(self, call: Call) -> Block:
        result = call.result or refused("not_run", "The turn ended before this call ran. It changed nothing.")
        limit = self.context.runtime.settings.agent.max_result_chars
        content = render(result, limit, self._issue)
        self.transcript.note(result.notes)
        name, outcome = call.name if call.name in self.tools else "unknown", result.refused or "ok"
        details = {"by": call.by, **result.audit}
        self.transcript.audit(
            AuditEntry(kind="tool_call", name=name, outcome=outcome, ms=round(call.ms, 1), details=details)
        )
        label = "failed" if FAULT in details else "refused" if result.refused else "ok"
        metrics.TOOL.labels(name, label).observe(call.ms / 1000)
        block: Block = {"type": "tool_result", "tool_use_id": call.id, "content": content}
        return block | {"is_error": True} if result.refused else block

    def _issue(self, mention: Mention) -> str:
        ref = self.context.refs.issue(mention)
        if mention.seen:
            self.transcript.note({SEEN + ref: mention.seen})
        return ref
