"""The demo agency: invented hotels and daily flights between London, Lisbon and Porto."""

from datetime import time
from random import Random
from zoneinfo import ZoneInfo

from shophand.money import Money
from shophand.packs import Seed
from shophand.store import Store
from shophand_packs.travel.builtin.inventory import City, Inventory, Service, days_from

LONDON = City(name="London", also=["LHR", "Лондон"], zone=ZoneInfo("Europe/London"))
LISBON = City(name="Lisbon", also=["LIS", "Lisboa", "Лиссабон"], zone=ZoneInfo("Europe/Lisbon"))
PORTO = City(name="Porto", also=["OPO", "Oporto", "Порту"], zone=ZoneInfo("Europe/Lisbon"))

_BUSY_DAYS = 60
_FULL = "azulejo"
_HOTELS = [
    # Key, name, city, room, rooms, rate, hours of notice for a free cancellation.
    ("alfama", "Alfama Guesthouse", LISBON, "Double room, old town, no lift", 12, 84, None),
    ("tejo", "Tejo Riverside Hotel", LISBON, "Double room, river view, breakfast", 60, 139, 48),
    ("miradouro", "Miradouro Palace", LISBON, "Suite, pool, step-free, breakfast", 40, 265, 72),
    (_FULL, "Casa Azulejo", LISBON, "Double room, garden", 6, 110, 48),
    ("ribeira", "Ribeira Lofts", PORTO, "Studio with kitchen", 18, 96, 24),
    ("douro", "Douro Grand", PORTO, "Double room, spa, step-free, breakfast", 80, 178, 48),
    ("kestrel", "Kestrel House", LONDON, "Double room, by the park", 30, 190, 24),
]
_FLIGHTS = [
    # Number, from, to, local time, minutes, fare, hours of notice.
    (101, LONDON, LISBON, time(7, 10), 170, 89, None),
    (105, LONDON, LISBON, time(13, 30), 170, 164, 24),
    (102, LISBON, LONDON, time(11, 5), 165, 94, None),
    (106, LISBON, LONDON, time(18, 40), 165, 158, 24),
    (201, LONDON, PORTO, time(9, 20), 145, 112, 24),
    (202, PORTO, LONDON, time(16, 15), 140, 108, 24),
    (301, LISBON, PORTO, time(12, 45), 55, 49, None),
    (302, PORTO, LISBON, time(14, 30), 55, 49, None),
]


async def _fill(store: Store, shop: str) -> None:
    hotels = [
        Service(
            key=key,
            kind="stay",
            title=name,
            detail=room,
            origin=city,
            destination=city,
            capacity=rooms,
            sleeps=2,
            rate=Money.of(rate, "USD"),
            floor=Money.of(rate * 85 // 100, "USD"),
            free_hours=notice,
        )
        for key, name, city, room, rooms, rate, notice in _HOTELS
    ]
    flights = [
        Service(
            key=f"tern{number}",
            kind="flight",
            title=f"Tern Air {number}",
            detail="Direct, cabin bag only" if notice is None else "Direct, one checked bag",
            origin=origin,
            destination=destination,
            capacity=120,
            rate=Money.of(fare, "USD"),
            starts=leaves,
            minutes=minutes,
            free_hours=notice,
        )
        for number, origin, destination, leaves, minutes, fare, notice in _FLIGHTS
    ]
    sold = [
        (it, day, int(it.capacity * (1 if it.key == _FULL else Random(f"{it.key}{day}").uniform(0.3, 0.75))))
        for it in hotels
        for day in days_from(it.origin.today(), _BUSY_DAYS)
    ]
    await Inventory(store, shop).add([*hotels, *flights], sold)


DEMO_AGENCY = Seed(_fill)
