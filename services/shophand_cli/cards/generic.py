"""A card that nothing here knows how to draw: its fields in order, with lists of records as tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import RenderableType

from shophand_cli.terminal import plain, table

# For programs, or of no use in a terminal.
_HIDDEN = {"kind", "ref", "image", "layout", "tool", "input"}
_MOST_COLUMNS = 6


def draw_any(card: Mapping[str, Any]) -> Iterator[RenderableType]:
    fields = _shown(card)
    yield plain(_inline(fields.pop("title", None) or _label(str(card.get("kind", "card")))), "bold")
    for name, value in fields.items():
        if isinstance(value, list) and all(isinstance(item, Mapping) for item in value):
            yield plain(f"{_label(name)}:", "dim")
            yield from _records([_shown(item) for item in value])
        else:
            yield plain(f"{_label(name)}: ", "dim") + plain(_inline(value), "not dim")


def _records(records: list[dict[str, Any]]) -> Iterator[RenderableType]:
    columns = list(dict.fromkeys(name for record in records for name in record))
    if len(columns) > _MOST_COLUMNS:
        yield from (plain(f"- {_inline(record)}") for record in records)
    else:
        yield table([*map(_label, columns)], [[_inline(r.get(name)) for name in columns] for r in records])


def _shown(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in fields.items() if name not in _HIDDEN and v not in (None, "", [], {})}


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _inline(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case {"amount": amount, "currency": currency} if len(value) == 2:
            return f"{amount} {currency}"
        case dict():
            return ", ".join(f"{_label(name).lower()}: {_inline(v)}" for name, v in _shown(value).items())
        case list():
            return "; ".join(map(_inline, value))
    return str(value)
