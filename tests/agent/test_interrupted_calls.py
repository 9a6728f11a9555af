"""A turn that stops between a call and its result leaves a history that the next request can be built on."""

import asyncio

from shophand_evals.standin import ByRound
from tests.agent.stall import add, search, stock
from tests.support.agent import open_shop


def hanging(reached):
    async def hook(*_):
        reached.set()
        await asyncio.Event().wait()

    return hook


async def test_a_cancel_during_a_read_and_during_a_write_that_hangs_leaves_each_call_a_true_result(
    settings, model, hooks
):
    async with open_shop(settings.changed(agent={"write_timeout": 1}), model, listings=stock()) as shop:
        for point in ("search", "set_line"):
            hooks.clear()
            hooks[point], model.driver = (
                hanging(reached := asyncio.Event()),
                ByRound(search(), add(), "Done."),
            )
            request = await shop.send("a trowel")
            await reached.wait()
            await shop.cancel(request)
            assert (await shop.answer(request)).ended.outcome == "cancelled"
        assert (await shop.ask("well?", "Not sure.")).text == "Not sure."
    # The stand-in has rejected no request, so every call has its result.
    assert shop.result("add_to_cart").data["refused"] == "outcome_unknown"
