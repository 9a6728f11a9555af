"""The demo driver, as a newcomer meets it: through the real agent, on a catalog that it has never seen."""

import asyncio
import sys

import anthropic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shophand.events.conversation import Page
from shophand.money import Money
from shophand_adapters.builtin.listings import Listing, ListingVariant
from shophand_evals.standin import Demo, Prompt, Reply, StandIn
from tests.support.agent import open_shop


def listing(title, price, option=None, **stock):
    variants = [
        ListingVariant(options={option: value} if option else {}, price=Money.of(price, "USD"), stock=count)
        for value, count in (stock or {"": 50}).items()
    ]
    return Listing(handle=title, title=title, variants=variants)


CATALOG = [
    listing("Cotton Gloves", 9, "Size", S=9, M=9, L=9),
    listing("Leather Gloves", 28, "Size", S=9, M=9, L=0),
    listing("Heated Gloves", 80),
    listing("Summit 22 L Backpack", 60, "Size", M=9, L=9),
    listing("First Aid Kit", 15),
    listing("Hanging Basket", 12),
    listing("Кружка походная", 7, "Цвет", Красный=9, Синий=9),
    listing("Кружка большая", 40),
]


@pytest.fixture
async def shop(settings):
    async with StandIn(Demo()) as model, open_shop(settings, model, listings=CATALOG) as shop:
        yield shop
    assert model.rejections == []


def titles(answer):
    return [product["title"] for product in answer.cards[-1]["products"]]


def cart(answer):
    return [(line["title"], line["variant"], line["quantity"]) for line in answer.cards[-1]["lines"]]


async def test_a_newcomer_gets_from_a_greeting_to_checkout(shop):
    assert "stand-in" in (await shop.ask("Hi!")).text
    found = await shop.ask("I'm looking for some cheap gloves under $30, please")
    assert titles(found) == ["Cotton Gloves", "Leather Gloves"]
    assert (await shop.ask("Compare the first two")).cards[0]["kind"] == "comparison"
    assert "L, 28.00 USD, sold out" in (await shop.ask("Is the second one in stock?")).text

    assert cart(await shop.ask("Add the second one in M")) == [("Leather Gloves", "M", 1)]
    assert cart(await shop.ask("add 2 of the gloves to my cart in medium")) == [("Leather Gloves", "M", 3)]
    assert cart(await shop.ask("Make it 2")) == [("Leather Gloves", "M", 2)]
    assert len(cart(await shop.ask("add a first aid kit"))) == 2
    assert cart(await shop.ask("Remove the gloves")) == [("First Aid Kit", "", 1)]
    assert cart(await shop.ask("What's in my cart?")) == [("First Aid Kit", "", 1)]
    assert (await shop.ask("Checkout")).cards[0]["url"]
    assert cart(await shop.ask("Empty my cart")) == []
    assert (shop.model.accounts.written_twice, shop.model.accounts.rewritten) == (0, 0)


async def test_it_asks_which_product_and_which_size_and_remembers_the_quantity(shop):
    assert len(titles(await shop.ask("Add 2 gloves"))) == 3
    assert (await shop.ask("leather")).cards[0]["replies"] == ["S", "M"]
    assert "L is not available" in (await shop.ask("Large")).text
    assert cart(await shop.ask("M please")) == [("Leather Gloves", "M", 2)]


async def test_it_adds_nothing_that_was_not_asked_for(shop):
    await shop.ask("gloves")
    for text in [
        "add the garden hose",
        "don't add the first one",
        "add 2.5 heated gloves",
        "add the ninth one",
    ]:
        await shop.ask(text)
    assert (await shop.ask("add the Summit 22 L Backpack")).cards[0]["replies"] == ["M", "L"]
    assert titles(await shop.ask("hanging basket")) == ["Hanging Basket"]
    assert cart(await shop.ask("cart")) == []


async def test_it_speaks_russian(shop):
    assert titles(await shop.ask("Покажи кружки до 10 долларов")) == ["Кружка походная"]
    assert "какой цвет" in (await shop.ask("Добавь две кружки в корзину")).text
    added = await shop.ask("синюю")
    assert (cart(added), added.text[:7]) == ([("Кружка походная", "Синий", 2)], "Добавил")
    assert cart(await shop.ask("Убери кружку")) == []


async def test_it_uses_what_the_page_preloaded(shop):
    found = await shop.ask("backpacks", page=Page(kind="search", query="backpacks"))
    assert (titles(found), len(shop.model.prompts)) == (["Summit 22 L Backpack"], 1)


async def test_it_repeats_the_shops_own_reviews_terms_and_alternatives(settings):
    async with StandIn(Demo()) as model, open_shop(settings, model) as shop:
        await shop.ask("gardening gloves")
        reviews = await shop.ask("What do people say about the first one?")
        assert shop.result("get_reviews").data["reviews"][0]["text"] in reviews.text
        policy = await shop.ask("What is your return policy?")
        assert shop.result("search_policies").data["policies"][0]["text"][:40] in policy.text
        delivery = await shop.ask("How much is shipping?")
        assert shop.result("get_delivery_options").data["options"][0]["price"] in delivery.text
        others = await shop.ask("Any alternatives?")
        assert titles(others)[0] == shop.result("find_substitutes").data["products"][0]["title"]


TOOLS = "search_products get_product add_to_cart get_cart update_cart remove_from_cart present_products"
TOOLS += " present_comparison check_availability"
WORDS = (
    "add remove make it the first last two 0 -1 2.5 x3 of in size under $ 1,000 compare and more добавь до ?"
)
DEMO = Demo()


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(min_size=1), min_size=1).map(" ".join))
def test_any_opening_words_get_an_answer(text):
    body = {"tools": [{"name": name} for name in TOOLS.split()]}
    assert isinstance(
        DEMO(Prompt(body, [{"role": "user", "content": [{"type": "text", "text": text}]}])), Reply | str
    )


async def test_the_command_serves_the_demo_at_the_address_that_it_prints():
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "shophand_evals.standin", "--port", "0", stdout=asyncio.subprocess.PIPE
    )
    try:
        url = (await process.stdout.readline()).decode().strip()
        assert url.startswith("http://127.0.0.1:")
        async with anthropic.AsyncAnthropic(base_url=url, api_key="none") as client:
            hello = [{"role": "user", "content": "Hello"}]
            message = await client.messages.create(model="claude-sonnet-5-6", max_tokens=99, messages=hello)
        assert "stand-in" in message.content[0].text
    finally:
        process.terminate()
        await process.wait()
