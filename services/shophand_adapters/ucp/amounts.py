"""UCP's amounts, which count ISO 4217 minor units.

`Money` goes by the digits in everyday use. For some currencies, such as RSD, those are fewer than ISO's.
"""

from decimal import Decimal

from shophand.money import Money

_NOT_TWO_DIGITS = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
    3: "BHD IQD JOD KWD LYD OMR TND",
    4: "CLF UYW",
}
_DIGITS = {code: digits for digits, codes in _NOT_TWO_DIGITS.items() for code in codes.split()}


def money(units: int, currency: str) -> Money:
    return Money.of(1, currency) * Decimal(units).scaleb(-_DIGITS.get(currency, 2))


def minor_units(amount: Decimal, currency: str) -> Decimal:
    return amount.scaleb(_DIGITS.get(currency, 2))
