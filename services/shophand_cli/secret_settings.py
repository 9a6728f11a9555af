"""Which secrets a local run makes for itself, and which service's process is given what."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from shophand.settings import CONFIG_VARIABLE, PREFIX, Settings

MADE_LOCALLY: dict[tuple[str, str], set[str]] = {
    ("gateway", "secret"): {"gateway"},
}
"""The table and key of each secret that has no default, and the only services that may hold it."""

_MODEL_CALLERS = {"agent", "memory"}


def revealed(settings: Settings) -> dict[str, Any]:
    """The settings that were given, as JSON values, with secrets in the clear and paths absolute."""

    def spell(value: object) -> str:
        if isinstance(value, SecretStr):
            return value.get_secret_value()
        return str(value.resolve() if isinstance(value, Path) else value)

    values: dict[str, Any] = json.loads(json.dumps(settings.model_dump(exclude_unset=True), default=spell))
    return values


def environment_for(service: str, settings: Settings) -> dict[str, str]:
    """The environment of `shophand serve SERVICE`: these settings, less the secrets of other services."""
    values = revealed(settings)
    for (table, key), holders in MADE_LOCALLY.items():
        if service not in holders:
            values.get(table, {}).pop(key, None)
    if service != "adapters":
        for adapter in values.get("adapters", {}).values():
            adapter.pop("options", None)
    withheld = (PREFIX,) if service in _MODEL_CALLERS else (PREFIX, "ANTHROPIC_")
    return (
        {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
        | {PREFIX + table.upper(): json.dumps(keys) for table, keys in values.items()}
        | {CONFIG_VARIABLE: os.devnull}
    )
