"""Seats and the cap hold in the store. Each `BuiltinHolds` here shares nothing else, as two processes would."""

import asyncio
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shophand.backend.changes import Approved
from shophand.clock import now
from shophand_adapters.builtin.parts import PerShop
from shophand_packs.ticketing import seating
from shophand_packs.ticketing.backend.box_office import BuiltinBoxOffice
from shophand_packs.ticketing.backend.holding import BuiltinHolds, BuiltinPurchases, HoldOptions
from shophand_packs.ticketing.backend.house import TABLES, Books
from shophand_packs.ticketing.contract import HoldId, Row, ShowQuery
from tests.packs.ticketing.box import adapters, caller, house, outcome, wish


@pytest.fixture
async def books(store):
    await store.prepare(*TABLES)
    books = Books(store, "demo")
    await books.put(house("oooo oooo", "ooww"))
    return books


def process(store):
    return BuiltinHolds(store, PerShop(HoldOptions(), {}))


def buy(store, who, hold):
    return outcome(
        BuiltinPurchases(store).apply(who, Approved(change="c", request=HoldId(hold=hold.id), lines=[]))
    )


@given(st.lists(st.text("oox ", min_size=1, max_size=12), min_size=1, max_size=3), st.integers(1, 5))
def test_the_best_seats_are_free_neighbours_and_are_found_whenever_there_are_some(plans, quantity):
    rows = [Row(label="ABC"[n], plan=plan) for n, plan in enumerate(plans)]
    best = seating.best_together(rows, quantity)
    assert (
        bool(best)
        == any("o" * quantity in plan for plan in plans)
        == (seating.most_together(rows) >= quantity)
    )
    assert {seating.seats(rows)[seat] for seat in best} <= {"o"}
    drawn = "|".join(
        row.plan for row in seating.marked(rows, lambda seat, mark: "y" if seat in best else mark)
    )
    assert not best or (drawn.count("y") == quantity and "y" * quantity in drawn)


def test_the_best_seats_strand_no_single_one():
    assert seating.best_together([Row(label="A", plan="ooo"), Row(label="B", plan="oooo")], 2) == ["B1", "B2"]


@pytest.mark.parametrize(
    ("first", "second", "refused"),
    [
        (("ann", ["A1", "A2", "A3"]), ("ann", ["A5", "A6"]), "ticket_cap"),
        (("ann", ["A1", "A2"]), ("bob", ["A2", "A3"]), "seat_taken"),
    ],
)
async def test_of_two_processes_that_both_saw_room_one_is_refused(
    store, books, monkeypatch, first, second, refused
):
    both_have_read, taken, readings = asyncio.Event(), Books.taken, []

    async def last_read_before_the_insert(*arguments):
        readings.append(found := await taken(*arguments))
        if len(readings) == 2:
            both_have_read.set()
        await both_have_read.wait()
        return found

    monkeypatch.setattr(Books, "taken", last_read_before_the_insert)
    tries = (outcome(process(store).hold(caller(who), wish(seats=seats))) for who, seats in (first, second))
    assert [it for it in await asyncio.gather(*tries) if isinstance(it, str)] == [refused]
    assert await books.holds.count({}) == 1


async def test_a_hold_that_ran_out_frees_its_seats_and_its_share_of_the_cap_and_cannot_be_bought(
    store, books
):
    holds = process(store)
    lapsed = await holds.hold(caller("ann"), wish(4))
    await books.holds.update_many({}, {"$set": {"until": now() - timedelta(seconds=1)}})
    assert await buy(store, caller("ann"), lapsed) == "hold_expired"
    bobs = await holds.hold(caller("bob"), wish(seats=lapsed.seats))
    assert len((await holds.hold(caller("ann"), wish(4))).seats) == 4

    assert await buy(store, caller("ann"), bobs) == "not_found"
    assert await outcome(holds.release(caller("ann"), HoldId(hold=bobs.id))) == "not_found"
    assert [(await buy(store, caller("bob", "sale"), bobs)).refused for _ in range(2)] == [[], []]
    assert await buy(store, caller("bob"), bobs) == "already_bought"
    await books.holds.update_many({}, {"$set": {"until": now() - timedelta(seconds=1)}})
    assert await outcome(holds.hold(caller("bob"), wish(1))) == "ticket_cap"
    assert await outcome(holds.hold(caller("cy"), wish(seats=bobs.seats[:1]))) == "seat_taken"
    assert await outcome(holds.release(caller("bob"), HoldId(hold=bobs.id))) == "already_bought"


async def test_what_cannot_be_held_is_refused_and_a_repeat_holds_nothing_more(settings, store, books):
    async with adapters(settings) as hold:
        assert await hold(caller("g", guest=True), wish(1)) == "sign_in"
        assert await hold(caller("ann"), wish(seats=["B3"])) == "seat_taken"
        assert await hold(caller("ann"), wish(seats=["Z9"])) == "no_such_seat"
        first = await hold(caller("ann", "k"), wish(3), "c1")
        assert await hold(caller("ann", "k"), wish(3), "c1") == first
        await hold(caller("bob"), wish(3))
        assert await hold(caller("cy"), wish(3)) == "not_together"
        await books.put(house("oo").model_copy(update={"starts": now()}))
        assert await hold(caller("cy"), wish(1)) == "event_past"
    assert await books.holds.count({}) == 2


async def test_a_hold_that_is_made_again_after_a_crash_is_the_same_hold(store, books):
    first, again = [await process(store).hold(caller("ann", "k"), wish(2)) for _ in range(2)]
    assert (again, await books.holds.count({})) == (first, 1)


async def test_an_event_is_listed_from_its_cheapest_section_with_a_free_seat(store, books):
    gig = house("oo")
    dearer = gig.sections[0].price.model_copy(update={"face": gig.sections[0].price.face * 2})
    gig.sections.insert(0, gig.sections[0].model_copy(update={"id": "floor2", "price": dearer}))
    await books.put(gig)

    async def lowest_after_holding(section):
        await process(store).hold(caller("ann"), wish(2).model_copy(update={"section": section}))
        return (await BuiltinBoxOffice(store).find(caller("ann"), ShowQuery())).coming[0].lowest

    assert await lowest_after_holding("floor") == dearer.all_in
    assert await books.taken(gig, "floor2") == set()
    assert await lowest_after_holding("floor2") is None
    assert await books.taken(gig, "floor") == {"floor/A1", "floor/A2"}
