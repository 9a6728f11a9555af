"""What each agent of each shop gets from this process: a role, or a specialist that shoppers are handed to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from string import Template

import orjson

from shophand.backend.client import Routes
from shophand.errors import SetupError
from shophand.identity import Role
from shophand.packs import pack_named, provided
from shophand.settings import Settings
from shophand.settings.agent import ModelChoice
from shophand_agent.releases import SKILL_LIST, Release
from shophand_agent.skills import Skill, read_markdown, read_skills
from shophand_agent.tools import PROMPTS, Tool, Toolkit

HAND_BACK = "hand_back"


@dataclass(frozen=True)
class Profile:
    release: Release
    tools: Mapping[str, Tool]
    toolkits: Sequence[Toolkit]

    @cached_property
    def reloaded(self) -> frozenset[str]:
        """Tools whose results are loaded again whenever the history lacks them."""
        kits = [kit for kit in self.toolkits if any(preload.required for preload in kit.preloads)]
        return frozenset(tool.name for kit in kits for tool in kit.tools if tool.effect == "read")


def release_of(
    agent: str, system: str, tools: Iterable[Tool], skills: dict[str, Skill], choice: ModelChoice
) -> Release:
    definitions = orjson.dumps([tool.definition() for tool in tools]).decode()
    return Release(
        agent, system, definitions, SKILL_LIST.dump_json(skills).decode(), choice.model_dump_json()
    )


def toolkits_of(packs: Sequence[str]) -> list[Toolkit]:
    """Those of these packs, and those that every shop has."""
    return provided("tools", Toolkit, packs, core="shophand_agent.toolkits")


def build_profiles(
    settings: Settings, routes: Routes, toolkits: Sequence[Toolkit] | None = None
) -> dict[tuple[str, str], Profile]:
    """By shop and agent. `toolkits` replace those of each shop's packs. Raises `SetupError`."""
    profiles = {}
    for shop_id, shop in settings.shops.items():
        given = toolkits_of(shop.packs) if toolkits is None else toolkits
        kits = [
            replace(kit, tools=(*kit.tools, *kit.from_settings(settings, shop_id)))
            for kit in given
            if kit.enabled(settings, shop_id)
        ]
        capabilities = frozenset(routes.get(shop_id, ()))
        offered = {role: _offered(kits, role, capabilities) for role in ("shopper", "staff")}
        for role in ("shopper", "staff"):
            tools = {name: tool for name, tool in offered[role].items() if name != HAND_BACK}
            profiles[shop_id, role] = _profile(
                settings, shop_id, role, role, _opening(shop.packs, role), tools, kits
            )
        for name, specialist in shop.handoff.specialists.items():
            if unknown := [tool for tool in specialist.tools if tool not in offered["shopper"]]:
                raise SetupError(f"Specialist {name} of shop {shop_id}: shoppers have no tool {unknown[0]}.")
            tools = {tool: offered["shopper"][tool] for tool in (*specialist.tools, HAND_BACK)}
            profiles[shop_id, name] = _profile(
                settings, shop_id, name, "shopper", specialist.prompt, tools, kits
            )
    return profiles


def _opening(packs: Sequence[str], role: Role) -> Path:
    own = (pack.openings[role] for pack in map(pack_named, packs) if role in pack.openings)
    return next(own, PROMPTS / f"any_{role}.md")


def _offered(toolkits: Sequence[Toolkit], role: Role, capabilities: frozenset[str]) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for tool in (tool for kit in toolkits for tool in kit.tools if tool.is_offered(role, capabilities)):
        if tools.setdefault(tool.name, tool) is not tool:
            raise SetupError(f"Two tools for the {role} role are named {tool.name}.")
    return tools


def _profile(
    settings: Settings,
    shop_id: str,
    agent: str,
    role: Role,
    opening: Path,
    tools: dict[str, Tool],
    toolkits: Sequence[Toolkit],
) -> Profile:
    shop = settings.shops[shop_id]
    used = [kit for kit in toolkits if any(tools.get(tool.name) is tool for tool in kit.tools)]
    folders = [*(pack_named(name).skills for name in shop.packs), *(kit.skills for kit in used), shop.skills]
    skills = {
        name: skill
        for name, skill in read_skills(filter(None, folders)).items()
        if role in skill.metadata.roles and tools.keys() >= {"load_skill", *skill.metadata.tools}
    }
    sections = [opening, *(kit.prompts[role] for kit in used if role in kit.prompts), PROMPTS / "common.md"]
    system = Template("\n".join(map(read_markdown, sections))).safe_substitute(
        shop=shop.name,
        skills=_listing({name: skill.description for name, skill in skills.items()}),
        counterparts=_listing(shop.handoff.counterparts),
    )
    if shop.prompt:
        system += f"\n# This shop's own rules\n\n{read_markdown(shop.prompt)}"
    release = release_of(agent, system, tools.values(), skills, getattr(settings.model, role))
    return Profile(release, tools, used)


def _listing(described: Mapping[str, str]) -> str:
    return "\n".join(f"- {name}: {' '.join(text.split())}" for name, text in described.items()) or "(none)"
