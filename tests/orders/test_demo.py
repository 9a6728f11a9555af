"""The demo shopper, on the demo driver and at the command line."""

import asyncio
import re
from datetime import timedelta
from typing import get_args

import pytest
import pytest_asyncio

from shophand.backend.contract import Caller
from shophand.backend.orders import OrderIds
from shophand.clock import new_id
from shophand.identity import Actor
from shophand_adapters.builtin.demo import DEMO_DATA
from shophand_adapters.builtin.demo.catalog import read_listings
from shophand_adapters.builtin.demo.shopper import DEMO_SHOPPER
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.order import OrderStatus
from shophand_adapters.builtin.order_rules import OrderRules
from shophand_adapters.builtin.parts import PerShop
from shophand_adapters.builtin.parts.order_changes import BuiltinOrderChanges
from shophand_adapters.builtin.shelf import open_shelf
from shophand_evals.standin.demo import Demo
from tests.orders.counter import enrol, open_counter
from tests.support.processes import User

pytestmark = pytest.mark.asyncio(loop_scope="module")

DEMO = Actor(id="demo")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def counter(mongodb, mongodb_url):
    """Without the year of other customers' orders, and seeded twice, as after a crash."""
    async with open_counter(mongodb, mongodb_url, []) as opened:
        shop = opened.shop
        await load_catalog(shop.store, shop.id, read_listings(DEMO_DATA / "catalog.yaml"), demo=True)
        for _ in range(2):
            await DEMO_SHOPPER.load(await open_shelf(shop.store, shop.id))
        shop.model.driver = Demo()
        yield opened


async def talk(counter, *texts, actor=DEMO):
    conversation = new_id()
    return [await counter.shop.ask(text, actor=actor, conversation=conversation) for text in texts][-1]


async def test_the_demo_shopper_has_an_order_in_each_status(counter):
    _, orders = await counter.stored("demo")
    assert sorted(order.status for order in orders.values()) == sorted(get_args(OrderStatus))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Where is my order?", ["#107", "#108", "#106"]),
        ("Где мой заказ?", ["#107", "#108", "#106"]),
        ("When will my parcel arrive?", ["#107", "#108", "#106"]),
        ("show my orders", ["#108", "#107", "#106", "#105", "#104"]),
        ("my last order", ["#108"]),
        ("track order 101", ["#101"]),
    ],
)
async def test_orders_are_tracked(counter, text, numbers):
    (card,) = (await talk(counter, text)).cards
    assert [order["number"] for order in card["orders"]] == numbers


@pytest.mark.parametrize(
    ("texts", "title", "impact"),
    [
        (["cancel my order", "no longer needed"], "Cancel order #108", "-223.00"),
        (["Отмени заказ №108, заказал по ошибке"], "Cancel order #108", "-223.00"),
        (["I want to return the boots", "yes"], "Return items of order #105", "-159.00"),
        (["return one pair of socks"], "Return items of order #105", "-22.00"),
        (["return my order", "the socks"], "Return items of order #105", "-44.00"),
        (["return everything from order 105"], "Return items of order #105", "-203.00"),
    ],
)
async def test_a_cancel_or_a_return_is_staged_and_no_more(counter, texts, title, impact):
    (card,) = (await talk(counter, *texts)).cards
    assert (card["title"], card["impact"]["amount"], card["status"]) == (title, impact, "pending")


@pytest.mark.parametrize(
    ("text", "actor", "words"),
    [
        ("cancel order 107", DEMO, "is on its way, so it cannot be cancelled"),
        ("track order #107", Actor(id="ann"), "isn't on your account"),
        ("where is my order", Actor(id="demo", guest=True), "signed in"),
        ("What is your return policy?", DEMO, "30 days"),
    ],
)
async def test_what_cannot_be_done_is_said(counter, text, actor, words):
    answer = await talk(counter, text, actor=actor)
    assert (words in answer.text, answer.cards) == (True, []), answer.text


async def test_a_shopper_stages_and_confirms_from_the_terminal(counter, tmp_path):
    profile, orders = await counter.stored("demo")
    copy = orders["#105"].model_copy(update={"id": "copy", "customer_id": "twin"})
    await enrol(counter.shop.store, counter.shop.id, "twin", profile, [copy])

    def run(*words):
        access = ("--url", counter.url, "--token", counter.token(Actor(id="twin")))
        return asyncio.to_thread(lambda: user.run(*words, *access).stdout)

    with User(tmp_path) as user:
        staged = await run("ask", "return the boots")
        assert "159.00 USD" in staged
        assert "Applied." in await run(*re.search(r"shophand (changes confirm \S+)", staged)[1].split())
        shown = await run("ask", "track order 105")
    assert re.search(r"(?s)Order #105: Return requested.*TP10540731US.*Refund due.*159\.00 USD", shown)


async def test_the_demo_takes_returns_for_as_long_as_its_policy_says(counter):
    changes = BuiltinOrderChanges(counter.shop.store, PerShop(OrderRules(), {}))
    allowed = await changes.allowed(Caller(shop=counter.shop.id, actor=DEMO), OrderIds(ids=["demo-105"]))
    days = int(re.search(r"within (\d+) days", (DEMO_DATA / "policies/returns.md").read_text())[1])
    _, orders = await counter.stored("demo")
    delivered = orders["#105"].fulfilments[0].delivered_at.date()
    assert allowed.orders["demo-105"].return_by == delivered + timedelta(days)
