from collections import Counter
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from shophand.backend.customer import PaymentMethod, SetDefaultAddress
from shophand.backend.orders import CancelOrder, ChangeAddress, ChangePayment, ReturnItems, SwapItems
from shophand.clock import now
from shophand.errors import Refusal
from shophand_adapters.builtin.order_rules import Draft, OrderRules
from shophand_adapters.builtin.order_view import net_paid
from shophand_adapters.builtin.price_rules import Prices
from tests.orders import sample
from tests.orders.sample import usd

ID = {"order_id": "any"}
COAT = "M@10000"


def draft(status="pending", gift=40, rules=None, **order):
    listings = {listing.id: listing for listing in sample.LISTINGS}
    made = sample.order("ann", 1, status, **order)
    return Draft(made, sample.profile(gift), OrderRules(**rules or {}), now(), Prices("USD"), listings)


def swap(*sizes, method=None):
    items = [{"line_id": COAT, "product_id": "coat", "variant_id": size} for size in sizes]
    return SwapItems(**ID, items=items, payment_method_id=method)


def back(quantity=1, method=None):
    return ReturnItems(**ID, items=[{"line_id": COAT, "quantity": quantity}], payment_method_id=method)


def code(rule, request):
    with pytest.raises(Refusal) as refusal:
        rule(request)
    return refusal.value.code


methods = st.sampled_from(["pm-visa", "pm-wallet", "pm-gift"])
swaps = st.builds(
    lambda sizes, method: swap(*sizes, method=method),
    st.lists(st.sampled_from(["S", "M", "L", "XL"]), min_size=1, max_size=3),
    st.none() | methods,
)
requests = st.one_of(
    st.tuples(st.just(Draft.cancel), st.just(CancelOrder(**ID, reason="no longer needed"))),
    st.tuples(st.just(Draft.change_address), st.just(ChangeAddress(**ID, address=sample.AWAY))),
    st.tuples(st.just(Draft.change_payment), methods.map(lambda m: ChangePayment(**ID, payment_method_id=m))),
    st.tuples(st.sampled_from([Draft.change_items, Draft.request_exchange]), swaps),
    st.tuples(st.just(Draft.request_return), st.builds(back, st.integers(1, 3), st.none() | methods)),
)


@settings(max_examples=120)
@given(methods, st.integers(0, 300), st.lists(requests | st.just("deliver"), min_size=2, max_size=6))
def test_no_run_of_changes_makes_or_loses_money_or_stock(method, gift, steps):
    def holdings(state):
        paid, asked = net_paid(state.order), state.order.after_sale
        balance = state.profile.payment_methods[2].balance
        owed = sum(amount.minor for amount in paid.values()) + (asked.amount.minor if asked else 0)
        return owed, balance.minor + paid.get("pm-gift", usd(0)).minor

    state = draft(gift=gift, method=method, coats=2)
    for step in steps:
        if step == "deliver":
            state.order.status = (
                "delivered" if state.order.status in ("pending", "amended") else state.order.status
            )
            continue
        (rule, request), tried = step, deepcopy(state)
        tried.stock = Counter()
        try:
            lines = rule(tried, request).lines
        except Refusal:
            continue
        shown = sum((x.charge.minor if x.charge else 0) - (x.refund.minor if x.refund else 0) for x in lines)
        (owed, on_gift_card), (now_owed, now_on_gift_card) = holdings(state), holdings(tried)
        assert (now_owed - owed, now_on_gift_card) == (shown, on_gift_card)
        assert now_owed >= 0
        assert tried.profile.payment_methods[2].balance >= usd(0)
        if tried.order.after_sale is None:
            cancelled = tried.order.status == "cancelled"
            assert now_owed == (0 if cancelled else tried.order.total.minor)
            assert tried.stock.total() == (3 if cancelled else 0)
        state = tried


def test_cancelling_after_a_change_of_payment_refunds_only_the_method_that_now_pays():
    state = draft(gift=200)
    state.change_payment(ChangePayment(**ID, payment_method_id="pm-gift"))
    lines = state.cancel(CancelOrder(**ID, reason=" No longer  NEEDED")).lines
    assert [(line.label, line.refund) for line in lines if line.refund] == [("Gift card", usd(115))]
    assert (state.profile.payment_methods[2].balance, state.order.cancel_reason) == (
        usd(200),
        "no longer needed",
    )


def test_units_named_in_several_items_add_up_against_the_order_and_the_stock():
    assert code(draft(coats=2).change_items, swap("S", "L", "S")) == "too_many"
    assert code(draft(coats=2).change_items, swap("XL", "XL")) == "out_of_stock"


def test_an_exchange_may_ask_for_the_same_variant_and_an_item_change_may_not():
    assert code(draft().change_items, swap("M")) == "same_variant"
    state = draft("delivered")
    state.request_exchange(swap("M"))
    assert (state.order.after_sale.amount, state.stock) == (usd(0), {("coat", "M"): -1})


def test_a_method_that_is_not_the_customers_is_refused_and_a_removed_one_still_gets_its_refund():
    assert code(draft().change_items, swap("S", method="pm-other")) == "unknown_payment_method"
    assert code(draft(method="pm-removed").change_items, swap("L")) == "unknown_payment_method"
    assert draft("delivered", method="pm-removed").request_return(back()).lines[1].refund == usd(100)


def test_a_line_that_was_refunded_cannot_be_returned():
    state = draft("delivered")
    state.order.lines[0].refunded = usd(100)
    assert code(state.request_return, back()) == "not_in_order"


def test_a_shop_can_set_a_return_window_and_accept_any_reason():
    rules = {"return_days": 30, "cancel_reasons": []}
    last_day, late = (draft("delivered", rules=rules, age=age) for age in (31, 32))
    assert last_day.rules.allowed(last_day.order, last_day.now).actions == ["return", "exchange"]
    assert late.rules.allowed(late.order, late.now).actions == []
    assert code(late.request_return, back()) == "too_late"
    assert draft(rules=rules).cancel(CancelOrder(**ID, reason="too slow")).lines[1].after == "too slow"


@given(st.text("0123456789", min_size=8, max_size=19), st.sampled_from(["", " ", "-"]))
def test_a_payment_label_keeps_only_the_last_four_digits(digits, gap):
    number = gap.join(digits[start : start + 4] for start in range(0, len(digits), 4))
    assert PaymentMethod(id="1", kind="card", label=f"Visa {number}").label == f"Visa ••{digits[-4:]}"


@pytest.mark.parametrize("line", ["1 Elm\nStreet", "1 Elm \u202eteertS", " "])
def test_a_new_address_holds_nothing_that_its_card_would_not_show(line):
    with pytest.raises(ValidationError, match="line1"):
        SetDefaultAddress(address=sample.HOME.model_dump() | {"line1": line})
