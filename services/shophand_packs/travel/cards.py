"""Travel's cards. Prices, times and cancellation terms are the backend's, as of the moment of showing."""

from datetime import date
from typing import Literal

from pydantic import Field

from shophand.cards import Button, Card
from shophand.events.base import Payload
from shophand.money import Money
from shophand_packs.travel.contract import Trip


class TripTile(Trip):
    ref: str
    reason: str | None = None
    """The assistant's words."""
    button: Button | None = None


class TripsCard(Card):
    """Offers, a quote or bookings."""

    kind: Literal["trips"] = "trips"
    trips: list[TripTile]


class Entry(Payload):
    what: Literal["flight", "check_in", "check_out", "idea"]
    time: str | None = None
    """Local, as `14:30`."""
    text: str
    """For an `idea`, the assistant's words."""
    trip: TripTile | None = None


class Day(Payload):
    day: date
    entries: list[Entry]


class ItineraryCard(Card):
    kind: Literal["itinerary"] = "itinerary"
    title: str | None = None
    days: list[Day]
    totals: list[Money]
    """One for each currency. What is sold out or cancelled is left out."""
    warnings: list[str] = Field(default_factory=list)
    button: Button | None = None
