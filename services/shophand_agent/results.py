"""What a tool returns, and how it is put to the model: cleaned, fenced and cut to size by whole records."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson
from pydantic import BaseModel

from shophand.cards import Card
from shophand.fencing import clean, fence
from shophand.money import Money
from shophand_agent.refs import Mention

MAX_STRING_CHARS = 6000


@dataclass(frozen=True)
class Result:
    data: Mapping[str, Any] | None = None
    """Anything from outside. It may hold `Money`, models and `Mention`s; nulls and empty strings are left out."""
    note: str | None = None
    """Our own words to the model, outside the fence. Never put outside text here."""
    card: Card | None = None
    """Shown to the person."""
    slot: str | None = None
    """Cards of one round with the same slot replace each other."""
    refused: str | None = None
    """A stable code, if the call did not do what was asked."""
    settled: bool = True
    """False when the server found something that the model did not know, so the turn must not end yet."""
    ends: bool = False
    """This agent has finished: it has reported, or handed the person over."""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """Kept with the conversation once the result is; see `ToolContext.notes`."""
    audit: Mapping[str, str | int | float | bool] = field(default_factory=dict)
    """Ids and figures for the audit stream, never text."""


def refused(code: str, reason: str, **data: Any) -> Result:
    return Result({"refused": code, "reason": reason, **data}, refused=code)


def render(result: Result, limit: int, issue: Callable[[Mention], str]) -> str:
    """`issue` is called for each mention that the model gets to see, and for no other."""
    if result.data is None:
        return result.note or "Done."
    data = _plain(result.data)
    _fit(data, limit)
    text = fence(_dump(data, issue))
    return f"{text}\n{result.note}" if result.note else text


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return clean(value, MAX_STRING_CHARS)
    if isinstance(value, dict | Mapping):
        return {clean(str(k), 100): _plain(v) for k, v in value.items() if v is not None and v != ""}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, int | float | Mention):
        return value
    if isinstance(value, BaseModel) and not isinstance(value, Money):
        return _plain(dict(value))
    return clean(str(value), MAX_STRING_CHARS)


def _dump(value: Any, issue: Callable[[Mention], str]) -> str:
    return orjson.dumps(value, default=issue, option=orjson.OPT_PASSTHROUGH_DATACLASS).decode()


def _size(value: Any) -> int:
    return len(_dump(value, lambda mention: f"{mention.kind.prefix}_00000"))


def _fit(data: dict[str, Any], limit: int) -> None:
    """Drop records from the end of the largest list, and count them beside it."""
    while (excess := _size(data) - limit) > 0:
        lists = [(len(owner[key]) > 1, _size(owner[key]), owner, key) for owner, key in _lists(data)]
        if not lists:
            data.clear()
            data["omitted"] = "The result was too large to show. Ask for less."
            return
        several, _, owner, key = max(lists, key=lambda found: found[:2])
        records = owner[key]
        while excess > 0 and len(records) > several:
            excess -= _size(records.pop()) + 1
            owner[f"{key}_omitted"] = owner.get(f"{key}_omitted", 0) + 1


def _lists(value: Any) -> Iterator[tuple[dict[str, Any], str]]:
    if isinstance(value, dict):
        for key, child in value.items():
            if isinstance(child, list) and child:
                yield value, key
            yield from _lists(child)
    elif isinstance(value, list):
        for item in value:
            yield from _lists(item)
