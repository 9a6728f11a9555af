import pytest

from shophand.identity import Actor
from tests.packs.shops import pack_shop
from tests.support.agent import BOSS


@pytest.mark.parametrize("pack", ["travel", "telecom"])
async def test_whatever_a_demo_suggests_gives_a_card(settings, model, pack):
    async with pack_shop(settings, model, pack) as shop:
        for actor in (Actor(id="demo"), BOSS):
            for hello in ("What can you do?", "Что ты умеешь?"):
                [suggested] = (await shop.ask(hello, actor=actor, conversation=actor.id)).cards
                for number, words in enumerate(suggested["replies"][:3]):
                    answer = await shop.ask(
                        words, actor=actor, conversation=f"{actor.id}{len(hello)}{number}"
                    )
                    assert {card["kind"] for card in answer.cards} - {"replies"}, (words, answer.text)
