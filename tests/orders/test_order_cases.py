"""Replays order cases through the real path: `ORDER_CASES=FILE ORDER_DB=FILE pytest -k order_cases`.

The model is a script, so this tests the tools, the gates and the ledger. It is no τ²-bench score.
"""

import json
import os
from pathlib import Path

import pytest
import pytest_asyncio

from shophand.identity import Actor
from shophand.money import Money
from shophand_adapters.builtin.order_view import net_paid
from shophand_adapters.builtin.orders import open_orders
from tests.orders import retail
from tests.orders.counter import enrol, open_counter

pytestmark = pytest.mark.asyncio(loop_scope="module")

DEFAULTS = Path(__file__).parents[3] / "shared" / "data" / "tau2-retail"
CASES = Path(os.environ.get("ORDER_CASES") or DEFAULTS / "cases.jsonl")
DB = Path(os.environ.get("ORDER_DB") or DEFAULTS / "db.json")
# An outage, a crash or a limit of ours must not pass for the refusal that a case expects.
RULES = {
    *("wrong_status", "wrong_reason", "several_payments", "same_payment_method", "wrong_refund_method"),
    *("low_balance", "too_many", "other_product", "same_variant", "out_of_stock"),
}


def cases():
    if any(path.parent == DEFAULTS and not path.exists() for path in (CASES, DB)):
        return [pytest.param(None, marks=pytest.mark.skip(reason="Set ORDER_CASES and ORDER_DB."))]
    read = [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines() if line.strip()]
    return [pytest.param((f"{n}-", case), id=case["id"]) for n, case in enumerate(read)]


@pytest.fixture(scope="module")
def db():
    return json.loads(DB.read_text(encoding="utf-8"))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def counter(mongodb, mongodb_url, db):
    async with open_counter(mongodb, mongodb_url, list(retail.listings(db)), record=False) as opened:
        yield opened


def owed(orders):
    """All that has been paid or promised, in cents."""
    paid = sum(amount.minor for order in orders for amount in net_paid(order).values())
    return paid + sum(order.after_sale.amount.minor for order in orders if order.after_sale)


@pytest.mark.parametrize("numbered", cases())
async def test_order_cases_reach_their_end_state(counter, db, numbered):
    # No case changes the catalog, so its own copy of the people and orders is a fresh database.
    prefix, case = numbered
    shop, user, shopper = counter.shop, db["users"][case["customer"]], Actor(id=prefix + case["customer"])
    named = {*case["end"]["orders"], *(step["args"].get("order_id") for step in case["steps"])}
    loaded = [retail.order(db["orders"][id_], prefix) for id_ in named if id_ in db["orders"]]
    await enrol(shop.store, shop.id, shopper.id, retail.profile(user), loaded)

    shown = 0
    for step in case["steps"]:
        shop.model.driver = model = retail.Step(db, case["customer"], step)
        answer = await shop.ask("Please help me.", actor=shopper, conversation=f"{prefix}talk")
        assert model.result, answer.ended
        if step["expect"] == "refused":
            expected = {"bad_ref"} if model.lacked_a_ref else RULES
            malformed = {"bad_arguments"} if step["args"].get("item_ids") == [] else set()
            assert model.result.data.get("refused") in expected | malformed, model.result.text
            assert answer.cards == []
            continue
        assert not model.result.is_error, model.result.text
        (card,) = answer.cards
        assert (card["status"], card["actions"]) == ("pending", ["confirm", "decline"])
        change = await counter.confirm(card, shopper)
        assert change.status == "applied", change.problem
        shown += Money(**card["impact"]).minor if card.get("impact") else 0

    book = await open_orders(shop.store, shop.id)
    orders = await book.find({"_id": {"$in": [book.key(order.id) for order in loaded]}})
    profile, _ = await counter.stored(shopper.id)
    ends = {
        order.number: retail.end_of_order(order) for order in orders if order.number in case["end"]["orders"]
    }
    assert {"orders": ends, **retail.end_of_customer(profile)} == case["end"]
    assert owed(orders) - owed(loaded) == shown
