"""A trip by day. The model picks the items; the server puts each on its day and adds them up."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations, groupby

from pydantic import Field

from shophand.cards import Button
from shophand.errors import Refusal
from shophand.fencing import clean
from shophand.money import Money
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.tools import SHOPPER, Args, Presentation, tool
from shophand_agent.words import Line
from shophand_packs.travel.cards import Day, Entry, ItineraryCard, TripTile
from shophand_packs.travel.contract import MAX_BOOKED_AT_ONCE
from shophand_packs.travel.tools.trips import BOOK, Picks, on_screen, read_again, tile

_CLASH = Line("{one} and {other} overlap.", "{one} и {other} пересекаются по времени.")
_NO_BED = Line("No stay for the night of {day}.", "Нет жилья на ночь {day}.")
_QUOTE_ALL = Line("Get quotes for all", "Рассчитать всё")


class Idea(Args):
    day: date
    text: str = Field(min_length=1, max_length=200)


class PresentItinerary(Presentation):
    title: str | None = None
    trips: Picks
    """What was chosen, not the alternatives"""
    ideas: list[Idea] = Field(default_factory=list, max_length=30)
    """Your own suggestions for things to do"""


def _days(tiles: Sequence[TripTile], ideas: Sequence[Idea]) -> list[Day]:
    timed = []
    for trip in tiles:
        is_stay = trip.kind == "stay"
        start = Entry(what="check_in" if is_stay else "flight", text=trip.title, trip=trip)
        # A room is ready from its hour on, so one checks in after the flight that brings one there.
        arrivals = [it.ends for it in tiles if is_stay and it.kind == "flight" and _same_day(it, trip)]
        timed.append((max([trip.starts, *arrivals]), trip.starts, start))
        if is_stay:
            leaving = [
                it.starts for it in tiles if it.kind == "flight" and it.starts.date() == trip.ends.date()
            ]
            timed.append((min([trip.ends, *leaving]), trip.ends, Entry(what="check_out", text=trip.title)))
    timed.sort(key=lambda it: (it[0], it[2].what != "check_out"))
    dated = [(at.date(), entry.model_copy(update={"time": f"{at:%H:%M}"})) for _, at, entry in timed]
    dated += [(idea.day, Entry(what="idea", text=clean(idea.text))) for idea in ideas]
    by_day = groupby(sorted(dated, key=lambda it: it[0]), key=lambda it: it[0])
    return [Day(day=day, entries=[entry for _, entry in entries]) for day, entries in by_day]


def _same_day(flight: TripTile, stay: TripTile) -> bool:
    return flight.ends.date() == stay.starts.date()


def _warnings(locale: str, tiles: Sequence[TripTile]) -> Iterator[str]:
    for one, other in combinations(tiles, 2):
        if one.kind == other.kind and one.starts < other.ends and other.starts < one.ends:
            yield _CLASH.say(locale, one=one.title, other=other.title)
    if stays := [it for it in tiles if it.kind == "stay"]:
        first, last = min(it.ends if it.kind == "flight" else it.starts for it in tiles), tiles[-1].starts
        nights = (first.date() + timedelta(n) for n in range((last.date() - first.date()).days))
        bare = [day for day in nights if not any(it.starts.date() <= day < it.ends.date() for it in stays)]
        yield from (_NO_BED.say(locale, day=day) for day in bare[:3])


def _button(turn: ToolContext, tiles: Sequence[TripTile]) -> Button | None:
    unbooked, locale = [it for it in tiles if it.status != "booked"], turn.request.locale
    refs = [it.ref for it in unbooked]
    if not 1 < len(refs) <= MAX_BOOKED_AT_ONCE:
        return None
    if all(it.status == "quoted" for it in unbooked) and "book_trip" in turn.tools:
        return Button(label=BOOK.say(locale), tool="book_trip", input={"quotes": refs})
    return Button(label=_QUOTE_ALL.say(locale), tool="get_quote", input={"trips": refs})


@tool(roles=SHOPPER, needs=("travel",))
async def present_itinerary(turn: ToolContext, args: PresentItinerary) -> Result:
    """Show a trip day by day. The shop rechecks each item, and fills in days, times, terms and the total."""
    shown = sorted(await read_again(turn, args.trips), key=lambda it: it[1].starts)
    first, last = shown[0][1].starts.date(), max(item.ends.date() for _, item in shown)
    if stray := [idea.day for idea in args.ideas if not first <= idea.day <= last]:
        raise Refusal("bad_dates", f"ideas: {stray[0]} is outside the trip. Use days from {first} to {last}.")
    tiles = [tile(turn, item, pick.reason) for pick, item in shown]
    live = [it for it in tiles if it.status not in ("sold_out", "cancelled")]
    currencies = dict.fromkeys(it.total.currency for it in live)
    card = ItineraryCard(
        title=args.title and clean(args.title, 80),
        days=_days(tiles, args.ideas),
        totals=[Money.total((it.total for it in live if it.total.currency == c), c) for c in currencies],
        warnings=list(_warnings(turn.request.locale, live)),
        button=_button(turn, live),
    )
    result = on_screen(turn, shown)
    data = {**(result.data or {}), "totals": card.totals, "warnings": card.warnings or None}
    return replace(result, data=data, card=card, settled=result.settled and not card.warnings)
