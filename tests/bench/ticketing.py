"""CPU time of the built-in box office in the largest house, half sold: `python -m tests.bench ticketing`.

It uses a database of its own.
"""

import asyncio
import time

from shophand.clock import new_id, now
from shophand.settings import load_settings
from shophand.store import open_store
from shophand_adapters.builtin.parts import PerShop
from shophand_packs.ticketing import seating
from shophand_packs.ticketing.backend.box_office import BuiltinBoxOffice
from shophand_packs.ticketing.backend.holding import BuiltinHolds, HoldOptions
from shophand_packs.ticketing.backend.house import TABLES, Books, new_hold
from shophand_packs.ticketing.contract import Hold, Row, ShowId, ShowQuery
from tests.packs.ticketing.box import caller, house, wish

TRIES = 5


async def fill(books, seats=20_000, id="gig"):
    """An event in sections of 2,000 seats."""
    arena = house("o", id=id)
    rows = [Row(label=first + second, plan="o" * 100) for first in "AB" for second in "ABCDEFGHIJ"]
    ids = ["floor", *(f"tier{n}" for n in range(seats // 2000 - 1))]
    arena.sections = [arena.sections[0].model_copy(update={"id": id, "rows": rows}) for id in ids]
    await books.put(arena)
    names = list(seating.seats(rows))
    fields = {"show": arena.show, "price": arena.sections[0].price, "until": now(), "state": "bought"}
    for id in ids:
        sold = [Hold(id=new_id(), section=id, seats=names[n : n + 2], **fields) for n in range(0, 1000, 2)]
        await books.holds.insert(*(new_hold(it, id, it.id, [it.id], now()) for it in sold))


async def main():
    settings = load_settings().changed(mongodb={"database": f"bench_{new_id()}"})
    async with open_store(settings.mongodb) as store:
        try:
            await store.prepare(*TABLES)
            await fill(Books(store, "demo"))
            office, holds = BuiltinBoxOffice(store), BuiltinHolds(store, PerShop(HoldOptions(), {}))
            calls = {
                "find": lambda: office.find(caller("ann"), ShowQuery()),
                "seat map": lambda: office.seat_map(caller("ann"), ShowId(show="gig")),
                "hold": lambda: holds.hold(caller(new_id()), wish(2)),
            }
            for name, call in calls.items():
                cpu, wall = time.process_time(), time.monotonic()
                for _ in range(TRIES):
                    await call()
                cpu, wall = time.process_time() - cpu, time.monotonic() - wall
                print(f"{name}: {cpu / TRIES * 1000:.0f} ms of CPU, {wall / TRIES * 1000:.0f} ms in all")
        finally:
            await store.command("dropDatabase")


if __name__ == "__main__":
    asyncio.run(main())
