"""Occupancy and nightly rates, for staff."""

from datetime import date

from shophand.backend.changes import Approved, Facts, Line, Preview, Written
from shophand.backend.contract import Caller
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.builtin.office.applying import RECEIPTS, once_within, require_unmoved
from shophand_adapters.builtin.parts import Part
from shophand_packs.repricing import SetAmounts, require_own_staff
from shophand_packs.travel.builtin.inventory import Inventory, Slot, check_day, days_from
from shophand_packs.travel.contract import Hotel, Hotels, Night, NightsQuery, Rates

MAX_RANGE = 92
_MAX_HOTELS = 50


def _target(slot: Slot) -> str:
    return f"night:{slot.service.key}:{slot.day}"


async def _slots(inventory: Inventory, request: SetAmounts) -> list[Slot]:
    hotels, wanted = {it.key: it for it in await inventory.services("stay")}, []
    for item in request.items:
        try:
            _, key, night = item.target.split(":")
            hotel, day = hotels[key], date.fromisoformat(night)
        except (KeyError, ValueError):
            raise Refusal("not_found", "There is no such hotel. Look at the occupancy again.") from None
        check_day("night", day, hotel.origin.today())
        if item.amount.currency != hotel.rate.currency:
            raise Refusal("invalid_input", f"amount: {hotel.title} sells in {hotel.rate.currency}")
        wanted.append((hotel, day))
    return await inventory.slots(wanted)


class BuiltinRates(Rates):
    def __init__(self, store: Store, _options: object) -> None:
        self._store = store

    async def nights(self, caller: Caller, request: NightsQuery) -> Hotels:
        require_own_staff(caller, "sales", "prices")
        count = (request.last - request.first).days + 1
        if not 1 <= count <= MAX_RANGE:
            raise Refusal(
                "bad_dates",
                f"first to last must be 1 to {MAX_RANGE} nights, in that order. Ask which are meant.",
            )
        inventory = Inventory(self._store, caller.shop)
        services = await inventory.services("stay", request.hotels)
        if len(services) > _MAX_HOTELS:
            raise Refusal("too_large", f"The built-in shop reports on at most {_MAX_HOTELS} hotels.")
        hotels = {it.key: Hotel(id=it.key, name=it.title, city=it.origin.name, nights=[]) for it in services}
        for slot in await inventory.slots(
            (it, day) for it in services for day in days_from(request.first, count)
        ):
            rooms = slot.service.capacity
            night = Night(day=slot.day, target=_target(slot), rooms=rooms, sold=slot.sold, rate=slot.rate)
            hotels[slot.service.key].nights.append(night)
        return Hotels(hotels=list(hotels.values()))

    async def preview(self, caller: Caller, request: SetAmounts) -> Preview:
        require_own_staff(caller, "prices")
        slots = await _slots(Inventory(self._store, caller.shop), request)
        lines = [
            Line(
                target=_target(slot),
                field="price",
                label=f"{slot.service.title}, {slot.day:%a %Y-%m-%d}",
                before=slot.rate,
                after=item.amount,
                facts=Facts(floor=slot.service.floor, units=slot.left),
            )
            for slot, item in zip(slots, request.items, strict=True)
        ]
        names, days = dict.fromkeys(it.service.title for it in slots), [it.day for it in slots]
        return Preview(
            title=f"Rates of {', '.join(names)}, {min(days)} to {max(days)}",
            lines=lines,
            note=f"Unsold room nights affected: {sum(it.left for it in slots):,}. Bookings keep their price.",
            idempotent=True,
        )

    async def apply(self, caller: Caller, approved: Approved[SetAmounts]) -> Written:
        async def write(within: Store) -> Written:
            inventory, lines = Inventory(within, caller.shop), {it.target: it for it in approved.lines}
            slots = await _slots(inventory, approved.request)
            for slot in slots:
                require_unmoved(lines[_target(slot)], slot.rate)
            await inventory.set_rates(zip(slots, (it.amount for it in approved.request.items), strict=True))
            return Written()

        return await once_within(self._store, caller, write)


PART = Part(Rates, BuiltinRates, tables=[RECEIPTS])
