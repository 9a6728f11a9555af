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
class Desk:
    """What one write has before it."""

    book: Book
    remember: bool
    chosen_at: datetime | None
    erased_until: datetime | None
    handled: set[str]
    """Of the events that were asked about."""
    finished: set[str] = field(default_factory=set)

    def is_new(self, event: str, time: datetime) -> bool:
        erased = self.erased_until is not None and time <= self.erased_until
        return not erased and event not in self.handled | self.finished and time > now() - HORIZON

    def may_learn(self, time: datetime) -> bool:
        """What was said before opting in again was said in confidence."""
        return self.remember and (self.chosen_at is None or time >= self.chosen_at)


class Shelves:
    def __init__(self, runtime: Runtime, erasure: Erasure) -> None:
        self._store = runtime.store
        self._settings = runtime.settings.memory
        self._erasure = erasure

    async def look(self, shop: str, person: str, events: Collection[str]) -> Desk:
        """A copy that is not stored again."""
        consent = await self._store.of(CONSENTS, shop).find_one({"_id": pseudonym(shop, person)})
        return await self._load(self._store, shop, person, events, consent or {})

    async def write(self, shop: str, person: str, events: Collection[str], work: Callable[[Desk], T]) -> T:
        """Store what `work` does to the desk, all or nothing. It runs again after a conflict."""
        owner = pseudonym(shop, person)

        async def attempt(store: Store) -> T:
            desk = await self._load(store, shop, person, events, await _lock(store, shop, owner))
            facts, marks, remembered = dict(desk.book.facts), len(desk.book.forgotten), desk.remember
            result = work(desk)
            table = store.of(FACTS, shop)
            changed = [fact for key, fact in desk.book.facts.items() if facts.get(key) != fact]
            stale = [fact.id for key, fact in facts.items() if desk.book.facts.get(key) != fact]
            if stale:
                await table.delete({"_id": {"$in": stale}})
            await table.insert(*(fact.document(person) | {"hidden": not remembered} for fact in changed))
            if desk.remember != remembered:
                await table.update_many({"person": person}, {"$set": {"hidden": not desk.remember}})
                choice = {"remember": desk.remember, "chosen_at": desk.chosen_at}
                await store.of(CONSENTS, shop).update_one({"_id": owner}, {"$set": choice})
            new = [{"kind": "forgotten", **it.model_dump()} for it in desk.book.forgotten[marks:]]
            new += [{"kind": "handled", "_id": derived_id(owner, event)} for event in desk.finished]
            lasting = {"owner": owner, "expires_at": now() + HORIZON + timedelta(days=1)}
            await store.of(MARKS, shop).insert(*(mark | lasting for mark in new))
            return result

        return await self._store.transaction(attempt)

    async def _load(
        self, store: Store, shop: str, person: str, events: Collection[str], consent: Document
    ) -> Desk:
        owner, marks = pseudonym(shop, person), store.of(MARKS, shop)
        asked = {derived_id(owner, event): event for event in events}
        handled = {asked[mark["_id"]] for mark in await marks.find({"_id": {"$in": list(asked)}})}
        forgotten = map(Forgotten.model_validate, await marks.find({"owner": owner, "kind": "forgotten"}))
        book = Book(self._settings, owner, await Memory(store, shop, person).all(), forgotten)
        # Read after the lock and outside the transaction: an erasure has either begun by now or waits for us.
        erased_until = await self._erasure.erased_until(shop, person)
        return Desk(book, consent.get("remember", True), consent.get("chosen_at"), erased_until, handled)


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


async def _lock(store: Store, shop: str, owner: str) -> Document:
    """Two transactions that write this document conflict, and one of them starts again."""
    consent = await store.of(CONSENTS, shop).update_and_get(
        {"_id": owner}, {"$inc": {"writes": 1}}, upsert=True
    )
    assert consent
    return consent
