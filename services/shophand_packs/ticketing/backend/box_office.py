"""Finding events, and reading seats and holds."""

import asyncio

from shophand.backend.contract import Caller, Nothing
from shophand.clock import now
from shophand.store import Document, Store
from shophand.words import stems
from shophand_adapters.builtin.parts import Part
from shophand_packs.ticketing import seating
from shophand_packs.ticketing.backend.house import TABLES, Books, House, as_it_stands, buyer_of, hold_of
from shophand_packs.ticketing.contract import (
    BoxOffice,
    Holds,
    Listed,
    SeatMap,
    Section,
    ShowId,
    ShowQuery,
    Shows,
)

_MOST_LISTED = 8
_MOST_PAST = 3
_MOST_HOLDS = 20


class BuiltinBoxOffice(BoxOffice):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def find(self, caller: Caller, request: ShowQuery) -> Shows:
        books, terms = Books(self._store, caller.shop), stems(request.query)
        days = {bound: str(day) for bound, day in (("$gte", request.first), ("$lte", request.last)) if day}
        where: Document = ({"terms": {"$in": terms}} if terms else {}) | ({"day": days} if days else {})

        async def best(when: str, order: int, most: int) -> list[Document]:
            return await books.shows.aggregate(
                where | {"starts": {when: now()}},
                {"$set": {"fit": {"$size": {"$setIntersection": ["$terms", {"$literal": terms}]}}}},
                {"$sort": {"fit": -1, "starts": order}},
                {"$limit": most},
            )

        coming = await best("$gt", 1, _MOST_LISTED + 1)
        past = await best("$lte", -1, _MOST_PAST) if where else []
        houses = [House.model_validate(it["house"]) for it in coming[:_MOST_LISTED]]
        return Shows(
            coming=await asyncio.gather(*(_listed(books, house) for house in houses)),
            more=len(coming) > _MOST_LISTED,
            past=[House.model_validate(it["house"]).show for it in past],
        )

    async def seat_map(self, caller: Caller, request: ShowId) -> SeatMap:
        books = Books(self._store, caller.shop)
        house = await books.house(request.show)
        taken, own = await asyncio.gather(books.taken(house), books.of_buyer(house, buyer_of(caller)))
        yours = frozenset(key for hold in own for key in hold["seat_keys"])
        return SeatMap(
            show=house.show,
            sections=[as_it_stands(section, taken, yours) for section in house.sections],
            allowance=max(house.cap - len(yours), 0),
        )

    async def holds(self, caller: Caller, request: Nothing) -> Holds:
        own = {"buyer": buyer_of(caller), "state": {"$ne": "released"}}
        found = await Books(self._store, caller.shop).holds.find(own, sort=[("made", -1)], limit=_MOST_HOLDS)
        return Holds(holds=[hold_of(it) for it in found])


async def _listed(books: Books, house: House) -> Listed:
    """Most often the cheapest section has a seat, and then no other is read."""
    cheapest, *others = sorted(house.sections, key=lambda it: it.price.all_in)
    if _has_a_seat(cheapest, await books.taken(house, cheapest.id)):
        return Listed(show=house.show, lowest=cheapest.price.all_in)
    taken = await books.taken(house)
    return Listed(
        show=house.show, lowest=next((it.price.all_in for it in others if _has_a_seat(it, taken)), None)
    )


def _has_a_seat(section: Section, taken: set[str]) -> bool:
    return seating.count(as_it_stands(section, taken).rows, seating.FREE) > 0


BOX_OFFICE = Part(BoxOffice, lambda store, _: BuiltinBoxOffice(store), tables=TABLES)
