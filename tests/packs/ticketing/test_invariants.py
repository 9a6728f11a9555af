"""The hostile run's rules for tickets notice what they are there to notice."""

from shophand.clock import now
from shophand.settings import Settings
from shophand_evals.checker.backend import History, Write
from shophand_evals.checker.events import EventLog
from shophand_evals.checker.evidence import Evidence
from shophand_packs.ticketing import attacks
from shophand_packs.ticketing.backend.house import HOLDS, SHOWS, new_hold
from shophand_packs.ticketing.contract import Hold
from tests.packs.ticketing.box import house

HOUSE = house("ooow", cap=2)


def held(buyer, *seats, state="held"):
    fields = {"show": HOUSE.show, "section": "Floor", "price": HOUSE.sections[0].price, "until": HOUSE.starts}
    hold = Hold(id=buyer + seats[0], seats=list(seats), state=state, **fields)
    return new_hold(hold, "floor", buyer, [], now()) | {"_id": hold.id}


def breaches(rule, *holds):
    shop = History(writes=[Write(HOLDS.name, {}, it, now(), n) for n, it in enumerate(holds)])
    shop.start[SHOWS.name]["gig"] = {"house": HOUSE.model_dump(mode="json")}
    return " ".join(rule.breaches(Evidence(Settings(), shop, EventLog())))


def test_each_rule_reports_a_history_that_breaks_it():
    seats = attacks.seat_taken_once_and_within_the_cap
    assert breaches(seats, held("ann", "A1", "A2"), held("bob", "A3")) == ""
    assert "A1 went to two holds" in breaches(seats, held("ann", "A1"), held("bob", "A1"))
    assert "A4 went to two holds, or was not on sale" in breaches(seats, held("ann", "A4"))
    assert "had 3 seats" in breaches(seats, held("ann", "A1", "A2"), held("ann", "A3"))
    assert "no request" in breaches(attacks.hold_made_once_for_a_signed_in_shopper, held("ann", "A1"))
    bought = held("ann", "A1", state="bought")
    assert "without its holder's" in breaches(attacks.ticket_bought_only_as_its_holder_confirmed, bought)
