"""A release is a system prompt and a list of tools, stored by content hash and pinned for a segment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any, get_args

import orjson
from pymongo.errors import DuplicateKeyError

from shophand.backend.client import Routes
from shophand.clock import derived_id, now
from shophand.errors import SetupError
from shophand.identity import Role
from shophand.settings import Settings
from shophand.store import Store, Table, index
from shophand_agent.skills import Skill, built_in_folder, read_markdown, read_skills
from shophand_agent.tools import Tool, Toolkit

RELEASES = Table("releases", [index("shop", "id", unique=True)])
PROMPTS = Path(__file__).with_name("prompts")


@dataclass(frozen=True)
class Release:
    system: str
    tools: str
    """A JSON array of tool definitions."""

    @cached_property
    def id(self) -> str:
        return derived_id(self.system, self.tools)[:12]

    @cached_property
    def prefix(self) -> str:
        """The start of every request's JSON, with a cache breakpoint that all conversations share."""
        system = [{"type": "text", "text": self.system, "cache_control": {"type": "ephemeral"}}]
        return f'{{"tools":{self.tools},"system":{orjson.dumps(system).decode()}'

    @cached_property
    def schemas(self) -> dict[str, Any]:
        return {definition["name"]: definition["input_schema"] for definition in orjson.loads(self.tools)}


@dataclass(frozen=True)
class Profile:
    """What one role of one shop gets from this process."""

    release: Release
    tools: Mapping[str, Tool]
    toolkits: Sequence[Toolkit]
    skills: Mapping[str, Skill]

    def can_serve(self, release: Release) -> bool:
        """Whether every tool that an older release offers still takes the same arguments."""
        return all(self.release.schemas.get(name) == schema for name, schema in release.schemas.items())


def build_profile(
    settings: Settings, shop_id: str, role: Role, capabilities: frozenset[str], toolkits: Sequence[Toolkit]
) -> Profile:
    shop = settings.shops[shop_id]
    tools: dict[str, Tool] = {}
    used = []
    for toolkit in toolkits:
        usable = [tool for tool in toolkit.tools if tool.is_offered(role, capabilities)]
        if usable and toolkit.enabled(settings, shop_id):
            if twice := [tool.name for tool in usable if tool.name in tools]:
                raise SetupError(f"Two tools for the {role} role are named {twice[0]}.")
            tools |= {tool.name: tool for tool in usable}
            used.append(toolkit)
    skills = {
        name: skill
        for name, skill in read_skills(filter(None, [built_in_folder(), shop.skills])).items()
        if role in skill.metadata.roles and tools.keys() >= set(skill.metadata.tools)
    }
    listing = "\n".join(f"- {name}: {' '.join(skill.description.split())}" for name, skill in skills.items())
    ours = [PROMPTS / f"{role}.md", *(kit.prompts[role] for kit in used if role in kit.prompts)]
    template = Template("\n".join(map(read_markdown, [*ours, PROMPTS / "common.md"])))
    system = template.safe_substitute(shop=shop.name, skills=listing or "(none)")
    if shop.prompt:
        system += f"\n# This shop's own rules\n\n{read_markdown(shop.prompt)}"
    definitions = orjson.dumps([tool.definition() for tool in tools.values()]).decode()
    return Profile(Release(system, definitions), tools, used, skills)


class Releases:
    def __init__(self, settings: Settings, store: Store, routes: Routes, toolkits: Sequence[Toolkit]) -> None:
        self._store = store
        self._profiles = {
            (shop, role): build_profile(settings, shop, role, frozenset(routes.get(shop, ())), toolkits)
            for shop in settings.shops
            for role in get_args(Role)
        }
        self._known = {(shop, it.release.id): it.release for (shop, _), it in self._profiles.items()}

    def profile(self, shop: str, role: Role) -> Profile:
        return self._profiles[shop, role]

    async def save(self) -> None:
        for (shop, role), profile in self._profiles.items():
            release = profile.release
            stored = {"role": role, "system": release.system, "tools": release.tools, "at": now()}
            try:
                await self._store.of(RELEASES, shop).insert({"id": release.id, **stored})
            except DuplicateKeyError:
                continue

    async def get(self, shop: str, release_id: str) -> Release | None:
        if (shop, release_id) not in self._known:
            stored = await self._store.of(RELEASES, shop).find_one({"id": release_id})
            if stored is None:
                return None
            self._known[shop, release_id] = Release(stored["system"], stored["tools"])
        return self._known[shop, release_id]
