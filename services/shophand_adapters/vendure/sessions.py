"""The anonymous Vendure session that holds each cart. Its token is a credential, and stays in this table."""

from collections.abc import Awaitable, Callable
from datetime import timedelta

from pymongo.errors import DuplicateKeyError

from shophand.clock import derived_id, now
from shophand.store import Document, Store, Table, expiry, index
from shophand_adapters.guest_carts import move_once
from shophand_adapters.vendure.options import Options

SESSIONS = Table("vendure_sessions", [index("shop", "person"), expiry()])
KEPT = timedelta(days=30)
"""After the cart's last edit."""


class Sessions:
    """One shop's, by the key of the cart."""

    def __init__(self, store: Store, options: Options, shop: str) -> None:
        self._rows = store.of(SESSIONS, shop)
        # A token is never sent to another Vendure than the one that issued it.
        self._scope = shop, str(options.shop_api)

    async def token(self, key: str) -> str | None:
        found = await self._rows.find_one(self._id(key))
        return found["token"] if found else None

    async def keep(self, key: str, person: str, token: str, *, replacing: str | None) -> bool:
        """False if another session has been stored for this cart since `replacing` was read."""
        kept = {"person": person, "token": token, "expires_at": now() + KEPT}
        update = {"$set": kept, "$unset": {"handed_off": True}}
        try:
            return await self._rows.update_one(self._id(key) | {"token": replacing}, update, upsert=True)
        except DuplicateKeyError:
            return False

    async def give_up(self, key: str, move: Callable[[], Awaitable[None]]) -> None:
        await move_once(self._rows, self._id(key), move)

    async def note_handoff(self, key: str, variants: list[str]) -> None:
        await self._rows.update_one(self._id(key), {"$set": {"handed_off": variants}})

    async def forget_picked_up(self, keys: list[str], variants: list[str]) -> None:
        """Drop those of these carts that were handed off and whose variants are all among these."""
        within = {"$exists": True, "$not": {"$elemMatch": {"$nin": variants}}}
        await self._rows.delete(
            {"_id": {"$in": [self._id(key)["_id"] for key in keys]}, "handed_off": within}
        )

    def _id(self, key: str) -> Document:
        return {"_id": derived_id(*self._scope, key)}
