"""The one loop: ask the model, run its calls, store the step, and go round until it has answered."""

import math
from contextlib import nullcontext

from shophand_agent.asking import Asking
from shophand_agent.executor import Call, Executor
from shophand_agent.history import entry
from shophand_agent.interrupts import Interrupts
from shophand_agent.round import Round
from shophand_agent.screen import Screen
from shophand_agent.words import Stopped


async def converse(asking: Asking, max_rounds: int, max_tokens: float = math.inf) -> None:
    """Go on from the end of the history. The last step is left for the caller to save with the turn's ending."""
    transcript, screen = asking.transcript, asking.screen
    turn = transcript.open_turn
    assert turn
    while True:
        own = [it for it in turn.audit if it.kind == "model_call" and "delegate" not in it.details]
        screen.step = sum(it.outcome == "ok" for it in own) + 1
        if screen.step > max_rounds:
            raise Stopped("too_many_rounds")
        tokens = sum(it.usage.prompt + it.usage.output for it in own if it.usage)
        is_last = screen.step == max_rounds or tokens >= max_tokens
        message = await asking.ask(with_tools=not is_last, may_be_empty=bool(turn.parts))
        if blocks := message.blocks():
            transcript.append(entry("assistant", blocks))
        if not message.round.calls:
            return
        await settle(message.round, asking.executor, screen, asking.interrupts)
        if message.round.ends_turn:
            return
        # A crash may cost a round of reads. The outcome of a write is never left to be asked for again.
        await transcript.save(screen.take_parts(), wait=message.round.has_writes)
        del message  # Its results are much of what a turn holds in memory, and the history has them now.


async def settle(calls: Round, executor: Executor, screen: Screen, interrupts: Interrupts) -> None:
    """Run the calls of the history's last message and record their results, also when the turn is stopped."""
    try:
        if calls.has_writes:
            await calls.join(interrupts.allowed)
            await executor.transcript.save(screen.take_parts())
        await calls.finish(interrupts.allowed)
    except Stopped:
        executor.record(calls.calls)
        raise
    else:
        executor.record(calls.calls)
    finally:
        calls.abandon()


async def resume(executor: Executor, screen: Screen, by: str) -> list[Call]:
    """Finish the calls that a dead process had stored. Their keys make each write take effect once.

    Nothing interrupts this, not even an off switch: a write may have happened, and only asking again tells.
    """
    calls = Round(executor, screen)
    try:
        for block in executor.transcript.unanswered_calls():
            call = Call(block["id"], block["name"], block["input"], by, resumed=True)
            calls.add(call, shown=not calls.has_writes)
        await calls.finish(nullcontext)
    finally:
        calls.abandon()
    executor.record(calls.calls)
    return calls.calls
