"""Booking quotes, and cancelling under the terms that were booked."""

from datetime import date

from pydantic import AwareDatetime, BaseModel

from shophand.backend.changes import Approved, Line, Preview, Written
from shophand.backend.contract import Caller, Nothing
from shophand.changes.staleness import stale_lines
from shophand.clock import derived_id, now
from shophand.erasure.tombstones import aliased
from shophand.errors import Refusal
from shophand.money import Money
from shophand.packs import Forgetting
from shophand.store import Store, Table, index
from shophand_adapters.builtin.office.applying import RECEIPTS, once_within
from shophand_adapters.builtin.parts import Part
from shophand_packs.travel.builtin import quotes
from shophand_packs.travel.builtin.inventory import Inventory, Offer, Service
from shophand_packs.travel.contract import Book, Bookings, Item, ItemId, Items

BOOKINGS = Table("travel_bookings", [index("shop", "person", "-made")])
PREFIX = "booking:"


class Booking(BaseModel):
    item: Item
    service: Service
    first: date
    nights: int
    free_until: AwareDatetime | None
    late_fee: Money

    @property
    def offer(self) -> Offer:
        return Offer(self.service, self.first, self.nights, self.item.travellers)

    @property
    def label(self) -> str:
        days = " to ".join(dict.fromkeys(f"{it:%Y-%m-%d}" for it in (self.item.starts, self.item.ends)))
        return f"{self.item.title}, {self.item.place}, {days}, for {self.item.travellers}"


def _key(caller: Caller, booking_id: str) -> dict[str, str]:
    return {"_id": f"{caller.shop}/{booking_id}", "person": caller.actor.person}


async def own_booking(store: Store, caller: Caller, booking_id: str) -> Booking:
    if found := await store.of(BOOKINGS, caller.shop).find_one(_key(caller, booking_id)):
        return Booking.model_validate(found)
    raise Refusal("not_found", "This person has no such booking. Look their bookings up.")


async def _draft(store: Store, caller: Caller, quote_id: str) -> Booking:
    """The booking that a quote would become now. One person books one quote once. Raises `Refusal`."""
    code = derived_id(caller.shop, caller.actor.person, quote_id)
    if await store.of(BOOKINGS, caller.shop).count(_key(caller, PREFIX + code)):
        raise Refusal("already_booked", "That quote has been used already. Look their bookings up.")
    priced = await quotes.recheck(Inventory(store, caller.shop), quote_id)
    if priced.item.status != "quoted":
        raise quotes.unbookable(priced.item)
    booked = {"id": PREFIX + code, "number": code[:8].upper(), "status": "booked"}
    return Booking(
        item=priced.item.model_copy(update=booked | {"quoted": None, "expires_at": None}),
        service=priced.offer.service,
        first=priced.offer.first,
        nights=priced.offer.nights,
        free_until=priced.free_until,
        late_fee=priced.late_fee,
    )


def _booking_lines(booking: Booking) -> list[Line]:
    item = booking.item
    return [
        Line(target=item.id, field="status", label=booking.label, after="booked", charge=item.total),
        Line(target=item.id, field="cancellation", label=item.title, after=item.terms),
    ]


def _cancelling_line(booking: Booking) -> Line:
    item = booking.item
    if item.status != "booked":
        raise Refusal("already_cancelled", "That booking is cancelled already. Tell them so.")
    if item.starts <= now():
        raise Refusal("too_late", "That trip has started, so it cannot be cancelled here. Tell them so.")
    is_free = booking.free_until is not None and now() < booking.free_until
    refund = item.total if is_free else item.total - booking.late_fee
    return Line(
        target=item.id, field="status", label=booking.label, before="booked", after="cancelled", refund=refund
    )


def _require_as_approved(approved: list[Line], fresh: list[Line]) -> None:
    if stale := stale_lines(approved, fresh):
        raise Refusal("stale", stale[0].message)


class BuiltinBookings(Bookings):
    def __init__(self, store: Store, _options: object) -> None:
        self._store = store

    async def find(self, caller: Caller, request: Nothing) -> Items:
        own = {"person": caller.actor.person}
        found = await self._store.of(BOOKINGS, caller.shop).find(own, sort=[("made", -1)], limit=50)
        return Items(items=[it["item"] for it in found])

    async def preview_booking(self, caller: Caller, request: Book) -> Preview:
        drafts = [await _draft(self._store, caller, quote) for quote in dict.fromkeys(request.quotes)]
        return Preview(
            title=f"Book {', '.join(it.item.title for it in drafts)}",
            lines=[line for draft in drafts for line in _booking_lines(draft)],
            note="Price and availability are checked again when you confirm.",
            idempotent=True,
        )

    async def book(self, caller: Caller, approved: Approved[Book]) -> Written:
        async def write(within: Store) -> Written:
            lines = []
            # One after another, so that each is checked against the rooms that the earlier ones took.
            for quote in dict.fromkeys(approved.request.quotes):
                booking = await _draft(within, caller, quote)
                await Inventory(within, caller.shop).sell(booking.offer, booking.offer.units)
                document = _key(caller, booking.item.id) | booking.model_dump(mode="json") | {"made": now()}
                await within.of(BOOKINGS, caller.shop).insert(document)
                lines += _booking_lines(booking)
            _require_as_approved(approved.lines, lines)
            return Written()

        return await once_within(self._store, caller, write)

    async def preview_cancel(self, caller: Caller, request: ItemId) -> Preview:
        booking = await own_booking(self._store, caller, request.id)
        title = f"Cancel booking {booking.item.number}"
        return Preview(
            title=title, lines=[_cancelling_line(booking)], note=booking.item.terms, idempotent=True
        )

    async def cancel(self, caller: Caller, approved: Approved[ItemId]) -> Written:
        async def write(within: Store) -> Written:
            booking = await own_booking(within, caller, approved.request.id)
            _require_as_approved(approved.lines, [_cancelling_line(booking)])
            await Inventory(within, caller.shop).sell(booking.offer, -booking.offer.units)
            cancelled = {"$set": {"item.status": "cancelled"}}
            await within.of(BOOKINGS, caller.shop).update_one(_key(caller, booking.item.id), cancelled)
            return Written()

        return await once_within(self._store, caller, write)


async def _forget(store: Store, shop: str, person: str) -> None:
    """A sale must be kept, so it stays under an alias."""
    await store.of(BOOKINGS, shop).update_many(
        {"person": person}, {"$set": {"person": aliased(shop, person)}}
    )


PART = Part(Bookings, BuiltinBookings, tables=[BOOKINGS, RECEIPTS])
FORGETTING = Forgetting(_forget)
