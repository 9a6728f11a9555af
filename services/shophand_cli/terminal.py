"""Printing. Whatever passes through here is text: never Rich markup and never a terminal escape."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.text import Text

from shophand.fencing import visible
from shophand_cli.tables import Table

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

# Legal inside a JSON string, but a terminal or a reader of lines would act on them.
_ACTIVE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(value: object, style: str = "") -> Text:
    return Text("" if value is None else visible(str(value)), style)


def unbroken(value: object, style: str = "") -> Text:
    """A command or a link, which must stay one line to be copied. Print it with `crop=False`."""
    text = plain(value, style)
    text.no_wrap, text.overflow = True, "ignore"
    return text


def say(value: object, style: str = "") -> None:
    """A line of the command's result, on standard output."""
    out.print(plain(value, style), soft_wrap=True)


def note(value: object, style: str = "dim") -> None:
    """A line about the command's work, on standard error."""
    err.print(plain(value, style), soft_wrap=True)


def table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, right: Sequence[str] = (), ids: bool = False
) -> Table:
    """A table for `out.print`. The columns named in `right` hold figures. A cell may be a `plain` text."""
    cells = [[cell if isinstance(cell, Text) else plain(cell) for cell in row] for row in rows]
    return Table([plain(it, "bold") for it in headings], cells, [it in right for it in headings], ids)


def json_line(value: Any) -> None:
    print(json_text(value), flush=True)


def json_text(value: Any) -> str:
    """One JSON value on one line. It takes pydantic models, dates and decimals too."""
    line = json.dumps(to_jsonable_python(value), ensure_ascii=False)
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
