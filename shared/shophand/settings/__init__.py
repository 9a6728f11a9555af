"""`shophand.toml`, overridden by `SHOPHAND_*` variables."""

import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, get_args, get_origin

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from shophand.errors import SetupError, explain
from shophand.settings.agent import AgentSettings, ModelSettings
from shophand.settings.approval import ApprovalSettings
from shophand.settings.audit import AuditSettings
from shophand.settings.evals import EvalSettings
from shophand.settings.gateway import GatewaySettings
from shophand.settings.memory import MemorySettings
from shophand.settings.section import Section, Slug
from shophand.settings.servers import KafkaSettings, MongoSettings, TelemetrySettings
from shophand.settings.shops import AdapterSettings, ShopSettings

__all__ = ["KafkaSettings", "MongoSettings", "Settings", "load_settings"]

PREFIX = "SHOPHAND_"
CONFIG_VARIABLE = "SHOPHAND_CONFIG"


class Settings(Section):
    shops: dict[Slug, ShopSettings] = Field(default_factory=lambda: {"demo": ShopSettings()}, min_length=1)
    adapters: dict[Slug, AdapterSettings] = Field(default_factory=lambda: {"builtin": AdapterSettings()})
    model: ModelSettings = ModelSettings()
    agent: AgentSettings = AgentSettings()
    approval: ApprovalSettings = ApprovalSettings()
    memory: MemorySettings = MemorySettings()
    audit: AuditSettings = AuditSettings()
    gateway: GatewaySettings = GatewaySettings()
    evals: EvalSettings = EvalSettings()
    mongodb: MongoSettings = MongoSettings()
    kafka: KafkaSettings = KafkaSettings()
    telemetry: TelemetrySettings = TelemetrySettings()

    @model_validator(mode="after")
    def _adapters_exist(self) -> Self:
        for shop_id, shop in self.shops.items():
            if missing := [name for name in shop.adapters if name not in self.adapters]:
                raise ValueError(f"shops.{shop_id}.adapters: there is no [adapters.{missing[0]}] table")
        return self

    @property
    def default_shop(self) -> str:
        """The shop that commands use when none is named: the first."""
        return next(iter(self.shops))

    def changed(self, **tables: Mapping[str, Any]) -> "Settings":
        """A checked copy with some keys replaced: `settings.changed(gateway={"port": 0})`."""
        return _validated(_merged(self.model_dump(exclude_unset=True), tables))


class _Sources(Settings, BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_nested_delimiter="__")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, InitSettingsSource(settings_cls, _read_file())


def load_settings() -> Settings:
    """Read `shophand.toml` (or the file that `SHOPHAND_CONFIG` names) and the environment."""
    for variable in os.environ:
        table = variable.removeprefix(PREFIX).split("__")[0].lower()
        if variable.startswith(PREFIX) and variable != CONFIG_VARIABLE and table not in Settings.model_fields:
            raise SetupError(
                f"Bad setting: {variable} is unknown. Table and key are joined by two underscores, "
                f"as in {PREFIX}GATEWAY__PORT. The tables are {', '.join(Settings.model_fields)}."
            )
    try:
        return _Sources()
    except ValidationError as error:
        raise _bad(error) from None
    except SettingsError as error:
        raise SetupError(f"Bad setting: {error}. Write a list or a table as JSON.") from None


def _file() -> Path:
    return Path(os.environ.get(CONFIG_VARIABLE, "shophand.toml"))


def _read_file() -> dict[str, Any]:
    path = _file()
    if CONFIG_VARIABLE not in os.environ and not path.exists():
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SetupError(f"Cannot read {path}: {error}") from None


def _validated(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise _bad(error) from None


def _bad(error: ValidationError) -> SetupError:
    advice = f"Correct it in {_file()} or in its {PREFIX} variable."
    if unknown := [fault["loc"] for fault in error.errors() if fault["type"] == "extra_forbidden"]:
        advice = f"{_keys_beside(*map(str, unknown[0]))} {advice}"
    return SetupError(f"Bad setting: {explain(error)}. {advice}")


def _keys_beside(*path: str) -> str:
    table: Any = Settings
    for step in path[:-1]:
        table = get_args(table)[-1] if get_origin(table) is dict else table.model_fields[step].annotation
    close = get_close_matches(path[-1], table.model_fields, n=1)
    return f"Did you mean {close[0]}?" if close else f"The keys there are {', '.join(table.model_fields)}."


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged
