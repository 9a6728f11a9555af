"""Finds the parts of a package, so that adding a topic, a toolkit or a command is one new file."""

import importlib
import pkgutil
from typing import TypeVar

T = TypeVar("T")


def declared_in(package: str, kind: type[T]) -> list[T]:
    """Every public module-level instance of `kind` in a package's modules, once each, in a fixed order."""
    found: dict[int, T] = {}
    for listed in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
        for name, value in vars(importlib.import_module(listed.name)).items():
            if isinstance(value, kind) and not name.startswith("_"):
                found[id(value)] = value
    return list(found.values())
