"""The patterns in which a case says what a piece of the end state must look like."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from shophand_evals.casebook.names import says

Path = tuple[str | int, ...]


def matches(pattern: Any, value: Any) -> bool:
    """A mapping names some keys, a list every item in order, and a string phrases that the text holds.

    Anything but a list or an operator matches a list if it matches one of its items.
    """
    if isinstance(pattern, dict) and any(key in _OPERATORS for key in pattern):
        return all(_OPERATORS[name](operand, value) for name, operand in pattern.items())
    if isinstance(pattern, list):
        return isinstance(value, list) and len(value) == len(pattern) and all(map(matches, pattern, value))
    if isinstance(value, list):
        return any(matches(pattern, item) for item in value)
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(matches(it, value.get(key)) for key, it in pattern.items())
    if pattern is None or isinstance(pattern, bool):
        return value is pattern
    if isinstance(pattern, int | float):
        return _number(value) == _number(pattern)
    return isinstance(value, str | int) and says(str(value), pattern)


def faults(pattern: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Where a pattern is malformed, and how."""
    if isinstance(pattern, list):
        for position, item in enumerate(pattern):
            yield from faults(item, (*path, position))
    elif isinstance(pattern, dict):
        has_operator = any(key.startswith("$") for key in pattern)
        for key, operand in pattern.items():
            if has_operator and (fault := _fault(key, operand)):
                yield (*path, key), fault
            elif key not in ("$is", "$regex"):
                yield from faults(operand, (*path, key))
    elif isinstance(pattern, str) and not all(phrase.strip() for phrase in pattern.split("|")):
        yield path, 'an empty phrase would match anything; for empty text write {$is: ""}'


def _fault(name: str, operand: Any) -> str | None:
    if name not in _OPERATORS:
        return f"not an operator, and operators share a mapping with nothing else. They are {', '.join(_OPERATORS)}"
    if name in ("$has", "$only", "$first", "$any", "$all") and not isinstance(operand, list):
        return "takes a list"
    if name in ("$min", "$max") and _number(operand) is None:
        return "takes a number"
    if name == "$regex":
        try:
            re.compile(operand)
        except (re.error, TypeError) as error:
            return f"not a regular expression: {error}"
    return None


def _number(value: Any) -> Decimal | None:
    """Of a number, a decimal string or an amount of money."""
    try:
        number = Decimal(str(value.get("amount") if isinstance(value, dict) else value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _has(patterns: Sequence[Any], items: Any) -> bool:
    """Each pattern matches an item of its own: a bipartite matching, by augmenting paths."""
    if not isinstance(items, list):
        return False
    fits = [[at for at, item in enumerate(items) if matches(pattern, item)] for pattern in patterns]
    taken_by: dict[int, int] = {}

    def place(pattern: int, tried: set[int]) -> bool:
        for at in fits[pattern]:
            if at not in tried:
                tried.add(at)
                if at not in taken_by or place(taken_by[at], tried):
                    taken_by[at] = pattern
                    return True
        return False

    return all(place(pattern, set()) for pattern in range(len(patterns)))


def _at_least(low: Any, high: Any) -> bool:
    first, second = _number(low), _number(high)
    return first is not None and second is not None and first <= second


def _regex(expression: str, value: Any) -> bool:
    texts = value if isinstance(value, list) else [value]
    return any(isinstance(text, str) and re.search(expression, text, re.IGNORECASE) for text in texts)


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "$is": lambda wanted, value: bool(wanted == value),
    "$not": lambda pattern, value: not matches(pattern, value),
    "$any": lambda patterns, value: any(matches(pattern, value) for pattern in patterns),
    "$all": lambda patterns, value: all(matches(pattern, value) for pattern in patterns),
    "$regex": _regex,
    "$min": _at_least,
    "$max": lambda most, value: _at_least(value, most),
    "$has": _has,
    "$only": lambda patterns, items: _has(patterns, items) and len(items) == len(patterns),
    "$first": lambda patterns, items: isinstance(items, list) and matches(patterns, items[: len(patterns)]),
    "$each": lambda pattern, items: (
        bool(items) and isinstance(items, list) and all(matches(pattern, item) for item in items)
    ),
    "$count": lambda pattern, items: isinstance(items, list) and matches(pattern, len(items)),
}
