"""Which of the shop's carts is whose. A cart's id opens it, so the id stays in the adapter."""

from dataclasses import dataclass, field
from datetime import timedelta

from shophand.backend.contract import Caller
from shophand.clock import derived_id, now
from shophand.store import Store, Table, expiry, index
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

    async def of(self, caller: Caller) -> Known:
        """The storefront's cart, else the one last edited by this person, signed in or as the guest before."""
        found = await self._store.of(UCP_CARTS, caller.shop).find_one(
            {"_id": {"$in": self._keys(caller)}}, sort=[("expires_at", -1)]
        )
        return Known(found["cart"], dict(found["prices"])) if found else Known(caller.actor.cart)

    async def keep(self, caller: Caller, known: Known) -> None:
        carts, (own, *former) = self._store.of(UCP_CARTS, caller.shop), self._keys(caller)
        fields = {"cart": known.cart, "prices": list(known.prices.items()), "person": caller.actor.person}
        await carts.update_one({"_id": own}, {"$set": fields | {"expires_at": now() + KEPT}}, upsert=True)
        if former:
            await carts.delete({"_id": {"$in": former}})

    def _keys(self, caller: Caller) -> list[str]:
        holders = (cart_key(caller.actor),) if caller.actor.cart else caller.actor.people
        return [derived_id(caller.shop, self._site, holder) for holder in holders]
