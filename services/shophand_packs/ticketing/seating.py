"""Rules about rows of seats. They are pure."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from shophand_packs.ticketing.contract import Row

FREE, TAKEN, YOURS, WITHHELD, AISLE = "oxyw "


def _places(row: Row) -> Iterator[tuple[str, str]]:
    """The name and mark of each place. An aisle has no name."""
    number = 0
    for mark in row.plan:
        number += mark != AISLE
        yield "" if mark == AISLE else f"{row.label}{number}", mark


def seats(rows: Sequence[Row]) -> dict[str, str]:
    """The mark of each seat by its name, from the front."""
    return {name: mark for row in rows for name, mark in _places(row) if name}


def count(rows: Sequence[Row], mark: str) -> int:
    return sum(row.plan.count(mark) for row in rows)


def marked(rows: Sequence[Row], mark_of: Callable[[str, str], str]) -> list[Row]:
    """The rows with each seat's mark replaced, given its name and its mark."""
    return [
        Row(
            label=row.label,
            plan="".join(mark_of(name, mark) if name else mark for name, mark in _places(row)),
        )
        for row in rows
    ]


def most_together(rows: Sequence[Row]) -> int:
    return max((len(list(run)) for row in rows for mark, run in groupby(row.plan) if mark == FREE), default=0)


def best_together(rows: Sequence[Row], quantity: int) -> list[str]:
    """Free neighbours with no aisle between them, or nothing.

    Seats that strand no single one come first, as that one would not sell; then the front, then the middle.
    """
    choices = []
    for depth, row in enumerate(rows):
        names, start = [name for name, _ in _places(row)], 0
        for mark, run in groupby(row.plan):
            end = start + len(list(run))
            for first in range(start, end - quantity + 1) if mark == FREE else ():
                strands = 1 in (first - start, end - first - quantity)
                off_centre = abs(2 * first + quantity - len(names))
                choices.append(((strands, depth, off_centre), names[first : first + quantity]))
            start = end
    return min(choices, key=lambda choice: choice[0])[1] if choices else []
