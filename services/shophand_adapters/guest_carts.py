"""Moving a guest's cart to the shopper who signs in, on a backend whose carts the adapter keeps track of."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta

from shophand.clock import now
from shophand.settings.shops import CartLimits
from shophand.store import Document, Scoped
from shophand_adapters.writes.cart import room_for

_LEASE = timedelta(seconds=10)
_POLL_SECONDS = 0.2


async def move_once(rows: Scoped, guests: Document, move: Callable[[], Awaitable[None]]) -> None:
    """Returns once the guest's row is gone. One caller at a time runs `move`, and the others wait for it."""
    while await rows.find_one(guests, projection=["_id"]):
        free = guests | {"held_until": {"$not": {"$gt": now()}}}
        if await rows.update_one(free, {"$set": {"held_until": now() + _LEASE}}):
            await move()
            await rows.delete(guests)
        else:
            await asyncio.sleep(_POLL_SECONDS)


def raised(held: Mapping[str, int], guests: Mapping[str, int], limits: CartLimits) -> dict[str, int]:
    """The lines to set. Each takes the larger quantity, so a move that was cut short can be run again."""
    lines: dict[str, int] = {}
    for variant, quantity in guests.items():
        fits = min(quantity, room_for(variant, {**held, **lines}, limits)[0])
        if fits > held.get(variant, 0):
            lines[variant] = fits
    return lines
