"""A service's part in an erasure: tombstone first, then erase, then acknowledge.

A handler looks for a tombstone after it has written. So either the erasure finds what the handler wrote, or the
handler finds the tombstone and takes it back.
"""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

from cachetools import TTLCache

from shophand.bus import Subscription
from shophand.clock import derived_id, now
from shophand.erasure.tombstones import JOINED, ORDERS, pseudonym, tombstones_of
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.erasure import ERASED, PersonErased
from shophand.runtime import Runtime

Erase = Callable[[str, str], Awaitable[None]]
"""Given a shop and a person, removes all that the service holds of theirs. It may be run twice."""

_UNDER_WAY = datetime.max.replace(tzinfo=UTC)
_FRESH = timedelta(seconds=2)
_HEARD_SECONDS = 3600
# MongoDB drops what is finer than this.
_TICK = timedelta(milliseconds=1)


async def join(runtime: Runtime, service: str, erase: Erase) -> "Erasure":
    """Call before `runtime.start()`. From then on no erasure is complete until this service has done it."""
    erasure = Erasure(runtime, service, erase)
    joined = {"$setOnInsert": {"at": now()}}
    await runtime.store.across_shops(tombstones_of(service)).update_one({"_id": JOINED}, joined, upsert=True)
    runtime.bus.listen(ERASED, erasure.hear)
    runtime.bus.subscribe(Subscription(ERASED, f"{service}-erasure", erasure.carry_out, max_in_flight=20))
    return erasure


class Erasure:
    def __init__(self, runtime: Runtime, service: str, erase: Erase) -> None:
        self._runtime = runtime
        self._service = service
        self._erase = erase
        self._table = tombstones_of(service)
        self._heard: TTLCache[tuple[str, str], bool] = TTLCache(100_000, _HEARD_SECONDS)
        self._listening_since = now()

    async def erased_until(self, shop: str, person: str) -> datetime | None:
        """What the person did up to this time must not be kept. None if they were never erased here."""
        stone = await self._runtime.store.of(self._table, shop).find_one({"_id": pseudonym(shop, person)})
        return None if stone is None else stone["done_at"] + _TICK if stone["done_at"] else _UNDER_WAY

    async def covers(self, shop: str, person: str, time: datetime) -> bool:
        """Whether something from this time belongs to an erased past. Ask after writing it."""
        until = await self.erased_until(shop, person)
        return until is not None and time <= until

    async def forbids(self, shop: str, person: str, time: datetime) -> bool:
        """Ask before handling an event. For a fresh one it costs no query, so ask `covers` afterwards too."""
        if time > max(now() - _FRESH, self._listening_since) and not self.has_heard_of(shop, person):
            return False
        # An order that this service has yet to reach counts too, or a backlog could outrun it.
        order = {"_id": pseudonym(shop, person), "requested_at": {"$gt": time - _TICK}}
        ordered = await self._runtime.store.of(ORDERS, shop).find_one(order, projection=["_id"])
        return ordered is not None or await self.covers(shop, person, time)

    async def guard(
        self,
        shop: str,
        person: str,
        time: datetime,
        work: Callable[[], Awaitable[object]],
        take_back: Callable[[], Awaitable[object]],
    ) -> bool:
        """Do an event's `work` unless it is from an erased past. Returns whether it stands.

        If not, `take_back` removes what this event wrote, now or before a crash, and nothing newer.
        """
        if not await self.forbids(shop, person, time):
            await work()
            if not await self.covers(shop, person, time):
                return True
        await take_back()
        return False

    def has_heard_of(self, shop: str, person: str) -> bool:
        """Whether this process saw an order for the person within the last hour."""
        return (shop, person) in self._heard

    def hear(self, order: PersonErased) -> None:
        for person in order.people:
            self._heard[order.shop, person] = True

    async def carry_out(self, order: PersonErased) -> None:
        """A repeated or overtaken order erases nothing: the person may have started afresh since."""
        stones = self._runtime.store.of(self._table, order.shop)
        # The person goes last, so that their tombstone speaks for their guest ids too.
        for person in reversed(order.people):
            theirs = {"_id": pseudonym(order.shop, person)}
            stone = await stones.find_one(theirs)
            if stone and stone["done_at"] and order.time < stone["requested_at"] + _TICK:
                continue
            begun = {"$max": {"requested_at": order.time}, "$set": {"done_at": None}}
            await stones.update_one(theirs, begun, upsert=True)
            await self._erase(order.shop, person)
            await stones.update_one(theirs, {"$set": {"done_at": max(now(), order.time)}})
        details = {"service": self._service, "erasure": order.id}
        entry = AuditEntry(kind="memory", name="erase", outcome="ok", details={**details})
        done = Audited(id=derived_id(order.id, self._service), shop=order.shop, entries=[entry])
        await self._runtime.bus.publish(AUDIT, done)
