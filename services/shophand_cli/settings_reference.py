"""Every setting, read from the models: as a Markdown table of docstrings, and with its present value."""

import json
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from shophand.errors import SetupError
from shophand.settings import Settings

MARKER = "<!-- Written by `shophand settings --update docs/configuration.md`. Do not edit below. -->"


def updated(page: str) -> str:
    """The page with everything after `MARKER` written anew."""
    head, found, _ = page.partition(MARKER)
    if not found:
        raise SetupError(f"The file lacks the line {MARKER}")
    lines = [head + MARKER]
    for table, rows in groupby(_rows(Settings, (), None), key=lambda row: row[0][0]):
        lines += ["", f"### {table}", "", "| Setting | Default | Meaning |", "|---|---|---|"]
        lines += [f"| `{'.'.join(path)}` | {default} | {meaning} |" for path, default, meaning in rows]
    return "\n".join(lines) + "\n"


def values(section: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its JSON value. Secrets, and fields that may hold some, are starred out."""
    for name, field in type(section).model_fields.items():
        value, key = getattr(section, name), prefix + name
        if isinstance(value, BaseModel):
            yield from values(value, f"{key}.")
        elif value and get_origin(field.annotation) is dict and _model_in(field.annotation):
            for entry, inner in value.items():
                yield from values(inner, f"{key}.{entry}.")
        else:
            yield key, "**********" if value and not field.repr else _as_json(value)


def spelt(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _as_json(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return to_jsonable_python(value, fallback=str)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    """The table that a field holds: itself, one of a dictionary of them, or an optional one."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _rows(
    model: type[BaseModel], path: tuple[str, ...], given: object
) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """`given` is the parent's default for this table, which may differ from the table's own."""
    for name, field in model.model_fields.items():
        default = (
            getattr(given, name) if isinstance(given, model) else field.get_default(call_default_factory=True)
        )
        if inner := _model_in(field.annotation):
            entry = {dict: ("NAME",), list: ("N",), tuple: ("N",)}.get(get_origin(field.annotation), ())  # type: ignore[arg-type]
            yield from _rows(inner, (*path, name, *entry), default)
        else:
            shown = (
                "required"
                if field.is_required()
                else ""
                if default is None
                else f"`{spelt(_as_json(default))}`"
            )
            yield (*path, name), shown, _meaning(field, model)


def _meaning(field: FieldInfo, model: type[BaseModel]) -> str:
    words = " ".join((field.description or model.__doc__ or "").split())
    for annotation in (field.annotation, *get_args(field.annotation)):
        if get_origin(annotation) is Literal:
            words += f" One of {', '.join(f'`{choice}`' for choice in get_args(annotation))}."
    return words.replace("|", "\\|")
