"""Erasure in the audit trail: what happened stays, and who it happened to goes."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from bson import ObjectId

from shophand.audit.records import PERSON_DETAILS, RECORDS, approvers_of, document_of, event_of, people_in
from shophand.erasure import Erasure, pseudonym
from shophand.erasure.tombstones import aliased, tombstones_of
from shophand.events.audit import Audited, AuditEntry
from shophand.store import Filter, Store

SERVICE = "audit"

_AT_ONCE = 500
_ANSWERED_FOR = ("change", "access")


def unlinked(event: Audited, person: str) -> Audited:
    """Where someone must answer for a record, the ledger's alias takes their place. Elsewhere nothing does."""
    alias = aliased(event.shop, person)
    fields: dict[str, object] = {"entries": [_renamed(entry, person, alias) for entry in event.entries]}
    if event.person == person:
        answers_for_it = any(entry.kind in _ANSWERED_FOR for entry in event.entries)
        fields |= {"person": alias if answers_for_it else None, "conversation": None, "turn": None}
    return event.model_copy(update=fields)


async def unlink(store: Store, shop: str, person: str, only: Filter | None = None) -> None:
    """Take the person out of every record, or out of `only` some."""
    records = store.of(RECORDS, shop)
    while found := await records.find({"people": person, **(only or {})}, limit=_AT_ONCE):
        updates: list[tuple[Filter, Filter]] = []
        for old in found:
            new = document_of(unlinked(event_of(old), person))
            gone = dict.fromkeys(old.keys() - new.keys() - {"_id", "shop"}, "")
            # If someone else was taken out of it meanwhile, it does not match, and is read again.
            updates.append(({"_id": old["_id"], "people": old["people"]}, {"$set": new, "$unset": gone}))
        await records.update_each(updates)


async def erased_among(
    store: Store, erasure: Erasure, shop: str, events: Mapping[ObjectId, Audited]
) -> dict[str, list[ObjectId]]:
    """For each erased person, the events that come from their erased past. Most often it is one query."""
    named = {key: people_in(event) for key, event in events.items()}
    people = {pseudonym(shop, person): person for person in set[str]().union(*named.values())}
    if not people:
        return {}
    found = {}
    for stone in await store.of(tombstones_of(SERVICE), shop).distinct("_id", {"_id": {"$in": list(people)}}):
        person = people[stone]
        if until := await erasure.erased_until(shop, person):
            theirs = (key for key in events if person in named[key])
            found[person] = [key for key in theirs if min(_beginnings(events[key])) <= until]
    return found


def _beginnings(event: Audited) -> Iterable[datetime]:
    """A turn or a change that began before an erasure is part of what was erased, whenever it ends."""
    yield event.time
    yield from (entry.at - timedelta(milliseconds=entry.ms or 0) for entry in event.entries)


def _renamed(entry: AuditEntry, person: str, alias: str) -> AuditEntry:
    details = entry.details | {key: alias for key in PERSON_DETAILS if str(entry.details.get(key)) == person}
    if approvers := [approver.rpartition("@") for approver in approvers_of(entry)]:
        details["approvers"] = ",".join(f"{alias if who == person else who}@{ui}" for who, _, ui in approvers)
    return entry.model_copy(update={"details": details})
