"""What a travel backend offers, and the changes that may be asked of it."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from shophand.backend.changes import Approved, Key, Preview, Written
from shophand.backend.contract import Caller, Capability, Nothing, operation
from shophand.changes import limits
from shophand.changes.kind import Kind
from shophand.events.base import Payload
from shophand.money import Money
from shophand_packs.repricing import SetAmounts, repricing

MAX_ITEMS = 12
MAX_BOOKED_AT_ONCE = 6

Place = Annotated[str, Field(min_length=1, max_length=100)]
Travellers = Annotated[int, Field(ge=1, le=9)]
Status = Literal["offered", "sold_out", "quoted", "expired", "repriced", "booked", "cancelled"]


class StaySearch(Payload):
    city: Place
    check_in: date
    check_out: date
    travellers: Travellers = 1


class FlightSearch(Payload):
    origin: Place
    destination: Place
    day: date
    travellers: Travellers = 1


class Trip(Payload):
    """A stay or a flight, for given dates and travellers."""

    kind: Literal["stay", "flight"]
    title: str
    place: str
    """A city, or a route."""
    detail: str
    starts: AwareDatetime
    """In the local time of where it starts; `ends` likewise."""
    ends: AwareDatetime
    travellers: int
    total: Money
    """For all travellers and nights, with taxes: as of now, or as it was booked."""
    terms: str
    """The cancellation terms. They are shown as they are."""
    status: Status
    """Only what is `quoted` can be booked. An `expired` or `repriced` quote needs a new one."""
    quoted: Money | None = None
    """The total of a quote when it was given."""
    expires_at: AwareDatetime | None = None
    number: str | None = None
    """Of a booking."""


class Item(Trip):
    id: Key
    """Of an offer, a quote or a booking. One id never stands for two of these."""


class Items(Payload):
    items: list[Item]


class ItemId(Payload):
    id: Key


class ItemIds(Payload):
    ids: list[Key] = Field(min_length=1, max_length=MAX_ITEMS)


class Travel(Capability, name="travel"):
    """Refuse dates that cannot be sold with `bad_dates`, and say which can."""

    @operation()
    async def search_stays(self, caller: Caller, request: StaySearch) -> Items:
        """What is free on every night, cheapest first."""
        raise NotImplementedError

    @operation()
    async def search_flights(self, caller: Caller, request: FlightSearch) -> Items:
        """What has seats for everyone, earliest first."""
        raise NotImplementedError

    @operation()
    async def quote(self, caller: Caller, request: ItemId) -> Item:
        """A new quote for an offer, or for the offer of an earlier quote. It reserves nothing."""
        raise NotImplementedError

    @operation()
    async def recheck(self, caller: Caller, request: ItemIds) -> Items:
        """How each offer, quote or own booking stands now, in the order asked."""
        raise NotImplementedError


class Book(Payload):
    quotes: list[Key] = Field(min_length=1, max_length=MAX_BOOKED_AT_ONCE)


class Bookings(Capability, name="travel_bookings"):
    @operation()
    async def find(self, caller: Caller, request: Nothing) -> Items:
        """The caller's own bookings, newest first."""
        raise NotImplementedError

    @operation()
    async def preview_booking(self, caller: Caller, request: Book) -> Preview:
        """For each quote, a `status` line with its charge and a line with its terms. Rechecks every quote."""
        raise NotImplementedError

    @operation("change")
    async def book(self, caller: Caller, approved: Approved[Book]) -> Written:
        """All of them or none."""
        raise NotImplementedError

    @operation()
    async def preview_cancel(self, caller: Caller, request: ItemId) -> Preview:
        """One line, with the refund that the booking's terms give now."""
        raise NotImplementedError

    @operation("change")
    async def cancel(self, caller: Caller, approved: Approved[ItemId]) -> Written:
        """Refund it, and put its rooms or seats on sale again."""
        raise NotImplementedError


class NightsQuery(Payload):
    first: date
    last: date
    hotels: list[Key] = Field(default_factory=list, max_length=20)
    """The default is all."""


class Night(Payload):
    day: date
    target: Key
    """What a rate change calls this night of this hotel."""
    rooms: int
    sold: int
    rate: Money


class Hotel(Payload):
    id: Key
    name: str
    city: str
    nights: list[Night]


class Hotels(Payload):
    hotels: list[Hotel]


class Rates(Capability, name="travel_rates"):
    @operation()
    async def nights(self, caller: Caller, request: NightsQuery) -> Hotels:
        """For staff with `sales` or `prices`."""
        raise NotImplementedError

    @operation()
    async def preview(self, caller: Caller, request: SetAmounts) -> Preview:
        """A `price` line for each night, with its unsold rooms as `units`."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[SetAmounts]) -> Written:
        """What is booked already keeps its price."""
        raise NotImplementedError


def _bookings(proposal: limits.Proposal) -> Iterable[limits.Claim]:
    most = proposal.limits.other.get("travel_bookings", Decimal(12))
    count = Fraction(sum(line.field == "status" for line in proposal.lines))
    yield limits.total("travel_bookings", str(proposal.customer), count, most, "This customer's bookings")


BOOKING = Kind(
    name="travel_booking",
    preview=Bookings.preview_booking,
    apply=Bookings.book,
    shoppers=True,
    limits=(limits.Limit("travel_bookings", _bookings),),
)
CANCELLATION = Kind(
    name="travel_cancel",
    preview=Bookings.preview_cancel,
    apply=Bookings.cancel,
    shoppers=True,
    limits=(limits.REFUNDS,),
)
RATE = repricing("travel_rate", Rates.preview, Rates.apply)
