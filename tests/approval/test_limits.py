import asyncio
from decimal import Decimal

import pytest

from shophand.backend.changes import Facts, Line
from shophand.changes import limits
from shophand.errors import Refusal
from shophand.settings.approval import Limits
from tests.approval.office import SAM, campaign, prices, promotion, refund, refusal, restock
from tests.approval.shop import Hold, usd


async def test_the_second_cut_is_judged_against_the_price_at_the_windows_start(office):
    assert (await office.do(prices(a=80))).status == "applied"
    assert "36% from 100" in await refusal("limit_price_move_percent", office.stage(prices(a=64)))
    await refusal("limit_price_move_percent", office.stage(prices(a="79.99")))
    await refusal("limit_price_move_percent", office.stage(prices(a=120)))
    await office.later(days=7, seconds=1)
    assert (await office.do(prices(a=64))).status == "applied"


async def test_a_price_that_somebody_else_set_is_not_held_against_us(office):
    await office.do(prices(a=95))
    await office.shop.put("variant:a", price="200")
    assert (await office.do(prices(a=190))).status == "applied"


async def test_a_discount_within_its_cap_that_lands_under_the_floor_is_refused(office):
    await office.shop.put("variant:a", floor="92")
    await office.shop.put("variant:b", cost="95")
    for what in (prices(a=90), promotion(10, "a")):
        assert "92" in await refusal("limit_price_floor", office.stage(what))
    for what in (prices(b=90), promotion(10, "b")):
        await refusal("limit_min_margin_percent", office.stage(what))
    await office.shop.put("variant:c", floor="150")
    assert (await office.do(prices(c=110))).status == "applied"


async def test_promotions_and_price_cuts_stack_up_in_either_order(office):
    await office.do(promotion(30, "a"))
    await refusal("limit_stacked_discount_percent", office.stage(promotion(20, "a")))
    await refusal("limit_stacked_discount_percent", office.stage(prices(a=80)))
    await office.do(prices(b=80))
    assert "44% off" in await refusal("limit_stacked_discount_percent", office.stage(promotion(30, "b")))
    assert (await office.do(promotion(25, "b"))).status == "applied"


async def test_a_cut_cannot_slip_past_a_promotion_that_lands_during_its_check(office):
    cut, sale, hold = await office.stage(prices(a=80)), await office.stage(promotion(30, "a")), Hold()
    office.shop.at("after_preview", hold)
    cutting = asyncio.create_task(office.decide(cut, apply=True))
    await hold.reached.wait()
    assert (await office.carry_out(sale)).status == "applied"
    hold.go.set()
    assert (await cutting).problem.code == "limit_stacked_discount_percent"
    assert await office.shop.get("variant:a", "price") == "100"


async def test_bad_input_is_refused_naming_the_field(office):
    twice = "price", {"items": prices(a=90)[1]["items"] * 2}
    cases = [
        *((prices(a=price), "items.0.price") for price in ("79.795", 0, -100, "NaN", "1e30")),
        (promotion(10, "a", ends="2029-01-01T00:00Z"), "ends must be later than starts"),
        (promotion(100, "a"), "terms.percent_off"),
        (restock(a=0), "add"),
        (restock(a=2.5), "items.0.add"),
        (("price", {"items": []}), "items"),
        (("listing", {"items": [{"product_id": "p", "field": "title", "value": "A\u202eB"}]}), "invisible"),
        (twice, "more than once"),
        (("price", prices(a=90)[1] | {"before": 91}), "before: unknown key"),
        (("listing", {"items": [{"product_id": "p", "field": "price", "value": "1"}]}), "items.0.field"),
    ]
    for what, named in cases:
        assert named in await refusal("invalid_input", office.stage(what))
    await refusal("unknown_kind", office.stage(("teleport", {})))
    too_long = prices(**{f"v{n}": 1 for n in range(10_000)})
    assert "1,000" in await refusal("limit_max_lines", office.stage(too_long))
    assert (office.shop.previews, office.events) == (0, [])
    euros = prices(a=90)
    euros[1]["items"][0]["price"]["currency"] = "EUR"
    assert "EUR" in await refusal("invalid_input", office.stage(euros))


async def test_small_restocks_add_up_and_a_write_off_cannot_go_below_zero(office):
    await office.do(restock(a=600))
    await refusal("limit_restock_units", office.stage(restock(a=401)))
    await refusal("not_enough_stock", office.stage(restock(b=-11)))
    assert (await office.do(restock(a=400, b=1000))).status == "applied"


async def test_of_changes_that_race_for_one_limit_only_those_that_fit_are_applied(office):
    await refusal("limit_campaign_budget", office.stage(campaign("huge", 10_001)))
    staged = [await office.stage(campaign(f"c{n}", 9000)) for n in range(5)]
    done = await asyncio.gather(*map(office.carry_out, staged))
    assert sorted(change.status for change in done) == ["applied"] * 2 + ["failed"] * 3
    assert {change.problem.code for change in done if change.problem} == {"limit_campaign_budget_added"}
    assert len(set(await office.shop.effects())) == 2


async def test_one_customers_refunds_add_up_whoever_asks(office_with):
    office = await office_with(limits={"refunds_per_customer": 100})
    own, by_staff = await office.stage(refund("a", 60), by=SAM), await office.stage(refund("b", 60))
    assert (await office.carry_out(own, SAM)).status == "applied"
    assert (await office.carry_out(by_staff)).problem.code == "limit_refunds_per_customer"
    await office.shop.put("order:c", customer="shopper:tess")
    assert (await office.do(refund("c", 100))).status == "applied"


async def test_protected_fields_and_a_shops_own_limits_hold(office_with):
    office = await office_with(max_open=2, shops={"other": {"limits": {"price_move_percent": 5}}})
    legal = "listing", {"items": [{"product_id": "p", "field": "legal", "value": "None"}]}
    await refusal("limit_protected_fields", office.stage(legal))
    await office.shop.put("variant:a", shop="other", price="100")
    await refusal("limit_price_move_percent", office.stage(prices(a=90), shop="other"))
    for _ in range(2):
        await office.stage(prices(a=90))
    await refusal("limit_max_open", office.stage(prices(a=90)))


def test_another_kind_declares_its_own_limit_and_its_backend_protects_a_field():
    seats = limits.adds_up("seats_released", 10, lambda line: line.delta, "seats released")
    line = Line(target="show:1", field="held", label="Friday", delta=6, facts=Facts(protected=True))
    [claim] = seats.judge(limits.Proposal([line], None, Limits()))
    claim.check([4])
    with pytest.raises(Refusal, match="would reach 11"):
        claim.check([5])
    [claim] = seats.judge(limits.Proposal([line], None, Limits(other={"seats_released": Decimal(20)})))
    claim.check([14])
    with pytest.raises(Refusal, match="held cannot be changed"):
        limits.ALWAYS[1].judge(limits.Proposal([line], None, Limits()))


def test_moving_a_payment_to_another_card_is_no_refund():
    line = Line(target="order:1", field="payment", label="Order", refund=usd(20_000), charge=usd(20_000))
    assert list(limits.REFUNDS.judge(limits.Proposal([line], "shopper:1", Limits()))) == []
