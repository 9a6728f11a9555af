from decimal import Decimal

import pytest

from shophand.errors import SetupError
from shophand.identity import Actor
from tests.approval.office import ANN, BOB, CAT, SAM, prices, refund, refusal, restock, staff
from tests.approval.shop import usd


async def test_a_kind_can_be_refused_also_after_it_was_approved(office):
    change = await office.decide(await office.stage(prices(a=90)))
    office.reconfigure(policy={"price": {"action": "refuse"}})
    await refusal("refused_by_policy", office.stage(prices(b=90)))
    assert (await office.apply(change)).status == "rejected"


async def test_policy_names_the_role_and_an_approval_without_it_stops_counting(office):
    clerk, buyer = staff("kim", "approve", "prices"), staff("lee", "buyer", "prices")
    change = await office.decide(await office.stage(prices(a=90)), by=clerk)
    office.reconfigure(policy={"price": {"role": "buyer"}})
    await refusal("not_approved", office.apply(change))
    await refusal("forbidden", office.decide(change, by=clerk))
    assert (await office.carry_out(change, buyer)).status == "applied"


async def test_above_the_threshold_it_takes_a_second_approver_who_did_not_ask(office_with):
    office = await office_with(policy={"price": {"second_approver_above": 15}})
    assert (await office.carry_out(await office.stage(prices(c=85)), ANN)).status == "applied"
    change = await office.stage(prices(a=90, b=110))
    assert (change.impact, change.exposure, change.needs.approvers) == (usd(0), usd(20), 2)
    for _ in range(2):
        assert (await office.decide(change, by=BOB, apply=True)).status == "pending"
    await refusal("second_approver", office.decide(change, by=ANN))
    await refusal("not_approved", office.apply(change))
    await office.decide(change, by=CAT)
    assert (await office.outcome(change)).status == "applied"


async def test_an_unknown_amount_counts_as_above_every_threshold(office_with):
    office = await office_with(policy={"stock": {"second_approver_above": 1000}})
    await office.shop.put("variant:new", stock=0)
    assert (await office.stage(restock(a=1))).needs.approvers == 1
    assert (await office.stage(restock(a=1, new=900))).needs.approvers == 2


async def test_a_run_of_automatic_changes_stays_within_the_bounds(office_with):
    office = await office_with(
        policy={"price": {"action": "auto", "auto_max_percent": 5, "auto_max_lines": 2}}
    )
    assert (await office.stage(prices(a=94))).status == "pending"
    assert (await office.stage(prices(a=99, b=99, c=99))).status == "pending"
    assert (await office.stage(restock(a=1))).status == "pending"
    small = await office.stage(prices(a=96))
    await office.apply(small)
    assert (await office.outcome(small)).status == "applied"
    assert (await office.stage(prices(a=93))).status == "pending"


async def test_an_automatic_change_that_no_longer_fits_goes_to_a_person(office_with):
    office = await office_with(policy={"stock": {"action": "auto", "auto_max_impact": 300}})
    first, second = await office.stage(restock(a=5)), await office.stage(restock(b=5))
    assert (first.status, second.status) == ("approved", "approved")
    await office.apply(first)
    await refusal("not_approved", office.apply(second))
    assert (await office.carry_out(second)).status == "applied"


async def test_only_the_shopper_who_owns_the_order_can_confirm(office):
    change = await office.stage(refund("a", 30), by=SAM)
    assert (change.status, change.impact) == ("pending", usd(-30))
    await refusal("not_approved", office.apply(change, SAM))
    await refusal("shopper_confirms", office.decide(change, by=BOB, apply=True))
    for other in (Actor(id="eve"), Actor(id="sam", guest=True)):
        await refusal("not_found", office.decide(change, by=other))
    assert (await office.carry_out(change, SAM)).status == "applied"


@pytest.mark.parametrize("order", [(SAM, BOB), (BOB, SAM)])
async def test_policy_can_require_staff_as_well_as_the_shopper(office_with, order):
    office = await office_with(policy={"refund": {"action": "auto", "auto_max_impact": 50}})
    assert (await office.stage(refund("b", 50), by=SAM)).needs.approvers == 0
    change = await office.stage(refund("a", 51), by=SAM)
    statuses = [(await office.decide(change, by=who, apply=who == SAM)).status for who in order]
    assert statuses == ["pending", "applying"]


async def test_a_misspelt_or_unbounded_policy_stops_the_service(office_with):
    cases = [
        ({"policy": {"prices": {"action": "refuse"}}}, "approval.policy.prices is unknown"),
        ({"shops": {"dmeo": {}}}, "approval.shops.dmeo is unknown"),
        ({"limits": {"other": {"seats": Decimal(1)}}}, "approval.limits.other.seats is unknown"),
        ({"policy": {"price": {"action": "auto"}}}, "auto_max_lines"),
        ({"keys": {"ui": "short"}}, "approval.keys.ui"),
    ]
    for approval, message in cases:
        with pytest.raises(SetupError, match=message):
            await office_with(**approval)
