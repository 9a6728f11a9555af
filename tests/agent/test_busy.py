import asyncio

from shophand.events.conversation import TURNS
from shophand_evals.standin import ByRound, Reply, Wait
from tests.support.agent import open_shop


async def test_a_turn_that_ended_as_busy_does_not_run_when_it_is_delivered_again(settings, model):
    async def deliver_again(shop):
        shop.events.clear()
        await shop.bus.publish(TURNS, late)
        return (await shop.answer(late)).ended.code

    settings, go_on = settings.changed(agent={"max_waiting": 1}), asyncio.Event()
    model.driver = ByRound(Reply(Wait(go_on), "Here."))
    async with open_shop(settings, model, listings=[]) as shop:
        _, second, late = [await shop.send(text) for text in ("first", "second", "late")]
        assert (await shop.answer(late)).ended.code == "busy"
        go_on.set()
        await shop.answer(second)
        assert await deliver_again(shop) == "busy"
    async with open_shop(settings, model, listings=[]) as another_process:
        assert await deliver_again(another_process) == "busy"
    assert [prompt.text for prompt in model.prompts] == ["first", "second"]
