"""`shophand switch`, as the agent follows it."""

import json

import pytest

from shophand.errors import SetupError
from shophand_cli import switching
from tests.agent.stall import add, quantities, search, stock
from tests.support.agent import open_shop


@pytest.fixture
def switch(settings, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOPHAND_MONGODB__URL", settings.mongodb.url.get_secret_value())
    monkeypatch.setenv("SHOPHAND_MONGODB__DATABASE", settings.mongodb.database)

    async def run(shop, command, *arguments, **options):
        await command(tmp_path, None, *arguments, **options)
        await shop.runtime.switches.refresh()

    return run


async def test_a_tool_or_all_writes_are_refused_without_a_change_to_the_request(shop, switch):
    await switch(shop, switching.turn, "writes", off=True)
    await shop.ask("x", search(), add(), "Paused.")
    assert shop.result("add_to_cart").data["refused"] == "switched_off"
    await switch(shop, switching.turn, "writes", off=False)
    await switch(shop, switching.turn, "tool:search_products", off=True)
    await shop.ask("x", search(), add(), "Added.")
    assert shop.result("search_products").data["refused"] == "switched_off"
    assert await quantities(shop) == {"Garden trowel": 1}
    assert shop.model.accounts.rewritten == 0
    with pytest.raises(SetupError, match=r"no tool 'serch'.*search_products"):
        await switch(shop, switching.turn, "tool:serch", off=True)


async def test_a_skill_that_is_switched_off_leaves_conversations_that_had_loaded_it(shop, switch):
    await shop.ask("compare two gifts", "Sure.")
    await switch(shop, switching.turn, "skill:gifts", off=True)
    await shop.ask("another gift", "Sure.")
    assert [result.input["name"] for result in shop.model.prompts[-1].history] == ["compare-and-substitute"]


async def test_a_shop_that_is_off_calls_no_model(shop, switch):
    await switch(shop, switching.turn, "shop", off=True)
    assert (await shop.ask("hello")).ended.code == "switched_off"
    await switch(shop, switching.turn, "shop", off=False)
    assert (await shop.ask("hello", "Hi.")).text == "Hi."


async def test_a_release_goes_to_a_share_first_and_can_be_rolled_back(settings, model, switch, capsys):
    model.driver = lambda prompt: prompt.model[7:11]

    async def models(shop, batch, count=1):
        return [(await shop.ask("hi", conversation=f"{batch}{n}")).text for n in range(count)]

    async with open_shop(settings, model, listings=stock()) as shop:
        await switch(shop, switching.share, 0)
    async with open_shop(
        settings.changed(model={"shopper": {"name": "claude-opus-5-6"}}), model, listings=[]
    ) as shop:
        assert await models(shop, "frozen", 3) == ["sonn"] * 3
        await switch(shop, switching.share, 30)
        assert 2 <= (await models(shop, "share", 20)).count("opus") <= 10
        await switch(shop, switching.show, True)
        states = [(it["model"], it["state"]) for it in json.loads(capsys.readouterr().out)["releases"]]
        assert {("claude-opus-5-6", "30%"), ("claude-sonnet-5-6", "70%")} <= set(states)
        await switch(shop, switching.promote)
        assert await models(shop, "live") + await models(shop, "frozen") == ["opus", "sonn"]
        await switch(shop, switching.roll_back, withdraw=False)
        assert await models(shop, "live") + await models(shop, "new") == ["opus", "sonn"]
        await switch(shop, switching.roll_back, withdraw=True)
        assert await models(shop, "live") == ["sonn"]
