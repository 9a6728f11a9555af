import asyncio
from datetime import timedelta

import jwt
import pytest

from shophand.changes.ledger import CHANGES
from shophand.errors import Outage
from shophand.events.changes import (
    COMMANDS,
    RESULTS,
    DecisionMade,
    DiscardRequested,
    WriteFinished,
    WriteOrdered,
)
from shophand.identity import Actor
from shophand.switches import SWITCHES
from tests.approval.office import ANN, BOB, CAT, KEY, SAM, prices, refund, refusal, restock, staff
from tests.approval.shop import Hold, lose_connection, usd
from tests.support.waiting import eventually


async def test_a_change_is_written_only_once_approved_and_every_step_is_announced(office):
    change = await office.stage(prices(a=90), reason="Slow seller")
    assert (change.status, change.lines[0].before, change.impact) == ("pending", usd(100), usd(-10))
    await refusal("not_approved", office.apply(change))
    assert (await office.decide(change)).status == "approved"
    assert await office.shop.effects() == []

    assert (await office.apply(change)).status == "applying"
    await eventually(lambda: office.audit[-1].name == "applied")

    assert await office.shop.get("variant:a", "price") == "90.00"
    assert [(e.type, e.change.status) for e in office.events] == [
        ("change.pending", "pending"),
        *(("change.resolved", status) for status in ("approved", "applying", "applied")),
    ]
    assert [(r.conversation, r.actor, r.change) for r in office.reports] == [("talk", ANN, change.id)] * 2
    assert [entry.outcome for entry in office.audit] == ["ok", "not_approved", "ok", "ok", "ok"]
    assert office.audit[-1].details["approvers"] == "staff:bob@ui"
    assert "Slow seller" not in str(office.audit)


async def test_one_call_stages_one_change_however_often_it_is_sent(office):
    staged = await asyncio.gather(*(office.stage(restock(a=5), call="once") for _ in range(3)))
    assert len({change.id for change in staged}) == len(office.events) == 1
    assert (await office.stage(restock(a=5), call="once", by=BOB)).id != staged[0].id


async def test_a_double_click_restocks_once(office):
    change = await office.stage(restock(a=5))
    await asyncio.gather(
        *(office.decide(change, apply=True) for _ in range(3)), office.decide(change, by=CAT)
    )
    await asyncio.gather(*(office.apply(change) for _ in range(3)))
    assert (await office.outcome(change)).status == "applied"
    assert (await office.apply(change)).status == "applied"
    assert (await office.shop.get("variant:a", "stock"), office.shop.calls) == (15, 1)


async def test_the_sweep_leaves_a_change_to_the_handler_that_is_at_the_gate_unless_that_stalls(office):
    change = await office.stage(restock(a=5))
    office.shop.at("before_preview", hold := Hold())
    deciding = asyncio.create_task(office.decide(change, apply=True))
    await hold.reached.wait()
    await office.later()
    assert office.shop.previews == 2
    await office.later(seconds=11)
    assert (await office.outcome(change)).status == "applied"
    hold.go.set()
    await deciding
    assert await office.shop.effects() == ["variant:a"]


async def test_a_price_that_moved_after_staging_is_stale_and_shows_the_current_value(office):
    change = await office.stage(prices(a=90, b=90))
    await office.shop.put("variant:b", price="105")
    change = await office.carry_out(change)
    assert (change.status, change.results[0].current) == ("stale", usd(105))
    assert "105.00 USD" in change.problem.message
    assert await office.shop.effects() == []


async def test_sales_do_not_make_a_restock_stale_unless_a_write_off_would_go_below_zero(office):
    more, fewer = await office.stage(restock(a=5)), await office.stage(restock(b=-8))
    for name in "ab":
        await office.shop.put(f"variant:{name}", stock=7)
    assert [(await office.carry_out(change)).status for change in (more, fewer)] == ["applied", "stale"]
    assert await office.shop.get("variant:a", "stock") == 12


async def test_two_pending_changes_to_one_field_are_flagged_at_staging(office):
    first = await office.stage(prices(a=90, b=90))
    assert (await office.stage(restock(a=1))).conflicts == []
    second = await office.stage(prices(b=95))
    assert second.conflicts == [first.id]
    for change in (first, second):
        await office.decide(change, "reject")
    assert (await office.stage(prices(b=95))).conflicts == []


async def test_another_shops_sellers_or_shoppers_change_is_not_found(office):
    await office.shop.put("variant:a", seller="north")
    north, south = staff("nia", seller="north"), staff("sol", seller="south")
    change = await office.stage(prices(a=90), by=north)
    await refusal("not_found", office.stage(prices(a=90), by=south))
    await refusal("not_found", office.stage(prices(a=90, b=90), by=north))
    await refusal("not_found", office.stage(refund("a", 5), by=Actor(id="eve")))

    for shop, who in (("demo", south), ("other", north), ("demo", SAM), ("demo", staff("kim", "stock"))):
        assert (await office.ledger.page(shop, who)).changes == []
        await refusal("not_found", office.apply(change, who, shop))
        await refusal("not_found", office.decide(change, by=who, shop=shop))
        await refusal("not_found", office.ask(DiscardRequested(shop=shop, actor=who, change=change.id)))
    for who in (north, ANN):
        assert [seen.id for seen in (await office.ledger.page("demo", who)).changes] == [change.id]


async def test_asking_and_approving_each_take_their_own_permission(office):
    asker, approver = staff("kim", "prices"), staff("lee", "approve")
    await refusal("forbidden", office.stage(prices(a=90), by=approver))
    await refusal("forbidden", office.stage(prices(a=90), by=SAM))
    await refusal("forbidden", office.stage(refund("a", 5), by=Actor(id="sam", guest=True)))
    change = await office.stage(prices(a=90), by=asker)
    await refusal("forbidden", office.decide(change, by=asker))
    assert (await office.carry_out(change, approver)).status == "applied"


async def test_a_decision_counts_only_if_it_is_signed_for_this_shop_change_and_digest(office):
    change, other = await office.stage(prices(a=90)), await office.stage(prices(b=90))
    genuine = office.decision(other)
    claims = jwt.decode(office.decision(change).signed, options={"verify_signature": False})
    tokens = [
        genuine.signed,
        "nonsense",
        jwt.encode(claims, None, "none", {"kid": "ui"}),
        jwt.encode(claims, KEY),
        jwt.encode(claims, KEY, headers={"kid": "nobody"}),
        jwt.encode(claims | {"aud": "elsewhere"}, KEY, headers={"kid": "ui"}),
        office.decision(change, key="another key, and one that is long enough").signed,
        office.decision(change, shop="other").signed,
    ]
    for signed in tokens:
        await refusal("bad_signature", office.ask(DecisionMade(shop="demo", change=change.id, signed=signed)))
    await refusal("wrong_digest", office.decide(change, digest=other.digest))
    await refusal("old_decision", office.decide(change, at=office.now() - timedelta(hours=2)))
    assert (await office.read(change)).revision == 0


async def test_a_uis_key_can_be_kept_out_of_a_shop(office_with):
    office = await office_with(shops={"other": {"uis": []}})
    await office.shop.put("variant:a", shop="other", price="100")
    await refusal("bad_signature", office.decide(await office.stage(prices(a=90), shop="other")))
    assert (await office.decide(await office.stage(prices(a=90)))).status == "approved"


async def test_a_replayed_decision_does_not_bring_back_an_earlier_schedule(office):
    change, day = await office.stage(prices(a=90)), timedelta(days=1)
    first = office.decision(change, apply_at=office.now() + day)
    await office.ask(first)
    moved = await office.decide(change, apply_at=office.now() + 3 * day)
    assert (await office.ask(first)).apply_at == moved.apply_at


@pytest.mark.parametrize("redigest", [False, True])
async def test_a_record_altered_after_approval_is_not_written(office, redigest):
    change = await office.decide(await office.stage(prices(a=90)))
    records = office.runtime.store.of(CHANGES, "demo")
    cheaper = {"lines.0.after.amount": "85.00", "request.items.0.price.amount": "85.00"}
    await records.update_one({"_id": change.id}, {"$set": cheaper})
    if redigest:
        digest = (await office.read(change)).current_digest()
        await records.update_one({"_id": change.id}, {"$set": {"digest": digest}})
        await refusal("not_approved", office.apply(change))
    else:
        assert (await office.apply(change)).problem.code == "altered"
    assert office.shop.calls == 0


async def test_an_unapplied_change_expires_even_if_no_sweep_has_run(office):
    idle, late = await office.stage(prices(a=90)), await office.stage(prices(b=90))
    approved = await office.decide(await office.stage(prices(c=90)))
    office.ahead += timedelta(hours=25)
    assert (await office.apply(approved)).status == "expired"
    await refusal("too_late", office.decide(late, apply=True))
    await office.later()
    assert (await office.read(idle)).status == "expired"
    assert office.reports[-1].change == idle.id
    assert office.shop.calls == 0


async def test_a_scheduled_change_waits_for_its_time_whoever_asks(office):
    change = await office.stage(prices(a=90))
    await refusal("invalid_input", office.decide(change, apply_at=office.now() - timedelta(days=1)))
    await refusal("limit_max_schedule", office.decide(change, apply_at=office.now() + timedelta(days=91)))
    await office.decide(change, apply_at=office.now() + timedelta(days=3))
    await office.later(days=2)
    assert (await office.apply(change)).status == "scheduled"
    assert (await office.decide(change, apply=True)).status == "scheduled"
    await office.later(days=1)
    assert (await office.outcome(change)).status == "applied"


async def test_a_rejected_or_discarded_change_can_never_be_applied(office):
    rejected, discarded = await office.stage(prices(a=90)), await office.stage(prices(b=90))
    assert "Too deep" in (await office.decide(rejected, "reject", reason="Too deep")).problem.message
    await office.decide(discarded)
    await refusal("forbidden", office.ask(DiscardRequested(shop="demo", actor=BOB, change=discarded.id)))
    await office.ask(DiscardRequested(shop="demo", actor=ANN, change=discarded.id))
    for change in (rejected, discarded):
        await refusal("too_late", office.decide(change, apply=True))
        assert (await office.apply(change)).status == "rejected"
    await refusal("too_late", office.decide(await office.do(prices(c=90)), "reject"))


async def test_forged_commands_and_results_do_nothing(office):
    hold = Hold()
    waiting = await office.decide(await office.stage(restock(a=5)))
    command = WriteOrdered(shop="demo", change=waiting.id, digest=waiting.digest, adapter="builtin")
    await office.bus.publish(COMMANDS, command)
    office.shop.at("before_write", hold)
    writing = await office.decide(await office.stage(restock(b=5)), apply=True)
    await hold.reached.wait()
    for change in (waiting, writing):
        await office.bus.publish(RESULTS, WriteFinished(shop="demo", change=change.id))
    await office.do(restock(c=5))
    assert [(await office.read(change)).status for change in (waiting, writing)] == ["approved", "applying"]
    hold.go.set()
    await office.outcome(writing)
    assert sorted(await office.shop.effects()) == ["variant:b", "variant:c"]


async def test_a_change_waits_while_another_writes_its_field(office):
    hold = Hold()
    first, second = await office.stage(restock(a=5)), await office.stage(restock(a=7))
    office.shop.at("before_write", hold)
    await office.decide(first, apply=True)
    assert (await office.decide(second, apply=True)).problem.code == "busy"
    hold.go.set()
    await office.outcome(first)
    await office.later(minutes=2)
    assert (await office.outcome(second)).status == "applied"
    assert await office.shop.get("variant:a", "stock") == 22


async def test_a_backend_that_is_away_at_the_gate_delays_the_change_and_does_not_lose_it(office):
    change = await office.stage(prices(a=90))
    office.shop.at("before_preview", lose_connection)
    assert (await office.decide(change, apply=True)).problem.code == "unavailable"
    await office.later(minutes=2)
    assert (await office.outcome(change)).status == "applied"


async def test_nothing_passes_the_gate_while_writes_are_switched_off(office):
    async def switch(**settings):
        await office.runtime.store.of(SWITCHES, "demo").update_one({}, {"$set": settings}, upsert=True)
        await office.runtime.switches.refresh()

    change = await office.stage(prices(a=90))
    await switch(writes_off=True)
    assert (await office.decide(change, apply=True)).problem.code == "switched_off"
    await office.later(minutes=2)
    assert (await office.read(change)).status == "approved"
    await switch(writes_off=False)
    await office.later(minutes=2)
    assert (await office.outcome(change)).status == "applied"


async def test_a_command_that_was_lost_is_sent_again(office, monkeypatch):
    change, send = await office.stage(restock(a=5)), office.bus.send

    async def losing(message, **options):
        if message.topic != COMMANDS.name:
            await send(message, **options)

    with monkeypatch.context() as patch:
        patch.setattr(office.bus, "send", losing)
        await office.decide(change, apply=True)
    await office.later(minutes=2)
    assert (await office.outcome(change)).status == "applied"


async def test_an_announcement_that_could_not_be_sent_stays_with_the_record(office, monkeypatch):
    send, failures = office.bus.send, [Outage("no broker")]

    async def failing(message, **options):
        if message.topic == "changes.pending" and failures:
            raise failures.pop()
        await send(message, **options)

    monkeypatch.setattr(office.bus, "send", failing)
    change = await office.stage(restock(a=5))
    assert office.events == []
    await office.desk.records.outbox.sweep(older_than=0)
    assert [event.change.id for event in office.events] == [change.id]


async def test_the_inbox_pages_newest_first_with_no_gap_or_repeat(office):
    staged = [await office.stage(restock(a=n) if n % 2 else prices(a=100 - n)) for n in range(1, 7)]
    await office.decide(staged.pop(2), "reject")
    seen, after = [], None
    for _ in range(3):
        page = await office.ledger.page("demo", BOB, statuses=["pending"], limit=2, after=after)
        seen, after = seen + page.changes, page.next
    assert ([change.id for change in seen], after) == ([change.id for change in reversed(staged)], None)
