import asyncio
import json
import logging
import threading
from contextlib import asynccontextmanager

import pytest
import yaml
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from typer.testing import CliRunner

import shophand_adapters.service
import shophand_approval.service
from shophand.backend.cart import CartEditing, Carts, EditCart
from shophand.backend.catalog import Catalog, SearchQuery
from shophand.backend.client import BackendClient
from shophand.backend.contract import OPERATIONS, Caller, Nothing
from shophand.backend.orders import CancelOrder, OrderChanges
from shophand.errors import SetupError
from shophand.events.tools import REPLIES
from shophand.identity import Actor
from shophand_adapters.backends import routes
from shophand_adapters.checking import check_backend
from shophand_adapters.http.backend import HttpBackend
from shophand_adapters.http.openapi import document
from shophand_adapters.remote import MAX_ANSWER_BYTES
from shophand_cli.main import app
from shophand_cli.secret_settings import environment_for
from shophand_evals.standin import Call, Reply
from tests.adapters.shop import caller, refusal
from tests.approval.office import KEY, People
from tests.backends.example import TOKEN, example, using, wrap
from tests.support.agent import open_shop
from tests.support.servers import runtime_for
from tests.support.waiting import eventually


@asynccontextmanager
async def served(settings):
    """Yields a function that calls an operation over the bus."""
    async with runtime_for(settings) as runtime:
        await shophand_adapters.service.start(runtime)
        client = BackendClient(runtime.bus, routes(settings))
        await runtime.start()

        def ask(method, request, key=None):
            caller = Caller(shop="demo", actor=Actor(id="ann"), idempotency_key=key)
            return client.call(method, caller, request, conversation="c1", timeout=50)

        yield ask


def test_the_document_is_valid_openapi_with_every_operation_that_a_shop_can_offer():
    whole = document()
    validate(document(["cart", "order_changes", "price_changes"]))
    assert {"/catalog/search", "/orders/find", "/analytics/sales"} <= whole["paths"].keys()
    assert "/cart_editing/edit" not in whole["paths"]
    for path, described in whole["paths"].items():
        operation = OPERATIONS[path[1:].replace("/", ".")]
        assert ("parameters" in described["post"]) == (operation.effect != "read")
    assert "501" in whole["paths"]["/order_changes/cancel"]["post"]["responses"]
    assert "501" not in whole["paths"]["/order_changes/allowed"]["post"]["responses"]


def test_the_command_prints_the_capabilities_asked_for():
    printed = CliRunner().invoke(app, ["openapi", "catalog"])
    assert list(yaml.safe_load(printed.stdout)["paths"]) == ["/catalog/search", "/catalog/get"]
    assert CliRunner().invoke(app, ["openapi", "katalog"]).exit_code == 1


async def test_what_is_sent_and_answered_is_what_the_document_says(settings, teashop):
    described, exchanges = document(), []
    for path in list(teashop.OPERATIONS):

        def record(real, caller, given, path=path):
            exchanges.append((path, {"caller": caller, "input": given}, answer := real(caller, given)))
            return answer

        wrap(teashop, path, record)
    async with runtime_for(using(settings, tea=teashop.adapter())) as runtime:
        await check_backend(runtime, "tea", test_shop=True, timeout=60)

    assert {path for path, *_ in exchanges} == teashop.OPERATIONS.keys()
    for path, sent, answered in exchanges:
        post = described["paths"][path]["post"]
        for value, part in ((sent, post["requestBody"]), (answered, post["responses"]["200"])):
            schema = part["content"]["application/json"]["schema"] | {"components": described["components"]}
            Draft202012Validator(schema).validate(value)
        assert sent["caller"].keys() == {"shop", "actor", "idempotency_key"}
    for path, headers in teashop.calls:
        assert ("Idempotency-Key" in headers) == ("parameters" in described["paths"][path]["post"])


async def test_a_slow_or_dead_adapter_does_not_hold_up_the_others(either_bus, teashop, dead_url):
    with example() as slow:
        waiting = threading.Semaphore(0)
        slow.Handler.do_POST = lambda _: waiting.release() or slow.released.wait(60)
        settings = using(
            either_bus,
            find=teashop.adapter(offers=["catalog"]),
            slow=slow.adapter(offers=["cart"], max_connections=2) | {"max_in_flight": 2},
            dead=teashop.adapter(offers=["order_changes"], url=dead_url),
        )
        async with served(settings) as ask:
            stuck = [asyncio.create_task(refusal(ask(Carts.get, Nothing()))) for _ in range(4)]
            for _ in range(2):
                assert await asyncio.to_thread(waiting.acquire, timeout=50)

            cancel = CancelOrder(order_id="1", reason="late")
            assert (await refusal(ask(OrderChanges.preview_cancel, cancel))).code == "unavailable"
            assert (await ask(Catalog.search, SearchQuery(query="teapot"))).total == 1
            assert not any(task.done() for task in stuck)

            slow.released.set()
            assert {it.code for it in await asyncio.gather(*stuck)} == {"unavailable"}
    assert [path for path, _ in teashop.calls] == ["/catalog/search"]


async def test_only_a_typed_refusal_is_passed_on(settings, teashop):
    answers = [
        (422, {"code": "closed", "message": "Back at nine."}, "closed"),
        (501, {}, "unsupported"),
        (422, {"detail": "a framework's own error"}, "unavailable"),
        (500, {"code": "not_found", "message": "A crash is no refusal."}, "unavailable"),
        (307, {}, "unavailable"),
        (200, {"products": [{"id": "1"}]}, "unavailable"),
        (200, {"products": [], "padding": "x" * MAX_ANSWER_BYTES}, "unavailable"),
    ]
    real = teashop.Handler.answer
    async with served(using(settings, tea=teashop.adapter())) as ask:
        for status, body, code in answers:
            teashop.Handler.answer = lambda self, *_, given=(status, body): real(self, *given)
            assert (await refusal(ask(Catalog.search, SearchQuery()))).code == code
    assert len(teashop.calls) == len(answers)


async def test_a_server_that_never_answers_meets_the_adapters_timeout(settings, teashop):
    teashop.Handler.do_POST = lambda _: teashop.released.wait(60)
    async with served(using(settings, tea=teashop.adapter(timeout=0.05))) as ask:
        assert "too slowly" in (await refusal(ask(Catalog.search, SearchQuery()))).message


def lose_the_first_answer(shop, path):
    lost = []

    def once(real, *call):
        answer = real(*call)
        if not lost:
            lost.append(answer)
            raise ConnectionError
        return answer

    wrap(shop, path, once)
    return lost


async def test_an_add_whose_answer_is_lost_and_which_is_repeated_adds_once(settings, teashop):
    lost = lose_the_first_answer(teashop, "/cart/set_line")
    add = EditCart(product_id="1", variant_id="1", mode="add", quantity=2)
    async with served(using(settings, tea=teashop.adapter())) as ask:
        edits = [await ask(CartEditing.edit, add, "one-key") for _ in range(2)]
    assert lost
    assert [edit.cart.quantity_of("1") for edit in edits] == [2, 2]


async def test_an_approved_restock_whose_answer_is_lost_lands_once(settings, teashop):
    lost = lose_the_first_answer(teashop, "/stock_changes/apply")
    settings = using(settings, tea=teashop.adapter()).changed(approval={"keys": {"ui": KEY}})
    async with runtime_for(settings) as runtime:
        await shophand_adapters.service.start(runtime)
        await shophand_approval.service.start(runtime, routes(settings))
        people = People(runtime)
        await runtime.start()
        change = await people.stage(("stock", {"items": [{"product_id": "2", "variant_id": "2", "add": 12}]}))
        assert teashop.ITEMS["2"]["stock"] == 0
        assert (await people.carry_out(change)).status == "applied"
    assert lost
    assert teashop.ITEMS["2"]["stock"] == 12


async def test_credentials_reach_no_event_log_record_or_model(
    settings, teashop, model, mongodb, caplog, capfd
):
    def leak(real, caller, query):
        if query["query"] == "refuse":
            raise teashop.Refusal("bad", f"You sent Bearer {TOKEN}")
        return {"products": TOKEN} if query["query"] == "break" else real(caller, query)

    wrap(teashop, "/catalog/search", leak)
    teashop.ITEMS["1"]["title"] = f"Green tea {TOKEN}"
    caplog.set_level(logging.DEBUG, "shophand")
    settings, sent = using(settings, tea=teashop.adapter()), []
    async with open_shop(settings, model, listings=[]) as shop:
        send = shop.bus.send

        async def tap(message, **how):
            sent.append(message)
            await send(message, **how)

        shop.bus.send = tap
        shop.bus.listen(REPLIES, sent.append)
        searches = [Call("search_products", {"query": words}) for words in ("green", "refuse", "break")]
        await shop.ask("tea", Reply(*searches), "Done.")
        await eventually(lambda: shop.audit)

    logs = [vars(record) for record in caplog.records]
    database = mongodb[settings.mongodb.database]
    stored = [list(database[name].find()) for name in database.list_collection_names()]
    told = repr([vars(prompt) for prompt in model.prompts])
    assert "Green tea [hidden]" in told
    assert "You sent [hidden]" in told
    assert "You sent [hidden]" in repr(sent)
    assert "not a valid SearchResult" in repr(logs)
    assert TOKEN not in repr([told, sent, stored, logs, caplog.text, capfd.readouterr(), settings])
    assert {headers["Authorization"] for _, headers in teashop.calls} == {f"Bearer {TOKEN}"}


async def test_headers_can_be_given_as_json_and_a_key_among_them_is_hidden(teashop):
    headers = json.dumps({"X-Api-Key": "key-of-the-shop", "X-Channel": "Iron teapot"})
    teashop.ITEMS["3"]["category"] = "key-of-the-shop"
    async with HttpBackend.open(teashop.adapter(headers=headers)["options"], None) as (catalog, *_):
        (found,) = (await catalog.search(caller(), SearchQuery(query="teapot"))).products
    assert teashop.calls[0][1]["X-Api-Key"] == "key-of-the-shop"
    assert (found.title, found.category) == ("Iron teapot", "[hidden]")


def test_only_the_adapters_process_is_given_the_credentials(settings, teashop):
    settings = using(settings, tea=teashop.adapter())
    assert TOKEN in environment_for("adapters", settings)["SHOPHAND_ADAPTERS"]
    public = json.loads(environment_for("agent", settings)["SHOPHAND_ADAPTERS"])["tea"]["options"]
    assert list(public) == ["offers"]
    assert HttpBackend.capabilities(public) == {"catalog", "cart", "stock_changes"}


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"url": "http://shop.example"}, "use https"),
        ({"url": f"https://me:{TOKEN}@shop.example"}, "leave out any user"),
        ({"url": f"https://shop.example/?key={TOKEN}"}, "leave out any user"),
        ({"token": f"{TOKEN}\n"}, "one line"),
        ({"offers": []}, "offers"),
        ({"offers": ["cart_editing"]}, "They are analytics"),
        ({"tokn": TOKEN}, "tokn: unknown key"),
    ],
)
async def test_a_bad_option_is_named_and_not_quoted(options, fault):
    with pytest.raises(SetupError, match=fault) as raised:
        async with HttpBackend.open({"url": "https://shop.example", "offers": ["cart"]} | options, None):
            pass
    assert TOKEN not in str(raised.value)
