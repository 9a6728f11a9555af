"""Which secrets a local run makes for itself, and which service's process is given what."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from shophand.errors import SetupError
from shophand.settings import CONFIG_VARIABLE, PREFIX, Settings

MADE_LOCALLY = ("gateway.secret", "approval.keys.gateway")
"""Secrets that have no default. Each is kept in a file of this name in the data folder."""

_MODEL_CALLERS = {"agent", "memory"}
HOLDERS = {
    "model.api_key": _MODEL_CALLERS,
    "gateway.secret": {"gateway"},
    "gateway.shops": {"gateway"},
    "approval.keys": {"gateway", "approval"},
}
"""The only services that are given each of these settings."""


def revealed(settings: Settings) -> dict[str, Any]:
    """The settings that were given, as JSON values, with secrets in the clear and paths absolute."""

    def spell(value: object) -> str:
        if isinstance(value, SecretStr):
            return value.get_secret_value()
        return str(value.resolve() if isinstance(value, Path) else value)

    values: dict[str, Any] = json.loads(json.dumps(settings.model_dump(exclude_unset=True), default=spell))
    return values


def completed(settings: Settings, make: Callable[[str], str]) -> Settings:
    """The settings, with `make(name)` for each of `MADE_LOCALLY` that is not set."""
    values = revealed(settings)
    for name in MADE_LOCALLY:
        *tables, key = name.split(".")
        table = reduce(lambda outer, inner: outer.setdefault(inner, {}), tables, values)
        table[key] = table.get(key) or make(name)
    return settings.changed(**values)


def _public_options(settings: Settings, adapter: str) -> dict[str, Any]:
    """Those of an adapter's options that decide its capabilities, which every service must agree on."""
    from shophand_adapters.backends import backend_of

    backend, options = backend_of(settings, adapter), settings.adapters[adapter].options
    offered = backend.capabilities(options)
    for name in list(options):
        fewer = {key: value for key, value in options.items() if key != name}
        with suppress(LookupError, ValueError, SetupError):
            if backend.capabilities(fewer) == offered:
                options = fewer
    return options


def environment_for(service: str, settings: Settings) -> dict[str, str]:
    """The environment of `shophand serve SERVICE`: these settings, less the secrets of other services."""
    values = revealed(settings)
    for name, holders in HOLDERS.items():
        if service not in holders:
            table, key = name.split(".")
            values.get(table, {}).pop(key, None)
    for name, adapter in values.get("adapters", {}).items():
        if service != "adapters" and adapter.get("options"):
            adapter["options"] = {key: adapter["options"][key] for key in _public_options(settings, name)}
    withheld = (PREFIX,) if service in _MODEL_CALLERS else (PREFIX, "ANTHROPIC_")
    return (
        {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
        | {PREFIX + table.upper(): json.dumps(keys) for table, keys in values.items()}
        | {CONFIG_VARIABLE: os.devnull}
    )
