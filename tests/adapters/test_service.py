import asyncio
from datetime import timedelta

import pytest

from shophand.backend.cart import CartEditing, EditCart
from shophand.backend.catalog import Catalog, ProductIds, SearchQuery
from shophand.backend.client import BackendClient
from shophand.backend.contract import OPERATIONS, Caller, Capability, Nothing, operation
from shophand.clock import now
from shophand.errors import SetupError
from shophand.events.tools import TOOL_REQUESTS, OperationRequested
from shophand.settings import Settings
from shophand_adapters import service
from shophand_adapters.backends import routes
from shophand_adapters.builtin.demo import seed
from shophand_adapters.journal import JOURNAL
from tests.adapters.shop import ANN, Pause, listing, refusal, serving
from tests.support.servers import runtime_for

TOPIC = TOOL_REQUESTS.named(adapter="builtin")
ADD_MUG = {"product_id": "mug", "variant_id": "mug", "mode": "add", "quantity": 1}


def request(operation, given, **fields):
    plain = {"shop": "demo", "conversation": "c1", "actor": ANN, "idempotency_key": "k"}
    return OperationRequested(operation=operation, input=given, **plain | fields)


@pytest.fixture
def bell():
    """A capability with a write and a change, which the contract forgets after the test."""

    class Bell(Capability, name="bell"):
        @operation("write")
        async def ring(self, caller: Caller, _: Nothing) -> Nothing: ...

        @operation("change")
        async def sell(self, caller: Caller, _: Nothing) -> Nothing: ...

    class Counting(Bell):
        calls = 0

        async def ring(self, caller, _):
            self.calls += 1
            return Nothing()

        sell = ring

    yield Counting()
    del OPERATIONS["bell.ring"], OPERATIONS["bell.sell"]


async def test_a_search_and_an_add_travel_over_either_bus(either_bus):
    async with runtime_for(either_bus) as runtime:
        await seed(runtime.store, "demo")
        await service.start(runtime)
        client = BackendClient(runtime.bus, routes(either_bus))
        await runtime.start()
        who = Caller(shop="demo", actor=ANN, idempotency_key="k")
        found = await client.call(
            Catalog.search, who, SearchQuery(query="trowels"), conversation="c", timeout=60
        )
        [trowel] = found.products
        add = EditCart(product_id=trowel.id, variant_id=trowel.variants[0].id, mode="add", quantity=2)
        edited = await client.call(CartEditing.edit, who, add, conversation="c", timeout=60)
    assert str(edited.cart.total) == "32.00 USD"


async def test_what_may_not_run_is_refused_with_its_reason(settings):
    settings = settings.changed(shops={"demo": {}, "other": {"adapters": []}})
    refused = [
        (request("catalog.burn", {}), "unknown_operation", "catalog.burn"),
        (request("catalog.search", {}, shop="nowhere"), "unknown_shop", "nowhere"),
        (request("catalog.search", {}, shop="other"), "unknown_shop", "other"),
        (request("cart.set_line", ADD_MUG), "forbidden", "cart_editing"),
        (request("cart_editing.edit", ADD_MUG, idempotency_key=None), "invalid_input", "idempotency_key"),
        *(
            (request("cart_editing.edit", ADD_MUG | {"quantity": quantity}), "invalid_input", "quantity")
            for quantity in ("abc", [1], -1, 2.5)
        ),
        (request("cart_editing.edit", ADD_MUG | {"quantity": 10**30}), "cart_limit", "20 of one item"),
    ]
    async with serving(settings, listing("mug")) as shop:
        for event, code, word in refused:
            answer = await refusal(shop.runtime.bus.request(TOPIC, event, 30))
            assert (answer.code, word in answer.message) == (code, True)
        assert await shop.held() == {}


async def test_a_change_never_runs_and_any_other_write_runs_once(settings, bell):
    async with runtime_for(settings) as runtime:
        await runtime.store.prepare(JOURNAL)
        service.Adapter(runtime, "builtin", {"bell": bell}, {"demo": {"bell": "builtin"}}).subscribe()
        runtime.bus.expect_replies()
        await runtime.start()
        assert (
            await refusal(runtime.bus.request(TOPIC, request("bell.sell", {}), 30))
        ).code == "needs_approval"
        assert (
            await refusal(runtime.bus.request(TOPIC, request("catalog.search", {}), 30))
        ).code == "unsupported"
        for _ in range(2):
            await runtime.bus.request(TOPIC, request("bell.ring", {}), 30)
    assert bell.calls == 1


async def test_a_request_past_its_deadline_is_dropped_unrun(settings):
    async with serving(settings, listing("mug"), listing("pot")) as shop:
        late = request("cart_editing.edit", ADD_MUG, deadline=now() - timedelta(seconds=1))
        await shop.runtime.bus.publish(TOPIC, late)
        await shop.edit("pot")  # The same lane, so it follows the late one.
        assert await shop.held() == {"pot": 1}


async def test_a_stuck_write_holds_up_neither_reads_nor_other_shoppers(settings):
    async with serving(settings, listing("mug")) as shop:
        pause = Pause(shop.backend["cart"], "set_line", after=False)
        stuck = asyncio.create_task(shop.edit("mug"))
        await pause.reached.wait()
        assert await shop.held() == {}
        bob = ANN.model_copy(update={"id": "bob"})
        assert (await shop.edit("mug", actor=bob, conversation="c2")).cart.quantity_of("mug") == 1
        pause.release.set()
        await stuck


async def test_a_slow_backend_is_unavailable_and_other_reads_overtake_it(settings):
    async with serving(settings, listing("mug")) as shop:
        pause = Pause(shop.backend["catalog"], "search", after=False)
        slow = asyncio.create_task(shop.call(Catalog.search, SearchQuery()))
        await pause.reached.wait()
        assert (await shop.call(Catalog.search, SearchQuery())).total == 1
        pause.release.set()
        await slow
        Pause(shop.backend["catalog"], "search", after=False)
        assert (await shop.within(0.5, "catalog.search", {})).problem.code == "unavailable"


async def test_a_crashing_or_garbled_backend_is_unavailable_and_leaks_nothing(settings, caplog):
    async def crash(*_):
        raise ConnectionError("https://user:hunter2@shop.example")

    async def garble(*_):
        return {"products": "hunter2"}

    async with serving(settings, listing("mug")) as shop:
        for fault in crash, garble:
            shop.backend["catalog"].get = fault
            caplog.clear()
            answer = await refusal(shop.call(Catalog.get, ProductIds(ids=["mug"])))
            assert answer.code == "unavailable"
            assert caplog.records
            assert "hunter2" not in f"{answer.message} {caplog.text} {[*map(vars, caplog.records)]}"


def test_the_first_adapter_with_a_capability_answers_and_cart_editing_follows_the_cart():
    settings = Settings().changed(
        adapters={"carts": {"capabilities": ["cart"]}, "rest": {}},
        shops={"a": {"adapters": ["carts", "rest"]}, "b": {"adapters": ["carts"]}},
    )
    found = routes(settings)
    assert found["b"] == {"cart": "carts", "cart_editing": "carts"}
    assert (found["a"]["cart_editing"], found["a"]["catalog"]) == ("carts", "rest")


@pytest.mark.parametrize(
    ("adapter", "named"),
    [
        ({"backend": "magento"}, "'magento' is not installed"),
        ({"capabilities": ["teleport"]}, "no 'teleport'"),
        ({"options": {"checkout": "/pay"}}, "checkout: unknown key"),
        ({"options": {"cart": "/pay"}}, "cart"),
        ({"options": {"cart": {"checkout_url": "javascript:pay()"}}}, "cart: checkout_url"),
        (
            {"options": {"shops": {"demo": {"policies": {"folder": "/no/such"}}}}},
            "shops.demo.policies: folder",
        ),
    ],
)
async def test_a_bad_adapter_setting_is_named_on_start(settings, adapter, named):
    async with runtime_for(settings.changed(adapters={"builtin": adapter})) as runtime:
        with pytest.raises(SetupError, match=named):
            await service.start(runtime)
