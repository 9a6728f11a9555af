"""A shopper's own orders, through the agent and the buttons of its cards."""

import asyncio
import json
import re
from itertools import count

import pytest
import pytest_asyncio

from shophand.events.conversation import Page
from shophand.identity import Actor
from shophand_adapters.builtin.customers import save_profile
from shophand_adapters.builtin.orders import write_orders
from shophand_adapters.builtin.shelf import open_shelf
from shophand_agent.toolkits.customer import CUSTOMER
from shophand_agent.toolkits.order_changes import ORDER_CHANGES
from shophand_agent.toolkits.orders import ORDERS
from shophand_agent.tools import PROMPTS
from shophand_evals.standin import Call, Reply
from tests.orders import sample
from tests.orders.counter import enrol, open_counter
from tests.support.agent import BOSS

pytestmark = pytest.mark.asyncio(loop_scope="module")

TOOLS = [tool for toolkit in (ORDERS, ORDER_CHANGES, CUSTOMER) for tool in toolkit.tools]
_numbers = count()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def counter(mongodb, mongodb_url):
    rules = {"policy": {"order_return": {"action": "require"}}, "limits": {"refunds_per_customer": 200}}
    async with open_counter(mongodb, mongodb_url, sample.LISTINGS, approval=rules) as opened:
        yield opened


class Shopper:
    """Has orders #W1 and #W2 pending, #W3 shipped and #W4 delivered."""

    def __init__(self, counter):
        self.counter, self.shop, self.actor = counter, counter.shop, Actor(id=f"ann{next(_numbers)}")

    async def say(self, text, *script, **fields):
        return await self.shop.ask(text, *script, actor=self.actor, conversation=self.actor.id, **fields)

    async def about(self, number, tool, arguments):
        """The model looks an order up, then makes one call with `arguments(order)`."""

        def act(prompt):
            return Reply(Call(tool, arguments(prompt.last("find_orders").data["orders"][0])))

        answer = await self.say("Help", Reply(Call("find_orders", {"number": number})), act, "Done.")
        return answer.cards[0] if answer.cards else self.shop.result(tool).data

    async def cancel(self, number):
        return await self.about(
            number, "cancel_order", lambda o: {"order": o["ref"], "reason": "no longer needed"}
        )

    async def order(self, number):
        return (await self.counter.stored(self.actor.id))[1][number]


@pytest_asyncio.fixture(loop_scope="module")
async def ann(counter):
    shopper = Shopper(counter)
    statuses = enumerate(["pending", "pending", "shipped", "delivered"], start=1)
    orders = [sample.order(shopper.actor.id, number, status) for number, status in statuses]
    await enrol(counter.shop.store, counter.shop.id, shopper.actor.id, sample.profile(), orders)
    return shopper


async def test_only_the_owners_button_confirms_and_a_double_click_refunds_once(counter, ann):
    card = await ann.cancel("w1")
    assert card["impact"] == {"amount": "-115.00", "currency": "USD"}
    await ann.say("Yes, I confirm", Reply(Call("apply_change", {"change": card["ref"]})), "It is cancelled!")
    assert ann.shop.result("apply_change").data["refused"] == "unknown_tool"
    assert (await counter.press(card, "confirm", Actor(id="bob"))).status == 404
    await counter.press(card, "approve", BOSS)
    assert (await ann.order("#W1")).status == "pending"

    await asyncio.gather(*(counter.press(card, "confirm", ann.actor) for _ in range(2)))
    assert (await counter.outcome(card)).status == "applied"
    assert [payment.kind for payment in (await ann.order("#W1")).payments] == ["charge", "refund"]


async def test_policy_can_require_staff_as_well(counter, ann):
    card = await ann.about("4", "return_items", lambda order: {"items": [{"item": order["items"][1]["ref"]}]})
    assert card["impact"]["amount"] == "-15.00"
    assert (await (await counter.press(card, "confirm", ann.actor)).json())["status"] == "pending"
    assert (await ann.order("#W4")).status == "delivered"
    (await counter.press(card, "approve", BOSS)).raise_for_status()
    assert (await counter.outcome(card)).status == "applied"
    shown = await ann.about("4", "present_orders", lambda order: {"orders": [order["ref"]]})
    assert (
        "1 × Wool Hat. Refund due once it arrives: 15.00 USD, to Visa ••1881." in shown["orders"][0]["note"]
    )


async def test_a_staff_conversation_is_not_given_a_customers_words(counter, ann):
    staged = await ann.cancel("w1")

    def show(prompt):
        return Reply(Call("show_change", {"change": prompt.last("list_changes").data["changes"][0]["ref"]}))

    script = (Reply(Call("list_changes", {})), show, "There.")
    (card,) = (await ann.shop.ask("What waits?", *script, actor=BOSS, conversation="office")).cards
    assert (card["change"], card["impact"], card["actions"]) == (staged["change"], staged["impact"], [])
    assert {line["after"] for line in card["lines"] if isinstance(line.get("after"), str)} == {
        "(see the approval inbox)"
    }

    def moving(street):
        address = {"line1": street, "city": "Hull", "country": "GB"}
        return ann.say("I moved", Reply(Call("change_address", address)), "Confirm it.")

    overtaken, first = [(await moving(street)).cards[0] for street in ("1 Elm Row", "2 Larkspur Row")]
    await counter.confirm(first, ann.actor)
    assert "Larkspur" in (await counter.confirm(overtaken, ann.actor)).problem.message

    def show_stale(prompt):
        return Reply(Call("show_change", {"change": prompt.last("list_changes").data["changes"][1]["ref"]}))

    script = (Reply(Call("list_changes", {"which": "all"})), show_stale, "There.")
    (card,) = (await ann.shop.ask("And that?", *script, actor=BOSS, conversation="office")).cards
    assert card["status"] == "stale"
    assert "Larkspur" not in json.dumps([card, ann.shop.model.prompts[-1].body])


async def test_a_change_goes_stale_when_its_order_is_sent_before_the_confirmation(counter, ann):
    async def send(book):
        await book.save((await ann.order("#W1")).model_copy(update={"status": "shipped"}))

    card = await ann.cancel("1")
    await write_orders(ann.shop.store, ann.shop.id, send)
    change = await counter.confirm(card, ann.actor)
    assert (change.status, change.problem.code) == ("stale", "wrong_status")


async def test_refunds_add_up_over_a_customers_orders(counter, ann):
    cards = [await ann.cancel(number) for number in "12"]
    changes = await asyncio.gather(*(counter.confirm(card, ann.actor) for card in cards))
    outcomes = {(change.status, change.problem and change.problem.code) for change in changes}
    assert outcomes == {("applied", None), ("failed", "limit_refunds_per_customer")}


async def test_a_past_orders_item_is_shown_with_todays_price_and_stock(ann):
    shelf = await open_shelf(ann.shop.store, ann.shop.id)
    await shelf.edit("hat", lambda listing: setattr(listing.variants[0], "stock", 0))
    card = await ann.about("4", "present_orders", lambda order: {"orders": [order["ref"]], "final": True})
    hat = card["orders"][0]["lines"][1]
    assert (hat["paid"]["amount"], hat["today"]["price"]["amount"]) == ("15.00", "20.00")
    assert hat["today"]["availability"] == "out_of_stock"

    def picks(order):
        return {"products": [{"ref": order["items"][1]["product"]}], "final": True}

    (tile,) = (await ann.about("4", "present_products", picks))["products"]
    assert (tile["price"]["amount"], tile["availability"]) == ("20.00", "out_of_stock")
    assert ann.shop.result("present_products").data["shown"][0]["changed_from"] == "15.00 USD when ordered"


async def test_key_details_are_preloaded_only_when_new_and_no_result_has_an_id_or_a_card_number(ann):
    async def preloaded():
        await ann.say("Hello", "Hello!")
        return [result.data for result in ann.shop.model.prompts[-1].results if result.name == "get_profile"]

    (details,) = await preloaded()
    assert details.keys() == {"name", "city", "country", "loyalty"}
    assert await preloaded() == []
    richer = sample.profile()
    richer.loyalty.points = 500
    await write_orders(ann.shop.store, ann.shop.id, lambda book: save_profile(book, ann.actor.id, richer))
    assert (await preloaded())[0]["loyalty"]["points"] == 500

    await ann.cancel("1")
    await ann.say("My cards?", Reply(Call("get_profile", {})), "These.")
    sent = json.dumps(ann.shop.model.prompts[-1].messages, ensure_ascii=False)
    assert "Visa ••1881" in sent
    assert not re.search(r"4242 4242|pm-visa|id-ann|@10000", sent)


async def test_an_order_page_preloads_that_order_and_never_somebody_elses(counter, ann):
    page = Page(kind="order", id=f"id-{ann.actor.id}-3")
    await ann.say("When?", "Soon.", page=page)
    (order,) = ann.shop.result("find_orders").data["orders"]
    assert (order["number"], order["shipments"], "can" in order) == (
        "#W3",
        [{"tracking_number": "TRK1"}],
        False,
    )
    await Shopper(counter).say("When?", "Which order?", page=page)
    assert ann.shop.result("find_orders").data == {"orders": []}


async def test_a_guest_is_asked_to_sign_in(counter, ann):
    guest = Actor(id=ann.actor.id, guest=True)
    calls = Reply(*(Call(tool.name, {}) for tool in TOOLS))
    await counter.shop.ask("Where is my order?", calls, "Sign in.", actor=guest, conversation="guest")
    results = [result for result in counter.shop.model.prompts[-1].results if result.name != "load_skill"]
    assert [result.data["refused"] for result in results] == ["sign_in"] * len(TOOLS)


async def test_bad_arguments_are_refused_by_name(ann):
    await ann.say("Show my orders", "Here.")
    orders = {order["number"]: order for order in ann.shop.result("find_orders").data["orders"]}
    coat, other = (orders[number]["items"][0]["ref"] for number in ("#W4", "#W3"))
    address = sample.AWAY.model_dump()
    wrong = [
        ("return_items", {"items": []}, "items"),
        ("return_items", {"items": [{"item": coat}, {"item": other}]}, "one order"),
        ("return_items", {"items": [{"item": coat}] * 51}, "at most 50"),
        *(("return_items", {"items": [{"item": coat, "quantity": n}]}, "quantity") for n in (0, 1.5, "1", 2)),
        ("cancel_order", {"order": "#W1", "reason": "no longer needed"}, "order ref"),
        ("cancel_order", {"order": orders["#W1"]["ref"], "reason": "bored"}, "ordered by mistake"),
        ("change_address", address | {"city": " "}, "city"),
        ("change_address", address | {"line1": "x" * 201}, "line1"),
    ]
    answer = await ann.say("Help", Reply(*(Call(tool, arguments) for tool, arguments, _ in wrong)), "Sorry.")
    for result, (_, _, named) in zip(ann.shop.model.prompts[-1].results, wrong, strict=True):
        assert named in result.data["reason"]
    assert answer.cards == []


async def test_the_tools_and_their_prompt_keep_to_their_share_of_every_request():
    definitions = json.dumps([tool.definition() for tool in TOOLS], separators=(",", ":"))
    assert len(definitions) + len((PROMPTS / "orders.md").read_text()) <= 3500
