"""Searching, showing, quoting, booking and cancelling."""

import asyncio
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any

from pydantic import Field

from shophand.backend.contract import Nothing
from shophand.cards import Button
from shophand.fencing import clean
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Mention, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING, stage
from shophand_agent.tools import SHOPPER, Args, Presentation, tool
from shophand_agent.words import Line
from shophand_packs.travel import contract
from shophand_packs.travel.cards import TripsCard, TripTile
from shophand_packs.travel.contract import Bookings, Item, ItemId, ItemIds, Place, Travel, Travellers

STAY, FLIGHT = Kind("h", "stay"), Kind("f", "flight")
QUOTE, BOOKING = Kind("q", "quote"), Kind("bk", "booking")

BOOK = Line("Book", "Забронировать")
_GET_QUOTE = Line("Get a quote", "Рассчитать цену")
_CANCEL = Line("Cancel booking", "Отменить бронь")
_CHANGED = (
    "The card shows how things stand now, which differs from what you saw. Say what changed. "
    "Get a new quote for what is expired or repriced, and search again for what is sold out."
)


class SearchStays(Args):
    city: Place
    check_in: date
    check_out: date
    travellers: Travellers = 1


class SearchFlights(Args):
    origin: Place
    """A city or an airport's code"""
    destination: Place
    day: date
    travellers: Travellers = 1


class Pick(Args):
    ref: Annotated[Ref, RefTo(STAY, FLIGHT, QUOTE, BOOKING)]
    reason: str | None = None
    """Why it suits, in a dozen words. No prices or terms."""


Picks = Annotated[list[Pick], Field(min_length=1, max_length=contract.MAX_ITEMS)]


class PresentTrips(Presentation):
    trips: Picks


class GetQuote(Args):
    trips: list[Annotated[Ref, RefTo(STAY, FLIGHT, QUOTE)]] = Field(
        min_length=1, max_length=contract.MAX_BOOKED_AT_ONCE
    )


class BookTrip(Args):
    quotes: list[Annotated[Ref, RefTo(QUOTE)]] = Field(min_length=1, max_length=contract.MAX_BOOKED_AT_ONCE)


class CancelBooking(Args):
    booking: Annotated[Ref, RefTo(BOOKING)]


def _standing(item: Item) -> str:
    return f"{item.total}, {item.status}"


def _mention(item: Item) -> Mention:
    offer = STAY if item.kind == "stay" else FLIGHT
    kind = BOOKING if item.status in ("booked", "cancelled") else QUOTE if item.quoted else offer
    return kind(item.id, seen=_standing(item))


def _told(item: Item) -> dict[str, Any]:
    times = {"starts": f"{item.starts:%a %Y-%m-%d %H:%M}", "ends": f"{item.ends:%a %Y-%m-%d %H:%M}"}
    quoted = item.quoted if item.quoted != item.total else None
    return {"ref": _mention(item), **dict(item), **times, "id": None, "kind": None, "quoted": quoted}


def _found(items: Sequence[Item]) -> Result:
    note = None if items else "Nothing is free then. Say so, and offer other dates."
    return Result({"trips": [_told(item) for item in items]}, note)


def tile(turn: ToolContext, item: Item, reason: str | None = None) -> TripTile:
    ref, locale = turn.refs.issue(_mention(item)), turn.request.locale
    requote = Button(label=_GET_QUOTE.say(locale), tool="get_quote", input={"trips": [ref]})
    buttons = dict.fromkeys(("offered", "expired", "repriced"), requote) | {
        "quoted": Button(label=BOOK.say(locale), tool="book_trip", input={"quotes": [ref]}),
        "booked": Button(label=_CANCEL.say(locale), tool="cancel_booking", input={"booking": ref}),
    }
    button = buttons.get(item.status)
    return TripTile(
        **item.model_dump(exclude={"id", "title", "place", "detail"}),
        title=clean(item.title, 120),
        place=clean(item.place, 120),
        detail=clean(item.detail, 300),
        ref=ref,
        reason=reason and clean(reason, 200),
        button=button if button and button.tool in turn.tools else None,
    )


async def read_again(turn: ToolContext, picks: Sequence[Pick]) -> list[tuple[Pick, Item]]:
    once = {pick.ref.id: pick for pick in picks}
    found = await turn.call(Travel.recheck, ItemIds(ids=list(once)))
    return list(zip(once.values(), found.items, strict=True))


def on_screen(turn: ToolContext, shown: Sequence[tuple[Pick | None, Item]]) -> Result:
    """Tells the model what is where, counting hotels and flights apart too, and what has changed."""
    places = []
    for position, (pick, item) in enumerate(shown, start=1):
        nth = sum(other.kind == item.kind for _, other in shown[:position])
        was = turn.seen(pick.ref) if pick else None
        changed = {"changed_from": was} if was not in (None, _standing(item)) else {}
        place = {"position": position, "hotel" if item.kind == "stay" else "flight": nth}
        told = _told(item) | ({"terms": None, "detail": None} if pick and not changed else {})
        places.append(place | told | changed)
    settled = not any("changed_from" in place for place in places)
    card = TripsCard(trips=[tile(turn, item, pick.reason if pick else None) for pick, item in shown])
    return Result({"on_card": places}, None if settled else _CHANGED, card, settled=settled)


@tool(roles=SHOPPER, needs=("travel",), progress=Line("Looking for stays: {city}", "Ищу жильё: {city}"))
async def search_stays(turn: ToolContext, args: SearchStays) -> Result:
    """Stays that are free on these dates, cheapest first. Totals are for everyone and every night."""
    return _found((await turn.call(Travel.search_stays, contract.StaySearch(**dict(args)))).items)


@tool(roles=SHOPPER, needs=("travel",), progress=Line("Looking for flights", "Ищу рейсы"))
async def search_flights(turn: ToolContext, args: SearchFlights) -> Result:
    """One-way flights on a day, in local times. A return is a second search."""
    return _found((await turn.call(Travel.search_flights, contract.FlightSearch(**dict(args)))).items)


@tool(roles=SHOPPER, needs=("travel",))
async def present_trips(turn: ToolContext, args: PresentTrips) -> Result:
    """Show stays, flights or bookings to choose from. The shop fills in today's price and the terms."""
    return on_screen(turn, await read_again(turn, args.trips))


@tool(roles=SHOPPER, needs=("travel",), button=True, progress=Line("Checking the price", "Проверяю цену"))
async def get_quote(turn: ToolContext, args: GetQuote) -> Result:
    """Get and show a quote for each stay or flight, or renew a quote. It expires, and reserves nothing."""
    refs = list(dict.fromkeys(args.trips))
    quotes = await asyncio.gather(*(turn.call(Travel.quote, ItemId(id=ref.id)) for ref in refs))
    result = on_screen(turn, [(None, quote) for quote in quotes])
    before = [(turn.seen(ref) or "").partition(",")[0] for ref in refs]
    if any(was not in ("", str(quote.total)) for was, quote in zip(before, quotes, strict=True)):
        return Result(result.data, "A price differs from what you saw. Say so before booking.", result.card)
    return result


@tool(roles=SHOPPER, writes=True, needs=("travel_bookings",), signed_in=True, button=True, progress=STAGING)
async def book_trip(turn: ToolContext, args: BookTrip) -> Result:
    """Stage the booking of these quotes, all or none. The traveller confirms on the card."""
    return await stage(turn, contract.BOOKING, contract.Book(quotes=[ref.id for ref in args.quotes]))


@tool(roles=SHOPPER, needs=("travel_bookings",), signed_in=True)
async def find_bookings(turn: ToolContext, args: Args) -> Result:
    """This person's bookings, newest first."""
    return Result({"trips": [_told(item) for item in (await turn.call(Bookings.find, Nothing())).items]})


@tool(roles=SHOPPER, writes=True, needs=("travel_bookings",), signed_in=True, button=True, progress=STAGING)
async def cancel_booking(turn: ToolContext, args: CancelBooking) -> Result:
    """Stage a cancellation. The shop works out the refund, and the traveller confirms on the card."""
    return await stage(turn, contract.CANCELLATION, ItemId(id=args.booking.id))
