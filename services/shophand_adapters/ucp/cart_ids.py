"""Which of the shop's carts is whose. A cart's id opens it, so the id stays in the adapter."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import timedelta

from shophand.backend.contract import Caller
from shophand.clock import derived_id, now
from shophand.store import Document, Store, Table, expiry, index
from shophand_adapters.guest_carts import move_once
from shophand_adapters.writes.cart import cart_key

UCP_CARTS = Table("ucp_carts", [index("shop", "person"), expiry()])
KEPT = timedelta(days=30)


@dataclass(frozen=True)
class Known:
    cart: str | None
    prices: dict[str, int] = field(default_factory=dict)
    """Each variant's price when it was added, in minor units."""


class CartIds:
    def __init__(self, store: Store, site: str) -> None:
        self._store = store
        self._site = site

    async def of(self, caller: Caller, former: str | None = None) -> Known:
        """The caller's cart, or the one that they had as this guest."""
        found = await self._store.of(UCP_CARTS, caller.shop).find_one(self._id(caller, former))
        if found:
            return Known(found["cart"], dict(found["prices"]))
        return Known(None if former else caller.actor.cart)

    async def keep(self, caller: Caller, known: Known) -> None:
        fields = {"cart": known.cart, "prices": list(known.prices.items()), "person": caller.actor.person}
        update = {"$set": fields | {"expires_at": now() + KEPT}}
        await self._store.of(UCP_CARTS, caller.shop).update_one(self._id(caller), update, upsert=True)

    async def give_up(self, caller: Caller, former: str, move: Callable[[], Awaitable[None]]) -> None:
        await move_once(self._store.of(UCP_CARTS, caller.shop), self._id(caller, former), move)

    def _id(self, caller: Caller, former: str | None = None) -> Document:
        return {"_id": derived_id(caller.shop, self._site, former or cart_key(caller.actor))}
