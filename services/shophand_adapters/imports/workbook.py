"""Reads .xlsx a row at a time.

The spreadsheet libraries hold every distinct text of a workbook in memory. Here they go to disk.
"""

import posixpath
import re
import sqlite3
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import BinaryIO, NamedTuple
from zipfile import ZipFile

import orjson

from shophand.errors import SetupError
from shophand_adapters.imports import limits
from shophand_adapters.imports.markup import Element, elements, local_name
from shophand_adapters.imports.rows import Number
from shophand_adapters.imports.values import serial_date

_BUILT_IN_DATES = {str(number) for number in (*range(14, 23), *range(27, 37), 45, 46, 47)}
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_CURRENCY = re.compile(r'\[\$([^\]-]+)|"\s*([A-Z]{3})\s*"|([€£₽₺₴₹])')
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F)_")
_PAGE = 16
"""Texts that are stored together. Those of one row, and of the next, are mostly neighbours."""


class _Style(NamedTuple):
    is_date: bool = False
    currency: str = ""
    digits: int = 0
    """A code such as 0042 is held as 42, and padded by its style."""


_GENERAL = _Style()


class Workbook:
    def __init__(self, file: BinaryIO, scratch: sqlite3.Connection) -> None:
        self._zip = ZipFile(file)
        self._scratch = scratch
        _refuse_oversized(self._zip)
        if "xl/workbook.xml" not in self._zip.namelist():
            raise SetupError("This archive is not an .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
        self._styles: dict[str | None, _Style] = {}
        self._first_day = 0
        self._page = lru_cache(maxsize=32)(self._look_up)
        parts = {}
        for link in self._read("xl/_rels/workbook.xml.rels", "Relationship"):
            part = parts[link.get("Id")] = posixpath.join("/xl", link.get("Target", "")).lstrip("/")
            if link.get("Type", "").endswith("/styles"):
                self._read_styles(part)
            elif link.get("Type", "").endswith("/sharedStrings"):
                self._read_texts(part)
        self.sheets: dict[str, str] = {}
        """The part that holds each visible sheet, by the sheet's name."""
        for entry in self._read("xl/workbook.xml", "sheet", "workbookPr"):
            if entry.get("date1904") in ("1", "true"):
                self._first_day = 1462
            if local_name(entry) == "sheet" and entry.get("state", "visible") == "visible":
                link_id = next((str(value) for key, value in entry.items() if key[-3:] == "}id"), None)
                self.sheets[entry.get("name", "")] = parts[link_id]

    def rows(self, sheet: str) -> Iterator[tuple[int, list[str]]]:
        line = 0
        for row in self._read(self.sheets[sheet], "row", "sheetData"):
            if local_name(row) == "sheetData":
                return
            line = int(row.get("r") or line + 1)
            cells: list[str] = []
            column = -1
            for cell in row:
                place = cell.get("r")
                column = _column(place.rstrip("0123456789")) if place else column + 1
                if len(cell):
                    if column > len(cells):
                        cells += [""] * (column - len(cells))
                    cells.append(self._value(cell))
            yield line, cells

    def _read(self, part: str, *names: str) -> Iterator[Element]:
        with self._zip.open(part) as file:
            yield from elements(file, *names)

    def _read_styles(self, part: str) -> None:
        codes = dict.fromkeys(_BUILT_IN_DATES, "d")
        for entry in self._read(part, "numFmts", "cellXfs"):
            if local_name(entry) == "numFmts":
                codes |= {item.get("numFmtId", ""): item.get("formatCode", "") for item in entry}
                continue
            for index, style in enumerate(entry):
                code = codes.get(style.get("numFmtId", ""), "")
                currency = _CURRENCY.search(code)
                self._styles[str(index)] = _Style(
                    is_date=bool(re.search("[dmyh]", _LITERAL.sub("", code.lower()))),
                    currency="".join(currency.groups("")) if currency else "",
                    digits=0 if code.strip("0") else len(code),
                )
            return

    def _read_texts(self, part: str) -> None:
        texts = map(_text, self._read(part, "si"))
        pages = iter(lambda: list(islice(texts, _PAGE)), [])
        self._scratch.executemany("INSERT INTO texts VALUES (?, ?)", enumerate(map(orjson.dumps, pages)))

    def _look_up(self, page: int) -> list[str]:
        [(texts,)] = self._scratch.execute("SELECT page FROM texts WHERE id = ?", (page,))
        return list(orjson.loads(texts))

    def _value(self, cell: Element) -> str:
        kind, stored = cell.get("t", "n"), cell[0]
        if kind == "inlineStr":
            return _text(cell)
        value = stored.text if stored.tag[-2:] == "}v" else cell.findtext("{*}v")
        if not value:
            # Reported as a bad value, where an empty cell could pass for "no sale price".
            return "" if kind == "str" or cell.find("{*}f") is None else "(a formula with no saved result)"
        if kind == "s":
            page, place = divmod(int(value), _PAGE)
            return self._page(page)[place]
        if kind != "n":
            return value
        style = self._styles.get(cell.get("s"), _GENERAL)
        if style.is_date and 0 <= float(value) < 2_000_000:
            return serial_date(self._first_day + float(value))
        # A spreadsheet shows 15 digits; the rest is the noise of binary fractions.
        exact = value.isdecimal() or (len(value) < 16 and "e" not in value.lower())
        digits = value if exact else f"{Decimal(f'{float(value):.15g}'):f}"
        text = f"{digits.zfill(style.digits)} {style.currency}".strip()
        return Number(text) if digits[-4:-3] == "." else text


def _refuse_oversized(archive: ZipFile) -> None:
    """`ZipFile` never unpacks more than a part declares, so the declared sizes can be trusted."""
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    packed = sum(part.compress_size for part in parts)
    if unpacked > min(limits.FILE_BYTES, limits.PACKING_RATIO * packed + limits.ROW_SIZE):
        raise SetupError(
            f"The workbook unpacks to {unpacked:,} bytes. The limit is {limits.FILE_BYTES:,} bytes, "
            f"and {limits.PACKING_RATIO} times its packed size."
        )


@lru_cache(maxsize=limits.COLUMNS)
def _column(letters: str) -> int:
    number = 0
    for letter in letters[:4]:
        number = number * 26 + ord(letter) - ord("A") + 1
    if not 0 < number <= limits.COLUMNS:
        raise ValueError("no such column")
    return number - 1


def _text(holder: Element) -> str:
    """A text's runs joined, without the reading aids that Japanese Excel adds."""
    if len(holder) == 1 and (run := holder[0]).tag[-2:] == "}t" and "_x" not in (text := run.text or ""):
        return text
    runs = (run for run in holder.iter("{*}t") if not run.getparent().tag.endswith("}rPh"))  # type: ignore[union-attr]
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), "".join(run.text or "" for run in runs))
