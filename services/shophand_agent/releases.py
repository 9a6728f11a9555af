"""A release is a system prompt, tools, skills and a model, stored by content hash and pinned for a segment."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime
from functools import cached_property
from typing import Any

import orjson
from pydantic import TypeAdapter

from shophand.clock import derived_id
from shophand.settings.agent import ModelChoice
from shophand.store import Document, Store, Table, index
from shophand_agent.skills import Skill

RELEASES = Table("releases", [index("shop", "id", unique=True)])
SKILL_LIST = TypeAdapter(dict[str, Skill])


@dataclass(frozen=True)
class Release:
    agent: str
    """A role, or the name of a specialist or a delegate."""
    system: str
    tools_json: str
    skills_json: str
    choice_json: str

    @classmethod
    def stored(cls, document: Document) -> "Release":
        return cls(*(document[field.name] for field in fields(cls)))

    def can_stand_in_for(self, older: "Release") -> bool:
        """Whether code with these tools can run it: each of its tools still takes the same arguments."""
        return older.agent == self.agent and all(self.schemas.get(n) == s for n, s in older.schemas.items())

    @cached_property
    def id(self) -> str:
        return derived_id(*asdict(self).values())[:12]

    @cached_property
    def prefix(self) -> str:
        """The start of every request's JSON, with a cache breakpoint that all conversations share."""
        system = [{"type": "text", "text": self.system, "cache_control": {"type": "ephemeral"}}]
        return f'{{"tools":{self.tools_json},"system":{orjson.dumps(system).decode()}'

    @cached_property
    def schemas(self) -> dict[str, Any]:
        return {
            definition["name"]: definition["input_schema"] for definition in orjson.loads(self.tools_json)
        }

    @cached_property
    def skills(self) -> dict[str, Skill]:
        return SKILL_LIST.validate_json(self.skills_json)

    @cached_property
    def choice(self) -> ModelChoice:
        return ModelChoice.model_validate_json(self.choice_json)


class Releases:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[tuple[str, str], Release] = {}

    async def deploy(self, shop: str, release: Release, at: datetime) -> None:
        """Store it, and note that a process has started with it."""
        self._known[shop, release.id] = release
        stamp = {"$setOnInsert": asdict(release), "$set": {"deployed_at": at}}
        await self._store.of(RELEASES, shop).update_one({"id": release.id}, stamp, upsert=True)

    async def get(self, shop: str, release_id: str) -> Release | None:
        if (shop, release_id) not in self._known:
            stored = await self._store.of(RELEASES, shop).find_one({"id": release_id})
            if stored is None:
                return None
            self._known[shop, release_id] = Release.stored(stored)
        return self._known[shop, release_id]
