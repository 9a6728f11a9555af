"""The pack's cards in a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from shophand_cli.cards import draws
from shophand_cli.terminal import plain, table
from shophand_packs.ticketing import seating
from shophand_packs.ticketing.cards import Billing, EventsCard, HoldsCard, SeatMapCard, SeatPrice

_SYMBOLS = str.maketrans({seating.FREE: "○", seating.TAKEN: "·", seating.YOURS: "●"})


def _heading(event: Billing) -> RenderableType:
    return plain(event.title, "bold") + plain(f" · {event.venue} · {event.when}", "dim")


def _each(price: SeatPrice) -> str:
    parts = [price.face.format(), *(f"{fee.amount.format()} {fee.name}" for fee in price.fees)]
    return f"{price.all_in.format()} each ({' + '.join(parts)})"


@draws(EventsCard)
def events(card: EventsCard) -> Iterator[RenderableType]:
    rows = [
        (position, it.title, it.venue, it.when, it.lowest.format() if it.lowest else "Sold out")
        for position, it in enumerate(card.events, 1)
    ]
    yield table(["#", "Event", "Venue", "When", "From, with fees"], rows, right=["From, with fees"])


@draws(SeatMapCard)
def seat_map(card: SeatMapCard) -> Iterator[RenderableType]:
    yield _heading(card.event)
    for section in card.sections:
        yield plain(f"{section.name}: {section.free} free, {_each(section.price)}")
        yield from (plain(f"{row.label:>3} {row.plan.translate(_SYMBOLS)}") for row in section.rows)
        if section.best:
            yield plain(f"Best together: {', '.join(section.best)}", "dim")
    yield plain(f"○ free  ● yours. Seats count from 1 on the left. At most {card.cap} a person.", "dim")


@draws(HoldsCard)
def holds(card: HoldsCard) -> Iterator[RenderableType]:
    for hold in card.holds:
        until = f" until {hold.until.astimezone():%H:%M}" if hold.state == "held" else ""
        yield _heading(hold.event)
        yield plain(f"{hold.section} {', '.join(hold.seats)}: {hold.total.format()}, {hold.state}{until}")
        yield plain(_each(hold.price), "dim")
