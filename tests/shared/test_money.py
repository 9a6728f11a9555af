from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from shophand.money import Money


@pytest.mark.parametrize(
    ("amount", "currency", "written"),
    [
        ("19.9", "usd", "19.90 USD"),
        (1500, "JPY", "1500 JPY"),
        ("9.125", "JOD", "9.125 JOD"),
        ("-0", "EUR", "0.00 EUR"),
    ],
)
def test_an_amount_has_one_spelling_in_its_currencys_minor_unit(amount, currency, written):
    assert str(Money.of(amount, currency)) == written


@pytest.mark.parametrize(
    ("amount", "currency", "fault"),
    [
        ("79.795", "USD", "finer than 0.01"),
        ("10.5", "JPY", "finer than 1"),
        ("NaN", "USD", "finite"),
        ("1e30", "USD", "less than"),
        ("1", "DOLLARS", "not a currency code"),
    ],
)
def test_an_amount_that_its_currency_cannot_express_is_refused(amount, currency, fault):
    with pytest.raises(ValidationError, match=fault):
        Money.of(amount, currency)


def test_currencies_never_mix():
    with pytest.raises(ValueError, match="cannot mix USD and EUR"):
        Money.of(1, "USD") + Money.of(1, "EUR")
    with pytest.raises(ValueError, match="cannot mix"):
        min(Money.of(1, "USD"), Money.of(2, "EUR"))


def test_a_product_is_rounded_half_away_from_zero():
    assert Money.of("0.05", "USD") * Decimal("0.5") == Money.of("0.03", "USD")
    assert Money.of("-0.05", "USD") * Decimal("0.5") == Money.of("-0.03", "USD")


@given(st.lists(st.integers(-(10**12), 10**12)), st.sampled_from(["USD", "JPY", "JOD"]))
def test_sums_and_json_are_exact(units, currency):
    total = Money.total((Money.from_minor(unit, currency) for unit in units), currency)
    assert Money.model_validate_json(total.model_dump_json()).minor == sum(units)
