"""Loads and stores a person's book. Writes for one person run one at a time, whichever process makes them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypeVar

from shophand.bus.embedded import EmbeddedBus
from shophand.clock import derived_id, now
from shophand.erasure import Erasure, pseudonym
from shophand.erasure.journal import erase_from_journal
from shophand.memory.facts import CONSENTS, FACTS
from shophand.memory.reading import Memory
from shophand.runtime import Runtime
from shophand.store import Document, Store, Table, expiry, index
from shophand_memory.book import Book, Forgotten

T = TypeVar("T")

MARKS = Table("memory_marks", [index("shop", "owner", "kind"), expiry()])
"""Which events were handled, and what was deleted."""

HORIZON = timedelta(days=30)
"""An older event is ignored, so a mark need not outlive it. Topics keep events for a week."""


@dataclass
class Snapshot:
    """One person's memory as it was read."""

    book: Book
    remember: bool
    chosen_at: datetime | None
    handled: set[str]
    """Of the events that were asked about."""
    erased_until: datetime | None = None
    finished: set[str] = field(default_factory=set)

    def is_new(self, event: str, time: datetime) -> bool:
        erased = self.erased_until is not None and time <= self.erased_until
        return not erased and event not in self.handled | self.finished and time > now() - HORIZON

    def may_learn(self, time: datetime) -> bool:
        """What was said before opting in again was said in confidence."""
        return self.remember and (self.chosen_at is None or time >= self.chosen_at)


class Storage:
    def __init__(self, runtime: Runtime, erasure: Erasure) -> None:
        self._store = runtime.store
        self._settings = runtime.settings.memory
        self._erasure = erasure

    async def look(self, shop: str, person: str, events: Collection[str]) -> Snapshot:
        """Enough to tell whether a model call is due. It lacks deletions and erasures, which `write` has."""
        owner, store = pseudonym(shop, person), self._store
        consent = await store.of(CONSENTS, shop).find_one({"_id": owner})
        marks = await store.of(MARKS, shop).find(_among(owner, events))
        return await self._snapshot(store, shop, person, events, consent or {}, marks)

    async def mark_handled(self, shop: str, person: str, events: Collection[str]) -> None:
        """For events that change nothing, and so need no lock."""
        owner = pseudonym(shop, person)
        mark = {"$setOnInsert": _mark(owner, "handled")}
        await self._store.of(MARKS, shop).update_each(
            [({"_id": derived_id(owner, event)}, mark) for event in events], upsert=True
        )

    async def write(
        self, shop: str, person: str, events: Collection[str], work: Callable[[Snapshot], T]
    ) -> T:
        """Store what `work` does to the snapshot, all or nothing. It runs again after a conflict."""
        owner = pseudonym(shop, person)

        async def attempt(store: Store) -> T:
            consent = await _lock(store, shop, owner)
            deletions = {"shop": shop, "owner": owner, "kind": "forgotten"}
            found = await store.of(MARKS, shop).find({"$or": [_among(owner, events), deletions]})
            snapshot = await self._snapshot(store, shop, person, events, consent, found)
            # Read after the lock and outside the transaction: an erasure has either begun or waits for us.
            snapshot.erased_until = await self._erasure.erased_until(shop, person)
            facts, marks, remembered = (
                dict(snapshot.book.facts),
                len(snapshot.book.forgotten),
                snapshot.remember,
            )
            result = work(snapshot)
            table = store.of(FACTS, shop)
            changed = [fact for key, fact in snapshot.book.facts.items() if facts.get(key) != fact]
            stale = [fact.id for key, fact in facts.items() if snapshot.book.facts.get(key) != fact]
            if stale:
                await table.delete({"_id": {"$in": stale}})
            await table.insert(*(fact.document(person) | {"hidden": not remembered} for fact in changed))
            if snapshot.remember != remembered:
                await table.update_many({"person": person}, {"$set": {"hidden": not snapshot.remember}})
                choice = {"remember": snapshot.remember, "chosen_at": snapshot.chosen_at}
                await store.of(CONSENTS, shop).update_one({"_id": owner}, {"$set": choice})
            new = [_mark(owner, "forgotten") | it.model_dump() for it in snapshot.book.forgotten[marks:]]
            new += [
                _mark(owner, "handled") | {"_id": derived_id(owner, event)} for event in snapshot.finished
            ]
            await store.of(MARKS, shop).insert(*new)
            return result

        return await self._store.transaction(attempt)

    async def _snapshot(
        self,
        store: Store,
        shop: str,
        person: str,
        events: Collection[str],
        consent: Document,
        marks: Collection[Document],
    ) -> Snapshot:
        owner, marked = pseudonym(shop, person), {mark["_id"] for mark in marks}
        forgotten = [Forgotten.model_validate(mark) for mark in marks if mark["kind"] == "forgotten"]
        book = Book(self._settings, owner, await Memory(store, shop, person).all(), forgotten)
        handled = {event for event in events if derived_id(owner, event) in marked}
        return Snapshot(book, consent.get("remember", True), consent.get("chosen_at"), handled)


async def erase(runtime: Runtime, shop: str, person: str) -> None:
    """All but a choice to opt out, which stays under the pseudonym so that it is still honoured."""
    owner = pseudonym(shop, person)

    async def attempt(store: Store) -> None:
        await _lock(store, shop, owner)
        await store.of(FACTS, shop).delete({"person": person})
        await store.of(MARKS, shop).delete({"owner": owner})
        await store.of(CONSENTS, shop).delete({"_id": owner, "remember": {"$ne": False}})

    await runtime.store.transaction(attempt)
    if isinstance(runtime.bus, EmbeddedBus):
        await erase_from_journal(runtime.store, shop, person)


def _among(owner: str, events: Collection[str]) -> Document:
    return {"_id": {"$in": [derived_id(owner, event) for event in events]}}


def _mark(owner: str, kind: str) -> Document:
    return {"kind": kind, "owner": owner, "expires_at": now() + HORIZON + timedelta(days=1)}


async def _lock(store: Store, shop: str, owner: str) -> Document:
    """Two transactions that write this document conflict, and one of them starts again."""
    consent = await store.of(CONSENTS, shop).update_and_get(
        {"_id": owner}, {"$inc": {"writes": 1}}, upsert=True
    )
    assert consent
    return consent
