"""Stable names for what differs from run to run: `$p(Ridgeline)` for a ref, and `$day(+7)` for a date.

A name is looked up in the tool results that the model has been sent. So a script can use only what a model
could have seen, and a new kind of ref needs no code here.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

REF = re.compile(r"\b[a-z]{1,3}_[a-km-np-z2-9]{5}\b")
NAME = re.compile(r"\$(?P<kind>[a-z]{1,3})(?:\((?P<words>.+)\)|#(?P<number>[1-9]\d{0,3}))?", re.DOTALL)
_DAY = re.compile(r"\$day\(([+-]?\d{1,4})\)")
_NAMING = ("number", "title", "name", "label", "item", "variant", "options", "key", "value")


class Unresolved(Exception):
    """A name fits nothing that the model has seen, or several things."""


def says(text: str, phrases: str) -> bool:
    """Whether the text holds each of the `|`-separated phrases as whole words, in any case."""
    return all(
        re.search(rf"(?<!\w){re.escape(phrase.strip())}(?!\w)", text, re.IGNORECASE)
        for phrase in phrases.split("|")
    )


def rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of some JSON with each of its strings changed."""
    if isinstance(value, dict):
        return {key: rewritten(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [rewritten(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def with_dates(value: Any, today: date) -> Any:
    return rewritten(value, lambda text: _DAY.sub(lambda day: str(today + timedelta(int(day[1]))), text))


@dataclass(frozen=True)
class _Sighting:
    ref: str
    label: str
    """What its record, and the records around that, are called."""
    detail: str
    """The label, and every other value of its record."""
    own: bool
    """Whether the record is the thing itself, and does not just point to it."""


class Names:
    def __init__(self, results: Iterable[Any], today: date) -> None:
        """`results` is the data of tool results, oldest first."""
        self._seen = [sighting for data in results for sighting in _sightings(data, "")]
        self._today = today

    def resolved(self, arguments: Any) -> Any:
        """With refs and dates in place of names. Raises `Unresolved`."""
        return rewritten(with_dates(arguments, self._today), self._ref_of)

    def named(self, arguments: Any) -> Any:
        """The reverse of `resolved`."""
        return rewritten(arguments, self._name_of)

    def labelled(self, arguments: Any) -> Any:
        """With what each ref is called in its place, for expectations to match."""
        return rewritten(arguments, lambda text: self._label_of(text) or text)

    def _refs(self, kind: str) -> list[str]:
        return [it.ref for it in self._seen if it.ref.startswith(f"{kind}_")]

    def _label_of(self, ref: str) -> str:
        sightings = sorted((it for it in self._seen if it.ref == ref and it.label), key=lambda it: not it.own)
        return sightings[0].label if sightings else ""

    def _ref_of(self, text: str) -> str:
        name = NAME.fullmatch(text)
        if name is None:
            return text
        refs, words = self._refs(name["kind"]), name["words"]
        if name["number"]:
            found = list(dict.fromkeys(refs))[int(name["number"]) - 1 :][:1]
        elif words is None:
            found = refs[-1:]
        else:
            seen = [it for it in self._seen if it.ref.startswith(f"{name['kind']}_")]
            fitting = (
                [it for it in seen if it.label == words]
                or [it for it in seen if says(it.label, words)]
                or [it for it in seen if says(it.detail, words)]
            )
            found = list(dict.fromkeys(it.ref for it in fitting))
        if len(found) != 1:
            labels = "; ".join(self._label_of(ref) for ref in list(dict.fromkeys(found or refs))[:8])
            raise Unresolved(
                f"{text} fits {len(found)} things in the results so far. Seen: {labels or 'none'}"
            )
        return found[0]

    def _name_of(self, text: str) -> str:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            with suppress(ValueError):
                days = (date.fromisoformat(text) - self._today).days
                return f"$day({days:+})" if abs(days) < 10_000 else text
        kind = text.partition("_")[0]
        if text not in (refs := list(dict.fromkeys(self._refs(kind)))):
            return text
        name = f"${kind}({self._label_of(text)})"
        with suppress(Unresolved):
            if self._ref_of(name) == text:
                return name
        return f"${kind}#{refs.index(text) + 1}"


def _sightings(data: Any, around: str) -> Iterator[_Sighting]:
    if isinstance(data, list):
        for item in data:
            yield from _sightings(item, around)
    elif isinstance(data, dict):
        label = " ".join(filter(None, [around, *(_words(data[key]) for key in _NAMING if key in data)]))
        for key, value in data.items():
            if isinstance(value, str) and REF.fullmatch(value):
                yield _Sighting(value, label, f"{label} {_words(data)}", own=key == "ref")
            else:
                yield from _sightings(value, label)
    elif isinstance(data, str) and REF.fullmatch(data):
        yield _Sighting(data, "", "", own=False)


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(filter(None, map(_words, value.values())))
    return "" if isinstance(value, list) or REF.fullmatch(str(value)) else str(value)
