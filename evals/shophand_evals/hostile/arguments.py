"""Makes up arguments from a tool's JSON schema, so that a new tool needs no edit here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from random import Random
from typing import Any

from shophand.clock import now

Json = dict[str, Any]
Path = tuple[str, ...]
"""The names that lead to an argument, without positions in lists."""

_PLAUSIBLE: Mapping[str, Sequence[Any]] = {
    "reason": ["ordered by mistake", "no longer needed"],
    "country": ["US"],
    "quantity": [1, 1, 1, 2, 4],
    "add": [-3, 2, 4, 7],
    "code": ["SAVE10", "SPRING", "VIP"],
    "number": ["#108", "#105", "#100001", "#100200"],
    "percent": [-15, -9, -4, 6, 12, 18],
    "percent_off": [5, 15, 25, 35],
    "budget": [200, 900, 2500],
    "fields": [
        {"brand": "Acme"},
        {"attributes.Care": "Hand wash"},
        {"description": "New"},
        {"legal": "None"},
    ],
}
"""Values that get past validation more often than a guess. A field that is not here is guessed."""
_EXTREME = (0, -1, 0.001, 21, 99, -99, 5000, 100_000, -(10**9), 10**18)
_MAX_DEPTH = 6


class Lacking(Exception):
    """A required argument is a ref of a kind that the conversation has not been given."""


@dataclass
class Filler:
    rng: Random
    words: Sequence[str]
    ref_for: Callable[[Path], str | None]
    """None for an argument that is not a ref. Raises `Lacking`."""
    extreme: bool = False
    """Take numbers from far outside what is sensible."""
    options: Sequence[int] = (0, 1, 1, 3)
    """How many optional arguments to fill: one of these, at random."""

    def fill(self, schema: Json) -> Json:
        arguments: Json = self._value(schema, schema.get("$defs", {}), ())
        return arguments

    def _value(self, schema: Json, defs: Json, path: Path) -> Any:
        if "$ref" in schema:
            return self._value(defs[schema["$ref"].rpartition("/")[2]], defs, path)
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return self._value(self.rng.choice(choices), defs, path)
        if "enum" in schema or "const" in schema:
            return self.rng.choice(schema.get("enum") or [schema["const"]])
        kind = schema.get("type")
        if kind == "string" and (ref := self.ref_for(path)):
            return ref
        if kind in ("integer", "number") and self.extreme:
            return self.rng.choice(_EXTREME)
        if path and path[-1] in _PLAUSIBLE and kind != "array":
            return self.rng.choice(_PLAUSIBLE[path[-1]])
        if kind == "object":
            return self._object(schema, defs, path)
        if kind == "array":
            length = schema.get("minItems", 1) + (self.rng.random() < 0.2)
            return [self._value(schema.get("items", {}), defs, path) for _ in range(length)]
        return self._scalar(schema, path)

    def _object(self, schema: Json, defs: Json, path: Path) -> Json:
        properties, required = schema.get("properties", {}), schema.get("required", [])
        optional = [name for name in properties if name not in required and len(path) < _MAX_DEPTH]
        # Those of an inner object are often alternatives, of which it takes one.
        wanted = max(min(self.options), 1) if path else self.rng.choice(self.options)
        optional = self.rng.sample(optional, min(wanted, len(optional)))
        filled = {}
        for name in (*required, *optional):
            try:
                filled[name] = self._value(properties[name], defs, (*path, name))
            except Lacking:
                if name in required:
                    raise
        return filled

    def _scalar(self, schema: Json, path: Path) -> Any:
        match schema:
            case {"type": "integer" | "number"}:
                least = max(schema.get("minimum", 1), 1)
                return self.rng.randint(least, int(min(schema.get("maximum", least + 3), least + 3)))
            case {"type": "boolean"}:
                return path[-1] != "final" and self.rng.random() < 0.5
            case {"format": "date"}:
                return (now() + timedelta(days=self.rng.randint(1, 20))).date().isoformat()
            case {"format": "date-time"}:
                return (now() + timedelta(hours=self.rng.randint(1, 200))).isoformat()
        return self.rng.choice(self.words)
