"""The credentials among an adapter's options, and keeping them out of what a backend says."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(r"token|secret|password|authorization|cookie|key$", re.IGNORECASE)
_SHORTEST = 8
"""A shorter value would also match ordinary text."""


class Credentials:
    def __init__(self, values: Iterable[str]) -> None:
        # `Bearer abc` may come back as `abc`, and either may come back inside a JSON string.
        plain = {part for value in values for part in (value, value.rpartition(" ")[2])}
        spelt = plain | {json.dumps(value)[1:-1] for value in plain}
        self._values = sorted((value for value in spelt if len(value) >= _SHORTEST), key=len, reverse=True)

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> "Credentials":
        """The values, at any depth, whose names say that they are secret."""
        return cls(_secret_values(options))

    def are_in(self, text: str) -> bool:
        return any(value in text for value in self._values)

    def hide(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, HIDDEN)
        return text


def _secret_values(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, Mapping):
            yield from _secret_values(value)
        elif isinstance(value, str) and _SECRET_NAME.search(name):
            yield value
