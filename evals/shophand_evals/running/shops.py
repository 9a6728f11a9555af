"""A pool of identical shops. A trial has one to itself, and whatever it changed is then put back."""

import asyncio
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import bson

from shophand.bus.embedded import JOURNAL
from shophand.clock import new_id
from shophand.conversations import CONVERSATIONS, STEPS
from shophand.errors import SetupError
from shophand.settings import Settings
from shophand.settings.agent import SpendingSettings
from shophand.store import Document, Table
from shophand.switches import SWITCHES
from shophand_evals.casebook.case import Suite
from shophand_evals.running.host import Services

UI = "evals"
# No later trial can reach what these hold, and the services may still be writing them.
_LEFT_ALONE = {JOURNAL.name, CONVERSATIONS.name, STEPS.name, "spending", "releases", "format"}


def settings_for(base: Settings, shop: str, suite: Suite, count: int, model_url: str) -> Settings:
    """Copies of one shop, with its prompt, skills and limits, but on the built-in backend and a new database.

    So no case can reach the shop's own systems or data. The run's cap takes the place of the agent's.
    """
    ids = [f"eval-{number}" for number in range(1, count + 1)]
    own = base.shops[shop].model_dump(exclude_unset=True, exclude={"adapters"}) | suite.shop
    if set(own.get("packs", ())) <= set(base.shops[shop].packs):
        own["packs"] = base.shops[shop].packs  # A shop that has the packs is tried with all of its own.
    rules = base.approval.shops[shop].model_dump(exclude_unset=True) if shop in base.approval.shops else {}
    bare = Settings.model_validate(
        base.model_dump(exclude_unset=True, exclude={"shops": True, "adapters": True, "approval": {"shops"}})
    )
    settings = bare.changed(
        shops=dict.fromkeys(ids, own),
        adapters={"builtin": {}},
        approval={"keys": {UI: new_id() + new_id()}, "shops": dict.fromkeys(ids, rules | {"uis": [UI]})},
        memory={"enabled": base.memory.is_on_in(shop), "closing_timeout": 1},
    ).changed(**suite.settings)
    return settings.changed(
        mongodb={"database": f"shophand_eval_{new_id()[:12]}"},
        model={"provider": "anthropic", "base_url": model_url, "api_key": "none-needed"},
        # A preload that a busy machine made late would change what the model is sent.
        agent={"spending": dict.fromkeys(SpendingSettings.model_fields, 10**6), "preload_timeout": 30},
    )


@dataclass
class _Shop:
    id: str
    sums: dict[str, Any] | None = None
    """A checksum of each collection as it was seeded."""


class Shops:
    def __init__(self, services: Services, suite: Suite) -> None:
        self._services = services
        self._store = services.runtime.store
        self._suite = suite
        self._seeded: dict[tuple[str, str], dict[bytes, Document]] = {}
        self._seeding = asyncio.Lock()
        self._free: asyncio.LifoQueue[_Shop] = asyncio.LifoQueue()
        for shop in services.runtime.settings.shops:
            self._free.put_nowait(_Shop(shop))

    @asynccontextmanager
    async def lease(self) -> AsyncIterator[str]:
        """A shop as it was seeded, for nobody else until the block ends."""
        shop = await self._free.get()
        try:
            await (self._seed(shop) if shop.sums is None else self._restore(shop, shop.sums))
            yield shop.id
        finally:
            self._free.put_nowait(shop)

    async def _seed(self, shop: _Shop) -> None:
        async with self._seeding:  # Creating a collection would abort another seed's transaction.
            if self._suite.demo:
                await self._services.add_demo_data(shop.id)
            if self._suite.seed:
                try:
                    seed = pkgutil.resolve_name(self._suite.seed)
                except (ImportError, AttributeError) as error:
                    raise SetupError(f"suite.yaml: seed: cannot load {self._suite.seed}: {error}") from None
                await seed(self._store, shop.id)
        sums = await self._sums(shop.id)
        for name in sums:
            self._seeded[shop.id, name] = await self._documents(shop.id, name)
        shop.sums = sums

    async def _restore(self, shop: _Shop, seeded: dict[str, Any]) -> None:
        sums = await self._sums(shop.id)
        changed = [name for name in sums | seeded if sums.get(name) != seeded.get(name)]
        await asyncio.gather(*(self._put_back(shop.id, name) for name in changed))
        if SWITCHES.name in changed:
            await self._services.runtime.switches.refresh()

    async def _put_back(self, shop: str, name: str) -> None:
        table, seeded = self._store.of(Table(name), shop), self._seeded.get((shop, name))
        if seeded is None:
            await table.delete({})
            return
        found = await self._documents(shop, name)
        await table.delete({"_id": {"$in": [it["_id"] for key, it in found.items() if key not in seeded]}})
        await table.insert(*(it for key, it in seeded.items() if key not in found))

    async def _documents(self, shop: str, name: str) -> dict[bytes, Document]:
        found = await self._store.of(Table(name), shop).find({})
        return {bson.encode(document): document for document in found}

    async def _sums(self, shop: str) -> dict[str, Any]:
        """One query over every collection, so that a pack's data is covered without being named."""
        listed = await self._store.command("listCollections", nameOnly=True)
        branches = [
            {"$unionWith": {"coll": name, "pipeline": [{"$match": {"shop": shop}}, _checksum(name)]}}
            for name in {it["name"] for it in listed["cursor"]["firstBatch"]} - _LEFT_ALONE
        ]
        found = await self._store.of(SWITCHES, shop).aggregate({"_id": None}, *branches)
        return {it["_id"]: it["sum"] for it in found}


def _checksum(name: str) -> Document:
    hashed = {"$mod": [{"$toHashedIndexKey": "$$ROOT"}, 2**40]}
    return {"$group": {"_id": name, "sum": {"$sum": hashed}}}
