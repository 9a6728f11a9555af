"""Reads prices as people and spreadsheets write them, and never guesses."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError, numbers

from shophand.errors import SetupError
from shophand.money import minor_unit
from shophand_adapters.imports.rows import BadRow, Number, shown

_SIGNS = {
    "$": "USD CAD AUD NZD MXN ARS CLP COP UYU BRL SGD HKD TWD DOP JMD TTD BBD BSD BZD XCD FJD NAD",
    "¥": "JPY CNY",
    "kr": "SEK NOK DKK ISK",
    "rs": "INR PKR LKR NPR MUR",
    "р": "RUB BYN",
    **dict.fromkeys(("₽", "руб", "rur"), "RUB"),
    **dict.fromkeys(("€", "euro", "euros"), "EUR"),
    **dict.fromkeys(("₺", "tl"), "TRY"),
    **dict.fromkeys(("₴", "грн"), "UAH"),
    "£": "GBP",
    "₹": "INR",
    "₩": "KRW",
    "₪": "ILS",
    "₸": "KZT",
    "₫": "VND",
    "₱": "PHP",
    "₦": "NGN",
    "฿": "THB",
    "円": "JPY",
    "zł": "PLN",
    "kč": "CZK",
    "ft": "HUF",
    "lei": "RON",
    "rp": "IDR",
    "r$": "BRL",
    "us$": "USD",
    "ca$": "CAD",
    "c$": "CAD",
    "a$": "AUD",
    "au$": "AUD",
    "nz$": "NZD",
    "mx$": "MXN",
    "hk$": "HKD",
    "s$": "SGD",
    "rm": "MYR",
    "fr": "CHF",
}
_PRICE = re.compile(
    r"([^\d.,]{0,8}(?:(?<=\w)\.)?) ?([.,]?\d(?:[\d.,' ]{0,30}\d)?)(?:[.,]-{1,2}|\.)?(\D{0,8})"
)
_NUMBER = re.compile(
    r"(?P<whole>\d*|[1-9]\d{0,2}(?P<group>[.,' ])(?:\d{2,3}(?P=group))*\d{3})"
    r"(?:(?!(?P=group))(?P<mark>[.,])(?P<fraction>\d+))?"
)
_EITHER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_OTHER = {".": ",", ",": "."}
_LOOKALIKES = str.maketrans("’٫٬−–", "'.,--")


class Written(NamedTuple):
    """What a price cell says by itself."""

    digits: str
    """The amount with a decimal point; if `unsure`, with its one mark as written."""
    mark: str | None
    """The decimal mark that this cell proves the file to use."""
    unsure: bool
    """As in 1.234: the mark may be a decimal mark or group the thousands."""
    currencies: frozenset[str]
    """The currencies that its code or sign can stand for."""


@lru_cache(maxsize=256)
def currencies_of(sign: str) -> frozenset[str]:
    """Empty if this is no currency code or sign."""
    sign = sign.strip(" .")
    if sign.lower() in _SIGNS:
        return frozenset(_SIGNS[sign.lower()].split())
    return frozenset([sign.upper()] if numbers.is_currency(sign.upper()) else [])


@lru_cache(maxsize=4096, typed=True)
def read_price(cell: str) -> Written:
    """Raises `BadRow` for anything but one amount with, at most, its currency."""
    bad = BadRow(f"{shown(cell)} is not a price")
    text = unicodedata.normalize("NFKC", cell[:80]).translate(_LOOKALIKES).lstrip("'")
    if not (parts := _PRICE.fullmatch(text)):
        raise bad
    before, number, after = parts.groups()
    if "-" in before:
        raise BadRow(f"the price {shown(cell)} is negative")
    signs = [currencies_of(sign) for sign in f"{before} {after}".split()]
    currencies = frozenset.intersection(*signs) if signs else frozenset()
    if signs and not currencies:
        raise bad
    if isinstance(cell, Number):
        return Written(number, None, False, currencies)
    if _EITHER.fullmatch(number):
        return Written(number, None, True, currencies)
    if not (found := _NUMBER.fullmatch(number)):
        raise bad
    whole = re.sub(r"\D", "", found["whole"])
    mark = found["mark"] or _OTHER.get(found["group"])
    return Written(f"{whole or 0}.{found['fraction'] or 0}", mark, False, currencies)


class Prices:
    """The prices of one file: `observe` them all, `settle` currency and decimal mark, then read each."""

    def __init__(self, currency: str | None) -> None:
        self.currency = currency.strip().upper() if currency else ""
        self._marks: set[str] = set()
        self._unsure: dict[str, tuple[int, str]] = {}
        self._named: dict[frozenset[str], tuple[int, str]] = {}
        self._decimal: dict[str, bool] = {}
        try:
            if self.currency:
                minor_unit(self.currency)
        except ValueError as error:
            raise SetupError(f"--currency: {error}.") from None

    def observe(self, line: int, cell: str, sign: str = "") -> None:
        """`sign` is the currency that the row or the column's name gives."""
        try:
            price, currencies = _read(cell, sign)
        except BadRow:
            return  # Reported when its row is built.
        if price.mark:
            self._marks.add(price.mark)
        elif price.unsure:
            self._unsure.setdefault(price.digits[-4], (line, cell))
        if currencies:
            self._named.setdefault(currencies, (line, cell if price.currencies else sign))

    def settle(self) -> None:
        """Raises `SetupError` if the currency or any amount is open to doubt."""
        self._settle_currency()
        for mark, (line, cell) in self._unsure.items():
            if len(self._marks) == 1:
                decimal: bool | None = mark in self._marks
            else:
                decimal = None if self._marks else _is_decimal(mark, self.currency)
            if decimal is None:
                whole, _, fraction = read_price(cell).digits.partition(mark)
                raise SetupError(
                    f"Line {line}: the price {shown(cell)} is ambiguous: its {mark!r} can be a decimal mark "
                    f"or group the thousands, and the other prices do not tell. Write prices without "
                    f"grouping ({whole}{fraction}), or with one decimal mark throughout "
                    f"({whole}{mark}{fraction}{_OTHER[mark]}00)."
                )
            self._decimal[mark] = decimal

    def amount(self, cell: str, sign: str = "") -> Decimal:
        """Raises `BadRow` if the cell is no price in the catalog's currency."""
        price, currencies = _read(cell, sign)
        if currencies and self.currency not in currencies:
            raise BadRow(f"the price {shown(f'{cell} {sign}'.strip())} is not in {self.currency}")
        digits = price.digits
        if price.unsure:
            digits = digits.replace(digits[-4], "." if self._decimal[digits[-4]] else "")
        return Decimal(digits)

    def _settle_currency(self) -> None:
        examples = " and ".join(f"{shown(cell)} on line {line}" for line, cell in [*self._named.values()][:3])
        if self.currency:
            if self._named and not any(self.currency in named for named in self._named):
                raise SetupError(f"The file's prices are not in {self.currency}: it has {examples}.")
            return
        if not self._named:
            raise SetupError("The file names no currency. Give it with --currency, such as --currency USD.")
        common = frozenset.intersection(*self._named)
        if not common:
            raise SetupError(
                f"The file mixes currencies: {examples}. Choose one with --currency; "
                "rows in the others are then skipped."
            )
        if len(common) > 1:
            raise SetupError(f"Several currencies share the sign of {examples}. Name one with --currency.")
        [self.currency] = common


def _read(cell: str, sign: str) -> tuple[Written, frozenset[str]]:
    price = read_price(cell)
    if not sign:
        return price, price.currencies
    named = currencies_of(sign)
    if not named:
        raise BadRow(f"{shown(sign)} is not a currency")
    return price, (price.currencies & named) or price.currencies or named


@cache
def _is_decimal(mark: str, currency: str) -> bool | None:
    """What a mark before three digits means, going by the currency alone. None if that does not tell."""
    places = numbers.get_currency_precision(currency)
    if places == 0:
        return False
    if places == 3 and mark == ".":
        return True
    if currency == "EUR" or currency.startswith("X"):
        return None  # Shared by countries that write numbers differently.
    try:
        home = Locale.parse(f"und_{currency[:2]}")
    except (UnknownLocaleError, ValueError):
        return None
    if places == 3:
        return True if mark == numbers.get_decimal_symbol(home) else None
    return False if mark == numbers.get_group_symbol(home) else None
