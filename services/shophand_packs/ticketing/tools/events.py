"""Finding events and showing their seats."""

from datetime import date
from typing import Annotated, Any

from babel import dates
from pydantic import Field

from shophand.errors import Refusal
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Mention, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.merchant.writing import Pen, today
from shophand_agent.tools import EVERYONE, SHOPPER, Args, Presentation, Toolkit, tool
from shophand_agent.words import Line
from shophand_packs.ticketing import seating
from shophand_packs.ticketing.cards import Billing, EventsCard, EventTile, SeatMapCard, SeatPrice, SectionMap
from shophand_packs.ticketing.contract import BoxOffice, Price, Quantity, Show, ShowId, ShowQuery, Shows

EVENT = Kind("e", "event")
SECTION = Kind("sc", "section")
EventRef = Annotated[Ref, RefTo(EVENT)]
SectionRef = Annotated[Ref, RefTo(SECTION)]

_SEARCHING = Line("Looking for events", "Ищу мероприятия")


class Search(Args):
    query: str = Field(default="", max_length=200)
    """An act, a genre or a venue. Leave out for everything."""
    first: date | None = None
    last: date | None = None


class ShowEvents(Search, Presentation):
    pass


class Seats(Args):
    event: EventRef
    quantity: Quantity = 2
    """How many want to sit together"""


class ShowSeats(Seats, Presentation):
    pass


def billing(turn: ToolContext, show: Show) -> Billing:
    language, local = Pen(turn).language, show.starts.replace(tzinfo=None)
    day = dates.format_skeleton("yMMMEd", local, locale=language)
    when = f"{day}, {dates.format_time(local, 'short', locale=language)}"
    return Billing(ref=turn.refs.issue(EVENT(show.id)), title=show.title, venue=show.venue, when=when)


def seat_price(price: Price) -> SeatPrice:
    return SeatPrice(all_in=price.all_in, face=price.face, fees=price.fees)


def outline(show: Show) -> dict[str, Any]:
    return {"ref": EVENT(show.id), "title": show.title, "starts": f"{show.starts:%a %Y-%m-%d %H:%M}"}


async def _search(turn: ToolContext, args: Search) -> tuple[Shows, Result]:
    if args.first and args.last and args.last < args.first:
        raise Refusal("bad_dates", "last is before first. Ask which dates are meant.")
    if args.last and args.last < today(turn) and turn.actor.role == "shopper":
        raise Refusal(
            "bad_dates", f"Those dates are past: today is {today(turn)}. Ask which dates are meant."
        )
    found = await turn.call(BoxOffice.find, ShowQuery(query=args.query, first=args.first, last=args.last))
    events = [
        outline(it.show) | {"genre": it.show.genre, "venue": it.show.venue, "from": it.lowest or "sold out"}
        for it in found.coming
    ]
    data = {"events": events, "more": found.more or None, "past": [outline(it) for it in found.past] or None}
    return found, Result(
        data, None if events else "Nothing that is coming fits. Offer other dates or events."
    )


@tool(roles=EVERYONE, needs=("ticketing",), progress=_SEARCHING)
async def find_events(turn: ToolContext, args: Search) -> Result:
    """Find events by words and dates, without showing them. Prices include all fees."""
    return (await _search(turn, args))[1]


@tool(roles=SHOPPER, needs=("ticketing",), progress=_SEARCHING)
async def present_events(turn: ToolContext, args: ShowEvents) -> Result:
    """Find events and show them, in the order of the result."""
    found, told = await _search(turn, args)
    tiles = [EventTile(**dict(billing(turn, it.show)), lowest=it.lowest) for it in found.coming]
    card = EventsCard(events=tiles) if tiles else None
    return Result(told.data, told.note, card, settled=bool(tiles) and not found.past)


async def _seats(turn: ToolContext, args: Seats) -> tuple[SeatMapCard, dict[str, Any]]:
    found = await turn.call(BoxOffice.seat_map, ShowId(show=args.event.id))
    mentions: list[Mention] = [SECTION(found.show.id, it.id) for it in found.sections]
    maps = [
        SectionMap(
            ref=turn.refs.issue(mention),
            name=it.name,
            price=seat_price(it.price),
            free=seating.count(it.rows, seating.FREE),
            rows=it.rows,
            best=seating.best_together(it.rows, args.quantity),
        )
        for mention, it in zip(mentions, found.sections, strict=True)
    ]
    sections = [
        {
            "ref": mention,
            "name": it.name,
            "each": it.price.all_in,
            "of_which_fees": it.price.all_in - it.price.face,
        }
        | {"free": it.free, "most_together": seating.most_together(it.rows), "best": " ".join(it.best)}
        for mention, it in zip(mentions, maps, strict=True)
    ]
    limits = {"cap": found.show.cap, "allowance": found.allowance}
    card = SeatMapCard(event=billing(turn, found.show), sections=maps, **limits)
    return card, outline(found.show) | limits | {"sections": sections}


@tool(roles=SHOPPER, needs=("ticketing",), progress=Line("Checking seats", "Смотрю места"))
async def get_seats(turn: ToolContext, args: Seats) -> Result:
    """An event's sections: all-in prices, free seats, the best together, and how many more this person may
    hold (`allowance`)."""
    return Result((await _seats(turn, args))[1])


@tool(roles=SHOPPER, needs=("ticketing",), button=True)
async def present_seat_map(turn: ToolContext, args: ShowSeats) -> Result:
    """The same as a map, on which the shopper can pick seats and hold them."""
    card, data = await _seats(turn, args)
    possible = any(section.best for section in card.sections) and args.quantity <= card.allowance
    note = None if possible else "They cannot have that many together. Say why, and what they can have."
    return Result(data, note, card, slot=args.event.text, settled=possible)


EVENTS = Toolkit([find_events, present_events, get_seats, present_seat_map])
