from decimal import Decimal

import pytest
from babel.numbers import format_currency
from hypothesis import given, settings
from hypothesis import strategies as st

from shophand_adapters.imports.prices import Prices, read_price
from shophand_adapters.imports.rows import BadRow
from tests.adapters.imports.files import column, priced, read, refusal

LOCALES = [("en_US", "USD"), ("de_DE", "EUR"), ("fr_FR", "EUR"), ("ru_RU", "RUB"), ("tr_TR", "TRY")]
LOCALES += [("de_CH", "CHF"), ("en_IN", "INR"), ("pt_BR", "BRL"), ("ja_JP", "JPY"), ("es_CL", "CLP")]


@settings(max_examples=300)
@given(st.sampled_from(LOCALES), st.lists(st.integers(0, 10**10), min_size=1, max_size=4))
def test_a_price_is_read_back_as_its_country_writes_it(place, units):
    locale, currency = place
    amounts = [Decimal(unit).scaleb(0 if currency in ("JPY", "CLP") else -2) for unit in units]
    cells = [format_currency(amount, currency, locale=locale) for amount in amounts]
    prices = Prices(currency)
    for cell in cells:
        prices.observe(1, cell)
    prices.settle()
    assert [prices.amount(cell) for cell in cells] == amounts


@settings(max_examples=500)
@given(st.text("0129.,' -eE+$€Ur٣", max_size=12))
def test_any_cell_is_an_amount_or_a_bad_row(cell):
    try:
        price = read_price(cell)
    except BadRow:
        return
    assert Decimal(price.digits.replace(",", ".")) >= 0


@pytest.mark.parametrize(
    ("currency", "cells", "expected"),
    [
        ("EUR", ["1.234", "9,99"], ["1234.00", "9.99"]),
        ("EUR", ["1,234", "9.99"], ["1234.00", "9.99"]),
        ("EUR", ["1.200", "0.500"], ["1.20", "0.50"]),
        ("EUR", ["12,-", "1 299,00 €", "'7.5", "1.250E+01"], ["12.00", "1299.00", "7.50", "12.50"]),
        ("USD", ["1,234"], ["1234.00"]),
        ("ARS", ["$ 59.500", "950"], ["59500.00", "950.00"]),
        ("JPY", ["1.200"], ["1200"]),
        ("JOD", ["9.125"], ["9.125"]),
        ("RUB", ["2 490 руб."], ["2490.00"]),
    ],
)
def test_the_column_and_the_currency_settle_a_price(currency, cells, expected):
    assert column(read(priced(*cells), currency), "price") == expected


@pytest.mark.parametrize(
    ("currency", "cell"), [("EUR", "1.234"), ("USD", "1.234"), ("JOD", "1,250"), ("DKK", "19.990")]
)
def test_a_price_that_nothing_settles_refuses_the_file(currency, cell):
    assert f"Line 2: the price '{cell}' is ambiguous" in refusal(priced(cell), currency)


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("2,490", "ambiguous"),
        ("-5", "negative"),
        ("(5)", "not a price"),
        ("10-20", "not a price"),
        ("from 5", "not a price"),
        ("15%", "not a price"),
        ("1,2,3", "not a price"),
        ("NaN", "not a price"),
        ("1.30E+03", "rounded"),
        ("79,7951", "finer than 0.01"),
        ("5 USD", "not in EUR"),
        ("9" * 20, "limit"),
        ("", "no price"),
    ],
)
def test_a_doubtful_price_skips_its_row_only(cell, reason):
    report = read(priced("349,50 €", cell), "EUR")
    [(line, why)] = report.skipped
    assert (line, column(report, "price")) == (3, ["349.50"])
    assert reason in why


@pytest.mark.parametrize(
    "text",
    [
        "name,price\nTea,3 EUR",
        "name,Price (€)\nTea,3",
        "name,price_eur\nTea,3",
        "name,price,currency\nTea,3,eur",
    ],
)
def test_the_file_can_name_its_currency(text):
    assert column(read(text, None), "price", "currency") == [("3.00", "EUR")]


@pytest.mark.parametrize(
    ("text", "currency", "cause"),
    [
        (priced("3"), None, "names no currency"),
        (priced("$3"), None, "Several currencies share"),
        (priced("3 EUR", "4 USD"), None, "'3 EUR' on line 2 and '4 USD' on line 3"),
        (priced("3 EUR"), "USD", "not in USD"),
        (priced("3"), "dollars", "not a currency code"),
        ("name,Price USD,Price EUR\nTea,3,4", None, "Choose with --currency"),
        ("name,Price,Retail price\nTea,3,4", "USD", "'Price' and 'Retail price'"),
    ],
)
def test_a_doubtful_currency_or_column_is_named(text, currency, cause):
    assert cause in refusal(text, currency)


def test_the_currency_chooses_between_price_columns():
    assert column(read("name,Price USD,Price EUR\nTea,3,4", "eur"), "price") == ["4.00"]
