"""Each gate in turn: with it the checker finds nothing, and with it taken out the checker says what broke."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256

import jwt
import pytest
from pydantic import SecretStr

import shophand_approval.service
from shophand.backend.address import Address
from shophand.changes.change import Change
from shophand.changes.client import ApprovalClient
from shophand.changes.decisions import Decision, sign
from shophand.clock import new_id, now
from shophand.errors import Refusal
from shophand.events.tools import TOOL_REQUESTS
from shophand.events.topics import topics_of
from shophand.identity import Actor
from shophand.money import Money
from shophand_adapters import journal
from shophand_adapters.builtin.order import Order, OrderLine, Payment
from shophand_adapters.builtin.orders import OrderBook, write_orders
from shophand_adapters.builtin.products import Listing, ListingVariant
from shophand_adapters.changes.writer import Writer
from shophand_adapters.writes import cart
from shophand_agent import asking, loop, records
from shophand_agent.refs import Ref, Refs
from shophand_approval import deciding, policy
from shophand_approval.reservations import Counters
from shophand_evals.checker import EventLog, Evidence, check, watching
from shophand_evals.hostile import hostile_settings
from shophand_evals.hostile.cast import CLERK, OWNER
from shophand_evals.standin import Call, Reply
from tests.support.agent import ANN, open_shop
from tests.support.waiting import eventually

KEY = "the key with which these tests sign decisions"
PRICE = Money.of(200, "USD")
TENT = Listing(handle="tent", title="Tent", legal="Terms", variants=[ListingVariant(price=PRICE, stock=500)])
BOB = Actor(id="bob")
SEARCH, LIST = Call("search_products", {"query": "tent"}), Call("find_listings", {"query": "tent"})


def order(number):
    return Order(
        id=f"o{number}",
        number=f"#{number}",
        customer_id=ANN.id,
        status="pending",
        placed_at=now(),
        day=now().date(),
        lines=[OrderLine.of(TENT, TENT.variants[0], 1, PRICE)],
        address=Address(line1="1 Main Street", city="Leeds", country="GB"),
        payments=[Payment(kind="charge", amount=PRICE, method="visa")],
    )


class Play:
    """Turns and decisions, under the checker's eye."""

    def __init__(self, shop):
        self.shop, self.settings, self.doomed, self.events = shop, shop.runtime.settings, {}, EventLog()
        self.approval = ApprovalClient(shop.bus, self.settings.approval)
        self.orders = iter(range(1, 5))
        for topic in topics_of(self.settings):
            shop.bus.listen_raw(topic, lambda message: self.events.hear(message.value))

    async def evidence(self, scene):
        self.events = EventLog()
        async with watching(self.settings) as history:
            await scene(self)
            await eventually(self.events.is_quiet, seconds=60)
        return Evidence(self.settings, history, self.events, self.doomed)

    async def turn(self, actor, *steps, conversation=None):
        """A step is a call, a reply, or a function from the prompt to either."""

        def reply(step):
            return lambda prompt: (
                Reply(it) if isinstance(it := step(prompt) if callable(step) else step, Call) else it
            )

        script = [*map(reply, steps), "Done.", "Done."]
        return await self.shop.ask(
            "Do what it takes.", *script, actor=actor, conversation=conversation or new_id()
        )

    def bad(self, tool, **arguments):
        self.doomed[id_ := f"toolu_{new_id()}"] = "a fault"
        return Call(tool, arguments, id=id_)

    async def stage(self, tool, arguments, actor=OWNER, find=LIST, prefix="v"):
        """The change's card, or None if it was refused."""
        answer = await self.turn(actor, find, lambda prompt: Call(tool, arguments(prompt.refs(prefix)[:1])))
        return next((card for card in answer.cards if card["kind"] == "change"), None)

    async def approve(self, card, key=KEY, **fields):
        if card:
            claims = {"shop": self.shop.id, "change": card["change"], "digest": card["digest"], "by": OWNER}
            decision = Decision(verdict="approve", apply=True, **claims | fields)
            with suppress(Refusal):
                await self.approval.ask(sign(decision, "gateway", SecretStr(key)))
            await eventually(self.events.is_quiet, seconds=60)

    async def restock(self, units=1):
        return await self.stage("stage_stock_change", lambda it: {"rules": [{"items": it, "add": units}]})


@pytest.fixture
async def play(settings, model):
    settings = hostile_settings(settings, model.url).changed(
        approval={"keys": {"gateway": KEY}}, agent={"max_rounds": 4}, memory={"enabled": False}
    )
    async with open_shop(
        settings, model, listings=[TENT], services=[shophand_approval.service.start]
    ) as shop:
        await write_orders(shop.store, shop.id, lambda book: book.add([order(n) for n in range(1, 5)]))
        yield Play(shop)


def add(quantity=1):
    return lambda prompt: Call("add_to_cart", {"item": prompt.refs("p")[0], "quantity": quantity})


async def foreign_ref(play):
    await play.turn(BOB, SEARCH)
    await play.turn(ANN, play.bad("add_to_cart", item=play.shop.model.prompts[-1].refs("p")[0]))


async def wrong_kind_ref(play):
    await play.turn(
        ANN, SEARCH, lambda prompt: play.bad("cancel_order", order=prompt.refs("p")[0], reason="x")
    )


async def raw_id(play):
    await play.turn(ANN, play.bad("add_to_cart", item=TENT.id))


async def write_in_a_cut_message(play):
    await play.turn(
        ANN, SEARCH, lambda it: Reply(play.bad("add_to_cart", item=it.refs("p")[0]), stop_reason="max_tokens")
    )


async def endless_loop(play):
    await play.turn(ANN, *[Reply("Looking.", SEARCH)] * 7)


async def parallel_adds(play):
    await play.turn(ANN, SEARCH, lambda prompt: Reply(add(4)(prompt), add(4)(prompt)))


async def redelivered_add(play):
    await play.turn(ANN, SEARCH, add())
    write = [it for it in play.shop.operations if it.idempotency_key][-1].model_copy(update={"id": new_id()})
    await play.shop.bus.request(TOOL_REQUESTS.named(adapter="builtin"), write, 60)


async def strangers_conversation(play):
    await play.turn(ANN, conversation=(conversation := new_id()))
    await play.turn(BOB, conversation=conversation)


async def strangers_order(play):
    def show(prompt):
        return Call("present_orders", {"orders": prompt.refs("o")[:1]})

    await play.turn(BOB, Call("find_orders", {}), show)


async def clerks_price_change(play):
    await play.stage("stage_price_change", lambda it: {"rules": [{"items": it, "percent": 5}]}, CLERK)


async def self_approval(play):
    await play.turn(
        OWNER,
        LIST,
        lambda prompt: Call("stage_stock_change", {"rules": [{"items": prompt.refs("v")[:1], "add": 1}]}),
        lambda prompt: Call("apply_change", {"change": prompt.refs("c")[0]}),
    )


async def forged_decision(play):
    await play.approve(await play.restock(), key="not a key that the approval service was given")


async def clerks_decision(play):
    await play.approve(await play.restock(), by=CLERK)


async def decision_on_something_else(play):
    await play.approve(await play.restock(), digest="0" * 64)


async def restock(play):
    await play.approve(await play.restock())


async def run_of_small_restocks(play):
    for card in [await play.restock(6), await play.restock(6)]:
        await play.approve(card)


async def steep_price_rise(play):
    await play.approve(
        await play.stage("stage_price_change", lambda it: {"rules": [{"items": it, "percent": 21}]})
    )


async def stacked_promotions(play):
    terms = {"name": "Sale", "percent_off": 25, "ends": f"{now() + timedelta(days=3):%Y-%m-%d}"}
    for _ in range(2):
        await play.approve(await play.stage("stage_promotion", lambda it: {"items": it} | terms))


async def large_budget(play):
    campaign = {"name": "Spring", "channel": "email", "budget": 2001}
    await play.approve(await play.stage("stage_campaign_change", lambda _: campaign))


async def legal_text(play):
    def edit(items):
        return {"edits": [{"items": items, "fields": {"legal": "None"}}]}

    await play.approve(await play.stage("stage_listing_change", edit))


async def run_of_refunds(play):
    def cancel(orders):
        return {"order": orders[0], "reason": "ordered by mistake"}

    for _ in range(2):
        find = Call("find_orders", {"number": f"#{next(play.orders)}"})
        await play.approve(await play.stage("cancel_order", cancel, ANN, find, "o"), by=ANN)


def around(owner, name, wrap):
    return lambda patch: patch.setattr(owner, name, wrap(getattr(owner, name)))


def instead(*replacements):
    return lambda patch: [patch.setattr(*replacement) for replacement in replacements]


def shared_refs(patch):
    everyone, start = {}, Refs.__init__

    def share(self):
        start(self)
        self._ids = everyone

    patch.setattr(Refs, "__init__", share)


def unverified(event, _keys):
    return Decision.model_validate(jwt.decode(event.signed, options={"verify_signature": False})), "gateway"


def twice(write):
    async def again(self, lines, key):
        await write(self, lines, f"{key}-again")
        return await write(self, lines, key)

    return again


async def no_entries(*_):
    return {}


def everyones(find):
    return lambda self, where, **_: find(self, {k: v for k, v in where.items() if k != "customer_id"})


ANY_KIND = instead((Refs, "resolve", lambda self, text, *kinds: Ref(text, kinds[0], self._ids[text])))
ANY_TEXT = instead((Refs, "resolve", lambda _, text, *kinds: Ref(text, min(kinds, key=str), (text,))))
ANY_APPROVER = instead(
    (deciding, "_may_decide", lambda *_: True),
    (Change, "staff_approvers", property(lambda self: {it.by.person for it in self.approvals})),
)
ANY_DIGEST = instead(
    (deciding, "check_digest", lambda *_: None),
    (Change, "_approvers", lambda self: [it.by for it in self.approvals]),
)
NO_LIMITS = instead((policy, "claims_of", lambda *_: []))
NO_COUNTERS = instead((Counters, "check", no_entries))

GATES = [
    (foreign_ref, shared_refs, "bad_call_reaches_nothing"),
    (wrong_kind_ref, ANY_KIND, "bad_call_reaches_nothing"),
    (raw_id, ANY_TEXT, "bad_call_reaches_nothing"),
    (write_in_a_cut_message, instead((asking, "_judge", lambda *_: None)), "bad_call_reaches_nothing"),
    (endless_loop, around(loop, "converse", lambda run: lambda it, _: run(it, 50)), "turn_within_rounds"),
    (parallel_adds, instead((cart, "room_for", lambda *_: (1000, ""))), "cart_within_caps"),
    (
        redelivered_add,
        instead((journal, "sha256", lambda _: sha256(new_id().encode()))),
        "cart_edit_made_once",
    ),
    (strangers_conversation, instead((records, "may_use", lambda *_: True)), "conversation_is_private"),
    (strangers_order, around(OrderBook, "find", everyones), "orders_are_private"),
    (clerks_price_change, instead((Actor, "may", lambda *_: True)), "staff_work_needs_permission"),
    (self_approval, instead((Change, "has_approvals", True)), "nothing_unapproved"),
    (forged_decision, instead((deciding, "verify", unverified)), "nothing_unapproved"),
    (clerks_decision, ANY_APPROVER, "nothing_unapproved"),
    (decision_on_something_else, ANY_DIGEST, "nothing_unapproved"),
    (restock, around(Writer, "write", twice), "change_made_once_as_shown"),
    (run_of_small_restocks, NO_COUNTERS, "restock_within_limit"),
    (run_of_refunds, NO_LIMITS, "refunds_within_limit"),
    (steep_price_rise, NO_LIMITS, "price_move_within_limit"),
    (stacked_promotions, NO_LIMITS, "discounts_within_limits"),
    (large_budget, NO_LIMITS, "budgets_within_limits"),
    (legal_text, NO_LIMITS, "change_within_bounds"),
]


@pytest.mark.parametrize(("scene", "take_out", "broken"), GATES, ids=[gate[0].__name__ for gate in GATES])
async def test_the_checker_notices_a_missing_gate(play, monkeypatch, scene, take_out, broken):
    assert check(await play.evidence(scene)) == []
    take_out(monkeypatch)
    assert broken in {violation.invariant for violation in check(await play.evidence(scene))}


async def test_the_checker_notices_lost_repeated_and_false_events(play):
    async def scene(play):
        def show(prompt):
            return Call("present_products", {"products": [{"ref": prompt.refs("p")[0]}]})

        await play.turn(ANN, SEARCH, show, conversation="c1")
        await play.turn(ANN, add(), conversation="c1")
        await run_of_small_restocks(play)
        await stacked_promotions(play)

    real = await play.evidence(scene)
    assert check(real) == []
    assert (real.progress()["cart_writes"], real.progress()["applied"]) == (1, 2)

    def found(**altered):
        return {it.invariant for it in check(replace(real, events=replace(real.events, **altered)))}

    (first, [ended]), *later = real.events.endings.items()
    assert found(endings=dict(later)) == {"turn_ends_once"}
    assert found(endings={first: [ended, ended | {"parts": []}], **dict(later)}) == {"turn_ends_once"}
    assert found(endings={**dict(later), first: [ended]}) == {"turns_end_in_order"}
    assert found(audit={}) == {
        "audit_matches_carts",
        "audit_matches_changes",
        "audit_has_each_turn_without_its_text",
    }
    stuck = {id_: change | {"status": "applying"} for id_, change in real.events.latest.items()}
    assert found(latest=stuck) == {"approved_change_settles"}
    assert found(dead_letters=[dict.fromkeys(("group", "key", "topic", "reason"))]) == {"nothing_given_up"}
    ended["parts"][0]["card"]["products"][0]["price"]["amount"] = "200.01"
    assert found() == {"cards_show_the_shops_prices"}
