"""What the file readers hand to the formats."""

from collections.abc import Callable
from typing import NamedTuple


class Number(str):
    """A workbook's number, such as 1.234, whose point could pass for grouping but is a decimal point."""


class BadRow(Exception):
    """This row cannot be imported. The message is the reason in the report."""


class Row(NamedTuple):
    line: int
    """Where it starts, as an editor or a spreadsheet counts."""
    cells: dict[str, str]
    """By field name, stripped. Empty cells are left out."""


Skip = Callable[[Row, str], None]
"""Leaves a row out, for a reason."""


def shown(value: str) -> str:
    """A cell as a message quotes it: short, on one line, with control characters spelled out."""
    return repr(value if len(value) <= 60 else value[:59] + "…")
