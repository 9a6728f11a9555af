"""Tells what a file is from its content, and reads its rows."""

import codecs
import sqlite3
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import islice
from typing import BinaryIO, TextIO
from zipfile import BadZipFile

import chardet

from shophand.errors import SetupError
from shophand_adapters.imports import delimited, limits
from shophand_adapters.imports.columns import Format, Header, formats
from shophand_adapters.imports.formats.google import GOOGLE, feed_rows
from shophand_adapters.imports.rows import Row, Skip, shown
from shophand_adapters.imports.workbook import Workbook

Table = Iterator[tuple[int, list[str]]]

_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as plain .xlsx or CSV",
    b"\x1f\x8b": "a gzip archive. Unpack it first",
    b"%PDF": "a PDF. Export the catalog as CSV, TSV, XML or .xlsx",
}
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "cp932", "gb18030"),
    *(f"cp{number}" for number in range(1250, 1258)),
]
# Below this confidence, a few accented letters are often taken for another language's.
_EVIDENT = 0.035
# What the contents of a damaged or encrypted workbook raise.
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, ValueError, ArithmeticError, RuntimeError)


@dataclass(frozen=True)
class Source:
    format: Format
    fields: set[str]
    unused_columns: list[str]
    rows: Iterator[Row]
    encoding: str | None = None


def open_source(
    file: BinaryIO, currency: str, encoding: str | None, scratch: sqlite3.Connection, skip: Skip
) -> Source:
    """Raises `SetupError` or `UnicodeError` for a file that cannot be read, at once or from `rows`."""
    head = file.read(chardet.DEFAULT_MAX_BYTES)
    file.seek(0)
    for magic, what in _NOT_READ.items():
        if head.startswith(magic):
            raise SetupError(f"This is {what}.")
    if head.startswith(b"PK\x03\x04"):
        return _from_workbook(file, currency, scratch, skip)
    if head.replace(b"\0", b"").lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16 + b" \t\r\n").startswith(b"<"):
        return Source(GOOGLE, set(GOOGLE.columns), [], feed_rows(file, encoding))
    return _from_text(TextIOWrapper(file, encoding or _evident_encoding(head)), currency, skip)


def _evident_encoding(head: bytes) -> str:
    """In doubt it is UTF-8, which fails on any other text and so never misreads it."""
    # Plain lines read the same in every code page, and would only lend false confidence.
    telling = b"".join(line for line in head.splitlines(keepends=True) if not line.isascii())
    found = chardet.detect(telling, include_encodings=_ENCODINGS)
    is_evident = found["confidence"] >= _EVIDENT and found["encoding"] not in (None, "utf-8")
    return str(found["encoding"]) if is_evident else "utf-8-sig"


def _from_text(text: TextIO, currency: str, skip: Skip) -> Source:
    seen: list[Header] = []
    fault = None
    for separator in delimited.SEPARATORS:
        table = delimited.read_rows(text, separator)
        try:
            if header := _find_header(table, currency, seen):
                return _source(header, header.rows(table, skip, separator), text.encoding)
        except SetupError as error:
            # Under the wrong separator, sound quoting looks broken.
            fault = fault or error
    raise fault if fault and not seen else _unrecognised(seen)


def _from_workbook(file: BinaryIO, currency: str, scratch: sqlite3.Connection, skip: Skip) -> Source:
    seen: list[Header] = []
    found: dict[str, Header] = {}
    damaged = SetupError("The workbook is damaged or cut short. Save it again, or save it as CSV.")

    def rows(workbook: Workbook, sheet: str) -> Iterator[Row]:
        try:
            table = workbook.rows(sheet)
            _find_header(table, currency, [])
            yield from found[sheet].rows(table, skip)
        except _DAMAGE as error:
            raise damaged from error

    try:
        workbook = Workbook(file, scratch)
        for sheet in workbook.sheets:
            if header := _find_header(workbook.rows(sheet), currency, seen):
                found[sheet] = header
    except _DAMAGE as error:
        raise damaged from error
    if not found:
        raise _unrecognised(seen)
    if len(found) > 1:
        names = " and ".join(shown(name) for name in islice(found, 5))
        raise SetupError(f"The sheets {names} each hold a catalog. Merge them, or hide all but one.")
    [(sheet, header)] = found.items()
    return _source(header, rows(workbook, sheet))


def _source(header: Header, rows: Iterator[Row], encoding: str | None = None) -> Source:
    return Source(header.format, set(header.fields), header.unused, rows, encoding)


def _find_header(table: Table, currency: str, seen: list[Header]) -> Header | None:
    """Reads up to and including the column names. `seen` keeps the row that came nearest to being them."""
    filled = (cells for _, cells in table if any(cells))
    allowance = limits.COLUMNS
    for cells in islice(filled, limits.HEADER_ROWS):
        if len(cells) > limits.COLUMNS or allowance < 0:
            break
        allowance -= sum(map(bool, cells))
        headers = [Header(format, cells, currency) for format in formats()]
        for header in headers:
            if header.format.fits(set(header.fields)):
                return header
        seen[:] = [max(seen + headers, key=lambda header: len(header.fields))]
    return None


def _unrecognised(seen: list[Header]) -> SetupError:
    if not seen:
        return SetupError(f"It is empty, or has more than the limit of {limits.COLUMNS:,} columns.")
    [nearest] = seen
    needed = {"title": "name", "price": "price"}
    lacking = " and no ".join(name for field, name in needed.items() if field not in nearest.fields)
    names = ", ".join(map(shown, nearest.cells[:12])) + (", …" if len(nearest.cells) > 12 else "")
    return SetupError(
        f"Found no {lacking or 'name and price'} column among {names}. The file must be a Shopify or "
        "WooCommerce export, a Google Merchant feed, or a sheet with columns called name and price."
    )
