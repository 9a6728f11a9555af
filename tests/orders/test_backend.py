"""The built-in shop keeps its rules by itself, without the agent's refs or the ledger's locks."""

import asyncio

import pytest

from shophand.backend.changes import Approved
from shophand.backend.contract import Caller, Nothing
from shophand.backend.orders import CancelOrder, OrderIds, OrderQuery, SwapItems
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand_adapters.builtin.backend import BuiltinShop
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.orders import OrderWriter
from shophand_adapters.builtin.shelf import open_shelf
from shophand_adapters.builtin.tallies import TALLIES
from tests.orders import sample
from tests.orders.counter import enrol, stored
from tests.orders.sample import usd

SHOP = "demo"
CANCEL = CancelOrder(order_id="id-ann-1", reason="no longer needed")


def caller(key=None, shop=SHOP, **actor):
    return Caller(shop=shop, actor=Actor(**{"id": "ann"} | actor), idempotency_key=key)


@pytest.fixture
async def backend(store):
    async with BuiltinShop.open({}, store) as offered:
        await load_catalog(store, SHOP, sample.LISTINGS)
        orders = [sample.order("ann", number, age=number) for number in range(1, 8)]
        await enrol(store, SHOP, "ann", sample.profile(gift=40), orders)
        yield {capability.capability: capability for capability in offered}


async def approved(preview, request):
    return Approved(change="c", request=request, lines=(await preview(caller(), request)).lines)


async def stock(store):
    listings = await (await open_shelf(store, SHOP)).get(["coat", "hat"])
    return {variant.id: variant.stock for listing in listings.values() for variant in listing.variants}


def swap(number, size, method):
    items = [{"line_id": "M@10000", "product_id": "coat", "variant_id": size}]
    return SwapItems(order_id=f"id-ann-{number}", items=items, payment_method_id=method)


async def race(monkeypatch, *writes):
    """Every write has read the shop and passed the rules before any of them saves. Returns the outcomes."""
    save, arrived, all_there = OrderWriter.save, [], asyncio.Event()

    async def save_together(book, order):
        arrived.append(order)
        if len(arrived) >= len(writes):
            all_there.set()
        await all_there.wait()
        await save(book, order)

    monkeypatch.setattr(OrderWriter, "save", save_together)
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    return sorted(getattr(outcome, "code", type(outcome).__name__) for outcome in outcomes)


async def test_a_cancel_sent_three_times_refunds_restocks_and_counts_once(backend, store, monkeypatch):
    async def revenue():
        (tally,) = await store.of(TALLIES, SHOP).find({"_id": {"$regex": "//ever$"}})
        return tally["total"]["revenue"]["_total"]

    changes, before = backend["order_changes"], await revenue()
    change = await approved(changes.preview_cancel, CANCEL)
    assert (
        await race(monkeypatch, *(changes.cancel(caller("k"), change) for _ in range(2))) == ["Written"] * 2
    )
    await changes.cancel(caller("k"), change)
    _, orders = await stored(store, SHOP, "ann")
    assert [(it.kind, it.amount) for it in orders["#W1"].payments] == [
        ("charge", usd(115)),
        ("refund", usd(115)),
    ]
    assert await stock(store) == {"S": 50, "M": 51, "L": 50, "XL": 1, "One": 1}
    assert before - await revenue() == 11500
    with pytest.raises(Refusal, match="was cancelled"):
        await changes.cancel(caller("another key"), change)


@pytest.mark.parametrize(
    ("size", "method", "loser", "balance", "left"),
    [("L", "pm-gift", "low_balance", 10, 49), ("XL", "pm-visa", "out_of_stock", 40, 0)],
)
async def test_two_orders_cannot_spend_one_balance_or_take_one_unit(
    backend, store, monkeypatch, size, method, loser, balance, left
):
    changes = backend["order_changes"]
    both = [await approved(changes.preview_items, swap(number, size, method)) for number in (1, 2)]
    writes = [changes.change_items(caller(f"k{n}"), change) for n, change in enumerate(both)]
    assert await race(monkeypatch, *writes) == ["Written", loser]
    profile, orders = await stored(store, SHOP, "ann")
    assert profile.payment_methods[2].balance == usd(balance)
    assert sorted(orders[number].status for number in ("#W1", "#W2")) == ["amended", "pending"]
    assert (await stock(store)).items() >= {"M": 51, size: left}.items()


async def test_a_price_that_moves_after_the_last_preview_is_not_charged(backend, store):
    changes = backend["order_changes"]
    change = await approved(changes.preview_items, swap(1, "L", None))
    shelf = await open_shelf(store, SHOP)
    await shelf.edit("coat", lambda listing: setattr(listing.variants[2], "price", usd(131)))
    with pytest.raises(Refusal, match=r"31\.00 USD"):
        await changes.change_items(caller("k"), change)
    assert (await stored(store, SHOP, "ann"))[1]["#W1"].status == "pending"


async def test_an_order_exists_only_for_its_customer(backend, store):
    orders, changes, wanted = backend["orders"], backend["order_changes"], OrderIds(ids=["id-ann-1"])
    change = await approved(changes.preview_cancel, CANCEL)
    await load_catalog(store, "other", sample.LISTINGS)
    for other in (caller("k", id="bob"), caller("k", shop="other")):
        assert (await orders.find(other, OrderQuery(number="#W1"))).orders == []
        assert (await orders.get(other, wanted)).orders == []
        assert (await changes.allowed(other, wanted)).orders == {}
        for attempt in (changes.preview_cancel(other, CANCEL), changes.cancel(other, change)):
            with pytest.raises(Refusal, match="no such order"):
                await attempt
    for namesake in (caller("k", guest=True), caller("k", role="staff", permissions=["*"])):
        for attempt in (
            orders.find(namesake, OrderQuery()),
            backend["customer"].profile(namesake, Nothing()),
            changes.cancel(namesake, change),
        ):
            with pytest.raises(Refusal, match="signed-in shopper"):
                await attempt
    assert (await stored(store, SHOP, "ann"))[1]["#W1"].status == "pending"


async def test_orders_are_found_by_a_typed_number_by_an_item_and_page_by_page(backend):
    async def found(**query):
        page = await backend["orders"].find(caller(), OrderQuery(**query))
        return "".join(order.number.removeprefix("#W") for order in page.orders) + "+" * page.more

    assert [await found(number=typed) for typed in ("#W3", "w3", " 3.", "W-3")] == ["3"] * 4
    assert [await found(number=typed) for typed in (".*", "#", "33", "\0(")] == [""] * 4
    assert (await found(), await found(offset=5)) == ("12345+", "67")
    assert (await found(item="Hats", offset=3, limit=2), await found(item="wool coat")) == ("45+", "")
