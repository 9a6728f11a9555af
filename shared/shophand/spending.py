"""Daily caps on model cost that hold across processes.

A process draws a little of a cap from MongoDB, atomically, and spends from that. A model call starts only when
its worst case is drawn, so no cap is passed; what is left over goes back, unless the process is killed.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from pymongo.errors import DuplicateKeyError

from shophand.clock import derived_id, now
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.runtime import Runtime
from shophand.settings.agent import SpendingSettings
from shophand.store import Store, Table, expiry, index

SPENDING = Table("spending", [index("shop", "key", unique=True), expiry()])
_SHARES_OF_A_CAP = 20
_LARGEST_DRAW = Decimal("0.5")


def _micro(dollars: Decimal) -> int:
    return int((dollars * 1_000_000).to_integral_value("ROUND_CEILING"))


@dataclass
class Purse:
    shop: str
    key: str
    cap: int
    balance: int = 0
    calls: int = 0
    used_at: float = 0


@dataclass(frozen=True)
class Reservation:
    purses: Sequence[Purse]
    amount: int

    def settle(self, cost: Decimal) -> None:
        for purse in self.purses:
            purse.balance += self.amount - _micro(cost)
            purse.calls -= 1


async def open_spending(runtime: Runtime) -> "Spending":
    """Call before `runtime.start()`, in every service that calls a model."""
    await runtime.store.prepare(SPENDING)
    spending = Spending(runtime.store, runtime.settings.agent.spending)
    runtime.resources.push_async_callback(spending.give_back)
    runtime.every(30, lambda: spending.give_back(idle_seconds=60))
    return spending


class Spending:
    def __init__(self, store: Store, caps: SpendingSettings) -> None:
        self._store = store
        self._caps = caps
        self._purses: dict[tuple[str, str], Purse] = {}

    async def reserve(
        self, shop: str, actor: Actor, worst_case: Decimal, address: str | None = None
    ) -> Reservation:
        """Raises `Refusal` if the call could pass a cap."""
        purses, amount = self._purses_of(shop, actor, address), _micro(worst_case)
        for purse in purses:
            purse.calls += 1
        try:
            while short := [purse for purse in purses if purse.balance < amount]:
                drawn = await asyncio.gather(*(self._draw(purse, amount - purse.balance) for purse in short))
                if not all(drawn):
                    raise Refusal("spending_cap", "A daily cap on model cost has been reached.")
        except BaseException:
            Reservation(purses, 0).settle(Decimal(0))
            raise
        for purse in purses:
            purse.balance -= amount
        return Reservation(purses, amount)

    async def give_back(self, idle_seconds: float = 0) -> None:
        idle = [
            p for p in self._purses.values() if not p.calls and time.monotonic() - p.used_at >= idle_seconds
        ]
        for purse in idle:
            del self._purses[purse.shop, purse.key]
        for shop in {purse.shop for purse in idle}:
            refunds = [({"key": p.key}, {"$inc": {"drawn": -p.balance}}) for p in idle if p.shop == shop]
            await self._store.of(SPENDING, shop).update_each(refunds)

    def _purses_of(self, shop: str, actor: Actor, address: str | None) -> list[Purse]:
        caps = self._caps
        own = caps.guest if actor.guest else caps.staff if actor.role == "staff" else caps.shopper
        scopes = {derived_id(actor.person): own, "shop": caps.shop}
        if actor.guest:
            scopes["guests"] = caps.guests
            if address:
                scopes[f"address:{address}"] = caps.address
        purses = []
        for scope, cap in scopes.items():
            key = f"{now().date()}:{scope}"
            purses.append(self._purses.setdefault((shop, key), Purse(shop, key, _micro(cap))))
            purses[-1].used_at = time.monotonic()
        return purses

    async def _draw(self, purse: Purse, needed: int) -> bool:
        counters = self._store.of(SPENDING, purse.shop)
        spare = min(purse.cap // _SHARES_OF_A_CAP, _micro(_LARGEST_DRAW))
        for amount in (needed + spare, needed):
            if amount > purse.cap:
                continue
            fits = {"key": purse.key, "drawn": {"$lte": purse.cap - amount}}
            draw = {"$inc": {"drawn": amount}, "$setOnInsert": {"expires_at": now() + timedelta(days=2)}}
            try:
                await counters.update_one(fits, draw, upsert=True)
            except DuplicateKeyError:  # The counter exists, and this does not fit or raced its creation.
                continue
            purse.balance += amount
            return True
        return False
