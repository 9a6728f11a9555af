"""What a local run supplies when the settings do not: a database, a model and something to sell."""

import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from shophand.clock import now
from shophand.errors import SetupError
from shophand.packs import Seed, provided
from shophand.settings import Settings
from shophand_cli.data_dir import DataDir
from shophand_cli.lifetime import interruptible
from shophand_cli.local.mongodb import local_mongodb
from shophand_cli.terminal import note
from shophand_cli.wiring import DEMO_MODEL

if TYPE_CHECKING:
    from shophand.store import Store

DEMO_SHOP = "demo"
_DUMMY_KEY = {"api_key": "none-needed"}


@dataclass(frozen=True)
class Catalog:
    path: Path
    currency: str | None = None


@dataclass(frozen=True)
class Model:
    settings: Settings
    name: str
    words: str
    """Which model is answering, for a person."""


def with_mongodb(
    stack: AsyncExitStack, settings: Settings, folder: DataDir, meanwhile: Callable[[], object] = lambda: None
) -> Settings:
    """The settings with a `mongodb.url`: if they have none, that of the folder's server, run on `stack`."""
    with interruptible():
        if settings.mongodb.url:
            meanwhile()
            return settings
        url = stack.enter_context(local_mongodb(folder.part("mongodb"), meanwhile))
    return settings.changed(mongodb={"url": url})


async def choose_model(stack: AsyncExitStack, settings: Settings) -> Model:
    """The configured model if there is a key or an address for one, else the demo driver, run on `stack`."""
    from shophand.model import has_credentials

    model, name = settings.model, settings.model.shopper.name
    words = f"{name}, {model.shopper.effort} effort, from {model.provider}"
    if model.base_url or os.environ.get("ANTHROPIC_BASE_URL"):
        words += " (at a custom address)"
    if has_credentials(model):
        return Model(settings, name, words)
    if model.base_url:
        return Model(settings.changed(model=_DUMMY_KEY), name, words)
    from shophand_evals.standin import Demo, StandIn

    stand_in = await stack.enter_async_context(StandIn(Demo(), record=False))
    words = "the demo driver (keyword rules, not Claude). Set ANTHROPIC_API_KEY to talk to Claude."
    return Model(settings.changed(model={"base_url": stand_in.url} | _DUMMY_KEY), DEMO_MODEL, words)


async def stock(store: "Store", settings: Settings, catalog: Catalog | None) -> None:
    """Import the catalog into the first shop. Without one, give the demo shop its packs' demo data."""
    if catalog:
        await _import(store, settings, catalog)
    elif DEMO_SHOP in settings.shops and _is_builtin(settings, DEMO_SHOP):
        await seed_packs(store, settings, DEMO_SHOP)


async def seed_packs(store: "Store", settings: Settings, shop: str) -> None:
    for seed in provided("demo_data", Seed, settings.shops[shop].packs):
        await seed.load(store, shop)


async def _import(store: "Store", settings: Settings, catalog: Catalog) -> None:
    from shophand_adapters.imports import import_catalog

    shop = settings.default_shop
    if not _is_builtin(settings, shop):
        raise SetupError(f"--catalog fills the built-in shop, but shop {shop} has another backend.")
    note(f"Importing {catalog.path}")
    today = now().astimezone(settings.shops[shop].timezone)
    report = await import_catalog(store, shop, catalog.path, catalog.currency, now=today)
    note(report)
    for line, reason in islice(report.skipped, 3):
        note(f"Skipped line {line}: {reason}")


def _is_builtin(settings: Settings, shop: str) -> bool:
    return any(settings.adapters[name].backend == "builtin" for name in settings.shops[shop].adapters)
