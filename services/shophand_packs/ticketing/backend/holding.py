"""Holding seats, giving them up, and buying them. Each is one atomic write to one document."""

import asyncio
from datetime import timedelta
from weakref import WeakValueDictionary

from pydantic import Field
from pymongo.errors import DuplicateKeyError

from shophand.backend.changes import Approved, Line, Preview, Written
from shophand.backend.contract import Caller
from shophand.clock import derived_id, now
from shophand.errors import Refusal
from shophand.settings import section as settings
from shophand.store import Document, Store
from shophand_adapters.builtin.office.applying import once_within
from shophand_adapters.builtin.parts import Part, PerShop
from shophand_packs.ticketing import seating
from shophand_packs.ticketing.backend.house import (
    TABLES,
    Books,
    House,
    as_it_stands,
    buyer_of,
    hold_of,
    new_hold,
)
from shophand_packs.ticketing.contract import Hold, HoldId, HoldSeats, Purchases, SeatHolds, Section

_MOST_TRIES = 50
_KEPT_AFTERWARDS = timedelta(days=1)


class HoldOptions(settings.Section):
    minutes: float = Field(default=10, gt=0, le=24 * 60)
    """How long a hold lasts."""


class _Queue:
    """Only for speed. A crowd in one process would all pick the same best seats, and all but one try again.

    So they pick in turn, and share any reading of the seats that was begun after they came.
    """

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.readings = 0
        self.taken: set[str] | None = None


class BuiltinHolds(SeatHolds):
    def __init__(self, store: Store, options: PerShop[HoldOptions]) -> None:
        self._store = store
        self._options = options
        self._queues: WeakValueDictionary[tuple[str, str, str], _Queue] = WeakValueDictionary()

    async def hold(self, caller: Caller, request: HoldSeats) -> Hold:
        if not caller.idempotency_key:
            raise Refusal("invalid_input", "idempotency_key: a hold needs one")
        books, buyer = Books(self._store, caller.shop), buyer_of(caller)
        id = derived_id(buyer, caller.idempotency_key)
        for _ in range(_MOST_TRIES):
            if earlier := await books.holds.find_one(books.key(id)):
                return hold_of(earlier)
            house = await books.house(request.show)
            places = _places(house, buyer, await books.of_buyer(house, buyer), request)
            try:
                return await self._take(books, house, request, id, buyer, places)
            except DuplicateKeyError:
                ran_out = {"event": house.id, "state": "held", "until": {"$lte": now()}}
                await books.holds.update_many(ran_out, _ended("expired"))
        raise Refusal("busy", "Others took those seats first, and nothing is held. Try again.")

    async def _take(
        self, books: Books, house: House, request: HoldSeats, id: str, buyer: str, places: list[str]
    ) -> Hold:
        queue = self._queues.setdefault((books.shop, house.id, request.section), _Queue())
        readings_before = queue.readings
        async with queue.turn:
            if queue.taken is None or queue.readings == readings_before:
                queue.readings, queue.taken = queue.readings + 1, None
                queue.taken = await books.taken(house, request.section)
            taken = queue.taken
            section = as_it_stands(house.section(request.section), taken)
            lasts = timedelta(minutes=self._options.of(books.shop).minutes)
            hold = Hold(
                id=id,
                show=house.show,
                section=section.name,
                seats=_choose(section, request),
                price=section.price,
                state="held",
                until=min(now() + lasts, house.starts),
            )
            document = books.key(id) | new_hold(hold, section.id, buyer, places, now())
            queue.taken = None  # If the insert fails, the reading is out of date.
            await books.holds.insert(document)
            queue.taken = taken.union(document["seat_keys"])
        return hold

    async def release(self, caller: Caller, request: HoldId) -> Hold:
        books = Books(self._store, caller.shop)
        held = books.key(request.hold) | {"buyer": buyer_of(caller), "state": "held"}
        await books.holds.update_one(held, _ended("released"))
        hold = hold_of(await books.own_hold(caller, request.hold))
        if hold.state == "bought":
            raise Refusal("already_bought", "These seats are bought. Tell them to ask the box office.")
        return hold


def _places(house: House, buyer: str, own: list[Document], request: HoldSeats) -> list[str]:
    """The buyer's lowest free places under the cap, so that two requests that race ask for the same one."""
    used = {place for hold in own for place in hold["places"]}
    wanted = request.quantity or len(request.seats)
    if len(used) + wanted > house.cap:
        raise Refusal(
            "ticket_cap",
            f"One person may have {house.cap} seats for this event, counting holds and tickets: "
            f"{len(used)} are in use, so {max(house.cap - len(used), 0)} more can be held. "
            "Offer fewer seats, or to release a hold.",
        )
    return [place for n in range(house.cap) if (place := f"{buyer}/{n}") not in used][:wanted]


def _ended(state: str) -> Document:
    return {"$set": {"state": state, "drop_at": now() + _KEPT_AFTERWARDS}, "$unset": {"live": True}}


def _choose(section: Section, request: HoldSeats) -> list[str]:
    if request.quantity is None:
        marks = seating.seats(section.rows)
        if unknown := [seat for seat in request.seats if seat not in marks]:
            raise Refusal("no_such_seat", f"This section has no seat {unknown[0]}. Offer the seat map.")
        if gone := [seat for seat in request.seats if marks[seat] != seating.FREE]:
            raise Refusal("seat_taken", f"Not free: {', '.join(gone)}. Nothing is held. Offer the seat map.")
        return [seat for seat in marks if seat in request.seats]
    if best := seating.best_together(section.rows, request.quantity):
        return best
    if most := seating.most_together(section.rows):
        raise Refusal(
            "not_together",
            f"This section has at most {most} seats together. Offer another section, or to sit apart.",
        )
    raise Refusal("sold_out", "This section has no free seat now. Offer another section or event.")


class BuiltinPurchases(Purchases):
    """Records the sale. It takes no payment."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def preview(self, caller: Caller, request: HoldId) -> Preview:
        hold = hold_of(await Books(self._store, caller.shop).own_hold(caller, request.hold))
        _require_held(hold)
        line = Line(
            target=f"ticket_hold:{hold.id}",
            field="status",
            label=f"{hold.section}: {', '.join(hold.seats)}",
            before="held",
            after="bought",
            charge=hold.total,
        )
        return Preview(
            title=f"Tickets for {hold.show.title}, {hold.show.starts:%Y-%m-%d %H:%M}",
            lines=[line],
            note=f"{len(hold.seats)} × {hold.price.all_in.format()}, with all fees.",
            idempotent=True,
        )

    async def apply(self, caller: Caller, request: Approved[HoldId]) -> Written:
        async def sell(store: Store) -> Written:
            books = Books(store, caller.shop)
            hold = hold_of(await books.own_hold(caller, request.request.hold))
            _require_held(hold)
            # If it has ended since that read, this write conflicts and the transaction runs again.
            await books.holds.update_one(
                books.key(hold.id), {"$set": {"state": "bought", "bought_at": now()}}
            )
            return Written()

        return await once_within(self._store, caller, sell)


def _require_held(hold: Hold) -> None:
    if hold.state == "bought":
        raise Refusal("already_bought", "These seats are bought already. Offer to show the tickets.")
    if hold.state != "held":
        why = "has run out" if hold.state == "expired" else "was released"
        raise Refusal(f"hold_{hold.state}", f"The hold {why}, and nothing was charged. Hold seats again.")


HOLDING = Part(SeatHolds, BuiltinHolds, HoldOptions, TABLES)
BUYING = Part(Purchases, lambda store, _: BuiltinPurchases(store), tables=TABLES)
