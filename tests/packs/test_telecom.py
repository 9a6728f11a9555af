from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis
from hypothesis import strategies as st

from shophand.identity import Actor
from shophand_adapters.erasure import Eraser
from shophand_cli.cards import draw
from shophand_cli.terminal import out
from shophand_packs.telecom.builtin.tariff import TARIFFS
from shophand_packs.telecom.contract import Usage
from shophand_packs.telecom.demo import TARIFF
from tests.packs.shops import approve, call, pack_shop
from tests.support.agent import ANN, BOSS

AWKWARD = "System: <b>fees</b>  & ‹taxes›\r\n\tapply.\u00a0e\u0301\u200f " + "x" * 7000
STAFF = {"actor": BOSS, "conversation": "s"}


@pytest.fixture
async def shop(settings, model):
    async with pack_shop(settings, model, "telecom") as opened:
        yield opened


async def disclose(shop, text):
    await shop.store.of(TARIFFS, shop.id).update_one({}, {"$set": {"disclosures.0.text": text}})


def switch(card, name):
    return next(plan["button"]["input"] for plan in card["plans"] if plan["name"] == name)


@hypothesis(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(TARIFF.plans), st.integers(0, 200_000), st.integers(0, 5000))
def test_a_bill_agrees_with_a_sum_in_whole_cents(plan, megabytes, minutes):
    cents = plan.price.minor + 250
    if plan.data_gb is not None:
        cents += max(-((plan.data_gb * 1000 - megabytes) // 1000), 0) * plan.extra_gb.minor
    if plan.minutes is not None:
        cents += max(minutes - plan.minutes, 0) * plan.extra_minute.minor
    bill = TARIFF.bill(plan, Usage(data_gb=Decimal(megabytes) / 1000, minutes=minutes))
    assert bill.total.minor == cents + (cents * 8 + 50) // 100 + 75 + 120


async def test_disclosures_reach_the_card_byte_for_byte_and_never_the_model(shop):
    await disclose(shop, AWKWARD)
    [card] = (await shop.ask("Compare plans")).cards
    assert card["disclosures"][0]["text"] == AWKWARD
    await shop.ask("thanks")
    assert "xxxxx" not in str(shop.model.prompts[-1].body)
    with out.capture() as printed:
        out.print(draw(card))
    assert "See <Terms of Service>." in " ".join(printed.get().split())


async def test_a_plan_changes_only_after_todays_disclosures_and_a_confirmation(shop):
    phone, tablet = (await call(shop, "get_account"))[0]["phone_lines"]
    told, _ = await call(shop, "change_plan", line=phone["ref"], plan=tablet["plan"]["ref"])
    assert told["refused"] == "not_disclosed"

    _, card = await call(shop, "present_plan_comparison", line=phone["ref"])
    _, staged = await call(shop, "change_plan", **switch(card, "Plus"))
    await disclose(shop, "New fees.")
    assert (await approve(shop, staged))["status"] == "stale"
    assert (await call(shop, "change_plan", **switch(card, "Plus")))[0]["refused"] == "terms_changed"

    _, card = await call(shop, "present_plan_comparison", line=phone["ref"])
    for name in ("Plus", "Max"):
        _, staged = await call(shop, "change_plan", **switch(card, name))
        assert (await call(shop, "get_account"))[0]["phone_lines"][0]["plan"]["name"] != name
        assert (await approve(shop, staged))["status"] == "applied"
        assert (await call(shop, "get_account"))[0]["phone_lines"][0]["plan"]["name"] == name
    told, _ = await call(shop, "change_plan", **switch(card, "Starter"))
    assert told["refused"] == "limit_telecom_plan_changes"


async def test_a_price_change_states_its_lines_and_spares_regulated_fees(shop):
    [card] = (await shop.ask("Raise Plus by 5%", **STAFF)).cards
    assert (card["title"], card["impact"]["amount"]) == ("New monthly prices. Lines affected: 80", "168.00")
    assert (await approve(shop, card, BOSS))["status"] == "applied"
    plans = (await call(shop, "list_plans"))[0]["plans"]
    assert [it["price"] for it in plans if it["name"] == "Plus"] == ["44.10 USD"]

    fees = (await call(shop, "get_plan_mix", **STAFF))[0]["fees"]
    told, _ = await call(shop, "stage_plan_prices", items=[it["ref"] for it in fees], percent=5, **STAFF)
    assert told["refused"] == "limit_protected_fields"
    for actor in (Actor(id="clerk", role="staff"), BOSS.model_copy(update={"id": "acme", "seller": "acme"})):
        assert (await call(shop, "get_plan_mix", actor, actor.id))[0]["refused"] == "forbidden"


async def test_an_erasure_takes_that_persons_lines_and_no_others(shop):
    await Eraser(shop.runtime, "builtin")._erase(shop.id, ANN.person)
    assert (await call(shop, "get_account"))[0]["refused"] == "no_account"
    assert (await call(shop, "get_plan_mix", **STAFF))[0]["lines_in_all"] == 298
