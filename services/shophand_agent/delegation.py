"""Runs a delegate: the same loop on a history and refs of its own, with read-only tools and a budget."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field

from shophand.conversations import Step
from shophand.errors import Refusal
from shophand.fencing import clean
from shophand.settings.agent import ModelChoice
from shophand_agent import loop
from shophand_agent.asking import Asking
from shophand_agent.context import ToolContext
from shophand_agent.executor import Executor
from shophand_agent.history import blocks_of, entry, text_block
from shophand_agent.interrupts import Interrupts
from shophand_agent.profiles import release_of
from shophand_agent.refs import Ref
from shophand_agent.releases import Release
from shophand_agent.results import Result
from shophand_agent.screen import Screen
from shophand_agent.skills import read_markdown
from shophand_agent.tools import EVERYONE, PROMPTS, Args, Delegate, Tool, tool
from shophand_agent.transcript import Transcript
from shophand_agent.words import Stopped
from shophand_agent.workshop import Workshop

_REPORT = "report"


class Report(Args):
    answer: str = Field(max_length=800)
    evidence: list[Annotated[str, Field(max_length=300)]] = Field(default_factory=list, max_length=6)
    """The figures or quotations that it rests on, each with its source"""
    confidence: Literal["high", "medium", "low"]


@tool(roles=EVERYONE)
async def report(turn: ToolContext, args: Report) -> Result:
    """Hand in your result. This ends your work."""
    return Result(notes={_REPORT: args.model_dump()}, ends=True)


class _ProgressOnly(Screen):
    """The person sees what a delegate is doing, and nothing that it says."""

    def __init__(self, workshop: Workshop, turn: ToolContext, parent: Screen) -> None:
        super().__init__(workshop.runtime.bus, turn.request, 0)
        self._parent = parent
        self._firsts.clear()

    def progress(self, tool: str, text: str) -> None:
        self._parent.progress(tool, text)

    def _emit(self, kind: type[Any], **fields: Any) -> None:
        pass


async def run_delegate(
    workshop: Workshop,
    parent: Executor,
    screen: Screen,
    turn: ToolContext,
    delegate: Delegate,
    task: str,
    about: Sequence[Ref],
) -> Result:
    """Only the report comes back. No ref that the delegate was given by its reads is valid outside it."""
    settings = workshop.runtime.settings
    budget = settings.agent.delegates
    shared = [parent.tools[name] for name in delegate.uses if name in parent.tools]
    tools = {it.name: it for it in (*shared, *delegate.tools, report) if it.effect == "read"}
    release = _release(delegate, tuple(tools.values()), getattr(settings.model, turn.actor.role))

    own = Transcript(turn.request.conversation, [], _keep_in_memory)
    await own.claim(turn.request)
    own.open_segment("delegate", release=release.id, model=release.choice.name)
    own.refs.restore({ref.text: list(ref.ids) for ref in about})
    subjects = f"\nAbout: {', '.join(ref.text for ref in about)}" if about else ""
    own.append(entry("user", [text_block(clean(task) + subjects), turn.situation()], opens_turn=True))
    context = replace(turn, refs=own.refs, notes=own.notes, tools=frozenset(tools), delegate=None)
    quiet = _ProgressOnly(workshop, turn, screen)
    executor, interrupts = Executor(context, tools, own), Interrupts(budget.seconds)
    asking = Asking(workshop, release, executor, quiet, interrupts, payer=parent.transcript)
    try:
        await loop.converse(asking, budget.rounds, budget.tokens)
    except Stopped as stop:
        raise Refusal(
            stop.code, "The delegate did not finish. Answer from your own tools, or ask something narrower."
        ) from None
    finally:
        await own.save(quiet.take_parts())
        for audited in own.open_turn.audit if own.open_turn else ():
            parent.transcript.audit(
                audited.model_copy(update={"details": audited.details | {"delegate": delegate.name}})
            )
    return Result(own.notes.get(_REPORT) or {"answer": _last_words(own), "confidence": "low"})


@cache
def _release(delegate: Delegate, tools: tuple[Tool, ...], choice: ModelChoice) -> Release:
    system = "\n".join(map(read_markdown, (delegate.prompt, PROMPTS / "delegate.md")))
    return release_of(delegate.name, system, tools, {}, choice)


def _last_words(transcript: Transcript) -> str:
    """For a delegate that ran out of budget, and so answered without the tool."""
    return clean(" ".join(block.get("text", "") for block in blocks_of(transcript.entries[-1])), 1500)


async def _keep_in_memory(_: Step, _wait: bool) -> None:
    """A delegate only reads, so after a crash it simply runs again."""
