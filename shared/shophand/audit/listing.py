"""The tables of a report that come from single records. Each says whether `limit` left older ones out."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

import orjson

from shophand.audit.records import SEARCH, approvers_of, is_decision, is_empty_search, trail
from shophand.audit.report import ApprovalRow, SearchRow
from shophand.audit.summing import Period
from shophand.conversations import STEPS
from shophand.events.audit import Audited, AuditEntry
from shophand.fencing import clean
from shophand.store import Document, Store

_TURNS_AT_ONCE = 100
_NOT_FILTERS = ("query", "limit", "sort")


async def approvals(store: Store, shop: str, period: Period, limit: int) -> tuple[list[ApprovalRow], bool]:
    latest: dict[object, tuple[Audited, AuditEntry]] = {}
    more = False
    async for event in trail(store, shop, {"subjects": "decision", "at": period.times}, newest_first=True):
        for entry in filter(is_decision, event.entries):
            change = entry.details.get("change")
            if change not in latest and len(latest) == limit:
                more = True
            # Two revisions can fall in one millisecond.
            elif change not in latest or _revision(entry) > _revision(latest[change][1]):
                latest[change] = (event, entry)
        if more:
            break
    return [_approval(*found) for found in latest.values()], more


async def empty_searches(store: Store, shop: str, period: Period, limit: int) -> tuple[list[SearchRow], bool]:
    """Check the reader's permission for conversations first: the words are read from them, as the audit has none.

    So a search leaves this table when its conversation expires or is erased. `limit` counts turns.
    """
    where = {"subjects": "empty_search", "at": period.times}
    found = [event async for event in trail(store, shop, where, newest_first=True, limit=limit + 1)]
    events = [event for event in found[:limit] if event.conversation]
    rows: dict[tuple[str, str], SearchRow] = {}
    for first in range(0, len(events), _TURNS_AT_ONCE):
        for asked, at in await _asked_in(store, shop, events[first : first + _TURNS_AT_ONCE]):
            query = " ".join(clean(str(asked.get("query", "")), 200).lower().split())
            narrowed = sorted(
                (name, value) for name, value in asked.items() if value and name not in _NOT_FILTERS
            )
            filters = clean(", ".join(f"{name}: {_shown(value)}" for name, value in narrowed), 300)
            row = rows.setdefault(
                (query, filters), SearchRow(query=query, filters=filters, count=0, last_at=at)
            )
            row.count += 1
    return sorted(rows.values(), key=lambda row: -row.count), len(found) > limit


def _revision(entry: AuditEntry) -> int:
    revision = entry.details.get("revision")
    return revision if isinstance(revision, int) else 0


def _approval(event: Audited, entry: AuditEntry) -> ApprovalRow:
    details = {name: str(value) for name, value in entry.details.items()}
    by_policy = entry.details.get("automatic") and (entry.name != "rejected" or "closed_by" not in details)
    return ApprovalRow(
        at=entry.at,
        change=details.get("change", ""),
        kind=details.get("kind", ""),
        status=entry.name,
        asked_by=event.person or "",
        approved_by=approvers_of(entry) + ["policy"] * bool(by_policy),
        closed_by=details.get("closed_by", ""),
        impact=Decimal(details["impact"]) if "impact" in details else None,
        currency=details.get("currency", ""),
    )


async def _asked_in(store: Store, shop: str, events: list[Audited]) -> list[tuple[dict[str, Any], datetime]]:
    """The arguments and the time of each empty search of these turns."""
    turns = [{"shop": shop, "conversation": event.conversation, "turn": event.turn} for event in events]
    steps = await store.of(STEPS, shop).find({"$or": turns}, projection=["conversation", "entries"])
    calls = {(step["conversation"], call["id"]): call["input"] for step in steps for call in _searches(step)}
    return [
        (calls[key], entry.at)
        for event in events
        for entry in filter(is_empty_search, event.entries)
        if (key := (event.conversation, entry.details.get("call"))) in calls
    ]


def _searches(step: Document) -> Iterator[dict[str, Any]]:
    for entry in step.get("entries", ()):
        if entry["role"] == "assistant":
            blocks = orjson.loads(f"[{entry['blocks']}]")
            yield from (block for block in blocks if block["type"] == "tool_use" and block["name"] == SEARCH)


def _shown(value: object) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()
