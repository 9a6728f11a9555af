"""Erasure, proved by reading every document of every collection."""

import asyncio
import base64
import json
from contextlib import suppress
from datetime import timedelta

import pytest

from shophand.backend.address import Address
from shophand.backend.customer import PaymentMethod, Profile
from shophand.changes.client import ApprovalClient
from shophand.changes.ledger import CHANGES
from shophand.clock import now
from shophand.conversations import Conversations
from shophand.erasure import join
from shophand.erasure.ordering import erasure_progress, order_erasure
from shophand.errors import Refusal
from shophand.events.changes import StageRequested
from shophand.events.conversation import FINISHED, TURNS, ChangeReported, StaffActed
from shophand.events.dead_letters import DEAD_LETTERS, DeadLettered
from shophand.events.erasure import ERASED
from shophand.events.memory import ConsentChanged
from shophand.events.tools import TOOL_REQUESTS
from shophand.identity import Actor
from shophand.money import Money
from shophand_adapters.builtin.customers import CUSTOMERS, save_profile
from shophand_adapters.builtin.order import Order, OrderLine
from shophand_adapters.builtin.orders import open_orders, write_orders
from shophand_adapters.vendure.sessions import SESSIONS
from shophand_evals.standin import Demo
from tests.approval.office import ANN, BOB, SAM, open_office, prices, refund
from tests.approval.shop import install_refunds, lose_connection
from tests.memory.harness import (
    CATALOG,
    START,
    Held,
    Split,
    ask_memory,
    facts_of,
    finished,
    tell,
    told,
    values,
    whole_stack,
    with_agent,
)
from tests.support.agent import open_shop
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

ZELDA = Actor(id="zelda", former_guest="wanderer")
OTHER = Actor(id="yorick")


@pytest.fixture
def holding(mongodb, settings):
    """The collections in which any of some words is found, in any field or encoding."""

    def readable(value):
        if not isinstance(value, bytes):
            return str(value)
        with suppress(ValueError, KeyError, TypeError):
            value += base64.urlsafe_b64decode(json.loads(value)["value"])
        return value.decode(errors="replace")

    def scan(*words):
        database = mongodb[settings.mongodb.database]
        texts = {
            name: json.dumps(list(database[name].find()), default=readable, ensure_ascii=False).lower()
            for name in database.list_collection_names()
        }
        return {name for name, text in texts.items() if any(word.lower() in text for word in words)}

    return scan


async def gone(holding, *words):
    """The embedded journal lets go of a finished event within a moment."""
    assert holding(*words) <= {"bus_journal"}
    await eventually(lambda: not holding(*words))


async def erase(runtime, actor):
    await order_erasure(runtime, "demo", actor)

    async def done():
        return (await erasure_progress(runtime.store, "demo", actor.person)).done

    await eventually(done)


async def customer_with_orders(store, actor, street):
    address = Address(line1=street, city="Leeds", country="GB")
    price = Money(amount="25", currency="USD")
    card = PaymentMethod(id="gift_1", kind="gift_card", label=f"Gift card of {actor.id}", balance=price)
    common = {"customer_id": actor.id, "placed_at": now(), "day": now().date(), "address": address}
    lines = [OrderLine(product_id="p", variant_id="v", title="Tent", unit_price=price)]
    orders = [
        Order(id=f"{street[0]}-{status}", number=f"#{street[0]}{n}", status=status, lines=lines, **common)
        for n, status in enumerate(["delivered", "pending"])
    ]
    orders[1].address = Address(line1="5 Depot Way", city="York", country="GB")

    async def write(book):
        await book.add(orders)
        profile = Profile(email=f"{actor.id}@example.com", address=address, payment_methods=[card])
        await save_profile(book, actor.id, profile)

    await write_orders(store, "demo", write)


async def test_one_person_is_erased_from_every_collection_and_everyone_else_stays(either_bus, model, holding):
    hers, his = ("zelda", "wanderer", "quince", "periwinkle", "Larkspur"), ("yorick", "mustard", "Foxglove")
    async with whole_stack(either_bus, model, stocked=True) as site:
        await site.say("periwinkle gloves", Actor(id="wanderer", guest=True), "as-guest")
        approval = ApprovalClient(site.bus, site.runtime.settings.approval)
        for actor, allergen, street in (
            (ZELDA, "quince", "1 Larkspur Row"),
            (OTHER, "mustard", "2 Foxglove Row"),
        ):
            await customer_with_orders(site.store, actor, street)
            await site.store.of(SESSIONS, "demo").insert({"person": actor.person, "token": "t"})
            for text in (f"I am allergic to {allergen}", "trowel", "add the first one"):
                await site.say(text, actor, f"talk-{street[0]}")
            moving = {"address": {"line1": f"9{street}", "city": "Hull", "country": "GB"}}
            asked = {"kind": "default_address", "request": moving, "reason": f"Away from {allergen}"}
            change = await approval.ask(StageRequested(shop="demo", actor=actor, call="1", **asked))
            await site.call("POST", f"/v1/changes/{change.id}/confirm", actor, json={"digest": change.digest})
            body = finished(allergen, actor).model_dump_json().encode()
            letter = DeadLettered(
                shop="demo", topic=FINISHED.name, group="g", key="k", value=body, reason="r"
            )
            await site.bus.publish(DEAD_LETTERS, letter)

        async def written():
            return await site.store.of(CHANGES, "demo").count({"status": "applied"}) == 2

        await eventually(written)
        everywhere = {
            "facts",
            "conversations",
            "conversation_steps",
            "operations",
            "changes",
            "change_writes",
        }
        everywhere |= {"shop_carts", "shop_orders", "shop_customers", SESSIONS.name}
        assert holding(*hers) >= everywhere
        before = await site.call("GET", "/v1/export", OTHER)

        # Today's token no longer says which guest she was.
        progress = await site.erase(Actor(id="zelda"))

        done = {it["service"] for it in progress["services"] if it["done_at"]}
        assert done >= {"agent", "adapters.builtin", "approval", "memory"}
        await gone(holding, *hers)
        assert holding(*his) >= everywhere | (set() if either_bus.kafka.servers else {"bus_journal"})
        assert await site.call("GET", "/v1/export", OTHER) | {"exported_at": 0} == before | {"exported_at": 0}
        book = await open_orders(site.store, "demo")
        sent, unsent = await book.get("1-delivered"), await book.get("1-pending")
        assert (sent.total.amount, sent.address.country, unsent.address.line1) == (25, "GB", "5 Depot Way")
        owed = await site.store.of(CUSTOMERS, "demo").find_one({"_id": book.key(sent.customer_id)})
        assert Profile.model_validate(owed).payment_methods[0].balance.amount == 25


async def test_replays_bring_nothing_back_and_the_person_can_start_afresh(settings, model, holding):
    async with with_agent(settings, model, listings=CATALOG) as shop:
        model.driver, past = Demo(), []
        for topic in (TURNS, FINISHED, ERASED):
            shop.bus.listen(topic, lambda event, topic=topic: past.append((topic, event)))
        for text in ("I am allergic to quince", "trowel", "add the first one"):
            await tell(shop, text, ZELDA)
        [edit] = [call for call in shop.operations if call.idempotency_key]
        await erase(shop.runtime, ZELDA)
        replays = past[:]
        await tell(shop, "I am vegan", ZELDA)
        calls, shop.events[:] = len(model.prompts), []

        for topic, event in replays:
            await shop.bus.publish(topic, event)
        news = ChangeReported(shop="demo", conversation="bygone-talk", actor=ZELDA, change="chg_1")
        await shop.bus.publish(TURNS, news)
        for turn in [news, *(event for topic, event in replays if topic is TURNS)]:
            assert (await shop.answer(turn)).ended.outcome == "cancelled"
        with pytest.raises(Refusal, match="erased"):
            await shop.bus.request(TOOL_REQUESTS.named(adapter="builtin"), edit, 30)
        await gone(holding, "quince", "bygone-talk")

        assert len(model.prompts) == calls
        assert not holding("zelda") & {"shop_carts", "operations"}
        assert values(await facts_of(shop.store, ZELDA)) == ["vegan"]
        assert len(await Conversations(shop.store, "demo").turns("c1")) == 1


@pytest.mark.parametrize("held", ["agent", "extractor"])
async def test_work_in_flight_brings_nothing_back(settings, model, holding, held):
    async with with_agent(settings, model) as shop:
        hold = Held(getattr(model.driver, held))
        setattr(model.driver, held, hold)
        turns = [await shop.send(text, ZELDA) for text in ("I am allergic to quince", "I love quince")]
        await hold.asked.wait()
        await erase(shop.runtime, ZELDA)
        hold.go.set()
        for turn in turns:
            await shop.answer(turn)
        await gone(holding, "zelda", "quince")
    assert holding("zelda", "quince") == set()


async def test_another_process_lets_go_of_its_copy_and_takes_back_its_running_turn(
    kafka_settings, model, holding
):
    """The order is carried out by one process, while the other has the conversations."""

    def consuming(wanted):
        async def keep(runtime, _):
            runtime.bus._consumers[:] = [it for it in runtime.bus._consumers if wanted(it.subscription.group)]

        return keep

    model.driver = Split()
    talks, erases = consuming(lambda it: it != "agent-erasure"), consuming(lambda it: it == "agent-erasure")
    async with (
        open_shop(kafka_settings, model, listings=(), services=[talks, *START]) as shop,
        open_shop(kafka_settings, model, listings=(), services=[erases]),
    ):
        await tell(shop, "I am allergic to quince", ZELDA, "idle")
        model.driver.agent = hold = Held(model.driver.agent)
        running = await shop.send("quince", ZELDA, "running")
        await hold.asked.wait()
        await erase(shop.runtime, ZELDA)
        assert (await shop.answer(running)).ended.outcome == "cancelled"
        hold.go.set()
        await tell(shop, "Hello", ZELDA, "idle")
    assert [text for _, text in [it for it in model.prompts if not it.schema][-1].utterances] == ["Hello"]
    assert (told(model), holding("quince")) == ([], set())


async def test_a_backlog_cannot_outrun_the_order(settings, model, holding):
    """The gateway has recorded the order, and no service has reached it."""
    async with runtime_for(settings) as gateway:
        await order_erasure(gateway, "demo", ZELDA)
    async with with_agent(settings, model) as shop:
        waiting = await shop.send("I am allergic to quince", ZELDA, time=now() - timedelta(minutes=5))
        assert (await shop.answer(waiting)).ended.outcome == "cancelled"
        await gone(holding, "zelda", "quince")
    assert model.prompts == []


async def test_erased_staff_are_unnamed_in_the_conversations_that_they_took_over(settings, model, holding):
    clerk = Actor(id="zelda", role="staff", permissions=("handoff",))
    async with with_agent(settings, model) as shop:
        await shop.ask("Hello", actor=OTHER)
        for action in ("take_over", "reply"):
            acted = StaffActed(
                shop="demo", conversation="c1", actor=OTHER, staff=clerk, action=action, text="Quince!"
            )
            await shop.bus.publish(TURNS, acted)
            assert (await shop.answer(acted)).ended.outcome == "answered"
        await erase(shop.runtime, clerk)
        await gone(holding, "zelda")
        assert len(await Conversations(shop.store, "demo").turns("c1")) == 3
        assert holding("quince") == {"conversation_steps"}


async def test_opting_out_outlasts_an_erasure(settings, model, holding):
    async with with_agent(settings, model) as shop:
        await ask_memory(shop.bus, ConsentChanged, ZELDA, remember=False)
        await erase(shop.runtime, ZELDA)
        await gone(holding, "zelda")
        await shop.ask("I am vegan", actor=ZELDA)
    assert holding("vegan") - {"bus_journal"} == {"conversations", "conversation_steps"}


async def test_a_new_service_joins_with_one_call_and_the_report_waits_for_it(settings, model):
    may_finish, erased = asyncio.Event(), []

    async def forget(shop, person):
        await may_finish.wait()
        erased.append((shop, person))

    async with whole_stack(settings, model, before_start=lambda it: join(it, "reviews", forget)) as site:
        await site.call("POST", "/v1/erasure", ZELDA)

        async def waits_for_it_alone():
            progress = await erasure_progress(site.store, "demo", ZELDA.person)
            return [it.service for it in progress.services if not it.done_at] == ["reviews"]

        await eventually(waits_for_it_alone)
        assert not (await site.call("GET", "/v1/erasure", ZELDA))["done"]
        may_finish.set()
        await site.erased(ZELDA)
    assert erased == [("demo", "guest:wanderer"), ("demo", "shopper:zelda")]


async def test_the_money_trail_stays_and_what_was_waiting_is_withdrawn(settings, holding, monkeypatch):
    install_refunds(monkeypatch.setitem)
    async with open_office(settings) as office:
        paid = await office.do(refund("a", 30), reason="Sam of Larkspur Row rang")
        waiting = await office.stage(refund("b", 10), reason="Larkspur again")
        await erase(office.runtime, SAM)
        kept, withdrawn = await office.read(paid), await office.read(waiting)
    assert (kept.status, kept.impact, kept.digest) == ("applied", paid.impact, paid.digest)
    assert [line.refund for line in kept.lines] == [line.refund for line in paid.lines]
    assert (kept.asker, withdrawn.status, withdrawn.problem.code) == (ANN, "rejected", "erased")
    assert holding("Larkspur", "shopper:sam") <= {"bus_journal", "test_things"}


async def test_an_erased_approver_is_unnamed_and_their_pending_yes_no_longer_counts(settings):
    async with open_office(settings) as office:
        done = await office.do(prices(a=95))
        waiting = await office.decide(await office.stage(prices(b=95)), by=BOB)
        await erase(office.runtime, BOB)
        done, again = await office.read(done), await office.read(waiting)
    assert done.approvals[0].by.id.startswith("erased-")
    assert (waiting.status, again.status, again.approvals) == ("approved", "pending", [])


async def test_a_decision_signed_before_an_erasure_does_not_bring_the_approver_back(settings):
    async with open_office(settings) as office:
        change = await office.stage(prices(a=95))
        in_flight = office.decision(change, by=BOB, apply=True)
        await erase(office.runtime, BOB)
        with pytest.raises(Refusal, match="erased"):
            await office.ask(in_flight)
        after = await office.read(change)
        assert (after.status, after.approvals) == ("pending", [])
        assert (await office.carry_out(change, BOB)).status == "applied"


async def test_a_refund_in_doubt_is_erased_at_once_and_can_still_be_settled(settings, holding, monkeypatch):
    install_refunds(monkeypatch.setitem)
    async with open_office(settings, limits={"refunds_per_customer": 30}) as office:
        office.shop.idempotent = False
        office.shop.at("before_write", lose_connection)
        change = await office.carry_out(await office.stage(refund("a", 30), by=SAM, reason="Larkspur"), SAM)
        await erase(office.runtime, SAM)
        assert "changes" not in holding("Larkspur", "shopper:sam", '"sam"')
        assert not await office.runtime.store.of(CHANGES, "demo").count({"touches": {"$exists": True}})
        kept = await office.read(change)
        assert (kept.status, kept.lines[0].target) == ("outcome_unknown", "order:a")
        assert kept.impact == change.impact
        assert (await office.decide(change, "mark_failed")).status == "failed"
        assert (await office.do(refund("a", 30))).status == "applied"  # Its lock and its claim are free.
