"""Hands the evals what they may not import: the running services, and the built-in shop's data."""

from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson
from pydantic import ValidationError

from shophand.backend.catalog import Review
from shophand.clock import derived_id, now
from shophand.conversations import STEPS
from shophand.erasure import pseudonym
from shophand.errors import Refusal, explain
from shophand.money import Money
from shophand.runtime import Runtime, open_runtime
from shophand.settings import Settings
from shophand.store import Store
from shophand_adapters.backends import routes
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.products import Listing
from shophand_adapters.builtin.shelf import open_shelf
from shophand_agent.profiles import build_profiles
from shophand_agent.releases import Releases
from shophand_cli import wiring
from shophand_cli.data_dir import DataDir
from shophand_cli.groundwork import seed_packs, with_mongodb
from shophand_evals.casebook.case import PinnedRelease, ProductEdit, ShopData
from shophand_evals.running.host import Services
from shophand_memory.storage import MARKS


@asynccontextmanager
async def host(settings: Settings) -> AsyncIterator[Services]:
    """Without `mongodb.url`, a server of its own runs for the block."""
    async with AsyncExitStack() as stack:
        folder = DataDir(Path(stack.enter_context(TemporaryDirectory(prefix="shophand-"))))
        names = [name for name in wiring.services() if name != wiring.GATEWAY]
        settings = with_mongodb(stack, folder.with_secrets(settings), folder, lambda: wiring.load(names))
        runtime = await stack.enter_async_context(open_runtime(settings, "evals", kafka=False))
        # Pushed first, so it runs after the services have stopped writing.
        runtime.resources.push_async_callback(runtime.store.command, "dropDatabase")
        await wiring.start(runtime, names)
        yield _Services(runtime)


class _Services:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.routes = routes(runtime.settings)
        self._store = runtime.store
        self._profiles = build_profiles(runtime.settings, self.routes, None)
        self.write_tools = frozenset(
            tool.name
            for it in self._profiles.values()
            for tool in it.tools.values()
            if tool.effect == "write"
        )

    async def add_demo_data(self, shop: str) -> None:
        await seed_packs(self._store, self.runtime.settings, shop)

    async def alter(self, shop: str, data: ShopData) -> None:
        try:
            if data.catalog is not None:
                await load_catalog(self._store, shop, [*map(Listing.model_validate, data.catalog)])
            for handle, edit in data.products.items():
                shelf = await open_shelf(self._store, shop)
                if not (found := await shelf.find({"handle": handle})):
                    raise Refusal("not_found", f"shop.products: no product has the handle {handle}.")
                await shelf.edit(found[0].id, partial(_edit, edit))
        except ValidationError as error:
            raise Refusal("invalid_input", f"shop: {explain(error)}") from None

    async def pin(self, shop: str, role: str, release: PinnedRelease, tools: Collection[str] | None) -> str:
        deployed = self._profiles[shop, role].release
        definitions = orjson.loads(deployed.tools_json) if release.tools is None else release.tools
        if unknown := set(tools or ()) - {it.get("name") for it in definitions}:
            raise Refusal("unknown_tool", f"tools: the release has no tool {min(unknown)}.")
        pinned = replace(
            deployed,
            system=release.system or deployed.system,
            tools_json=orjson.dumps(
                [it for it in definitions if tools is None or it["name"] in tools]
            ).decode(),
            skills_json=deployed.skills_json
            if release.skills is None
            else orjson.dumps(release.skills).decode(),
        )
        try:
            runs = deployed.can_stand_in_for(pinned) and pinned.skills is not None
        except (KeyError, ValidationError):
            runs = False
        if not runs:
            raise Refusal("old_release", "release: today's code cannot run its tools or read its skills.")
        await Releases(self._store).deploy(shop, pinned, now())
        return pinned.id

    async def has_learned(self, shop: str, person: str, conversation: str, turn: str) -> bool:
        mark = derived_id(pseudonym(shop, person), derived_id(conversation, turn))
        return await self._store.of(MARKS, shop).find_one({"_id": mark}) is not None


async def snapshot_of(store: Store, shop: str, conversation: str, release_id: str | None) -> dict[str, Any]:
    """For a captured case: the imported products that a conversation saw, as they are now, and a release."""
    fields: dict[str, Any] = {}
    with suppress(Refusal):  # A shop on another backend has no shelf.
        if not (shelf := await open_shelf(store, shop)).demo:
            steps = await store.of(STEPS, shop).find({"conversation": conversation}, projection=["refs"])
            seen = await shelf.get({ids[0] for step in steps for ids in step.get("refs", {}).values()})
            private: Any = {"reviews": True, "variants": {"__all__": {"cost"}}}
            catalog = [
                it.model_dump(mode="json", exclude_defaults=True, exclude=private) for it in seen.values()
            ]
            fields = {"shop": {"catalog": catalog}} if catalog else {}
    if release_id and (release := await Releases(store).get(shop, release_id)):
        parts = {"tools": orjson.loads(release.tools_json), "skills": orjson.loads(release.skills_json)}
        fields["release"] = {"system": release.system, **parts}
    return fields


def _edit(edit: ProductEdit, listing: Listing) -> None:
    for name, value in edit.model_dump(exclude={"price", "stock", "reviews"}, exclude_none=True).items():
        setattr(listing, name, value)
    listing.reviews[:0] = [Review(rating=5, text=text, written=now().date()) for text in edit.reviews]
    for variant in listing.variants:
        if edit.price is not None:
            variant.price = Money.of(edit.price, variant.price.currency)
        if edit.stock is not None:
            variant.stock = None if edit.stock == "unknown" else edit.stock
