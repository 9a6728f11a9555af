"""The one loop: ask the model, run its calls, store the step, and go round until it has answered."""

from contextlib import nullcontext

from shophand_agent.asking import Asking
from shophand_agent.executor import Call, Executor
from shophand_agent.history import entry
from shophand_agent.interrupts import Interrupts
from shophand_agent.round import Round
from shophand_agent.screen import Screen
from shophand_agent.transcript import Transcript
from shophand_agent.words import Stopped


async def converse(asking: Asking, max_rounds: int) -> None:
    """Go on from the end of the history. The last step is left for the caller to save with the turn's ending."""
    transcript, screen = asking.transcript, asking.screen
    turn = transcript.open_turn
    assert turn
    done = sum(audited.kind == "model_call" and audited.outcome == "ok" for audited in turn.audit)
    for number in range(done + 1, max_rounds + 1):
        screen.step = number
        message = await asking.ask(with_tools=number < max_rounds, may_be_empty=bool(turn.parts))
        if blocks := message.blocks():
            transcript.append(entry("assistant", blocks))
        if not message.round.calls:
            return
        await settle(message.round, asking.executor, transcript, screen, asking.interrupts)
        if message.round.ends_turn:
            return
        await transcript.save(screen.take_parts())
    raise Stopped("too_many_rounds")


async def settle(
    calls: Round, executor: Executor, transcript: Transcript, screen: Screen, interrupts: Interrupts
) -> None:
    """Run the calls of the history's last message and record their results, also when the turn is stopped."""
    try:
        if calls.has_writes:
            await calls.join(interrupts.allowed)
            await transcript.save(screen.take_parts())
        await calls.finish(interrupts.allowed)
    except Stopped:
        executor.record(calls.calls)
        raise
    else:
        executor.record(calls.calls)
    finally:
        calls.abandon()


async def resume(executor: Executor, transcript: Transcript, screen: Screen, by: str) -> list[Call]:
    """Finish the calls that a dead process had stored. Their keys make each write take effect once.

    Nothing interrupts this: a write may have happened, and only asking again tells.
    """
    calls = Round(executor, screen)
    try:
        for block in transcript.unanswered_calls():
            calls.add(Call(block["id"], block["name"], block["input"], by), shown=not calls.has_writes)
        await calls.finish(nullcontext)
    finally:
        calls.abandon()
    executor.record(calls.calls)
    return calls.calls
