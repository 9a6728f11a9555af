"""The adapter as an operator meets it: its options, its failures and `check-backend`."""

from decimal import Decimal

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from shophand.backend.catalog import ProductIds
from shophand.backend.listings import Selection
from shophand.backend.staff_changes import SetPrices
from shophand.errors import Refusal, SetupError
from shophand.money import Money
from shophand_adapters.checking import check_backend
from shophand_adapters.vendure.backend import Vendure
from shophand_adapters.vendure.channel import Channel
from shophand_cli.secret_settings import environment_for
from tests.adapters.shop import caller, refusal, usd
from tests.support.agent import BOSS
from tests.support.servers import runtime_for
from tests.vendure.engine import PASSWORD, PERMISSIONS, Browser
from tests.vendure.harness import carry_out, item, open_vendure, with_vendure


async def test_vendure_passes_check_backend(settings, engine, proxy):
    customer, _ = engine.buy("72")
    async with runtime_for(with_vendure(settings, engine.options(proxy.url))) as runtime:
        report = await check_backend(runtime, "vendure", test_shop=True, customer=customer, timeout=60)
    assert [finding for finding in report.findings if finding.status != "passed"] == []
    assert len(report.having("passed")) > 35


def test_it_offers_no_sales_figures_and_no_orders_until_told_who_customers_are():
    assert not Vendure.capabilities({}) & {"analytics", "campaigns", "reviews", "order_changes", "orders"}
    assert "orders" in Vendure.capabilities({"customers": "email"})


def test_only_the_adapter_is_given_the_password(settings, engine):
    settings = with_vendure(settings, engine.options())
    assert PASSWORD in environment_for("adapters", settings)["SHOPHAND_ADAPTERS"]
    assert "password" not in environment_for("agent", settings)["SHOPHAND_ADAPTERS"]


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ({"password": "a wrong one"}, "username, password"),
        ({"admin_api": "http://vendure.example/admin-api"}, "admin_api: use https"),
        ({"pasword": "a wrong one"}, "pasword: unknown key"),
    ],
)
async def test_a_bad_option_stops_the_start_and_is_named(settings, engine, option, said):
    with pytest.raises(SetupError, match=said) as raised:
        async with open_vendure(settings, engine.options(**option)):
            pass
    assert "a wrong one" not in str(raised.value)


async def test_an_adapter_sees_only_its_own_channel(settings, engine):
    zones = {"defaultShippingZoneId": "1", "defaultTaxZoneId": "1"}
    euros = {"code": "eu", "token": "eu", "defaultLanguageCode": "en", "defaultCurrencyCode": "EUR"}
    euros |= zones | {"pricesIncludeTax": True}
    channel = engine.admin.do("createChannel", "CreateChannelInput!", euros, "... on Channel { id }")["id"]
    moved = {"productIds": ["38"], "channelId": channel}
    engine.admin.do("assignProductsToChannel", "AssignProductsToChannelInput!", moved)
    engine.hire("eu", PERMISSIONS, channelIds=[channel])
    async with open_vendure(settings, engine.options(username="eu", channel_token="eu")) as vendure:
        [aloe] = (await vendure.catalog.get(caller(), ProductIds(ids=["37", "38"]))).products
        assert (aloe.title, aloe.variants[0].price.currency) == ("Aloe Vera", "EUR")
        await carry_out(
            vendure.price_changes, SetPrices(items=[item(("38", "70"), price=Money.of(9, "EUR"))])
        )
        [aloe] = (await vendure.catalog.get(caller(), ProductIds(ids=["38"]))).products
    assert (aloe.variants[0].price, engine.variant("70")["price"]) == (Money.of(9, "EUR"), 699)
    with pytest.raises(SetupError, match="channel_token"):
        async with open_vendure(settings, engine.options(channel_token="a wrong one")):
            pass


async def test_a_missing_permission_is_a_refusal_although_it_comes_as_http_200(settings, engine):
    engine.hire("reader", ["ReadSettings", "ReadCatalog", "ReadPromotion"])
    async with open_vendure(settings, engine.options(username="reader")) as vendure:
        request = SetPrices(items=[item(("45", "77"), price=usd(60))])
        assert (await refusal(carry_out(vendure.price_changes, request))).code == "not_set_up"
        assert await vendure.listings.variants(caller(BOSS), Selection(products=["45"]))
    assert engine.variant("77")["price"] == 6500


async def test_a_lapsed_admin_session_is_renewed_and_a_garbled_answer_is_an_outage(vendure, engine, proxy):
    [token] = proxy.tokens
    Browser(f"{engine.url}/admin-api", token)("mutation { logout { success } }")
    assert (await vendure.listings.variants(caller(BOSS), Selection(products=["45"]))).rows

    failed = {"errors": [{"message": "SELECT secret", "extensions": {"code": "INTERNAL_SERVER_ERROR"}}]}
    for answer in (web.json_response(failed), web.Response(status=502, text="<h1>Bad gateway</h1>")):
        proxy.answer("products", answer)
        refused = await refusal(vendure.catalog.get(caller(), ProductIds(ids=["45"])))
        assert refused.code == "unavailable"
        assert "secret" not in refused.message


@given(st.integers(-5, 10**10), st.sampled_from(["USD", "JPY", "JOD"]))
def test_a_price_reaches_vendure_exactly_or_is_refused(minor, currency):
    channel, price = Channel(currency, "en", 2, False, False, True, 0), Money.from_minor(minor, currency)
    if 0 < price.amount <= Decimal("21474836.47") and price.amount == round(price.amount, 2):
        assert channel.units(price) == price.amount * 100
        assert channel.money(channel.units(price)) == price
    else:
        with pytest.raises(Refusal):
            channel.units(price)
