"""The tool calls of one message: which start early, which wait, and what they show."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Any

from shophand.cards import CartCard
from shophand_agent.executor import Call, Executor
from shophand_agent.presenting import Drafting
from shophand_agent.results import refused
from shophand_agent.screen import Screen

MAX_CALLS = 20

Interruptible = Callable[[], AbstractAsyncContextManager[None]]


class Round:
    """Reads start as their arguments close, unless a write precedes them. Writes wait for `finish`."""

    def __init__(self, executor: Executor, screen: Screen) -> None:
        self.calls: list[Call] = []
        self._executor = executor
        self._screen = screen
        self._waiting: list[Call] = []
        self._tasks: list[asyncio.Task[Any]] = []
        self._drafts: dict[str, Drafting] = {}
        self._last_presentation: asyncio.Task[None] | None = None

    @property
    def has_writes(self) -> bool:
        return bool(self._waiting)

    @property
    def ends_turn(self) -> bool:
        """Whether it holds only presentations, one of them final, and nothing was wrong or had changed."""
        if any(call.result and call.result.ends for call in self.calls):
            return True
        return any(call.input.get("final") is True for call in self.calls) and all(
            self._presents(call) and call.result and call.result.settled and not call.result.refused
            for call in self.calls
        )

    def is_drawn(self, call: Call) -> bool:
        return call.id in self._drafts and self._screen.shows(self._part(call))

    def opened(self, call: Call) -> None:
        self.calls.append(call)
        if len(self.calls) > MAX_CALLS:
            call.result = refused(
                "too_many_calls", f"At most {MAX_CALLS} calls at once. This one was not run."
            )
        elif self._presents(call) and not self._waiting:
            self._start(call)

    def streamed(self, call: Call, arguments: str) -> None:
        if drafting := self._drafts.get(call.id):
            drafting.feed(arguments)

    def closed(self, call: Call) -> None:
        if call.id in self._drafts:
            self._drafts[call.id].close()
        elif call.result is None and (self._waiting or self._executor.writes(call)):
            self._waiting.append(call)
        elif call.result is None:
            self._start(call)

    def add(self, call: Call, *, shown: bool = False) -> None:
        """A call whose arguments are complete. If a read's card is `shown` already, it is not shown again."""
        if shown and not self._executor.writes(call):
            self.calls.append(call)
            self._spawn(self._executor.run(call))
            return
        self.opened(call)
        self.closed(call)

    async def finish(self, interruptible: Interruptible) -> None:
        """Run what is left, in order. A write that has started is never interrupted."""
        for call in self._waiting:
            if self._executor.writes(call):
                await self.join(interruptible)
                await self._run(call)
            else:
                self._start(call, closed=True)
        await self.join(interruptible)

    async def join(self, interruptible: Interruptible) -> None:
        """Wait for the calls that have started."""
        async with interruptible():
            for task in self._tasks:
                await task

    def abandon(self) -> None:
        """Stop the reads and presentations that are still running, and take back their half-drawn cards."""
        for task in self._tasks:
            if not task.cancel() and not task.cancelled():
                task.exception()
        unfinished = [self._part(call) for call in self.calls if call.result is None]
        self._screen.retract([*unfinished, *(f"{part}.words" for part in unfinished)])

    def _presents(self, call: Call) -> bool:
        tool = self._executor.tools.get(call.name)
        return tool is not None and tool.effect == "present"

    def _part(self, call: Call) -> str:
        return self._screen.part_id(f"c{self.calls.index(call)}")

    def _start(self, call: Call, *, closed: bool = False) -> None:
        if not self._presents(call):
            self._spawn(self._run(call))
            return
        drafting = self._drafts[call.id] = Drafting(call, self._executor, self._screen, self._part(call))
        if closed:
            drafting.close()
        self._last_presentation = self._spawn(self._present(call, drafting, self._last_presentation))

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._tasks.append(asyncio.create_task(work))
        return self._tasks[-1]

    async def _present(self, call: Call, drafting: Drafting, previous: asyncio.Task[None] | None) -> None:
        if previous:  # Cards reach the screen in the order in which the model wrote them.
            await previous
        await drafting.follow()
        await self._run(call)
        drafting.finish()
        if call.result and not call.result.settled and call.input.get("message"):
            note = f"{call.result.note or ''} Your closing words were not shown; write them again."
            call.result = replace(call.result, note=note.strip())

    async def _run(self, call: Call) -> None:
        result = await self._executor.run(call, self._screen.progress)
        if result.card:
            part = self._screen.part_id(result.slot) if result.slot else self._part(call)
            self._screen.card(part, result.card, complete=True)
            if isinstance(result.card, CartCard) and self._executor.writes(call):
                self._screen.cart(result.card)
