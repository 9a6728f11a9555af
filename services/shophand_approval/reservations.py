"""The counters and locks that make limits hold across changes and processes.

Both are taken in the transaction that enters `applying`. Two changes that share one write the same document,
so MongoDB lets one through and runs the other again, on what the first left.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from fractions import Fraction

from shophand.changes.change import Change
from shophand.changes.limits import Claim, over
from shophand.clock import derived_id
from shophand.errors import Refusal
from shophand.store import Document, Store, Table, expiry, index

COUNTERS = Table("change_counters", [index("shop", "entries.change"), expiry()])
LOCKS = Table("change_locks", [index("shop", "change"), expiry()])

MAX_ENTRIES = 10_000
_REMEMBER_HOLDER = timedelta(days=1)


class Counters:
    """One shop's counters, as they stand within the window that ends at `now`."""

    def __init__(self, store: Store, shop: str, now: datetime, window: float) -> None:
        self._counters = store.of(COUNTERS, shop)
        self._shop = shop
        self._now = now
        self._window = timedelta(seconds=window)

    async def check(self, change: Change, claims: Sequence[Claim]) -> dict[str, list[Document]]:
        """Raises `Refusal`. Returns the entries that each counter would hold, and writes nothing."""
        ids = list({self._id(claim) for claim in claims})
        earlier = {
            found["_id"]: [entry for entry in found["entries"] if entry["at"] > self._now - self._window]
            for found in (await self._counters.find({"_id": {"$in": ids}}) if ids else ())
        }
        updated: dict[str, list[Document]] = {}
        for claim in claims:
            counter = self._id(claim)
            entries = earlier.get(counter, [])
            if claim.amount:
                entries = updated.get(counter, entries)
                if len(entries) >= MAX_ENTRIES:
                    raise over("window", f"More than {MAX_ENTRIES:,} such changes would fall in one window")
                entry = {
                    "change": change.id,
                    "line": claim.line,
                    "at": self._now,
                    "amount": str(claim.amount),
                }
                updated[counter] = [*entries, entry]
            claim.check([Fraction(entry["amount"]) for entry in entries])
        return updated

    async def allow(self, change: Change, claims: Sequence[Claim]) -> bool:
        try:
            await self.check(change, claims)
        except Refusal:
            return False
        return True

    async def reserve(self, change: Change, claims: Sequence[Claim]) -> None:
        """Raises `Refusal`. Call it within a transaction."""
        until = self._now + self._window
        updates = [
            ({"_id": counter}, {"$set": {"entries": entries, "expires_at": until}})
            for counter, entries in (await self.check(change, claims)).items()
        ]
        await self._counters.update_each(updates, upsert=True)

    def _id(self, claim: Claim) -> str:
        # A counter may name a customer, and must outlast their erasure.
        return derived_id(self._shop, claim.counter)


async def give_back(store: Store, change: Change, failed: Collection[str]) -> None:
    """Free what the failed lines claimed, and what the whole change claimed if they all failed."""
    if failed:
        entry: Document = {"change": change.id}
        if len(failed) < len(change.lines):
            entry["line"] = {"$in": list(failed)}
        await store.of(COUNTERS, change.shop).update_many(
            {"entries.change": change.id}, {"$pull": {"entries": entry}}
        )


class Locks:
    """One change at a time writes a field. A freed lock still names its last holder."""

    def __init__(self, store: Store, change: Change) -> None:
        self._locks = store.of(LOCKS, change.shop)
        self._change = change

    async def last_holders(self, keys: Collection[str]) -> dict[str, str] | None:
        """Who held each of these last; None while any is held."""
        found = await self._locks.find({"_id": {"$in": self._ids(keys)}})
        if any("expires_at" not in lock for lock in found):
            return None
        return {lock["_id"]: lock["change"] for lock in found}

    async def take(self, keys: Collection[str]) -> None:
        held = {"$set": {"change": self._change.id}, "$unset": {"expires_at": ""}}
        await self._locks.update_each([({"_id": lock}, held) for lock in self._ids(keys)], upsert=True)

    async def free(self, now: datetime, keep: Collection[str]) -> None:
        ours = {"change": self._change.id, "_id": {"$nin": self._ids(keep)}}
        await self._locks.update_many(ours, {"$set": {"expires_at": now + _REMEMBER_HOLDER}})

    def _ids(self, keys: Collection[str]) -> list[str]:
        return [derived_id(self._change.shop, key) for key in keys]
