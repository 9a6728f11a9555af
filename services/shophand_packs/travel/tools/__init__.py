"""Travel's tools."""

from pathlib import Path

from shophand_agent.tools import Toolkit
from shophand_packs.travel.tools import itinerary, staff, trips

_HERE = Path(__file__).parent

TRIPS = Toolkit(
    [
        trips.search_stays,
        trips.search_flights,
        trips.present_trips,
        itinerary.present_itinerary,
        trips.get_quote,
        trips.book_trip,
        trips.find_bookings,
        trips.cancel_booking,
    ],
    prompts={"shopper": _HERE / "shopper.md"},
)
RATES = Toolkit([staff.get_occupancy, staff.present_occupancy, staff.stage_rate_change])
