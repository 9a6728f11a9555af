"""The one writer of the switches. Each change is one atomic update."""

from pathlib import Path
from typing import Any

import orjson

from shophand.errors import SetupError
from shophand.store import Document
from shophand.switches import REFRESH_SECONDS, SWITCHES, Rollout, ShopSwitches
from shophand_agent.releases import RELEASES, Release
from shophand_cli.access import Data, open_data
from shophand_cli.terminal import json_line, note, out, say, table


async def show(data_dir: Path | None, shop: str | None, as_json: bool) -> None:
    async with open_data(data_dir, shop) as data:
        switches, releases = await _switches(data), await _releases(data)
    rows = [
        {
            "id": stored["id"],
            "agent": stored["agent"],
            "model": orjson.loads(stored["choice_json"])["name"],
            "deployed_at": f"{stored['deployed_at']:%Y-%m-%d %H:%M}",
            "state": _state(stored, releases, switches),
        }
        for stored in releases
    ]
    if as_json:
        json_line(switches.model_dump(mode="json") | {"releases": rows})
        return
    off = ["shop"] * switches.shop_off + ["writes"] * switches.writes_off
    off += [f"tool:{name}" for name in switches.tools_off] + [f"skill:{name}" for name in switches.skills_off]
    say(f"Off: {', '.join(off) or 'nothing'}")
    out.print(
        table(["Release", "Agent", "Model", "Deployed (UTC)", "State"], [[*row.values()] for row in rows])
    )


async def turn(data_dir: Path | None, shop: str | None, what: str, *, off: bool) -> None:
    kind, _, name = what.partition(":")
    async with open_data(data_dir, shop) as data:
        if what in ("shop", "writes"):
            await _change(data, {"$set": {f"{what}_off": off}})
        elif kind in ("tool", "skill"):
            releases = [Release.stored(stored) for stored in await _releases(data)]
            known = {
                it for release in releases for it in (release.schemas if kind == "tool" else release.skills)
            }
            if name not in known:
                raise SetupError(f"There is no {kind} {name!r}. There are: {', '.join(sorted(known))}.")
            await _change(data, {"$addToSet" if off else "$pull": {f"{kind}s_off": name}})
        else:
            raise SetupError(f"Cannot switch {what!r}. Name shop, writes, tool:NAME or skill:NAME.")


async def share(data_dir: Path | None, shop: str | None, percent: int) -> None:
    async with open_data(data_dir, shop) as data:
        rollout = (await _switches(data)).rollout
        baseline = rollout.baseline if rollout else _latest(await _releases(data))
        await _change(data, {"$set": {"rollout": Rollout(baseline=baseline, share=percent).model_dump()}})


async def promote(data_dir: Path | None, shop: str | None) -> None:
    async with open_data(data_dir, shop) as data:
        deployed = list(_latest(await _releases(data)).values())
        await _change(data, {"$unset": {"rollout": ""}, "$pullAll": {"withdrawn": deployed}})


async def roll_back(data_dir: Path | None, shop: str | None, *, withdraw: bool) -> None:
    async with open_data(data_dir, shop) as data:
        releases, rollout = await _releases(data), (await _switches(data)).rollout
        deployed = _latest(releases)
        baseline = rollout.baseline if rollout else deployed | _before_last_change(releases)
        left = [release for agent, release in deployed.items() if baseline.get(agent, release) != release]
        if not left:
            raise SetupError("There is no earlier release to go back to.")
        by_id = {stored["id"]: Release.stored(stored) for stored in releases}
        for new in (by_id[release] for release in left):
            if not new.can_stand_in_for(by_id[baseline[new.agent]]):
                raise SetupError(
                    f"The {new.agent}'s tools have changed since. Deploy the earlier code instead."
                )
        change: dict[str, Any] = {"$set": {"rollout": Rollout(baseline=baseline, share=0).model_dump()}}
        await _change(data, change | ({"$addToSet": {"withdrawn": {"$each": left}}} if withdraw else {}))


async def _change(data: Data, update: dict[str, Any]) -> None:
    await data.store.prepare(SWITCHES)
    await data.store.of(SWITCHES, data.shop).update_one({}, update, upsert=True)
    note(f"Done. Every process follows within {REFRESH_SECONDS} seconds.")


async def _switches(data: Data) -> ShopSwitches:
    return ShopSwitches.model_validate(await data.store.of(SWITCHES, data.shop).find_one({}) or {})


async def _releases(data: Data) -> list[Document]:
    """The most recently deployed first."""
    releases = await data.store.of(RELEASES, data.shop).find({}, sort=[("deployed_at", -1)], limit=200)
    if not releases:
        raise SetupError(f"No agent has run for the shop {data.shop} on this database. Check mongodb.url.")
    return releases


def _latest(releases: list[Document]) -> dict[str, str]:
    return {stored["agent"]: stored["id"] for stored in reversed(releases)}


def _before_last_change(releases: list[Document]) -> dict[str, str]:
    """What the latest deploy that changed anything replaced. An agent that it left alone is not named."""
    deployed = set(_latest(releases).values())
    replaced = [stored for stored in releases if stored["id"] not in deployed]
    return _latest([stored for stored in replaced if stored["deployed_at"] == replaced[0]["deployed_at"]])


def _state(stored: Document, releases: list[Document], switches: ShopSwitches) -> str:
    rollout, is_deployed = switches.rollout, _latest(releases)[stored["agent"]] == stored["id"]
    if stored["id"] in switches.withdrawn:
        return "withdrawn"
    if rollout and rollout.baseline.get(stored["agent"]) == stored["id"]:
        return "100%" if is_deployed else f"{100 - rollout.share}%"
    if is_deployed:
        return f"{rollout.share if rollout and stored['agent'] in rollout.baseline else 100}%"
    return "past"
