"""Reads prices as people and spreadsheets write them, and never guesses."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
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
_PLAIN = re.compile(r"([0-9]{1,15}(\.[0-9]{1,2})?)(?: ([A-Z]{3}))?")
_EXPONENT = re.compile(r"\d(?:[.,](\d{1,20}))?[eE][+-]?\d{1,2}")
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


def read_price(cell: str) -> Written:
    """Raises `BadRow` for anything but one amount with, at most, its currency."""
    if plain := _PLAIN.fullmatch(cell):
        digits, fraction, code = plain.groups("")
        if (currencies := currencies_of(code)) or not code:
            return Written(digits, "." if fraction else None, False, currencies)
    bad = BadRow(f"{shown(cell)} is not a price")
    text = unicodedata.normalize("NFKC", cell[:80]).translate(_LOOKALIKES).lstrip("'")
    if power := _EXPONENT.fullmatch(text):
        amount = Decimal(text.replace(",", "."))
        # A spreadsheet cuts these to two decimals, so 1.30E+03 may have been 1299.
        if int(amount.as_tuple().exponent) > (-2 if len(power[1] or "") == 2 else 0):
            raise BadRow(f"a spreadsheet may have rounded the price {shown(cell)}; write it out in full")
        return Written(f"{amount:f}", None, False, frozenset())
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
    return Written(f"{whole}.{found['fraction']}" if found["mark"] else whole, mark, False, currencies)


class Prices:
    """The prices of one file: `observe` them all, `settle` currency and decimal mark, then read each."""

    def __init__(self, currency: str | None) -> None:
        self.currency = currency.strip().upper() if currency else ""
        self._marks: set[str] = set()
        self._places: set[int] = set()
        self._unsure: dict[str, tuple[int, str]] = {}
        self._named: dict[frozenset[str], tuple[int, str]] = {}
        self._decimal: dict[str, bool | None] = {}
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
        if price.unsure:
            self._unsure.setdefault(price.digits[-4], (line, cell))
        else:
            self._places.add(len(price.digits.partition(".")[2]))
        if currencies:
            self._named.setdefault(currencies, (line, cell if price.currencies else sign))

    def settle(self) -> None:
        """Raises `SetupError` if the currency is open to doubt, or nothing tells the decimal mark."""
        self._settle_currency()
        places = numbers.get_currency_precision(self.currency)
        for mark, (line, cell) in self._unsure.items():
            if self._marks == {_OTHER[mark]}:
                self._decimal[mark] = False
            elif self._marks:
                # Beside 349,50 a lone 2,490 is as likely to be grouped by mistake as to have three decimals.
                proven = self._marks == {mark} and max(places, *self._places) >= 3
                self._decimal[mark] = proven or None
            elif (decimal := _is_decimal(mark, self.currency, beside_whole=0 in self._places)) is not None:
                self._decimal[mark] = decimal
            else:
                raise SetupError(f"Line {line}: {_doubt(cell)}.")

    def amount(self, cell: str, sign: str = "") -> Decimal:
        """Raises `BadRow` if the cell is no price in the catalog's currency."""
        price, currencies = _read(cell, sign)
        if currencies and self.currency not in currencies:
            raise BadRow(f"the price {shown(f'{cell} {sign}'.strip())} is not in {self.currency}")
        digits = price.digits
        if price.unsure:
            if (decimal := self._decimal[digits[-4]]) is None:
                raise BadRow(_doubt(cell))
            digits = digits.replace(digits[-4], "." if decimal else "")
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


def _doubt(cell: str) -> str:
    digits = read_price(cell).digits
    whole, mark, fraction = digits[:-4], digits[-4], digits[-3:]
    return (
        f"the price {shown(cell)} is ambiguous, as its {mark!r} can group thousands or start the decimals; "
        f"write {whole}{fraction} for the first, and two or four decimals for the second"
    )


def _is_decimal(mark: str, currency: str, *, beside_whole: bool) -> bool | None:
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
    # Some programs write every price as 19.990, but then none as a bare 950.
    return False if mark == numbers.get_group_symbol(home) and (mark == "," or beside_whole) else None
