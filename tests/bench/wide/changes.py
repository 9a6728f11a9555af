"""Staging, the inbox, a change's detail and the decision on it."""

from datetime import timedelta

from shophand.changes.ledger import CHANGES
from shophand.clock import now
from tests.support.agent import BOSS
from tests.support.waiting import eventually


async def _fill_inbox(site, original):
    """Copies of one real change, by 50 people."""
    records = site.store.of(CHANGES, "demo")
    model = await records.find_one({"_id": original}, projection={"outbox": 0, "touches": 0})

    def copy(n):
        name = f"chg_{n:024}"
        position = f"{now() - timedelta(minutes=n + 1):%Y%m%d%H%M%S%f}-{name}"
        return model | {"_id": name, "id": name, "person": f"staff:{n % 50}", "position": position}

    copies = [*map(copy, range(site.size.pending_changes))]
    await records.insert(*copies)
    return copies[len(copies) * 9 // 10]["position"]


async def measure(site):
    where = {"who": BOSS, "conversation": "prices"}
    found = await site.use("find_listings", {"query": "mug"}, **where)

    async def stage(items=(found["set"],)):
        await site.use("stage_price_change", {"rules": [{"items": items, "percent": -1}]}, **where)
        return (await site.json("GET", "/v1/changes", BOSS, params={"limit": 1}))["changes"][0]

    async def approve(change):
        path = f"/v1/changes/{change['id']}"

        async def ended():
            status = (await site.json("GET", path, BOSS, params={"brief": "true"}))["status"]
            return status != "applying" and status

        await site.read("POST", f"{path}/approve", BOSS, json={"digest": change["digest"], "apply": True})
        assert await eventually(ended, 60) == "applied"

    def reject(change):
        return site.read(
            "POST", f"/v1/changes/{change['id']}/reject", BOSS, json={"digest": change["digest"]}
        )

    deep = await _fill_inbox(site, (await stage([row["ref"] for row in found["rows"][:12]]))["id"])
    await site.time("Turn: stage a large price change", "HTTP", stage, runs=3)
    await site.time("Change: reject it", "HTTP", reject, stage, runs=3)
    await site.time("Change: approve it, until applied", "HTTP", approve, stage, runs=3)
    large, lines = (await stage())["id"], site.size.lines_in_a_change
    await site.time_get("Change: every line", f"/v1/changes/{large}", "mug 99", BOSS)
    await site.time_command("Change: every line", "changes", "show", large, holds="mug 99")
    await site.time_console("Change: every line", f"approvals/{large}", "article ins", lines)
    await site.time_get("Inbox", "/v1/changes", "digest", BOSS, status="pending", limit=100)
    await site.time_get("Inbox: a deep page", "/v1/changes", "digest", BOSS, status="pending", after=deep)
    await site.time_command("Inbox", "changes", "list", "--status", "pending", holds="chg_")
    await site.time_command("Inbox: all of it", "changes", "list", "--limit", 10_000, holds="chg_")
    await site.time_console("Inbox", "approvals", "[aria-label=Inbox] a", 50)
