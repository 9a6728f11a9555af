import asyncio
import json
import os
from contextlib import asynccontextmanager
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import ValidationError
from typer.testing import CliRunner
from ucp_sdk.models.schemas.profile import PlatformSchema

from shophand.backend.cart import SetLine
from shophand.backend.catalog import ProductIds, SearchQuery
from shophand.backend.contract import Nothing
from shophand.identity import Actor
from shophand.money import Money
from shophand_adapters.checking import check_backend
from shophand_adapters.remote import BadAnswer
from shophand_adapters.ucp.amounts import minor_units, money
from shophand_adapters.ucp.backend import UcpBackend
from shophand_adapters.ucp.options import agent_profile
from shophand_cli.main import app
from shophand_evals.standin import Call, Reply
from tests.adapters.shop import caller, refusal, usd
from tests.backends.example import using
from tests.backends.ucp_schemas import Spec
from tests.backends.ucp_shop import NEW, OLD, PROFILES, ucp_shop
from tests.support.agent import open_shop
from tests.support.servers import runtime_for

ANN = caller()


@pytest.fixture
async def shop():
    async with ucp_shop() as running:
        yield running


@asynccontextmanager
async def client(shop, store, **options):
    async with UcpBackend.open(shop.adapter(**options)["options"], store) as capabilities:
        yield capabilities


def line(variant, quantity, **more):
    return SetLine(product_id=variant.split("-")[0], variant_id=variant, quantity=quantity, **more)


async def held(carts, who=ANN):
    return {it.variant_id: it.quantity for it in (await carts.get(who, Nothing())).lines}


async def checked(settings, shop):
    async with runtime_for(using(settings, shop=shop.adapter())) as runtime:
        return await check_backend(runtime, "shop", test_shop=True, timeout=60)


@pytest.mark.parametrize(("transport", "version"), [("rest", NEW), ("mcp", OLD)])
async def test_it_passes_the_contract_over_each_transport(settings, transport, version):
    async with ucp_shop(transport, version) as shop:
        report = await checked(settings, shop)
    assert [it.seen for it in report.findings if it.status != "passed"] == [
        "It says that it cannot apply sort."
    ]
    assert {it for _, it, *_ in shop.exchanges} == {version}


@pytest.mark.skipif("UCP_SPEC" not in os.environ, reason="UCP_SPEC names no clone of the UCP specification")
@pytest.mark.parametrize("version", [OLD, NEW])
async def test_every_exchange_fits_the_schemas_of_the_specification(settings, version):
    spec = Spec(os.environ["UCP_SPEC"], version)
    async with ucp_shop("rest", version) as shop:
        await checked(settings, shop)
    assert len({operation for operation, *_ in shop.exchanges}) == 7
    for operation, _, request, answer in shop.exchanges:
        spec.validate_exchange(operation, request, answer)
    spec.validate(agent_profile(version)["ucp"], "ucp.json#/$defs/platform_schema")
    with pytest.raises(ValidationError):
        spec.validate({"line_items": [], "currency": "USD"}, "shopping/cart.json", "create")


def test_the_profile_that_the_command_prints_is_one_by_the_sdk():
    printed = CliRunner().invoke(app, ["ucp-profile", OLD])
    assert PlatformSchema.model_validate(json.loads(printed.stdout)).ucp.version == OLD
    assert CliRunner().invoke(app, ["ucp-profile", "2020-01-01"]).exit_code == 2


async def test_the_newest_version_that_both_sides_have_is_spoken(shop, store):
    async def spoken(**options):
        async with client(shop, store, **options) as (catalog, _):
            await catalog.search(ANN, SearchQuery(query="mug"))
        return shop.exchanges[-1][1]

    shop.older = [OLD]
    assert await spoken() == NEW
    assert await spoken(profiles={OLD: PROFILES[OLD]}) == OLD
    shop.version = "2030-01-01"
    assert await spoken() == OLD
    shop.older = []
    with pytest.raises(BadAnswer, match="the shop speaks UCP 2030-01-01"):
        await spoken()


async def test_a_profile_cannot_send_requests_to_an_address_that_is_not_trusted(shop, store):
    async with ucp_shop() as other:
        shop.endpoint = f"{other.url}/rest"
        async with client(shop, store) as (catalog, _):
            with pytest.raises(BadAnswer, match="does not trust"):
                await catalog.search(ANN, SearchQuery())
        assert other.exchanges == []
        async with client(shop, store, other_origins=[other.url]) as (catalog, _):
            assert (await catalog.search(ANN, SearchQuery())).total == 3


async def test_a_product_comes_with_the_variants_that_the_shop_did_not_feature(shop, store):
    async with client(shop, store) as (catalog, _):
        (shirt,) = (await catalog.get(ANN, ProductIds(ids=["shirt"]))).products
        found = await catalog.search(ANN, SearchQuery(category="shirts"))
        unknown = await refusal(catalog.search(ANN, SearchQuery(category="Boats")))
    assert sorted(it.title for it in shirt.variants) == ["L / Red", "M / Blue", "M / Red", "S / Red"]
    assert shirt.description == "A good shirt."
    assert [it.attributes["Size"] for it in found.products] == ["S, M, L"]
    assert "Kitchen" in unknown.message


@pytest.mark.parametrize(
    ("currency", "amount"), [("JPY", "1300"), ("KWD", "1.300"), ("RSD", "13"), ("USD", "13")]
)
def test_amounts_are_in_the_minor_units_of_iso_4217(currency, amount):
    assert money(1300, currency) == Money.of(amount, currency)


@given(st.integers(0, 10**12), st.sampled_from(["USD", "JPY", "KWD", "EUR"]))
def test_an_amount_survives_the_round_trip(units, currency):
    assert minor_units(money(units, currency).amount, currency) == units


async def test_a_price_filter_is_sent_in_minor_units_with_its_currency(shop, store):
    async with client(shop, store) as (catalog, _):
        found = await catalog.search(ANN, SearchQuery(min_price=Decimal("12.985"), max_price=Decimal(13)))
    sent = shop.exchanges[0][2]
    assert (sent["filters"], sent["context"]) == ({"price": {"min": 1299, "max": 1300}}, {"currency": "USD"})
    assert [it.variants[0].price for it in found.products] == [usd("12.99")]


async def test_an_update_keeps_what_the_shopper_put_in_the_cart_elsewhere(shop, store):
    async with client(shop, store) as (_, carts):
        await carts.set_line(ANN, line("mug-1", 1))
        before = (await carts.get(ANN, Nothing())).version
        ((cart_id, cart),) = shop.carts.items()
        cart["line_items"].append({"item": {"id": "pan-1"}, "quantity": 1})
        cart |= {"buyer": {"first_name": "Ann"}, "discounts": {"codes": ["TEN"]}}

        await carts.set_line(ANN, line("mug-1", 5, if_version=before))
        assert await held(carts) == {"mug-1": 1, "pan-1": 1}
        await carts.set_line(ANN, line("mug-1", 2))
        assert await held(carts) == {"mug-1": 2, "pan-1": 1}
        assert (await refusal(carts.set_line(ANN, line("hat-1", 1)))).code == "item_unavailable"
        assert "secret" not in (await carts.get(ANN, Nothing())).model_dump_json()
    assert (
        shop.carts[cart_id].items()
        >= {"buyer": {"first_name": "Ann"}, "discounts": {"codes": ["TEN"]}}.items()
    )


async def test_a_cart_follows_a_sign_in_and_is_replaced_when_it_expires(shop, store):
    guest, signed_in = caller(Actor(id="g", guest=True)), caller(Actor(id="ann", former_guest="g"))
    async with client(shop, store) as (_, carts):
        await carts.set_line(guest, line("mug-1", 1))
        await carts.set_line(signed_in, line("pan-1", 1))
        assert (await held(carts), await held(carts, guest)) == ({"mug-1": 1, "pan-1": 1}, {})
        assert await held(carts, caller(Actor(id="bob", cart=next(iter(shop.carts))))) == await held(carts)
        shop.carts.clear()
        assert await held(carts) == {}
        await carts.set_line(ANN, line("mug-1", 3))
        assert await held(carts) == {"mug-1": 3}


async def test_a_guests_cart_is_merged_once_into_that_of_the_shopper_who_signs_in(shop, store):
    guest, signed_in = caller(Actor(id="g", guest=True)), caller(Actor(id="ann", former_guest="g"))
    async with client(shop, store) as (_, carts):
        for who, variant, quantity in [
            (ANN, "mug-1", 3),
            (ANN, "shirt-S-Red", 1),
            (guest, "mug-1", 2),
            (guest, "pan-1", 1),
        ]:
            await carts.set_line(who, line(variant, quantity))
        list(shop.carts.values())[-1]["discounts"] = {"codes": ["TEN"]}
        await asyncio.gather(held(carts, signed_in), carts.set_line(signed_in, line("shirt-S-Red", 0)))
        assert (await held(carts), await held(carts, guest)) == ({"mug-1": 3, "pan-1": 1}, {})
        assert (await carts.get(ANN, Nothing())).coupons == ["TEN"]


@pytest.mark.parametrize("transport", ["rest", "mcp"])
async def test_a_shop_that_says_when_to_come_back_is_left_alone_until_then(store, transport):
    async with ucp_shop(transport) as shop, client(shop, store) as (catalog, _):
        shop.retry_after = 120
        for _ in range(3):
            with pytest.raises(BadAnswer, match="limits the rate"):
                await catalog.search(ANN, SearchQuery())
    assert shop.turned_away == 1


async def test_the_hand_off_says_what_changed_and_never_links_to_an_older_cart(shop, store):
    def to_pay(handoff):
        (session,) = [it for it in shop.sessions.values() if it["continue_url"] == handoff.url]
        return {it["item"]["id"]: it["quantity"] for it in session["line_items"]}

    async with client(shop, store) as (_, carts):
        await carts.set_line(ANN, line("mug-1", 1))
        assert to_pay(await carts.checkout(ANN, Nothing())) == {"mug-1": 1}
        next(iter(shop.carts.values()))["discounts"] = {"codes": ["TEN"]}
        url = (await carts.checkout(ANN, Nothing())).url
        assert [it["discounts"] for it in shop.sessions.values() if it["continue_url"] == url] == [
            {"codes": ["TEN"]}
        ]
        await carts.set_line(ANN, line("pan-1", 1))
        assert to_pay(await carts.checkout(ANN, Nothing())) == {"mug-1": 1, "pan-1": 1}
        shop.prices["mug-1"], shop.sold_out = 1499, {"pan-1"}
        handoff = await carts.checkout(ANN, Nothing())
    assert [(it.kind, it.was, it.now) for it in handoff.changes] == [
        ("repriced", usd("12.99"), usd("14.99")),
        ("sold_out", None, None),
    ]
    assert to_pay(handoff) == {"mug-1": 1}


async def test_the_agent_asks_for_a_size_though_search_showed_one_variant(settings, model, shop):
    def add(prompt):
        return Reply(Call("add_to_cart", {"item": prompt.last("search_products").data["products"][0]["ref"]}))

    async with open_shop(using(settings, shop=shop.adapter()), model, listings=[]) as ours:
        await ours.ask("x", Reply(Call("search_products", {"query": "shirt"})), add, "Which size?")
        assert ours.result("add_to_cart").data["refused"] == "choose_variant"
        assert shop.carts == {}
        answer = await ours.ask("x", Reply(Call("search_products", {"query": "mug"})), add, "Added.")
    assert answer.cards[-1]["total"] == {"amount": "12.99", "currency": "USD"}
