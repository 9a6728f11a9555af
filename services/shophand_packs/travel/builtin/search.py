"""Dated search, quotes and rechecks."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta

from pydantic import Field

from shophand.backend.contract import Caller
from shophand.errors import Refusal
from shophand.settings.section import Section
from shophand.store import Store
from shophand_adapters.builtin.parts import Part, PerShop
from shophand_packs.travel.builtin import quotes
from shophand_packs.travel.builtin.bookings import PREFIX, own_booking
from shophand_packs.travel.builtin.inventory import DAYS, SERVICES, Inventory, Offer, check_day, check_nights
from shophand_packs.travel.contract import FlightSearch, Item, ItemId, ItemIds, Items, StaySearch, Travel

_MOST_FOUND = 50


class Options(Section):
    quote_seconds: int = Field(default=900, ge=1, le=86_400)


class BuiltinTravel(Travel):
    def __init__(self, store: Store, options: PerShop[Options]) -> None:
        self._store = store
        self._options = options

    async def search_stays(self, caller: Caller, request: StaySearch) -> Items:
        every = await Inventory(self._store, caller.shop).services("stay")
        there = [it for it in every if it.origin.is_called(request.city)]
        if not there:
            raise _unknown("There are no stays in that city", [it.origin.name for it in every])
        nights = (request.check_out - request.check_in).days
        check_day("check_in", request.check_in, there[0].origin.today())
        check_nights(nights)
        free = await self._free(
            caller, [Offer(it, request.check_in, nights, request.travellers) for it in there]
        )
        return Items(items=sorted(free, key=lambda item: item.total.amount)[:_MOST_FOUND])

    async def search_flights(self, caller: Caller, request: FlightSearch) -> Items:
        every = await Inventory(self._store, caller.shop).services("flight")
        leaving = [it for it in every if it.origin.is_called(request.origin)]
        there = [it for it in leaving if it.destination.is_called(request.destination)]
        if not there:
            routes = [f"{it.origin.name} to {it.destination.name}" for it in leaving or every]
            raise _unknown("There is no flight on that route", routes)
        check_day("day", request.day, there[0].origin.today())
        free = await self._free(caller, [Offer(it, request.day, 0, request.travellers) for it in there])
        return Items(items=sorted(free, key=lambda item: item.starts)[:_MOST_FOUND])

    async def quote(self, caller: Caller, request: ItemId) -> Item:
        lasts = timedelta(seconds=self._options.of(caller.shop).quote_seconds)
        return await quotes.new_quote(Inventory(self._store, caller.shop), request.id, lasts)

    async def recheck(self, caller: Caller, request: ItemIds) -> Items:
        async def one(item_id: str) -> Item:
            if item_id.startswith(PREFIX):
                return (await own_booking(self._store, caller, item_id)).item
            return (await quotes.recheck(Inventory(self._store, caller.shop), item_id)).item

        return Items(items=await asyncio.gather(*map(one, request.ids)))

    async def _free(self, caller: Caller, offers: Sequence[Offer]) -> list[Item]:
        priced = await quotes.price(Inventory(self._store, caller.shop), offers)
        return [it.item for it in priced if it.item.status == "offered"]


def _unknown(fault: str, known: Sequence[str]) -> Refusal:
    listed = ", ".join(sorted(set(known))[:30]) or "none yet"
    return Refusal("unknown_place", f"{fault}. We have: {listed}. Offer one of these.")


TRAVEL = Part(Travel, BuiltinTravel, Options, [SERVICES, DAYS])
