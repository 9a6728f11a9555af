"""How the built-in box office stores events and holds.

A hold is one document, with its seats and as many of its buyer's numbered places under the cap. Each list has
a unique index, so the one insert takes all of both or nothing, in whichever process it runs.
"""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from shophand.backend.contract import Caller
from shophand.clock import derived_id, now
from shophand.errors import Refusal
from shophand.store import Document, Store, Table, expiry, index
from shophand.words import stems
from shophand_adapters.builtin.office.applying import RECEIPTS
from shophand_packs.ticketing import seating
from shophand_packs.ticketing.contract import Hold, Section, Show

MOST_SEATS = 20_000

_LIVE = {"partialFilterExpression": {"live": True}}
SHOWS = Table("ticketing_events", [index("shop", "starts"), index("shop", "terms", "starts")])
HOLDS = Table(
    "ticketing_holds",
    [
        index("shop", "event", "seat_keys", unique=True, **_LIVE),
        index("shop", "event", "places", unique=True, **_LIVE),
        index("shop", "event", "state", "section_id", "until"),
        index("shop", "buyer", "-made"),
        expiry("drop_at"),
    ],
)
TABLES = (SHOWS, HOLDS, RECEIPTS)


class House(Show):
    """An event with its seating. A seat's mark is `o` if it is on sale and `w` if it is withheld."""

    sections: list[Section] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _names_each_seat_once(self) -> Self:
        rows = [(section.id, row.label) for section in self.sections for row in section.rows]
        if len(set(rows)) < len(rows) or len({it.id for it in self.sections}) < len(self.sections):
            raise ValueError("sections: two sections have one id, or two rows of a section one label")
        plans = (row.plan for section in self.sections for row in section.rows)
        if sum(len(plan) - plan.count(seating.AISLE) for plan in plans) > MOST_SEATS:
            raise ValueError(f"sections: an event may have {MOST_SEATS:,} seats")
        return self

    @property
    def show(self) -> Show:
        return Show.model_validate(self.model_dump(exclude={"sections"}))

    def section(self, id: str) -> Section:
        for section in self.sections:
            if section.id == id:
                return section
        raise Refusal("not_found", "The event no longer has this section. Show its seat map again.")


def buyer_of(caller: Caller) -> str:
    """A digest: no name is left to erase, and being erased does not reset the cap."""
    return derived_id(caller.shop, caller.actor.person)


def seat_key(section: str, seat: str) -> str:
    return f"{section}/{seat}"


def hold_of(document: Document) -> Hold:
    ran_out = document["state"] == "held" and document["until"] <= now()
    return Hold.model_validate(document | ({"state": "expired"} if ran_out else {}))


def in_force() -> Document:
    """Finds what is bought or still held."""
    return {"$or": [{"state": "bought"}, {"state": "held", "until": {"$gt": now()}}]}


class Books:
    """One shop's events and holds."""

    def __init__(self, store: Store, shop: str) -> None:
        self.shop = shop
        self.shows = store.of(SHOWS, shop)
        self.holds = store.of(HOLDS, shop)

    def key(self, id: str) -> Document:
        return {"_id": f"{self.shop}/{id}"}

    async def put(self, house: House) -> None:
        """Add an event or replace it. Its holds and tickets stay."""
        stored = {
            "house": house.model_dump(mode="json"),
            "starts": house.starts,
            "day": house.starts.date().isoformat(),
            "terms": stems(f"{house.title} {house.genre} {house.venue}"),
        }
        await self.shows.update_one(self.key(house.id), {"$set": stored}, upsert=True)

    async def house(self, id: str, *, even_past: bool = False) -> House:
        found = await self.shows.find_one(self.key(id))
        if found is None:
            raise Refusal("not_found", "There is no such event. Search for events again.")
        house = House.model_validate(found["house"])
        if house.starts <= now() and not even_past:
            raise Refusal(
                "event_past",
                f"This event began on {house.starts:%Y-%m-%d} and is no longer on sale. Offer coming events.",
            )
        return house

    async def taken(self, house: House, section: str | None = None) -> set[str]:
        """The keys of the seats that are bought or held, in the house or in one section."""
        where = {"event": house.id} | ({} if section is None else {"section_id": section}) | in_force()
        return set(await self.holds.distinct("seat_keys", where))

    async def of_buyer(self, house: House, buyer: str) -> list[Document]:
        return await self.holds.find({"buyer": buyer, "event": house.id} | in_force())

    async def own_hold(self, caller: Caller, id: str) -> Document:
        if found := await self.holds.find_one(self.key(id) | {"buyer": buyer_of(caller)}):
            return found
        raise Refusal("not_found", "There is no such hold. Show the shopper's tickets again.")


def new_hold(hold: Hold, section: str, buyer: str, places: list[str], made: datetime) -> Document:
    return hold.model_dump(mode="json") | {
        "event": hold.show.id,
        "section_id": section,
        "buyer": buyer,
        "seat_keys": [seat_key(section, seat) for seat in hold.seats],
        "places": places,
        "live": True,
        "made": made,
        "until": hold.until,
    }


def as_it_stands(section: Section, taken: set[str], yours: frozenset[str] = frozenset()) -> Section:
    """As a shopper sees it, to whom a withheld seat is just not free."""

    def mark_of(seat: str, mark: str) -> str:
        if (key := seat_key(section.id, seat)) in yours:
            return seating.YOURS
        return seating.FREE if mark == seating.FREE and key not in taken else seating.TAKEN

    return section.model_copy(update={"rows": seating.marked(section.rows, mark_of)})
