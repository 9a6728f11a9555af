"""Events, a seat map, and holds. Every price that stands alone on a card includes all fees."""

from typing import Literal

from pydantic import AwareDatetime

from shophand.cards import Card
from shophand.events.base import Payload
from shophand.money import Money
from shophand_packs.ticketing.contract import Fee, Row


class Billing(Payload):
    ref: str
    title: str
    venue: str
    when: str
    """In the venue's own time and the person's language."""


class EventTile(Billing):
    lowest: Money | None = None
    """Null when it is sold out."""


class EventsCard(Card):
    kind: Literal["ticketing_events"] = "ticketing_events"
    events: list[EventTile]


class SeatPrice(Payload):
    all_in: Money
    face: Money
    fees: list[Fee]


class SectionMap(Payload):
    ref: str
    name: str
    price: SeatPrice
    free: int
    rows: list[Row]
    best: list[str]
    """The best free seats together, for the quantity asked. They are not held."""


class SeatMapCard(Card):
    kind: Literal["ticketing_seat_map"] = "ticketing_seat_map"
    event: Billing
    sections: list[SectionMap]
    cap: int
    allowance: int
    """How many more seats this person may hold."""


class HoldTile(Payload):
    ref: str
    event: Billing
    section: str
    seats: list[str]
    price: SeatPrice
    total: Money
    state: Literal["held", "bought", "released", "expired"]
    until: AwareDatetime
    can_buy: bool


class HoldsCard(Card):
    kind: Literal["ticketing_holds"] = "ticketing_holds"
    holds: list[HoldTile]
