"""For staff: how events are selling, and putting withheld seats on sale."""

from collections import Counter
from datetime import timedelta

from shophand.backend.changes import Approved, Line, Preview, Written
from shophand.backend.contract import Caller
from shophand.backend.permissions import require
from shophand.clock import now
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.builtin.office.applying import once_within
from shophand_adapters.builtin.parts import Part
from shophand_packs.ticketing import seating
from shophand_packs.ticketing.backend.house import TABLES, Books, House, in_force
from shophand_packs.ticketing.contract import (
    Pacing,
    Releases,
    ReleaseSeats,
    Sales,
    SalesQuery,
    Section,
    SectionSales,
    ShowSales,
)

_MOST_EVENTS = 20
_WEEK = timedelta(days=7)


def _require_own_staff(caller: Caller, *any_of: str) -> None:
    require(caller.actor, *any_of)
    if caller.actor.seller is not None:
        raise Refusal("forbidden", "Events belong to the shop itself, not to a seller. Tell them so.")


class BuiltinPacing(Pacing):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def sales(self, caller: Caller, request: SalesQuery) -> Sales:
        _require_own_staff(caller, "sales", "stock")
        books = Books(self._store, caller.shop)
        if request.show:
            return Sales(shows=[await _sales(books, await books.house(request.show, even_past=True))])
        coming = {"starts": {"$gt": now()}}
        found = await books.shows.find(coming, sort=[("starts", 1)], limit=_MOST_EVENTS)
        return Sales(
            shows=[await _sales(books, House.model_validate(it["house"])) for it in found],
            more=await books.shows.count(coming) - len(found),
        )


async def _sales(books: Books, house: House) -> ShowSales:
    weeks_ago = {"$floor": {"$divide": [{"$subtract": [now(), "$bought_at"]}, _WEEK.total_seconds() * 1000]}}
    groups = await books.holds.aggregate(
        {"event": house.id} | in_force(),
        {"$group": {"_id": ["$section_id", "$state", weeks_ago], "seats": {"$sum": {"$size": "$seats"}}}},
    )
    seats: Counter[tuple[str, object]] = Counter()
    for group in groups:
        section, state, week = group["_id"]
        seats.update({(section, state): group["seats"], (section, week): group["seats"]})
    sections = [
        SectionSales(
            id=it.id,
            name=it.name,
            free=seating.count(it.rows, seating.FREE) - seats[it.id, "held"] - seats[it.id, "bought"],
            held=seats[it.id, "held"],
            sold=seats[it.id, "bought"],
            withheld=seating.count(it.rows, seating.WITHHELD),
            sold_this_week=seats[it.id, 0],
            sold_week_before=seats[it.id, 1],
        )
        for it in house.sections
    ]
    return ShowSales(show=house.show, sections=sections)


class BuiltinReleases(Releases):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def preview(self, caller: Caller, request: ReleaseSeats) -> Preview:
        _require_own_staff(caller, "stock")
        house = await Books(self._store, caller.shop).house(request.show)
        section = house.section(request.section)
        freed, on_sale = _first_withheld(section, request.count), seating.count(section.rows, seating.FREE)
        line = Line(
            target=f"ticket_section:{house.id}/{section.id}",
            field="seats_on_sale",
            label=f"{house.title}, {section.name}",
            before=on_sale,
            after=on_sale + len(freed),
            delta=len(freed),
        )
        return Preview(
            title=f"Release {len(freed)} seats for {house.title}, {house.starts:%Y-%m-%d}",
            lines=[line],
            note=f"They go on sale from the front, at {section.price.all_in.format()} with all fees. "
            "A release cannot be undone.",
            idempotent=True,
        )

    async def apply(self, caller: Caller, request: Approved[ReleaseSeats]) -> Written:
        async def write(store: Store) -> Written:
            books, wish = Books(store, caller.shop), request.request
            house = await books.house(wish.show)
            section = house.section(wish.section)
            freed = _first_withheld(section, wish.count)
            section.rows = seating.marked(
                section.rows, lambda it, mark: seating.FREE if it in freed else mark
            )
            await books.put(house)
            return Written()

        return await once_within(self._store, caller, write)


def _first_withheld(section: Section, count: int) -> set[str]:
    withheld = [seat for seat, mark in seating.seats(section.rows).items() if mark == seating.WITHHELD]
    if count > len(withheld):
        raise Refusal("not_withheld", f"This section has {len(withheld)} withheld seats. Offer no more.")
    return set(withheld[:count])


PACING = Part(Pacing, lambda store, _: BuiltinPacing(store), tables=TABLES)
RELEASING = Part(Releases, lambda store, _: BuiltinReleases(store), tables=TABLES)
