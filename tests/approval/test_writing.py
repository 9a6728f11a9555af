import pytest

from shophand.backend.client import BackendClient
from shophand.backend.contract import Caller
from shophand.backend.staff_changes import StockChanges
from shophand.errors import Refusal
from shophand.events.base import Payload
from tests.approval.office import ANN, SAM, campaign, prices, promotion, refund, refusal, restock
from tests.approval.shop import Hold, lose_connection, routes_of, usd


async def nothing():
    pass


@pytest.mark.parametrize("idempotent", [True, False])
@pytest.mark.parametrize("point", ["before_write", "after_write"])
async def test_a_bulk_restock_whose_answer_is_lost_resumes_item_by_item(office, idempotent, point):
    office.shop.idempotent, office.shop.batch = idempotent, 1
    office.shop.at(point, nothing, lose_connection)
    assert (await office.do(restock(a=1, b=2, c=3))).status == "applied"
    assert await office.shop.effects() == ["variant:a", "variant:b", "variant:c"]
    assert [await office.shop.get(f"variant:{name}", "stock") for name in "abc"] == [11, 12, 13]


async def test_a_restock_is_not_sent_again_if_the_stock_moved_while_it_was_in_doubt(office):
    async def sell_one():
        await office.shop.put("variant:a", stock=14)
        await lose_connection()

    office.shop.idempotent = False
    office.shop.at("after_write", sell_one)
    change = await office.do(restock(a=5))
    assert (change.status, change.results[0].current, office.shop.calls) == ("outcome_unknown", 14, 1)


@pytest.mark.parametrize(("verdict", "status"), [("mark_applied", "applied"), ("mark_failed", "failed")])
async def test_a_refund_that_timed_out_is_never_retried_and_keeps_its_reservation(
    office_with, verdict, status
):
    office = await office_with(limits={"refunds_per_customer": 100}, backend_timeout=1)
    office.shop.idempotent = False
    office.shop.at("before_write", Hold() if status == "failed" else lose_connection)
    change = await office.carry_out(await office.stage(refund("a", 80), by=SAM), SAM)
    assert (change.status, office.shop.calls) == ("outcome_unknown", 1)
    await refusal("limit_refunds_per_customer", office.stage(refund("b", 30), by=SAM))
    again = await office.decide(await office.stage(refund("a", 10), by=SAM), by=SAM, apply=True)
    assert again.problem.code == "busy"
    await office.decide(again, "reject", by=SAM)

    await refusal("forbidden", office.decide(change, verdict, by=SAM))
    assert (await office.decide(change, verdict)).status == status
    if status == "failed":
        assert (await office.do(refund("a", 100))).status == "applied"
    else:
        await refusal("limit_refunds_per_customer", office.stage(refund("b", 30), by=SAM))


async def test_a_refund_is_asked_again_of_a_backend_that_takes_each_key_once(office):
    office.shop.at("after_write", lose_connection)
    assert (await office.do(refund("a", 80))).status == "applied"
    assert (office.shop.calls, await office.shop.effects()) == (2, ["order:a"])


async def test_a_write_that_keeps_failing_is_given_up_as_unknown(office):
    office.shop.idempotent = False
    office.shop.at("before_write", *[lose_connection] * 10)
    assert ((await office.do(prices(a=90))).status, office.shop.calls) == ("outcome_unknown", 3)


async def test_a_backend_that_says_yes_and_writes_nothing_is_found_out(office):
    office.shop.ignores_writes = True
    change = await office.do(prices(a=90))
    assert (change.status, change.results[0].current) == ("outcome_unknown", usd(100))


async def test_a_price_that_moves_between_the_gate_and_its_batch_is_left_alone(office):
    office.shop.batch = 1
    office.shop.at("after_write", lambda: office.shop.put("variant:b", price="101"))
    change = await office.do(prices(a=90, b=90, c=90))
    assert (change.status, change.problem.code) == ("partly_applied", "stale")
    assert [await office.shop.get(f"variant:{name}", "price") for name in "abc"] == ["90.00", "101", "90.00"]


async def test_what_the_backend_refuses_gives_its_reservation_back(office):
    async def closed():
        raise Refusal("closed", "Stocktaking.")

    office.shop.at("before_write", closed)
    assert (await office.do(restock(a=1000, b=1000))).status == "failed"
    office.shop.refuses = {"variant:b"}
    assert (await office.do(restock(a=1000, b=1000))).status == "partly_applied"
    await refusal("limit_restock_units", office.stage(restock(a=1)))
    assert (await office.stage(restock(b=1000))).status == "pending"


async def test_a_change_cannot_be_sent_as_a_tool_call(office):
    backend = BackendClient(office.bus, routes_of(office.runtime.settings))
    caller = Caller(shop="demo", actor=ANN, idempotency_key="k")
    await refusal(
        "needs_approval", backend.call(StockChanges.apply, caller, Payload(), conversation="c", timeout=9)
    )


async def test_undo_needs_approval_takes_back_only_what_was_applied_and_happens_once(office):
    office.shop.refuses = {"variant:b"}
    change = await office.do(restock(a=1000, b=5))
    undo = await office.undo(change)
    assert (undo.status, undo.undoes, [line.delta for line in undo.lines]) == ("pending", change.id, [-1000])
    await refusal("cannot_undo", office.undo(undo))
    await office.decide(undo, "reject")
    undo = await office.undo(change)
    assert (await office.undo(change)).id == undo.id
    assert (await office.carry_out(undo)).status == "applied"
    await refusal("already_undone", office.undo(change))
    assert await office.shop.get("variant:a", "stock") == 10


async def test_each_staff_kind_has_its_inverse(office):
    await office.shop.put("campaign:old", name="old", budget="50")
    title = "listing", {"items": [{"product_id": "p", "field": "title", "value": "Big tent"}]}
    cases = [
        (prices(a=80), [usd(100)]),
        (title, ["Tent"]),
        (promotion(10, "b"), [None]),
        (campaign("old", 70), ["old", usd(50)]),
        (campaign("new", 70), ["ended"]),
    ]
    for what, restored in cases:
        undo = await office.carry_out(await office.undo(await office.do(what)))
        assert (undo.status, [line.after for line in undo.lines]) == ("applied", restored)
    await refusal("cannot_undo", office.undo(await office.do(refund("a", 5))))


async def test_undo_does_not_wipe_out_a_later_edit(office):
    change = await office.do(prices(a=90))
    await office.shop.put("variant:a", price="93")
    assert "93.00 USD" in await refusal("stale", office.undo(change))
