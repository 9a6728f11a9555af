"""How an audit event is stored: one small document, whose entries are rows of JSON."""

import re
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from typing import Any

import orjson
from bson import ObjectId

from shophand.clock import as_stored, derived_id
from shophand.events.audit import Audited, AuditEntry, Usage
from shophand.store import Document, Filter, Store, Table, index

RECORDS = Table(
    "audit",
    [
        index("shop", "at"),
        index("shop", "people"),
        index("shop", "subjects", "at", partialFilterExpression={"subjects": {"$exists": True}}),
    ],
)

PERSON_DETAILS = ("staff", "closed_by")
SEARCH = "search_products"
_USAGE = ("input", "cache_write", "cache_read", "output")
_MS = timedelta(milliseconds=1)
_NEVER_RAN = ("pending", "rejected", "expired", "stale")
_BETWEEN = re.compile(",(?=(?:staff|shopper|guest):)")


def key_of(*parts: str) -> ObjectId:
    """Half the size of the same digest as text, in the document and in its index."""
    return ObjectId(derived_id(*parts))


def time_of(event: Audited) -> datetime:
    """When its last entry happened. Unlike `event.time`, it is the same in a repeat."""
    return as_stored(max((entry.at for entry in event.entries), default=event.time))


def approvers_of(entry: AuditEntry) -> list[str]:
    """Each is `person@ui`. An id may hold a comma, so only one before a role parts two of them."""
    return [it for it in _BETWEEN.split(str(entry.details.get("approvers", ""))) if it]


def people_in(event: Audited) -> set[str]:
    people = {event.person} if event.person else set()
    for entry in event.entries:
        people.update(str(entry.details[key]) for key in PERSON_DETAILS if key in entry.details)
        if entry.kind == "change":
            people.update(approver.rpartition("@")[0] for approver in approvers_of(entry))
    return people - {""}


def is_empty_search(entry: AuditEntry) -> bool:
    return entry.name == SEARCH and entry.details.get("found") == 0


def is_decision(entry: AuditEntry) -> bool:
    """Whether a person or the policy has said yes or no to the change that this entry is about."""
    if entry.kind != "change":
        return False
    by_policy = entry.details.get("automatic") and entry.name not in _NEVER_RAN
    return bool(by_policy or entry.details.keys() & {"approvers", "closed_by"})


def document_of(event: Audited) -> Document:
    at = time_of(event)
    # What a report lists record by record, and so finds through an index.
    subjects = {"decision": is_decision, "empty_search": is_empty_search}
    optional = {
        "conversation": event.conversation,
        "turn": event.turn,
        # The event's own person comes first, or an empty string in their place.
        "people": [event.person or "", *sorted(people_in(event) - {event.person})],
        "subjects": [subject for subject, fits in subjects.items() if any(map(fits, event.entries))],
    }
    rows = orjson.dumps([_row(entry, at) for entry in event.entries]).decode()
    return {"at": at, "entries": rows} | {name: value for name, value in optional.items() if value}


def event_of(document: Document) -> Audited:
    """Its id is the record's: a digest of the shop and the id that it was published with."""
    return Audited(
        id=str(document["_id"]),
        shop=document["shop"],
        time=document["at"],
        conversation=document.get("conversation"),
        turn=document.get("turn"),
        person=document["people"][0] or None,
        entries=[_entry(row, document["at"]) for row in orjson.loads(document["entries"])],
    )


async def trail(
    store: Store, shop: str, where: Filter | None = None, *, newest_first: bool = False, limit: int = 0
) -> AsyncIterator[Audited]:
    """A shop's stored events in order of time. `where` may name `at`, `people`, `subjects` or `conversation`."""
    order = [("at", -1 if newest_first else 1)]
    # Left to itself, MongoDB follows a first small batch with 16 MB, also for a reader that stops early.
    async for document in store.of(RECORDS, shop).scan(where or {}, sort=order, limit=limit, batch_size=500):
        yield event_of(document)


def _row(entry: AuditEntry, at: datetime) -> list[Any]:
    row: list[Any] = [entry.kind, entry.name, entry.outcome, (at - entry.at) // _MS, entry.ms, entry.details]
    if entry.usage or entry.cost is not None:
        usage = entry.usage and [getattr(entry.usage, kind) for kind in _USAGE]
        row += [usage, None if entry.cost is None else str(entry.cost)]
    return row


def _entry(row: list[Any], at: datetime) -> AuditEntry:
    kind, name, outcome, before, ms, details, *priced = row
    tokens, cost = priced or (None, None)
    usage = tokens and Usage(**dict(zip(_USAGE, tokens, strict=True)))
    return AuditEntry(
        kind=kind,
        name=name,
        outcome=outcome,
        at=at - before * _MS,
        ms=ms,
        details=details,
        usage=usage,
        cost=cost,
    )
