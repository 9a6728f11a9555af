"""Search, carts and orders, and what Vendure does there that a mock would hide."""

import asyncio
import json
from datetime import timedelta

from aiohttp import web

from shophand.backend.catalog import ProductIds, SearchQuery
from shophand.backend.contract import Nothing
from shophand.backend.orders import OrderIds, OrderQuery
from shophand.backend.promotions import SetCoupon
from shophand.clock import now
from shophand.identity import Actor
from shophand_adapters.vendure.sessions import SESSIONS
from tests.adapters.shop import caller, refusal, usd
from tests.support.waiting import eventually
from tests.vendure.engine import FAULT
from tests.vendure.harness import open_vendure

ROPE, GLOVES, TENT, FOOTBALL = ("22", "36"), ("23", "37"), ("24", "38"), ("26", "40")
STOOL, TABLE = ("52", "84"), ("53", "85")


async def search(vendure, query="", **filters):
    return await vendure.catalog.search(caller(), SearchQuery(query=query, **filters))


async def titles(vendure, query="", **filters):
    return [product.title for product in (await search(vendure, query, **filters)).products]


async def test_a_phrase_that_vendure_does_not_find_is_tried_word_by_word(vendure, engine):
    assert engine.visitor()('{ search(input: {term: "laptops"}) { totalItems } }') == {"totalItems": 0}
    assert await titles(vendure, "laptops") == ["Laptop"]
    shoes = await search(vendure, "shoe for running", limit=3)
    assert [("Running Shoe" in it.title) for it in shoes.products] == [True] * 3
    assert not shoes.partial
    assert (await search(vendure, "zebra tripod", limit=1)).partial
    nothing = await search(vendure, "zebra")
    assert (nothing.products, "Plants" in nothing.categories) == ([], True)


async def test_a_term_that_vendure_would_ignore_does_not_match_everything(vendure):
    assert await titles(vendure, "PC") == ["Gaming PC"]
    assert await titles(vendure, "tv") == await titles(vendure, "%%%") == []


async def test_no_filter_is_dropped(vendure):
    assert await titles(vendure, category="plants", max_price=7, sort="price_high") == [
        "Aloe Vera",
        "Tulip Pot",
        "Hand Trowel",
    ]
    # The RAM starts lower than the monitor, but its first variant from 140 up costs more.
    assert await titles(vendure, category="Computers", min_price=140, sort="price_low", limit=1) == [
        "Curvy Monitor"
    ]
    assert await titles(vendure, brand="apple", options={"ram": "16gb"}) == ["Laptop"]
    assert await titles(vendure, "laptop", options={"RAM": "16GB"}, max_price=1500) == []
    for unknown, real in (("category", "Plants"), ("brand", "Nike")):
        refused = await refusal(search(vendure, **{unknown: "Zebra"}))
        assert (refused.code, real in refused.message) == ("unknown_filter", True)
    assert "RAM" in (await refusal(search(vendure, "laptop", options={"Colour": "Red"}))).message
    assert (await refusal(search(vendure, sort="rating"))).code == "unsupported_filter"


async def test_search_shows_the_price_of_now_whatever_the_index_says(vendure, engine, proxy):
    proxy.hold("search(")
    searching = asyncio.create_task(search(vendure, "Bonsai"))
    await eventually(lambda: proxy.held)
    engine.alter("74", price=2500)
    proxy.release.set()
    [bonsai] = (await searching).products
    assert (bonsai.variants[0].price, bonsai.url) == (usd(25), "https://shop.example/p/bonsai-tree")


async def test_what_is_disabled_or_has_no_price_is_not_offered(vendure, engine):
    engine.alter("63", price=0)
    engine.alter("64", enabled=False)
    [sneakers] = (await vendure.catalog.get(caller(), ProductIds(ids=["34", "034", "nonsense"]))).products
    assert [variant.id for variant in sneakers.variants] == ["65", "66"]
    for variant in ("63", "64"):
        assert (await refusal(vendure.put(("34", variant), 1))).code == "not_found"


async def test_a_product_has_all_its_variants_though_vendure_lists_them_by_the_page(vendure, engine, proxy):
    whole = await vendure.catalog.get(caller(), ProductIds(ids=["1"]))
    first_page = engine.visitor()(json.loads(proxy.bodies[-1])["query"], ids=["1"])
    del first_page["items"][0]["variantList"]["items"][2:]
    proxy.answer("variantList", web.json_response({"data": {"products": first_page}}))
    assert await vendure.catalog.get(caller(), ProductIds(ids=["1"])) == whole
    assert len(whole.products[0].variants) == 4


async def test_a_private_facet_is_neither_shown_nor_offered_as_a_filter(settings, engine):
    def named(name):
        return {"code": name, "translations": [{"languageCode": "en", "name": name}]}

    facet = named("supplier") | {"isPrivate": True, "values": [named("Acme")]}
    [acme] = engine.admin.do("createFacet", "CreateFacetInput!", facet, "values { id }")["values"]
    engine.admin.do("updateProduct", "UpdateProductInput!", {"id": "28", "facetValueIds": [acme["id"]]})
    async with open_vendure(settings, engine.options(brand_facet="supplier")) as vendure:
        [ball] = (await vendure.catalog.get(caller(), ProductIds(ids=["28"]))).products
        assert "Acme" not in str(ball) + (await refusal(search(vendure, brand="Acme"))).message


async def test_the_cart_says_whether_its_prices_include_tax(vendure, settings, engine, proxy):
    await vendure.put(STOOL, 1)
    cart = await vendure.cart.get(caller(), Nothing())
    assert (cart.total, "exclude tax" in cart.note) == (usd(14), True)
    async with open_vendure(settings, engine.options(proxy.url, add_tax=True)) as taxed:
        handoff = await taxed.cart.checkout(caller(), Nothing())
        assert (handoff.cart.total, "include tax" in handoff.cart.note) == (usd("16.80"), True)
        assert handoff.changes == []
        assert await titles(taxed, "Wooden Stool", max_price=15) == []


async def test_a_product_id_is_not_taken_for_a_variant_id(vendure):
    # Product 2 is a tablet, and variant 2 a laptop.
    assert (await refusal(vendure.put(("2", "2"), 1))).code == "not_found"
    assert await vendure.held() == {}


async def test_an_add_that_lands_twice_still_gives_the_quantity_that_was_set(vendure, proxy):
    await vendure.put(TABLE, 1)
    proxy.hold("addItemToOrder", before=True)
    slow = asyncio.create_task(vendure.put(STOOL, 2))
    await eventually(lambda: proxy.held)
    await vendure.put(STOOL, 2)
    proxy.release.set()
    await slow
    assert await vendure.held() == {"85": 1, "84": 2}


async def test_checkout_names_what_was_repriced_ran_short_or_sold_out(vendure, engine):
    for key in (ROPE, GLOVES, TENT):
        await vendure.put(key, 3)
    engine.alter("36", price=899)
    engine.alter("37", stockOnHand=2)
    engine.alter("38", enabled=False)
    handoff = await vendure.cart.checkout(caller(), Nothing())
    assert [(it.kind, it.was, it.now, it.available) for it in handoff.changes] == [
        ("repriced", usd("7.99"), usd("8.99"), None),
        ("short_stock", None, None, 2),
        ("sold_out", None, None, 0),
    ]
    assert handoff.cart.total == usd("8.99") * 3 + usd("33.04") * 3
    assert handoff.url == "https://shop.example/pick-up?item=36:3&item=37:2"
    await vendure.put(TENT, 0)
    await vendure.put(ROPE, 1)
    [repriced, _] = (await vendure.cart.checkout(caller(), Nothing())).changes
    assert (repriced.was, repriced.now) == (usd("7.99"), usd("8.99"))


async def test_an_attached_cart_is_the_storefronts_own_and_is_locked_during_payment(vendure, engine):
    visitor = engine.visitor()
    ann = Actor(id="ann", cart=visitor.add("84"))
    await vendure.put(STOOL, 3, ann)
    await vendure.put(TABLE, 1, ann)
    assert visitor.held() == {"84": 3, "85": 1}
    await vendure.put(TABLE, 0, ann)
    assert (await vendure.cart.checkout(caller(ann), Nothing())).url == "https://shop.example/pick-up"
    visitor.start_paying()
    assert (await refusal(vendure.put(STOOL, 1, ann))).code == "cart_locked"
    assert await vendure.held(ann) == visitor.held() == {"84": 3}
    visitor.pay()
    assert await vendure.held(ann) == {}


async def test_a_guests_cart_moves_once_to_the_shopper_who_signs_in(vendure):
    guest, ann = Actor(id="g1", guest=True), Actor(id="ann", former_guest="g1")
    await vendure.put(STOOL, 1)
    await vendure.put(STOOL, 2, guest)
    await vendure.put(TABLE, 1, guest)
    assert await asyncio.gather(vendure.held(ann), vendure.held(ann)) == [{"84": 2, "85": 1}] * 2
    assert await vendure.held(guest) == {}


async def test_a_lapsed_session_gives_an_empty_cart_that_works(vendure):
    await vendure.put(STOOL, 1)
    await vendure.runtime.store.of(SESSIONS, "demo").update_many({}, {"$set": {"token": "lapsed"}})
    assert await vendure.held() == {}
    await vendure.put(TABLE, 1)
    assert await vendure.held() == {"85": 1}


async def test_a_coupon_is_refused_once_its_uses_are_spent(vendure, engine):
    await vendure.promote(FOOTBALL, 1, code="ONCE", max_uses=1)
    visitor = engine.visitor()
    visitor.add(FOOTBALL[1])
    visitor(f'mutation {{ applyCouponCode(couponCode: "ONCE") {{ {FAULT} }} }}')
    visitor.start_paying()
    visitor.pay()
    await vendure.put(FOOTBALL, 1)
    assert (await refusal(vendure.coupons.set(caller(), SetCoupon(code="ONCE")))).code == "bad_coupon"


async def test_a_coupon_replaces_the_last_and_one_that_has_not_started_is_refused(vendure):
    await vendure.promote(FOOTBALL, 10, code="TEN")
    twenty = await vendure.promote(FOOTBALL, 20, code="TWENTY")
    await vendure.promote(FOOTBALL, 5, code="SOON", starts=now() + timedelta(days=1))
    await vendure.put(FOOTBALL, 2)
    await vendure.coupons.set(caller(), SetCoupon(code="ten"))
    cart = await vendure.coupons.set(caller(), SetCoupon(code="twenty"))
    assert (cart.coupons, cart.discount, cart.total) == (["TWENTY"], usd("22.83"), usd("91.31"))
    early, unknown = [await refusal(vendure.coupons.set(caller(), SetCoupon(code=c))) for c in ("SOON", "NO")]
    assert (early.code, early.message) == ("bad_coupon", unknown.message)
    assert (await vendure.cart.checkout(caller(), Nothing())).url.endswith("item=40:2&coupon=TWENTY")
    offers = (await vendure.promotions.current(caller(), Nothing())).offers
    assert twenty.terms.name not in [offer.name for offer in offers]

    await vendure.end(twenty)
    assert (await vendure.cart.get(caller(), Nothing())).total == usd("114.14")


async def test_an_order_is_shown_only_to_its_customer_although_vendure_shows_it_to_anyone(
    vendure, engine, settings
):
    (ann, order), (bob, _) = engine.buy("39", "ann@example.test"), engine.buy("84")
    by_code = "query($code: String!) { orderByCode(code: $code) { code } }"
    assert engine.visitor()(by_code, code=order["code"]) == {"code": order["code"]}

    async def find(who, backend=vendure, **query):
        return (await backend.orders.find(caller(Actor(id=who)), OrderQuery(**query))).orders

    [found] = await find(ann, number=f" #{order['code'].lower()}")
    assert (found.status, found.total.minor, found.address.city) == (
        "processing",
        order["totalWithTax"],
        "Leeds",
    )
    assert await find(ann, item="skateboards") == [found]
    assert (
        await find(ann, item="stool") == await find(bob, number=order["code"]) == await find(f"0{ann}") == []
    )
    assert (await vendure.orders.get(caller(Actor(id=bob)), OrderIds(ids=[found.id]))).orders == []
    guest = caller(Actor(id=ann, guest=True))
    assert (await refusal(vendure.orders.find(guest, OrderQuery()))).code == "sign_in"
    async with open_vendure(settings, engine.options(customers="email")) as by_email:
        assert await find("Ann@Example.test", by_email) == [found]
        assert await find("%@example.test", by_email) == await find(ann, by_email) == []


async def test_orders_come_newest_first_with_their_tracking_and_without_open_carts(vendure, engine):
    customer, older = engine.buy("84", "cat@example.test")
    _, newer = engine.buy("85", "cat@example.test")
    unpaid = engine.visitor()
    unpaid.add("84")
    unpaid.start_paying("cat@example.test")
    held = engine.admin("query($id: ID!) { order(id: $id) { lines { id } payments { id } } }", id=older["id"])
    engine.admin(
        f"mutation($id: ID!) {{ settlePayment(id: $id) {{ {FAULT} }} }}", id=held["payments"][0]["id"]
    )
    how = [{"name": "method", "value": "Post"}, {"name": "trackingCode", "value": "P123"}]
    sending = {
        "lines": [{"orderLineId": held["lines"][0]["id"], "quantity": 1}],
        "handler": {"code": "manual-fulfillment", "arguments": how},
    }
    sent = engine.admin.do(
        "addFulfillmentToOrder", "FulfillOrderInput!", sending, "... on Fulfillment { id }"
    )
    ship = f'mutation($id: ID!) {{ transitionFulfillmentToState(id: $id, state: "Shipped") {{ {FAULT} }} }}'
    engine.admin(ship, **sent)

    cat = caller(Actor(id=customer))
    first, second = [await vendure.orders.find(cat, OrderQuery(limit=1, offset=n)) for n in (0, 1)]
    assert (first.orders[0].number, first.more, second.more) == (newer["code"], True, False)
    [shipped] = second.orders
    assert (shipped.status, shipped.shipments[0].tracking_number) == ("shipped", "P123")
    assert [it.amount for it in shipped.paid] == [shipped.total]
