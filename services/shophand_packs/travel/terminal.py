"""Travel's cards in a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding

from shophand_cli.cards import draws
from shophand_cli.terminal import plain
from shophand_packs.travel.cards import ItineraryCard, TripsCard, TripTile

_WHAT = {"flight": "Flight", "check_in": "Check in", "check_out": "Check out", "idea": "Idea"}


@draws(TripsCard)
def trips(card: TripsCard) -> Iterator[RenderableType]:
    for position, trip in enumerate(card.trips, start=1):
        yield plain(f"{position}. {trip.title}, {trip.place}", "bold")
        yield from _facts(trip, 3)


@draws(ItineraryCard)
def itinerary(card: ItineraryCard) -> Iterator[RenderableType]:
    yield plain(card.title or "Itinerary", "bold")
    for day in card.days:
        yield plain(f"{day.day:%A %d %B %Y}", "underline")
        for entry in day.entries:
            place = f", {entry.trip.place}" if entry.trip else ""
            yield plain(f"{entry.time or '':5}  {_WHAT[entry.what]}: {entry.text}{place}")
            yield from _facts(entry.trip, 7) if entry.trip else ()
    yield from (plain(warning, "yellow") for warning in card.warnings)
    yield from (plain(f"Total {total.format()}", "bold") for total in card.totals)


def _facts(trip: TripTile, indent: int) -> Iterator[RenderableType]:
    status = "" if trip.status == "offered" else f" · {trip.status.replace('_', ' ')} {trip.number or ''}"
    until = f"until {trip.expires_at:%H:%M} UTC" if trip.status == "quoted" else ""
    times = f"{trip.starts:%a %d %b %H:%M} to {trip.ends:%a %d %b %H:%M}"
    lines = [plain(f"{trip.total.format()} for {trip.travellers}{status}{until}")]
    lines += [plain(it, "dim") for it in (f"{times} · {trip.detail}", trip.terms, trip.reason) if it]
    yield from (Padding.indent(line, indent) for line in lines)
