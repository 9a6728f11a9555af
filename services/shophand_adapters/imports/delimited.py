"""Reads CSV and TSV a row at a time."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

from shophand.errors import SetupError
from shophand_adapters.imports import limits

SEPARATORS = ",;\t|"


class _Lines:
    """Lines for `csv.reader`, remembering those of the current row so that they can be read again."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._again: deque[str] = deque()
        self._size = 0
        self.row: list[str] = []
        self.first = 1

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else self._text.readline(limits.ROW_SIZE + 1)
        if not line:
            raise StopIteration
        self.row.append(line)
        self._size += len(line)
        if self._size > limits.ROW_SIZE:
            raise csv.Error
        return line

    @property
    def too_long(self) -> bool:
        return self._size > limits.ROW_SIZE

    def next_row(self) -> None:
        self.first += len(self.row)
        self.row, self._size = [], 0

    def first_alone(self) -> str:
        """End the row at its first line. The others are read again."""
        self.rewind()
        return next(self)

    def rewind(self) -> None:
        self._again.extendleft(reversed(self.row))
        self.row, self._size = [], 0


def read_rows(text: TextIO, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row from the top, with its first line. Refuses quoting that hides where a row ends."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_SIZE))
    text.seek(0)
    lines = _Lines(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    width = 0
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = _badly_quoted(lines, separator, width)
        if (
            separator == "\t"
            and len(lines.row) > 1
            and all(row.count("\t") == width - 1 for row in lines.row[:2])
        ):
            # The quote in `"Big bed` was closed, rows later, by the one in `Shelf 12"`.
            cells = lines.first_alone().split(separator)
        width = max(width, len(cells))
        yield lines.first, cells
        lines.next_row()


def _badly_quoted(lines: _Lines, separator: str, width: int) -> list[str]:
    """Feeds do not quote their cells, so a quote mark may be text: `"Big" bed`, or one never closed."""
    if len(lines.row[0]) > limits.ROW_SIZE:
        raise SetupError(f"Line {lines.first} is longer than the limit of {limits.ROW_SIZE:,} characters.")
    if separator == "\t" and lines.row[0].count(separator) == width - 1:
        return lines.first_alone().split(separator)
    if any('\\"' in line for line in lines.row):
        # PHP, which writes WooCommerce's files, does not double a quote that follows a backslash.
        lines.rewind()
        doubled = (line.replace('\\"', '\\""') for line in lines)
        with suppress(csv.Error):
            return next(csv.reader(doubled, delimiter=separator, strict=True))
    if not lines.too_long:
        # Spaces after a closing quote, or quotes left single inside a quoted cell.
        cells, *rest = csv.reader(lines.row, delimiter=separator, skipinitialspace=True)
        if not rest and len(cells) >= width and "".join(lines.row).count('"') % 2 == 0:
            return cells
    if len(lines.row) > 1 and all(row.count(separator) == width - 1 for row in lines.row[:2]):
        return lines.first_alone().split(separator)
    raise SetupError(
        f"Line {lines.first} opens a quoted cell that is not closed properly within {limits.ROW_SIZE:,} "
        'characters. The file may be cut short; a quote mark inside a quoted cell is written "".'
    )
