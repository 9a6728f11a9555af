"""The embedded bus keeps events and dead letters in MongoDB, where an erasure can reach them."""

from collections.abc import AsyncIterator
from typing import Any

import orjson

from shophand.bus.embedded import JOURNAL
from shophand.events.conversation import FINISHED, TURNS
from shophand.events.dead_letters import DEAD_LETTERS, UNKNOWN_SHOP
from shophand.events.memory import MEMORY_REQUESTS
from shophand.store import Store

# Other unfinished events may be about money. They run, and leave the journal when they have.
_DROPPED = [TURNS.name, FINISHED.name, MEMORY_REQUESTS.name, DEAD_LETTERS.name]


async def erase_from_journal(store: Store, shop: str, person: str) -> None:
    theirs = [entry async for entry in _entries_naming(store, shop, person)]
    await store.across_shops(JOURNAL).delete({"_id": {"$in": theirs}})


async def _entries_naming(store: Store, shop: str, person: str) -> AsyncIterator[object]:
    async for entry in store.across_shops(JOURNAL).scan({"topic": {"$in": _DROPPED}}):
        body = entry["value"]
        if entry["topic"] == DEAD_LETTERS.name:
            body = DEAD_LETTERS.decode(body).value
        if _is_theirs(body, shop, person):
            yield entry["_id"]


def _is_theirs(body: bytes, shop: str, person: str) -> bool:
    try:
        event = orjson.loads(body)
    except orjson.JSONDecodeError:  # Whose it is cannot be told for sure, so the id alone decides.
        return any(orjson.dumps(name) in body for name in (person, person.partition(":")[2]))
    in_shop = isinstance(event, dict) and event.get("shop", UNKNOWN_SHOP) in (shop, UNKNOWN_SHOP)
    # An order that was given up on stays, so that an operator can send it again.
    return in_shop and event.get("type") != "person.erased" and _names(event, person)


def _names(value: Any, person: str) -> bool:
    if isinstance(value, list):
        return any(_names(item, person) for item in value)
    if not isinstance(value, dict):
        return False
    actors = [value[field] for field in ("actor", "asker") if isinstance(value.get(field), dict)]
    people = [f"{'guest' if it.get('guest') else it.get('role', 'shopper')}:{it.get('id')}" for it in actors]
    return person in (*people, value.get("person"), value.get("customer")) or _names(
        [*value.values()], person
    )
