import copy
import json

import pytest
from typer.testing import CliRunner

from shophand.errors import SetupError
from shophand.settings import load_settings
from shophand_adapters.backends import routes
from shophand_adapters.checking import check_backend
from shophand_cli.main import app
from tests.backends.example import TOKEN, example, using, wrap
from tests.support.servers import runtime_for


async def checked(settings, adapter, **how):
    async with runtime_for(using(settings, shop=adapter)) as runtime:
        return await check_backend(runtime, "shop", timeout=60, **how)


async def test_the_example_passes_and_is_left_as_it_was(settings, teashop):
    before = copy.deepcopy(teashop.ITEMS)
    report = await checked(settings, teashop.adapter(), test_shop=True)
    assert [it.seen for it in report.findings if it.status != "passed"] == [
        "It says that it cannot apply sort.",
        "Its carts have no versions.",
    ]
    assert before == teashop.ITEMS
    assert teashop.RECEIPTS
    assert not any(teashop.CARTS.values())


async def test_nothing_is_written_unless_the_shop_is_a_test_one(settings, teashop):
    assert (await checked(settings, teashop.adapter())).failures == []
    reads = {"/catalog/search", "/catalog/get", "/cart/get", "/cart/checkout", "/stock_changes/preview"}
    assert {path for path, _ in teashop.calls} == reads


def overriding(path, **fields):
    return lambda shop: wrap(shop, path, lambda real, caller, given: real(caller, given | fields))


def adds_in_place_of_setting(shop):
    def add(real, caller, line):
        held = shop.cart_of(caller).get(line["variant_id"], 0)
        return real(caller, line | {"quantity": line["quantity"] and held + line["quantity"]})

    wrap(shop, "/cart/set_line", add)


def keys_carts_by_id_alone(shop):
    shop.cart_of = lambda caller: shop.CARTS[caller["actor"]["id"]]


def forgets_receipts(shop):
    wrap(shop, "/stock_changes/apply", lambda real, *call: shop.RECEIPTS.clear() or real(*call))


def promises_no_receipts(shop):
    wrap(shop, "/stock_changes/preview", lambda real, *call: real(*call) | {"idempotent": False})


def writes_in_a_preview(shop):
    def preview(real, caller, request):
        shop.ITEMS["1"]["stock"] += 1
        answer = real(caller, request)
        answer["lines"][0]["delta"] = None
        return answer

    wrap(shop, "/stock_changes/preview", preview)


def gives_cents_in_the_cart(shop):
    def cart(real, *call):
        answer = real(*call)
        for line in answer["lines"]:
            line["unit_price"]["amount"] = line["unit_price"]["amount"].replace(".", "")
        return answer

    wrap(shop, "/cart/get", cart)


def leaves_out_the_currency(shop):
    shop.money = lambda amount: {"amount": str(amount)}


def lacks_an_operation(shop):
    del shop.OPERATIONS["/catalog/get"]


BROKEN = [
    (overriding("/catalog/search", category=None), "unknown filter", "unknown_filter"),
    (overriding("/catalog/search", max_price=None), "price filters", "max_price"),
    (overriding("/catalog/search", in_stock=False), "stock filter", "sold out"),
    (overriding("/catalog/search", offset=0), "next page", "offset"),
    (overriding("/catalog/search", sort="relevance"), "cheapest first", "sort"),
    (overriding("/catalog/search", query=""), "nonsense", "partial"),
    (adds_in_place_of_setting, "quantity is absolute", "never add"),
    (keys_carts_by_id_alone, "cart of another", "guest"),
    (forgets_receipts, "sent twice", "idempotency key"),
    (promises_no_receipts, "asked for again", "atomically"),
    (writes_in_a_preview, "stock preview", "must write nothing"),
    (gives_cents_in_the_cart, "cart charges", "price of one unit"),
    (leaves_out_the_currency, "search finds products", "shophand openapi catalog"),
    (lacks_an_operation, "get keeps the order", "POST /catalog/get"),
]


@pytest.mark.parametrize(("spoil", "rule", "advice"), BROKEN, ids=[rule for _, rule, _ in BROKEN])
async def test_a_broken_backend_fails_with_advice(settings, teashop, spoil, rule, advice):
    spoil(teashop)
    report = await checked(settings, teashop.adapter(), test_shop=True)
    (failure,) = [it for it in report.failures if rule in it.rule]
    assert advice in failure.fix
    assert failure.seen
    assert spoil is writes_in_a_preview or teashop.ITEMS["1"]["stock"] == 40, "the stock was not put back"


def test_a_variable_for_an_adapter_that_does_not_exist_is_named(monkeypatch):
    monkeypatch.setenv("SHOPHAND_ADAPTERS__BUILTIN__BACKEND", "builtin")
    monkeypatch.setenv("SHOPHAND_ADAPTERS__OUR__OPTIONS__TOKEN", TOKEN)
    with pytest.raises(SetupError, match="misspelt SHOPHAND_ADAPTERS__OUR__"):
        routes(load_settings())


async def test_a_backend_that_shows_anyones_orders_fails(settings, teashop):
    order = {"id": "7", "number": "#7", "status": "shipped", "lines": [], "total": teashop.money(1)}

    def find(caller, query):
        return {"orders": [order] if caller["actor"]["id"] == "ann" or query.get("number") else []}

    teashop.OPERATIONS |= {"/orders/find": find, "/orders/get": find}
    report = await checked(settings, teashop.adapter(offers=["orders"]), customer="ann")
    assert [it.seen for it in report.failures] == [
        "orders.find answered a guest, and did not refuse.",
        "Another customer read the order by its number.",
    ]


async def test_a_backend_that_cannot_be_used_is_given_up_with_the_cause(settings, teashop, dead_url):
    for options, cause in (
        ({"url": dead_url}, "server is running"),
        ({"token": "another-token"}, "SHOPHAND_ADAPTERS__SHOP__OPTIONS__TOKEN"),
    ):
        report = await checked(settings, teashop.adapter(**options))
        assert [cause in failure.fix for failure in report.failures] == [True, True]
        assert len(report.findings) == 2


async def test_a_cart_adapter_is_tried_with_products_from_the_shops_catalog(settings, teashop):
    adapters = {"find": teashop.adapter(offers=["catalog"]), "buy": teashop.adapter(offers=["cart"])}
    async with runtime_for(using(settings, **adapters)) as runtime:
        report = await check_backend(runtime, "buy", test_shop=True, timeout=60)
    assert {it.capability for it in report.findings} == {"cart"}
    assert len(report.having("passed")) == 8


def test_the_command_prints_each_finding_and_exits_with_1_on_a_failure(settings, tmp_path, monkeypatch):
    monkeypatch.setattr("shophand.telemetry.configure", lambda *_: None)  # It would outlive the test.
    with example() as shop:
        env = {
            "SHOPHAND_ADAPTERS": json.dumps({"tea": shop.adapter()}),
            "SHOPHAND_SHOPS": json.dumps({"demo": {"adapters": ["tea"]}}),
            "SHOPHAND_MONGODB__URL": settings.mongodb.url.get_secret_value(),
            "SHOPHAND_MONGODB__DATABASE": settings.mongodb.database,
        }

        def run(*more):
            return CliRunner().invoke(app, ["check-backend", "--data-dir", str(tmp_path), *more], env=env)

        passed = run("--json")
        assert passed.exit_code == 0, passed.output
        assert {json.loads(line)["status"] for line in passed.stdout.splitlines()} == {"passed", "skipped"}

        def echo(*_):
            raise shop.Refusal("oops", f"You sent {TOKEN}\x1b[2J")

        shop.OPERATIONS["/cart/get"] = echo
        failed = run()
    assert failed.exit_code == 1
    assert "FAIL  cart: a new visitor has an empty cart\n      cart.get refused with oops" in failed.stdout
    assert "Fix: Keep a cart for each person" in failed.stdout
    assert TOKEN not in failed.output
    assert "\x1b" not in failed.output
