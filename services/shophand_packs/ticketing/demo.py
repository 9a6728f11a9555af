"""A small season of invented events, dated from today, each with a history of sales."""

import random
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from shophand.clock import now
from shophand.money import Money
from shophand.packs import Seed
from shophand.store import Document, Store
from shophand_packs.ticketing import seating
from shophand_packs.ticketing.backend.house import TABLES, Books, House, new_hold
from shophand_packs.ticketing.contract import Fee, Hold, Price, Row, Section

_ROW = "oooo oooooo oooo"
_SECTIONS = (("Stalls", 60, "ABCDEF", 1), ("Balcony", 30, "ABCD", 2))
"""Name, face value, rows, and how many at the back are withheld."""


@dataclass(frozen=True)
class _Billing:
    id: str
    title: str
    genre: str
    venue: str
    in_days: int
    cap: int
    sold: float
    """The share of its pairs of seats."""
    selling_days: int


_SEASON = (
    _Billing("lanterns", "The Paper Lanterns", "Rock concert", "Harbour Hall", 12, 6, 0.45, 14),
    _Billing("quartet", "Midnight Quartet", "Jazz concert", "The Glasshouse", 20, 4, 0.2, 60),
    _Billing("tempest", "The Tempest", "Theatre play", "Old Mill Playhouse", 35, 8, 0.3, 21),
    _Billing("okafor", "Nell Okafor Live", "Comedy", "Harbour Hall", 5, 4, 1, 10),
    _Billing("gala", "Founders Gala", "Classical concert", "The Glasshouse", -3, 6, 0.8, 30),
)


def _section(name: str, dollars: int, labels: str, withheld: int) -> Section:
    face, kept_back = Money.of(dollars, "USD"), labels[-withheld:]
    fees = [
        Fee(name="Booking fee", amount=face * Decimal("0.12")),
        Fee(name="Venue levy", amount=Money.of("2.50", "USD")),
    ]
    rows = [Row(label=it, plan=_ROW.replace("o", "w") if it in kept_back else _ROW) for it in labels]
    return Section(id=name.lower(), name=name, price=Price(face=face, fees=fees), rows=rows)


def _tickets(books: Books, house: House, billing: _Billing) -> list[Document]:
    dice, last, sold = random.Random(billing.id), min(now(), house.starts), []
    for section in house.sections:
        free = [seat for seat, mark in seating.seats(section.rows).items() if mark == seating.FREE]
        pairs = [free[at : at + 2] for at in range(0, len(free), 2)]
        for pair in dice.sample(pairs, round(len(pairs) * billing.sold)):
            id = f"{house.id}-{section.id}-{pair[0]}"
            when = last - timedelta(days=dice.randrange(billing.selling_days), hours=1)
            bought = {"section": section.name, "seats": pair, "price": section.price, "state": "bought"}
            hold = Hold.model_validate({"id": id, "show": house.show, "until": when, **bought})
            document = new_hold(hold, section.id, id, [f"{id}/0", f"{id}/1"], when)
            sold.append(books.key(id) | document | {"bought_at": when})
    return sold


async def seed(store: Store, shop: str) -> None:
    """An event is left as it is until it has begun. Then it is put on again, with none of its old tickets."""
    await store.prepare(*TABLES)
    books = Books(store, shop)
    evening = now().replace(hour=19, minute=30, second=0, microsecond=0)
    for billing in _SEASON:
        still_right = {"starts": {"$gt": now()}} if billing.in_days > 0 else {}
        if await books.shows.count(books.key(billing.id) | still_right):
            continue
        house = House(
            id=billing.id,
            title=billing.title,
            genre=billing.genre,
            venue=billing.venue,
            cap=billing.cap,
            starts=evening + timedelta(days=billing.in_days),
            sections=[_section(*section) for section in _SECTIONS],
        )
        await books.holds.delete({"event": house.id})
        await books.holds.insert(*_tickets(books, house, billing))
        await books.put(house)


SEASON = Seed(seed)
