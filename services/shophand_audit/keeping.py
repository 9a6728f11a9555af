"""Writes events and their counts in one transaction, so that a repeated event is neither stored nor counted."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from bson import ObjectId

from shophand.audit.records import RECORDS, document_of, key_of
from shophand.audit.tallies import TALLIES, Tally, tally_of
from shophand.clock import now
from shophand.errors import Poison
from shophand.events.audit import Audited
from shophand.store import Document, Filter, Store, Table, index

COUNTED = Table("audit_counted", [index("shop", "day")])
"""For each conversation, under a digest of its id, the counts that it has already added to."""

_MOST = 10**13
"""That one event may add to a count: $10,000. Far larger figures would overflow the day's."""

_Sums = defaultdict[tuple[str, str, str], Counter[str]]


def oldest_kept(days: int) -> datetime:
    return now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=days)


async def keep(store: Store, shop: str, events: Mapping[ObjectId, Audited]) -> int:
    """Store events under their keys, and return how many were new. Raises `Poison` for an absurd figure."""

    tallies = {key: tally_of(event) for key, event in events.items()}
    if not all(0 <= n <= _MOST for tally in tallies.values() for n in tally.counts.values()):
        raise Poison("a cost or a number of tokens is out of range")

    async def write(store: Store) -> int:
        records = store.of(RECORDS, shop)
        known = set(await records.distinct("_id", {"_id": {"$in": list(events)}}))
        new = {key: event for key, event in events.items() if key not in known}
        await records.insert(*({"_id": key, **document_of(event)} for key, event in new.items()))
        await _count(store, shop, [(event.conversation, tallies[key]) for key, event in new.items()])
        return len(new)

    return await store.transaction(write)


async def drop_expired(store: Store, days: int) -> None:
    """Records and counts go by the same whole days, so no day is left with a part of its figures."""
    oldest = oldest_kept(days)
    for shop in await store.across_shops(RECORDS).distinct("shop", {}):
        for table in (TALLIES, COUNTED):
            await store.of(table, shop).delete({"day": {"$lt": oldest.date().isoformat()}})
        await store.of(RECORDS, shop).delete({"at": {"$lt": oldest}})


async def _count(store: Store, shop: str, tallies: Sequence[tuple[str | None, Tally]]) -> None:
    sums: _Sums = defaultdict(Counter)
    turns = []
    for conversation, tally in tallies:
        sums[tally.day, tally.role, tally.release].update(tally.counts)
        if tally.once and conversation:
            turns.append((key_of(shop, conversation), tally))
    if turns:
        await _count_once(store, shop, turns, sums)
    updates: list[tuple[Filter, Filter]] = [
        (
            {"day": day, "role": role, "release": release},
            {"$inc": {f"counts.{k}": n for k, n in counts.items()}},
        )
        for (day, role, release), counts in sums.items()
        if counts
    ]
    await store.of(TALLIES, shop).update_each(updates, upsert=True)


async def _count_once(store: Store, shop: str, turns: Sequence[tuple[ObjectId, Tally]], sums: _Sums) -> None:
    """On the day on which the conversation came to the release, so that a share never passes 100%."""
    counted = store.of(COUNTED, shop)
    known = {it["_id"]: it for it in await counted.find({"_id": {"$in": [key for key, _ in turns]}})}
    changed: dict[ObjectId, Document] = {}
    for key, tally in turns:
        if key not in known:
            known[key] = {"day": tally.day, "on": {}}
            sums[tally.day, tally.role, tally.release]["begun"] += 1
        on = known[key]["on"]
        day, *names = marks = on.setdefault(f"{tally.role}:{tally.release}", [tally.day])
        if fresh := tally.once.difference(names):
            marks += sorted(fresh)
            sums[day, tally.role, tally.release].update(fresh)
            changed[key] = {"day": known[key]["day"], "on": on}
    await counted.update_each([({"_id": key}, {"$set": it}) for key, it in changed.items()], upsert=True)
