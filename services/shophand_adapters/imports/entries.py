"""Turns rows into products: the rules that every format shares."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

from shophand.money import Money, minor_unit
from shophand_adapters.builtin.products import Sale
from shophand_adapters.imports import values
from shophand_adapters.imports.prices import Prices
from shophand_adapters.imports.rows import BadRow, Row, Skip, shown

_MAX_AMOUNT = 10**12
_money = lru_cache(maxsize=4096)(Money.of)


class Price(NamedTuple):
    amount: Money
    compare_at: Money | None = None
    sale: Sale | None = None
    """One with dates. A sale that has none is simply the `amount`."""


class Stock(NamedTuple):
    figure: int | None = None
    in_stock: bool | None = None
    """What the row says in words, for when it has no figure."""
    backorder: bool = False


@dataclass(slots=True)
class Offer:
    """A variant, as its row gives it."""

    row: Row
    key: str
    """Two rows of a product with the same key are one variant, given twice."""
    sku: str
    options: dict[str, str]
    price: Price
    stock: Stock
    active: bool = True


@dataclass(slots=True)
class Entry:
    """A product, as its rows give it."""

    line: int
    key: str
    title: str
    active: bool
    offers: list[Offer]
    description: str = ""
    brand: str = ""
    category: str = ""
    tags: list[str] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    image: str = ""
    url: str = ""


@dataclass(frozen=True)
class Reading:
    """What a format needs to know about the file, and how it reports a row."""

    fields: Collection[str]
    """The columns that the file has."""
    prices: Prices
    now: datetime
    """In the zone of the dates that name none."""
    day_first: bool | None
    """Whether the file writes 25/03/2027. None if its dates do not show, or disagree."""
    skip: Skip
    warn: Callable[[int, str], None]

    def offers(self, rows: Iterable[Row], read: Callable[[Row], Offer]) -> list[Offer]:
        """A product's variants. A row is skipped if `read` raises `BadRow`, or it repeats an earlier one."""
        kept: dict[str, Offer] = {}
        for row in rows:
            try:
                offer = read(row)
                if offer.key in kept:
                    raise BadRow(f"it repeats the variant on line {kept[offer.key].row.line}")
                kept[offer.key] = offer
            except BadRow as error:
                self.skip(row, str(error))
        return list(kept.values())

    def code(self, row: Row) -> str:
        """The row's SKU."""
        sku = values.code(row.cells.get("sku", ""))
        if values.is_rounded(sku):
            self.warn(row.line, f"a spreadsheet rounded the SKU to {shown(sku)}, so it is left out")
            return ""
        return sku

    def is_on(self, row: Row, *fields: str) -> bool:
        """Whether the row is published. An empty cell says yes, and a word that we do not know says no."""
        for name in fields:
            if name in row.cells and not (on := values.switch(row.cells[name])):
                if on is None:
                    self.warn(row.line, f"the status {shown(row.cells[name])} is unknown: not offered")
                return False
        return True

    def stock(self, row: Row, *, backorders: bool = False) -> Stock:
        """The stock figure and what it means. Where the row gives neither, both are unknown."""
        stock, said = None, None
        for name in ("stock", "availability"):
            if (cell := row.cells.get(name)) is None:
                continue
            number, word = values.count(cell), values.availability(cell)
            if number is not None and (name == "stock" or word is None):
                stock = max(number, 0)
            elif word:
                said = word
            else:
                self.warn(row.line, f"the stock {shown(cell)} is not understood, so it is left out")
        if said == "out_of_stock":
            return Stock(None if stock is None else 0, False)
        return Stock(stock, said == "in_stock" if said else None, backorders or said == "backorder")

    def money(self, amount: Decimal) -> Money:
        return _money(amount, self.prices.currency)

    def price(self, row: Row, *, rounded: bool = False) -> Price:
        price = self._amount(row, "price", rounded)
        if price is None:
            raise BadRow("it has no price")
        if "compare_at" not in row.cells and "sale_price" not in row.cells:
            return Price(self.money(price))
        try:
            former = self._amount(row, "compare_at", rounded)
        except BadRow as error:
            self.warn(row.line, f"the former price is left out: {error}")
            former = None
        # Feeds write 0 for "no sale".
        lower = self._amount(row, "sale_price", rounded)
        sale = self._sale(row, lower) if lower and lower < price else None
        if sale and not (sale.starts or sale.ends):
            price, former, sale = sale.price.amount, former or price, None
        return Price(self.money(price), self.money(former) if former and former > price else None, sale)

    def _amount(self, row: Row, name: str, rounded: bool) -> Decimal | None:
        cell = row.cells.get(name)
        if cell is None or (name != "price" and values.fold(cell) in ("", "na", "null", "none")):
            return None
        amount = self.prices.amount(cell, row.cells.get("currency", ""))
        if amount >= _MAX_AMOUNT:
            raise BadRow(f"the price {shown(cell)} is not under the limit of {_MAX_AMOUNT:,}")
        unit = minor_unit(self.prices.currency)
        exact = amount.quantize(unit, ROUND_HALF_UP)
        if exact != amount:
            if not rounded:
                raise BadRow(f"the price {shown(cell)} is finer than {unit} {self.prices.currency}")
            self.warn(row.line, f"the price {shown(cell)} is rounded to {exact}")
        return exact

    def _sale(self, row: Row, amount: Decimal) -> Sale | None:
        """None if it is over. A start that has passed is left out."""
        start, end = row.cells.get("sale_start"), row.cells.get("sale_end")
        if period := row.cells.get("sale_period"):
            start, slash, end = (part.strip() for part in period.partition("/"))
            if not slash or "/" in end:
                raise BadRow(f"the sale dates {shown(period)} are not written as 2027-01-01/2027-01-31")
        zone = self.now.tzinfo
        ends = values.moments(end, zone, end=True, day_first=self.day_first) if end else ()
        if ends and max(ends) <= self.now:
            return None
        starts = values.moments(start, zone, end=False, day_first=self.day_first) if start else ()
        if starts and max(starts) <= self.now:
            starts = ()
        if len(starts) > 1 or len(ends) > 1:
            unsure = (start if len(starts) > 1 else end) or ""
            raise BadRow(
                f"the sale date {shown(unsure)} can be read day or month first; write it as 2027-01-31"
            )
        if starts and ends and ends <= starts:
            self.warn(row.line, "its sale ends before it starts, so the sale is left out")
            return None
        return Sale(price=self.money(amount), starts=min(starts, default=None), ends=min(ends, default=None))


def text(row: Row, name: str) -> str:
    return values.line_of(cell) if (cell := row.cells.get(name)) else ""


def first_of(rows: Iterable[Row], name: str) -> str:
    return next((row.cells[name] for row in rows if name in row.cells), "")


def listed(cell: str) -> list[str]:
    """The parts of a list with commas. WooCommerce puts a backslash before a comma within a part."""
    parts = (values.line_of(part.replace("\0", ",")) for part in cell.replace("\\,", "\0").split(","))
    return [part for part in parts if part]


def key_of(options: dict[str, str]) -> str:
    return "\n".join(options.values())
