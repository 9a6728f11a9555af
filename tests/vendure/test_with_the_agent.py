"""The real agent, approval service and gate in front of Vendure."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from yarl import URL

import shophand_agent.service
import shophand_approval.service
from shophand.erasure.ordering import erasure_progress, order_erasure
from shophand.identity import Actor
from shophand_adapters.backends import routes
from shophand_adapters.vendure.sessions import SESSIONS
from shophand_evals.standin import Call, Reply
from tests.merchant.office import KEY, Office, open_office
from tests.support.agent import ANN, Shop
from tests.support.processes import Service
from tests.support.servers import runtime_for
from tests.support.waiting import eventually
from tests.vendure.engine import PASSWORD
from tests.vendure.harness import with_vendure


@pytest.fixture
async def office(settings, model, engine, proxy):
    async with open_office(with_vendure(settings, engine.options(proxy.url)), model, []) as opened:
        yield opened


async def ref_of(office, query, by=ANN):
    return (await office.use("search_products", by, query=query, limit=1))["products"][0]["ref"]


async def restock(office, query, units):
    return await office.stage("stage_stock_change", rules=[{"items": await office.find(query), "add": units}])


async def test_a_shopper_searches_fills_a_cart_pays_on_the_storefront_and_finds_the_order(
    office, engine, proxy, mongodb, capfd
):
    customer, _ = engine.buy("67", "dee@example.test")
    dee = Actor(id=customer)
    cart = await office.use("add_to_cart", dee, item=await ref_of(office, "tripods", dee), quantity=2)
    assert [(line["title"], line["quantity"]) for line in cart["lines"]] == [("Tripod", 2)]
    await office.use("checkout", dee)
    link = URL(office.cards[0]["url"])

    # What the storefront's page does, in the visitor's own session.
    visitor = engine.visitor()
    for item in link.query.getall("item"):
        variant, quantity = item.split(":")
        code = visitor.add(variant, int(quantity))
    assert visitor.order()["subTotal"] == 2996
    attached = Actor(id=customer, cart=code)
    assert (await office.use("get_cart", attached))["lines"] == cart["lines"]
    visitor.start_paying("dee@example.test")
    visitor.pay()
    assert (await office.use("get_cart", dee))["lines"] == []

    [order] = (await office.use("find_orders", dee, number=code))["orders"]
    assert (order["status"], order["items"][0]["title"]) == ("processing", "Tripod")
    assert (await office.use("find_orders", ANN, number=code))["orders"] == []

    shop, database = office.shop, mongodb[office.shop.runtime.settings.mongodb.database]
    stored = [
        list(database[name].find()) for name in database.list_collection_names() if name != SESSIONS.name
    ]
    seen = repr((shop.events, shop.audit, shop.operations, shop.model.prompts, stored, capfd.readouterr()))
    assert code in seen
    assert len(proxy.tokens) >= 2
    assert [secret for secret in (PASSWORD[:20], *proxy.tokens) if secret in seen] == []


async def test_an_add_that_fails_and_still_adds_some_is_reported_as_the_cart_now_is(office, engine):
    engine.alter("75", stockOnHand=4)
    told = await office.use("add_to_cart", ANN, item=await ref_of(office, "Lion Statue"), quantity=9)
    assert (told["refused"], told["lines"][0]["quantity"]) == ("partly_changed", 4)
    assert "in stock" in told["reason"]


async def test_erasing_a_person_removes_their_session_and_no_other(office):
    for person in (ANN, Actor(id="bob")):
        await office.use("add_to_cart", person, item=await ref_of(office, "Tripod", person))
    await order_erasure(office.shop.runtime, "demo", ANN)

    async def erased():
        return (await erasure_progress(office.store, "demo", ANN.person)).done

    await eventually(erased)
    assert await office.store.of(SESSIONS, "demo").distinct("person", {}) == ["shopper:bob"]


async def test_price_stock_and_promotion_changes_land_in_vendure_only_once_approved(office, engine):
    changes = [
        await office.reprice("Road Bike", to="2399.99"),
        await restock(office, "Road Bike", 12),
        await office.promote("Tennis Ball", 10, name="Ball sale"),
    ]
    assert (engine.variant("35"), engine.promotions("Ball sale")) == (
        {"price": 249900, "stockOnHand": 100},
        [],
    )
    assert [(await office.carry_out(change)).status for change in changes] == ["applied"] * 3
    assert engine.variant("35") == {"price": 239999, "stockOnHand": 112}
    assert engine.subtotal("41") == 1146
    assert "Ball sale" in str(await office.use("get_promotions", ANN))


async def test_a_restock_that_overwrote_someone_elses_count_is_left_to_a_person(office, engine, proxy):
    change = await restock(office, "Hard Drive 1TB", 12)
    proxy.hold("updateProductVariants", before=True)
    await office.approve(change)
    await eventually(lambda: proxy.held)
    engine.alter(change.request["items"][0]["variant_id"], stockOnHand=150)
    proxy.release.set()
    settled = await office.settled(change)
    assert (settled.status, "+50, -38" in settled.problem.message) == ("outcome_unknown", True)


async def test_prices_that_vendure_would_take_are_stopped_by_the_limits(office, engine):
    items = await office.find("Camera Lens", max_price=200)
    for price, code in (("0", "bad_arguments"), ("-100", "bad_arguments"), ("1", "limit_price_move_percent")):
        assert (await office.use("stage_price_change", rules=[{"items": items, "to": price}]))[
            "refused"
        ] == code
    assert engine.variant("27")["price"] == 10400


@asynccontextmanager
async def without_adapters(settings, model):
    settings = settings.changed(model={"base_url": model.url, "api_key": "none"})
    async with runtime_for(settings) as runtime:
        await shophand_agent.service.start(runtime, routes(settings))
        await shophand_approval.service.start(runtime, routes(settings))
        shop = Shop(runtime, model)
        await runtime.start()
        yield Office(shop)


async def test_killing_the_adapter_after_vendure_has_accepted_writes_leaves_one_effect_of_each(
    kafka_settings, model, engine, proxy, tmp_path
):
    settings = with_vendure(kafka_settings, engine.options(proxy.url)).changed(
        approval={"keys": {"ui": KEY}, "backend_timeout": 8}, agent={"write_timeout": 60}
    )
    adapters = Service("adapters", settings, tmp_path).start()
    try:
        async with without_adapters(settings, model) as office:
            await asyncio.to_thread(adapters.wait_ready)
            changes = [
                await office.reprice("Instamatic", to="19"),
                await restock(office, "Nikkormat", 5),
                await office.promote("Twin Lens", 10, name="Lens sale"),
            ]
            cactus = await ref_of(office, "Spiky Cactus")
            writes = ['"price":', '"stockOnHand":', "createPromotion", "addItemToOrder"]
            for word in writes:
                proxy.hold(word)
            office.shop.script(Reply(Call("add_to_cart", {"item": cactus, "quantity": 2})), "Added.")
            adding = await office.shop.send("Two, please.", conversation=ANN.id)
            await asyncio.gather(*map(office.approve, changes))
            await eventually(lambda: len(proxy.held) == len(writes))

            adapters.kill()
            adapters.start()
            assert [(await office.settled(change)).status for change in changes] == ["applied"] * 3
            [cart] = (await office.shop.answer(adding)).cards
    finally:
        adapters.kill()
    assert [line["quantity"] for line in cart["lines"]] == [2]
    assert (engine.variant("30")["price"], engine.variant("32")["stockOnHand"]) == (1900, 105)
    assert ([it["enabled"] for it in engine.promotions("Lens sale")], engine.subtotal("34")) == (
        [True],
        71910,
    )
    assert [proxy.count(word) for word in writes] == [1] * 4
