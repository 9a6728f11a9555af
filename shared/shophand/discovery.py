"""Finds the parts of a package, so that adding a topic, a toolkit or a command is one new file."""

import importlib
import pkgutil
import traceback
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def modules_in(package: str) -> list[str]:
    """The names of a package's modules, in order. A plain module has none."""
    path = getattr(importlib.import_module(package), "__path__", [])
    return [listed.name for listed in pkgutil.iter_modules(path, f"{package}.")]


def declared_by(modules: Iterable[str], kind: type[T]) -> list[T]:
    """Every public module-level instance of `kind` in these modules, once each, in a fixed order."""
    found: dict[int, T] = {}
    for module in modules:
        for name, value in vars(importlib.import_module(module)).items():
            if isinstance(value, kind) and not name.startswith("_"):
                found[id(value)] = value
    return list(found.values())


def declared_in(package: str, kind: type[T]) -> list[T]:
    """What a package's modules declare."""
    return declared_by(modules_in(package), kind)


def located(error: Exception) -> str:
    """Why someone's module failed to load, with the line of it that was running."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    where = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"
