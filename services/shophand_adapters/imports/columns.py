"""Recognises a format by its column names, and names the cells of its rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from shophand.discovery import declared_in
from shophand.errors import SetupError
from shophand_adapters.imports.entries import Entry, Reading
from shophand_adapters.imports.prices import currencies_of
from shophand_adapters.imports.rows import Row, Skip, shown
from shophand_adapters.imports.values import fold, unescaped

PRICE_FIELDS = ("price", "sale_price", "compare_at", "regular_price")
_BESIDE_PRICE = re.compile(
    r"\b(?:in|en|в|each|per unit|за шт|gross|brutto|ttc|(?:incl?|including|with) (?:vat|tax|gst)"
    r"|inkl mwst|с ндс|kdv dahil|con iva)\b"
)


@dataclass(frozen=True, eq=False)
class Format:
    """A kind of catalog file. Each is declared in a module of `formats`."""

    name: str
    rank: int
    """Where several formats fit the same columns, the lowest wins."""
    columns: Mapping[str, str]
    """Each field's column names, best first, parted by `|`. A `#` in both stands for a number."""
    fits: Callable[[set[str]], bool]
    """Whether a file with these fields is in this format."""
    keys: Callable[[Row], Sequence[str]]
    """The key of the row's product, then any other keys by which rows name that product."""
    build: Callable[[str, list[Row], Reading], Iterable[Entry]]
    """The products of the rows that share a key, which come in the file's order."""

    @cached_property
    def _fields(self) -> dict[str, tuple[int, str]]:
        return {
            fold(name.replace("#", "0")): (rank, field)
            for field, names in self.columns.items()
            for rank, name in enumerate(names.split("|"))
        }

    def field_of(self, heading: str) -> tuple[int, str, str] | None:
        """How good a name this is for a field, the field, and the currency in it, as in "Price (EUR)"."""
        # The French translation of WooCommerce has &nbsp; and &rsquo; in its column names.
        heading = unescaped(heading[:100]).strip().lower().removeprefix("g:")
        if " / " in heading:
            return None  # Shopify's "Price / EUR" is the price in another market.
        number = re.search(r"\d+|$", heading)
        assert number
        if found := self._fields.get(fold(re.sub(r"\d+", "0", heading))):
            rank, field = found
            signs = [sign for sign in heading if sign in "$€£¥₽₺₴₹"] if field in PRICE_FIELDS else []
            return rank, field.replace("#", number[0]), "".join(signs[:1])
        words = _BESIDE_PRICE.sub("", " ".join(re.split(r"[\s_.,/()\[\]]+", heading))).split()
        sign = next((word for word in words if currencies_of(word)), "")
        found = self._fields.get(fold("".join(word for word in words if word != sign)))
        return (*found, sign) if found and found[1] in PRICE_FIELDS else None


@cache
def formats() -> list[Format]:
    return sorted(declared_in(f"{__package__}.formats", Format), key=lambda format: format.rank)


class Header:
    """A row of column names, as one format reads it."""

    def __init__(self, format: Format, cells: Sequence[str], currency: str) -> None:
        self.format = format
        self.cells = cells
        self._rivals: dict[str, list[tuple[int, int, str]]] = {}
        for index, heading in enumerate(cells):
            if heading and (found := format.field_of(heading)):
                rank, field, sign = found
                self._rivals.setdefault(field, []).append((rank, index, sign))
        if regular := self._rivals.pop("regular_price", None):
            # Beside a column of what is paid now, the regular price is the former one.
            self._rivals.setdefault("compare_at" if "price" in self._rivals else "price", regular)
        for field in set(PRICE_FIELDS) & set(self._rivals):
            wanted = [rival for rival in self._rivals[field] if currency in currencies_of(rival[2])]
            self._rivals[field] = wanted or self._rivals[field]
        self.fields = {field: min(rivals)[1] for field, rivals in self._rivals.items()}
        self._signs = {min(self._rivals[field])[2] for field in PRICE_FIELDS if field in self.fields} - {""}

    @property
    def unused(self) -> list[str]:
        used = set(self.fields.values())
        return [cell.strip() for index, cell in enumerate(self.cells) if index not in used and cell.strip()]

    def rows(self, table: Iterable[tuple[int, list[str]]], skip: Skip, separator: str = "") -> Iterator[Row]:
        """The rows below the header. Empty rows and repeats of the header are passed over."""
        self._refuse_rival_prices()
        width = len(self.cells)
        for line, cells in table:
            if not "".join(cells).strip() or cells == self.cells:
                continue
            if separator and len(cells) > width and self._is_shifted(cells, separator):
                # The names and codes that stand after the price are in their places counting from the right.
                price = self.fields["price"]
                skip(
                    self._row(line, cells[:price] + cells[price - width :]),
                    f"it has {len(cells)} cells for {width} columns; quote cells that hold {separator!r}",
                )
            else:
                yield self._row(line, cells + [""] * (width - len(cells)))

    def _row(self, line: int, cells: list[str]) -> Row:
        # Stripping would turn a workbook's `Number` into plain text.
        named = {
            field: cell if len(stripped) == len(cell) else stripped
            for field, index in self.fields.items()
            if (cell := cells[index]) and (stripped := cell.strip())
        }
        for sign in self._signs:
            named.setdefault("currency", sign)
        return Row(line, named)

    def _is_shifted(self, cells: list[str], separator: str) -> bool:
        """Empty cells past the last column are harmless, unless a price such as 3,50 has split in two."""
        price = self.fields["price"]
        split = separator == "," and re.fullmatch(r"\D*\d+,\d{2,3}\b.*", ",".join(cells[price : price + 2]))
        return bool(split) or any(cell.strip() for cell in cells[len(self.cells) :])

    def _refuse_rival_prices(self) -> None:
        for field in ("price", "sale_price"):
            if len(rivals := self._rivals.get(field, ())) > 1:
                names = " and ".join(shown(self.cells[index]) for _, index, _ in rivals[:4])
                fix = "Choose with --currency" if all(sign for *_, sign in rivals) else "Rename or remove one"
                raise SetupError(f"The columns {names} could each be the price. {fix}.")
        if len(self._signs) > 1 and not frozenset.intersection(*map(currencies_of, self._signs)):
            raise SetupError(
                f"The price columns name different currencies: {', '.join(sorted(self._signs))}."
            )
