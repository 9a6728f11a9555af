"""Lays a table out. Rich's own measures and pads every cell, which takes seconds for a few thousand rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.measure import Measurement
from rich.segment import Segment
from rich.text import Text

_GAP = "   "
_NARROWEST = 2
"""Room for one wide character."""
_LONGEST_WORD = 20


@dataclass(frozen=True)
class Table:
    """The widest columns are wrapped until it fits, and words are broken only if that is not enough."""

    headings: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    right: Sequence[bool]
    ids: bool = False
    """The first column is never wrapped, so that it can be copied."""

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        width = _across(self._widths(options.max_width))
        return Measurement(width, width)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        widths = self._widths(options.max_width)
        if any(self.headings):
            yield from self._row(console, self.headings, widths)
            yield Segment(("-" if options.ascii_only else "─") * _across(widths))
            yield Segment.line()
        for row in self.rows:
            yield from self._row(console, row, widths)

    def _widths(self, room: int) -> list[int]:
        columns = list(zip_longest(self.headings, *self.rows, fillvalue=Text()))
        widths = [min(max(map(_width, column)), room) for column in columns]
        if _across(widths) <= room:
            return widths
        words = [max(_longest_word(column), _NARROWEST) for column in columns]
        for least in words, [_NARROWEST] * len(widths):
            while _across(widths) > room and (
                spare := [at for at in range(self.ids, len(widths)) if widths[at] > least[at]]
            ):
                widths[max(spare, key=widths.__getitem__)] -= 1
        return widths

    def _row(self, console: Console, cells: Sequence[Text], widths: Sequence[int]) -> Iterator[Segment]:
        drawn = Text()
        wrapped = [_lines(console, cell, width) for cell, width in zip(cells, widths, strict=False)]
        for line in zip_longest(*wrapped, fillvalue=Text()):
            owed = ""
            for piece, width, right in zip(line, widths, self.right, strict=False):
                spare = " " * (width - piece.cell_len)
                if piece:
                    drawn.append(owed + spare * right).append_text(piece)
                    owed = spare * (not right) + _GAP
                else:
                    owed += spare + _GAP
            drawn.append("\n")
        yield from drawn.render(console)


def _across(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _width(cell: Text) -> int:
    return max(map(cell_len, cell.plain.expandtabs().split("\n")))


def _longest_word(column: Sequence[Text]) -> int:
    """One that is longer than a word can be, such as a link, must not squeeze the other columns."""
    lengths = (cell_len(word) for word in {word for cell in column for word in cell.plain.split()})
    return min(max(lengths, default=0), _LONGEST_WORD)


def _lines(console: Console, cell: Text, width: int) -> Sequence[Text]:
    if cell.plain.isprintable() and cell.cell_len <= width:
        return [cell]
    lines = list(cell.wrap(console, width, overflow="fold"))
    for line in lines:
        line.rstrip()
    return lines
