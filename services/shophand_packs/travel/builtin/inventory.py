"""What is for sale, and how much of it is left on each day."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from math import ceil
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from shophand.clock import now
from shophand.errors import Refusal
from shophand.money import Money
from shophand.store import Store, Table, index

SERVICES = Table("travel_services", [index("shop", "kind")])
DAYS = Table("travel_days")
"""`sold` and `rate` of one service on one day. Without a document, nothing is sold and the rate is the usual."""

HORIZON_DAYS = 365
MAX_NIGHTS = 30


class City(BaseModel):
    name: str
    also: list[str] = []
    """Other names, and its airport's code."""
    zone: ZoneInfo

    def is_called(self, words: str) -> bool:
        return words.strip().casefold() in {name.casefold() for name in (self.name, *self.also)}

    def today(self) -> date:
        return now().astimezone(self.zone).date()


class Service(BaseModel):
    """A hotel's rooms, or a flight that leaves every day."""

    key: str
    kind: Literal["stay", "flight"]
    title: str
    detail: str
    origin: City
    destination: City
    """For a stay, the same as `origin`."""
    capacity: int
    sleeps: int = 1
    """How many travellers one room or seat takes."""
    rate: Money
    """For one room and night, or one seat."""
    floor: Money | None = None
    starts: time = time(15)
    check_out: time = time(11)
    minutes: int = 0
    """How long a flight takes."""
    free_hours: int | None = None
    """Until how long before the start it can be cancelled free. Null if it is not refundable."""


@dataclass(frozen=True)
class Slot:
    """One service on one day."""

    service: Service
    day: date
    sold: int
    rate: Money

    @property
    def left(self) -> int:
        return max(self.service.capacity - self.sold, 0)


@dataclass(frozen=True)
class Offer:
    service: Service
    first: date
    nights: int
    """Zero for a flight."""
    travellers: int

    @property
    def id(self) -> str:
        return f"{self.service.key}~{self.first}~{self.nights}~{self.travellers}"

    @property
    def days(self) -> list[date]:
        return days_from(self.first, max(self.nights, 1))

    @property
    def units(self) -> int:
        return ceil(self.travellers / self.service.sleeps)

    @property
    def starts(self) -> datetime:
        return datetime.combine(self.first, self.service.starts, self.service.origin.zone)

    @property
    def ends(self) -> datetime:
        zone = self.service.destination.zone
        if self.service.kind == "stay":
            return datetime.combine(self.first + timedelta(self.nights), self.service.check_out, zone)
        return self.shifted(timedelta(minutes=self.service.minutes), zone)

    @property
    def is_past(self) -> bool:
        """A room can be had until the first day ends, and a seat until the flight leaves."""
        return self.first < self.service.origin.today() if self.nights else self.starts <= now()

    def shifted(self, by: timedelta, zone: ZoneInfo) -> datetime:
        """That long after the start in elapsed time, which a change of the clocks does not alter."""
        return datetime.fromtimestamp(self.starts.timestamp() + by.total_seconds(), zone)


def days_from(first: date, count: int) -> list[date]:
    return [first + timedelta(number) for number in range(count)]


def check_day(field: str, day: date, today: date) -> None:
    last = today + timedelta(HORIZON_DAYS)
    if not today <= day <= last:
        fault = "is in the past" if day < today else "is not on sale yet"
        raise Refusal("bad_dates", f"{field}: {day} {fault}. Ask for a date from {today} to {last}.")


def check_nights(nights: int) -> None:
    if not 1 <= nights <= MAX_NIGHTS:
        raise Refusal(
            "bad_dates",
            f"check_out must be 1 to {MAX_NIGHTS} days after check_in. Ask which dates are meant.",
        )


class Inventory:
    def __init__(self, store: Store, shop: str) -> None:
        self._shop = shop
        self._services = store.of(SERVICES, shop)
        self._days = store.of(DAYS, shop)

    async def services(self, kind: str, keys: Sequence[str] = ()) -> list[Service]:
        where = {"kind": kind} | ({"_id": {"$in": [self._id(key) for key in keys]}} if keys else {})
        return [Service.model_validate(it) for it in await self._services.find(where, sort=[("_id", 1)])]

    async def offer(self, offer_id: str) -> Offer:
        """Raises `Refusal`."""
        try:
            key, first, nights, travellers = offer_id.split("~")
            [service] = await self.services("stay" if int(nights) else "flight", [key])
            offer = Offer(service, date.fromisoformat(first), int(nights), int(travellers))
        except ValueError:
            offer = None
        in_range = offer and 0 <= offer.nights <= MAX_NIGHTS and 1 <= offer.travellers <= 9
        if not (offer and in_range and abs((offer.first - now().date()).days) <= HORIZON_DAYS + 1):
            raise Refusal("not_found", "That is no longer offered. Search again.")
        return offer

    async def slots(self, wanted: Iterable[tuple[Service, date]]) -> list[Slot]:
        """In the order asked, with one query."""
        pairs = list(wanted)
        ids = [self._id(service.key, day) for service, day in pairs]
        found = {it["_id"]: it for it in await self._days.find({"_id": {"$in": ids}})}
        stored = (found.get(id_, {}) for id_ in ids)
        return [
            Slot(service, day, it.get("sold", 0), Money.model_validate(it.get("rate", service.rate)))
            for (service, day), it in zip(pairs, stored, strict=True)
        ]

    async def sell(self, offer: Offer, units: int) -> None:
        """Call it in the transaction that found them free: two that sell the same day then conflict."""
        writes = [
            ({"_id": self._id(offer.service.key, day)}, {"$inc": {"sold": units}}) for day in offer.days
        ]
        await self._days.update_each(writes, upsert=True)

    async def set_rates(self, rates: Iterable[tuple[Slot, Money]]) -> None:
        writes = [
            ({"_id": self._id(slot.service.key, slot.day)}, {"$set": {"rate": rate.model_dump(mode="json")}})
            for slot, rate in rates
        ]
        await self._days.update_each(writes, upsert=True)

    async def add(self, services: Sequence[Service], sold: Iterable[tuple[Service, date, int]]) -> None:
        """What is there already is left as it is."""
        days = [({"_id": self._id(it.key, day)}, {"$setOnInsert": {"sold": n}}) for it, day, n in sold]
        await self._days.update_each(days, upsert=True)
        new = [({"_id": self._id(it.key)}, {"$setOnInsert": it.model_dump(mode="json")}) for it in services]
        await self._services.update_each(new, upsert=True)

    def _id(self, *parts: object) -> str:
        return "/".join(map(str, (self._shop, *parts)))
