"""Rate limits that hold across processes, at one MongoDB round trip a request.

The window slides in steps. A counter has a field for each step, with the requests that count against the limit
then. A request adds itself to every step that it will count in, so judging one takes a single comparison.
"""

import hmac
import ipaddress
import math
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count

from cachetools import LRUCache
from pymongo.errors import BulkWriteError

from shophand.clock import Clock, now
from shophand.settings.gateway import RateLimits
from shophand.store import Store, Table, Update, duplicates_in, expiry
from shophand.tokens import Identity
from shophand_gateway.errors import ComeBackLater

COUNTERS = Table("rate_counters", [expiry()], durable=False)
_STEPS_IN_A_WINDOW = 6


class Rates:
    """Each method counts one request, or raises `ComeBackLater`. Counters name nobody: keys are digests."""

    def __init__(self, store: Store, limits: RateLimits, secret: str, clock: Clock = now) -> None:
        self._store = store
        self._limits = limits
        self._key = hmac.digest(secret.encode(), b"rate counters", "sha256")
        self._clock = clock
        self._step_seconds = limits.window / _STEPS_IN_A_WINDOW
        self._full_until: LRUCache[str, float] = LRUCache(10_000)

    def address(self, host: str) -> str:
        """A keyed digest of a network address."""
        return self._digest(_subscriber(host))

    async def turn(self, who: Identity, address: str) -> None:
        limits = {who.actor.person: self._limits.visitor_turns, address: self._limits.address_turns}
        await self._count(who.shop, "turns", limits)

    async def request(self, who: Identity, address: str) -> None:
        limits = {who.actor.person: self._limits.visitor_requests, address: self._limits.address_requests}
        await self._count(who.shop, "requests", limits)

    async def guest(self, shop: str, address: str) -> None:
        await self._count(shop, "guest tokens", {address: self._limits.address_guests})

    async def _count(self, shop: str, what: str, limits: dict[str, int]) -> None:
        time, window = self._clock().timestamp(), self._limits.window
        counters = {self._digest(f"{shop}/{what}/{who}"): most for who, most in limits.items()}
        # Someone who is known to be over a limit costs no round trip, and uses up nothing of their address's.
        full = next((counter for counter in counters if self._full_until.get(counter, 0) > time), None)
        if full := full or await self._raise(shop, counters, int(time / self._step_seconds)):
            wait = math.ceil(self._full_until[full] - time)
            message = f"The limit is {counters[full]:,} {what} in {window} s. Try again in {wait} s."
            raise ComeBackLater("rate_limited", message, wait)

    async def _raise(self, shop: str, counters: dict[str, int], step: int) -> str | None:
        """Add one to each counter. Returns one that was already at its limit."""
        table = self._store.of(COUNTERS, shop)
        add = _adding_one(step, self._step_seconds)
        updates = [({"_id": it, str(step): {"$not": {"$gte": most}}}, add) for it, most in counters.items()]
        try:
            await table.update_each(updates, upsert=True)
        except BulkWriteError as error:
            # A full counter does not match, so its upsert collides. So does one that was only just made.
            for position in duplicates_in(error):
                if not await table.update_one(*updates[position]):
                    full = list(counters)[position]
                    counts = await table.find_one({"_id": full}) or {}
                    free = next(it for it in count(step + 1) if counts.get(str(it), 0) < counters[full])
                    self._full_until[full] = free * self._step_seconds
                    return full
        return None

    def _digest(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(), "sha256")[:16].hex()


@lru_cache(4)
def _adding_one(step: int, step_seconds: float) -> Update:
    """It also drops the steps that are over. One more on each side serves a process whose clock differs."""
    later = step + _STEPS_IN_A_WINDOW + 1
    counts = {str(it): {"$sum": [f"${it}", 1]} for it in range(step - 1, later)}
    expires = datetime.fromtimestamp((later + 1) * step_seconds, UTC)
    return [{"$project": {"shop": True, "expires_at": expires, **counts, str(later): True}}]


@lru_cache(10_000)
def _subscriber(host: str) -> str:
    """One IPv6 subscriber holds a whole /64, which so counts as one address."""
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return host
