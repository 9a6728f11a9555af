"""Loads what the turn predicts before the model is called, in parallel and under a short deadline."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from shophand.clock import derived_id, new_id
from shophand.errors import Refusal
from shophand.telemetry import log
from shophand_agent.context import sent_note
from shophand_agent.executor import Call, Executor
from shophand_agent.refs import Mention
from shophand_agent.results import Result, render
from shophand_agent.tools import Loaded, Preload, Withdrawn


@dataclass
class Preloaded:
    calls: list[Call] = field(default_factory=list)
    withdrawn: set[str] = field(default_factory=set)


def fingerprint(result: Result) -> str:
    """Equal for two results that would tell the model the same."""
    return derived_id(render(Result(result.data), 10**9, lambda mention: "/".join(mention.ids)))[:12]


def own_call(executor: Executor, loaded: Loaded, prefix: str = "pre") -> Call:
    refs = executor.context.refs
    arguments = {name: refs.issue(it) if isinstance(it, Mention) else it for name, it in loaded.input.items()}
    return Call(f"{prefix}_{new_id()[:12]}", loaded.tool, arguments, by="server", result=loaded.result)


async def preload(executor: Executor, preloads: Sequence[Preload], seconds: float) -> Preloaded:
    found = Preloaded()
    deadline = asyncio.get_running_loop().time() + seconds
    for calls in await asyncio.gather(*(_load(executor, it, deadline, found.withdrawn) for it in preloads)):
        found.calls += calls
    return found


async def _load(executor: Executor, source: Preload, deadline: float, withdrawn: set[str]) -> list[Call]:
    calls = []
    try:
        async with asyncio.timeout_at(None if source.required else deadline):
            for loaded in await source.predict(executor.context):
                if isinstance(loaded, Withdrawn):
                    withdrawn |= loaded.tools
                elif loaded.tool in executor.tools and (call := await _run(executor, loaded)):
                    calls.append(call)
    except Exception as error:
        if source.required:
            raise
        if not isinstance(error, TimeoutError | Refusal):
            log.exception("preload failed")
    return calls


async def _run(executor: Executor, loaded: Loaded) -> Call | None:
    call = own_call(executor, loaded)
    if call.name in executor.context.runtime.switches.of(executor.context.shop).tools_off:
        return None
    result = call.result or await executor.run(call)
    if result.refused:
        return None
    if loaded.only_if_new:
        note, mark = sent_note(call.name, derived_id(str(call.input))[:8]), fingerprint(result)
        if executor.context.notes.get(note) == mark:
            return None
        call.result = replace(result, notes={**result.notes, note: mark})
    return call
