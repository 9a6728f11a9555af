"""A report in the terminal."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from shophand.audit.report import TABLES, Figures, ReleaseRow, Report
from shophand.events.base import Payload
from shophand_cli.tables import Table
from shophand_cli.terminal import out, say, table

_RELEASES_ABREAST = 3
_COLUMNS = {
    "days": ("day", "conversations", "turns", "cart_adds", "checkouts", "turn_ms_p95", "cost"),
    "skills": ("skill", "role release", "loads", "percent", "belongs_in_prompt"),
    "approvals": ("kind change", "status at", "approved_by closed_by", "impact currency"),
}
"""What fits in 80 characters. Fields that are named together share a cell, a line each."""


def show(report: Report, only: str | None) -> None:
    say(f"{report.since} to {report.until} (UTC)", "dim")
    for name, (title, model) in TABLES.items():
        if name != only and (only or name == "days"):
            continue
        say(f"\n{title}", "bold")
        rows = getattr(report, name)
        if not rows:
            say("None." if rows is not None else "This needs the permission conversations.", "dim")
        elif name == "releases":
            for first in range(0, len(rows), _RELEASES_ABREAST):
                out.print(_side_by_side(report.total, rows[first : first + _RELEASES_ABREAST]))
        else:
            out.print(_listed(model, rows, _COLUMNS.get(name, list(model.model_fields))))


def _side_by_side(total: Figures, releases: Sequence[ReleaseRow]) -> Table:
    headings = ["All", *(f"{it.role or 'background'}\n{it.release or 'no release'}" for it in releases)]
    rows = [
        [field.title, *(_text(getattr(figures, name)) for figures in (total, *releases))]
        for name, field in Figures.model_fields.items()
    ]
    return table(["", *headings], rows, right=headings)


def _listed(model: type[Payload], rows: Sequence[Payload], columns: Sequence[str]) -> Table:
    fields = {
        "\n".join(str(model.model_fields[name].title) for name in it.split()): it.split() for it in columns
    }
    right = [it for it, names in fields.items() if any(_is_figure(getattr(row, names[0])) for row in rows)]
    cells = [
        ["\n".join(_text(getattr(row, name)) for name in names) for names in fields.values()] for row in rows
    ]
    return table(list(fields), cells, right=right)


def _is_figure(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, list):
        return ", ".join(value)
    return "–" if value is None else f"{value:,}" if _is_figure(value) else str(value)
