"""The work of `shophand changes`, all through the gateway's HTTP API."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from shophand.cards.changes import change_card
from shophand.changes.change import WAITING, Change
from shophand_cli.cards import draw
from shophand_cli.client import GatewayClient
from shophand_cli.terminal import json_line, note, out, say, table

_PAGE = 100
_WAIT_SECONDS = 120


class Inbox:
    """Each method prints its result, and returns whether the command succeeded."""

    def __init__(self, client: GatewayClient, as_json: bool) -> None:
        self._client = client
        self._as_json = as_json

    async def list(self, statuses: Sequence[str], kind: str | None, limit: int) -> bool:
        filters = [("status", status) for status in statuses] + ([("kind", kind)] if kind else [])
        changes, after = list[Change](), None
        while len(changes) < limit:
            paging = [
                ("limit", str(min(limit - len(changes), _PAGE))),
                *([("after", after)] if after else []),
            ]
            page = await self._client.call("GET", "/v1/changes", params=filters + paging)
            # A table shows no lines, and checking them is most of the work.
            unread = {} if self._as_json else {"lines": (), "results": ()}
            changes += (Change.model_validate(it | unread) for it in page["changes"])
            if not (after := page.get("next")):
                break
        if self._as_json:
            for change in changes:
                json_line(change)
        elif changes:
            rows = [
                (c.id, f"{c.created_at:%m-%d %H:%M}", c.status, c.title, c.impact, c.asker.person)
                for c in changes
            ]
            headings = ["Id", "Staged (UTC)", "Status", "Change", "Impact", "By"]
            out.print(table(headings, rows, right=["Impact"], ids=True))
        else:
            note("There are no such changes.")
        if after:
            note("There are more: raise --limit.")
        return True

    async def show(self, change: str) -> bool:
        self._print(await self._call("GET", change))
        return True

    async def decide(self, change: str, action: str, digest: str | None, **body: Any) -> bool:
        digest = digest or (await self._call("GET", change)).digest
        decided = await self._call("POST", change, f"/{action}", json={"digest": digest, **body})
        deadline = time.monotonic() + _WAIT_SECONDS
        while decided.status == "applying" and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
            decided = await self._call("GET", change, params={"brief": "true"})
        self._print(decided)
        return action not in ("approve", "confirm") or decided.status in (*WAITING, "applied")

    async def _call(self, method: str, change: str, action: str = "", **options: Any) -> Change:
        path = f"/v1/changes/{quote(change, safe='')}{action}"
        return Change.model_validate(await self._client.call(method, path, **options))

    def _print(self, change: Change) -> None:
        if self._as_json:
            json_line(change)
            return
        out.print(draw(change_card(change).model_dump(mode="json")), crop=False)
        facts = {
            "Id": change.id,
            "Digest": change.digest,
            "Asked by": change.asker.person,
            "Approved by": ", ".join(sorted({approval.by.person for approval in change.approvals})),
            "Undoes": change.undoes,
            "Overlaps": ", ".join(change.conflicts) if change.status in WAITING else None,
            "Expires": f"{change.expires_at:%Y-%m-%d %H:%M %Z}" if change.status in WAITING else None,
        }
        for label, value in facts.items():
            if value:
                say(f"  {label}: {value}", "dim")
