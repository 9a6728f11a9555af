"""What a ticketing backend offers, and the two kinds of change: buying held seats, and releasing withheld ones."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, StringConstraints, model_validator

from shophand.backend.changes import Approved, Preview, Written
from shophand.backend.contract import Caller, Capability, Nothing, operation
from shophand.changes import limits
from shophand.changes.kind import Kind
from shophand.events.base import Payload
from shophand.money import Money

MOST_IN_A_HOLD = 20

Key = Annotated[str, StringConstraints(pattern=r"^[\w.:-]{1,100}$")]
SeatName = Annotated[str, StringConstraints(pattern=r"^[A-Z]{1,3}[1-9]\d{0,2}$")]
"""Its row and number, such as `C7`."""
Quantity = Annotated[int, Field(strict=True, ge=1, le=MOST_IN_A_HOLD)]


class Fee(Payload):
    name: str
    amount: Money


class Price(Payload):
    """Of one seat."""

    face: Money
    fees: list[Fee] = Field(default_factory=list)
    """Every fee and tax that a buyer cannot avoid."""

    @property
    def all_in(self) -> Money:
        return sum((fee.amount for fee in self.fees), self.face)


class Row(Payload):
    label: str = Field(pattern=r"^[A-Z]{1,3}$")
    plan: str = Field(pattern=r"^[oxyw ]{1,200}$")
    """A character for each seat from number 1: `o` free, `x` taken, `y` the caller's, `w` withheld from sale.
    A space is an aisle."""


class Section(Payload):
    id: Key
    name: str
    price: Price
    rows: list[Row] = Field(min_length=1, max_length=100)
    """From the front."""


class Show(Payload):
    """An event."""

    id: Key
    title: str
    genre: str = ""
    venue: str
    starts: AwareDatetime
    """With the venue's own offset."""
    cap: int = Field(ge=1, le=100)
    """The most seats that one person may hold and own together."""


class Listed(Payload):
    show: Show
    lowest: Money | None = None
    """The least all-in price of a free seat. Null when there is none."""


class ShowQuery(Payload):
    query: str = Field(default="", max_length=200)
    first: date | None = None
    last: date | None = None
    """Both are the venue's days, and are included."""

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.first and self.last and self.last < self.first:
            raise ValueError("last is before first. Ask which dates are meant")
        return self


class Shows(Payload):
    coming: list[Listed]
    """The best match first, then the soonest."""
    more: bool = False
    past: list[Show] = Field(default_factory=list)
    """Those that match the words, but have begun."""


class ShowId(Payload):
    show: Key


class SeatMap(Payload):
    show: Show
    sections: list[Section]
    allowance: int
    """How many more seats the caller may hold."""


class HoldSeats(ShowId):
    """Either the best `quantity` seats together, or exactly these `seats`."""

    section: Key
    quantity: Quantity | None = None
    seats: list[SeatName] = Field(default_factory=list, max_length=MOST_IN_A_HOLD)

    @model_validator(mode="after")
    def _is_one_wish(self) -> Self:
        if (self.quantity is None) == (not self.seats):
            raise ValueError("give either quantity or seats")
        if len(set(self.seats)) < len(self.seats):
            raise ValueError("seats: one is named twice")
        return self


class Hold(Payload):
    id: Key
    show: Show
    section: str
    """Its name."""
    seats: list[SeatName]
    price: Price
    """As it was when the seats were held."""
    state: Literal["held", "bought", "released", "expired"]
    until: AwareDatetime

    @property
    def total(self) -> Money:
        return self.price.all_in * len(self.seats)


class HoldId(Payload):
    hold: Key


class Holds(Payload):
    holds: list[Hold]
    """The newest first."""


class SectionSales(Payload):
    id: Key
    name: str
    free: int
    held: int
    sold: int
    withheld: int
    sold_this_week: int
    """In the last seven days."""
    sold_week_before: int


class ShowSales(Payload):
    show: Show
    sections: list[SectionSales]


class SalesQuery(Payload):
    show: Key | None = None
    """The default is those that come soonest."""


class Sales(Payload):
    shows: list[ShowSales]
    more: int = 0


class ReleaseSeats(ShowId):
    section: Key
    count: int = Field(ge=1, le=20_000)


class BoxOffice(Capability, name="ticketing"):
    @operation()
    async def find(self, caller: Caller, request: ShowQuery) -> Shows:
        """Events by words and dates."""
        raise NotImplementedError

    @operation()
    async def seat_map(self, caller: Caller, request: ShowId) -> SeatMap:
        """Every seat as it is now. A withheld one reads as taken. Refuses an event that has begun."""
        raise NotImplementedError

    @operation()
    async def holds(self, caller: Caller, request: Nothing) -> Holds:
        """The caller's tickets, and their recent holds."""
        raise NotImplementedError


class SeatHolds(Capability, name="ticketing_holds"):
    """Each write must take effect once for its `idempotency_key`, and keep the cap in the step that writes."""

    @operation("write")
    async def hold(self, caller: Caller, request: HoldSeats) -> Hold:
        """Keep all of the seats for the caller for some minutes, or none."""
        raise NotImplementedError

    @operation("write")
    async def release(self, caller: Caller, request: HoldId) -> Hold:
        """Give up one of the caller's holds."""
        raise NotImplementedError


class SeatHolding(Capability, name="ticketing_holding"):
    """Offered by the adapters service over `SeatHolds`: journalled, and for signed-in shoppers only."""

    @operation("write")
    async def hold(self, caller: Caller, request: HoldSeats) -> Hold:
        """Hold seats, once."""
        raise NotImplementedError

    @operation("write")
    async def release(self, caller: Caller, request: HoldId) -> Hold:
        """Give up a hold, once."""
        raise NotImplementedError


class Purchases(Capability, name="ticketing_purchases"):
    @operation()
    async def preview(self, caller: Caller, request: HoldId) -> Preview:
        """What buying the caller's hold would charge. Refuses one that has run out."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, request: Approved[HoldId]) -> Written:
        """Sell the held seats, if they are still held."""
        raise NotImplementedError


class Pacing(Capability, name="ticketing_pacing"):
    @operation()
    async def sales(self, caller: Caller, request: SalesQuery) -> Sales:
        """How each section is selling, for the shop's own staff."""
        raise NotImplementedError


class Releases(Capability, name="ticketing_releases"):
    @operation()
    async def preview(self, caller: Caller, request: ReleaseSeats) -> Preview:
        """What putting withheld seats on sale would change."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, request: Approved[ReleaseSeats]) -> Written:
        """Put withheld seats on sale, from the front."""
        raise NotImplementedError


PURCHASE = Kind(name="ticketing_purchase", preview=Purchases.preview, apply=Purchases.apply, shoppers=True)
RELEASE = Kind(
    name="ticketing_release",
    preview=Releases.preview,
    apply=Releases.apply,
    permission="stock",
    limits=(limits.adds_up("seats_released", 500, lambda line: line.delta or 0, "seats released"),),
)
