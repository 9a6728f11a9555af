import asyncio
from datetime import timedelta

import pytest

from shophand.clock import now
from shophand.identity import Actor
from shophand_cli.cards import draw
from shophand_cli.terminal import out
from shophand_packs.travel.builtin import quotes
from shophand_packs.travel.builtin.bookings import BOOKINGS, FORGETTING
from tests.packs.shops import approve, call, pack_shop
from tests.support.agent import ANN, BOSS


def day(ahead):
    return str(now().date() + timedelta(ahead))


@pytest.fixture
async def shop(settings, model):
    async with pack_shop(settings, model, "travel") as opened:
        yield opened


async def quote(shop, title, ahead=70, travellers=2, **who):
    dates = {"check_in": day(ahead), "check_out": day(ahead + 2)}
    found, _ = await call(shop, "search_stays", city="lisbon", travellers=travellers, **dates, **who)
    [stay] = [it["ref"] for it in found["trips"] if title in it["title"]]
    return (await shop.press("get_quote", trips=[stay], **who)).cards[0]["trips"][0]


async def stage(shop, trip, **who):
    return (await shop.press(trip["button"]["tool"], **trip["button"]["input"], **who)).cards[0]


async def test_the_demo_plans_by_day_and_the_first_hotel_is_not_the_first_item(shop):
    [card] = (await shop.ask("Plan a trip to Lisbon for two")).cards
    days = {it["day"]: [entry["what"] for entry in it["entries"]] for it in card["days"]}
    assert days == {day(14): ["flight", "check_in"], day(17): ["check_out", "flight"]}
    assert card["totals"] == [{"amount": f"{2 * 89 + 3 * 84 + 2 * 158}.00", "currency": "USD"}]
    with out.capture() as printed:
        out.print(draw(card))
    assert "Check in: Alfama Guesthouse" in printed.get()

    booking = (await shop.ask("book the first hotel")).cards[-1]
    assert (booking["title"], booking["lines"][1]["after"]) == ("Book Alfama Guesthouse", "Non-refundable.")


async def test_bad_dates_say_what_to_do_next(shop):
    for check_in, check_out, advice in [
        (day(-2), day(2), f"is in the past. Ask for a date from {day(0)[:4]}"),
        (day(5), day(5), "1 to 30 days after check_in"),
        ("9999-12-30", "9999-12-31", "is not on sale yet"),
        ("2031-02-30", day(5), "check_in"),
    ]:
        told, _ = await call(shop, "search_stays", city="Porto", check_in=check_in, check_out=check_out)
        assert advice in told["reason"]


async def test_an_expired_quote_is_marked_and_cannot_be_staged_or_confirmed(shop, monkeypatch):
    trip = await quote(shop, "Tejo")
    staged = await stage(shop, trip)
    monkeypatch.setattr(quotes, "now", lambda: now() + timedelta(minutes=16))

    told, card = await call(shop, "present_trips", trips=[{"ref": trip["ref"]}], final=True)
    assert (card["trips"][0]["status"], card["trips"][0]["button"]["tool"]) == ("expired", "get_quote")
    assert "quoted" in told["on_card"][0]["changed_from"]
    told, _ = await call(shop, "book_trip", quotes=[trip["ref"]])
    assert (told["refused"], "Get a new quote" in told["reason"]) == ("quote_expired", True)
    assert (await approve(shop, staged))["status"] == "stale"
    assert await shop.store.of(BOOKINGS, shop.id).count({}) == 0


async def test_a_rate_change_reaches_only_its_nights_and_spoils_open_quotes(shop):
    trip = await quote(shop, "Tejo")
    staff = {"actor": BOSS, "conversation": "s"}
    report, _ = await call(shop, "get_occupancy", first=day(70), last=day(71), **staff)
    [tejo] = [row["ref"] for row in report["rows"] if "Tejo" in row["name"]]
    nights = {"hotels": [tejo], "first": day(71), "last": day(73), **staff}
    _, card = await call(shop, "stage_rate_change", percent=15, **nights)
    assert (await approve(shop, card, BOSS))["status"] == "applied"

    told, _ = await call(shop, "book_trip", quotes=[trip["ref"]])
    assert (told["refused"], "298.85 USD, not 278.00 USD" in told["reason"]) == ("quote_changed", True)
    for change, code in [
        ({"percent": 10}, "limit_price_move_percent"),
        ({"percent": -18, "first": day(80), "last": day(80)}, "limit_price_floor"),
        ({"percent": 1, "first": day(-3)}, "bad_dates"),
        ({"percent": 1, "last": day(70)}, "bad_dates"),
        ({"price": 140.005}, "bad_arguments"),
    ]:
        assert (await call(shop, "stage_rate_change", **nights | change))[0]["refused"] == code


async def test_the_last_rooms_are_sold_once(shop):
    people = [{"actor": Actor(id=f"p{n}"), "conversation": f"c{n}"} for n in range(4)]
    cards = [await stage(shop, await quote(shop, "Azulejo", travellers=6, **who), **who) for who in people]
    ended = await asyncio.gather(*map(approve, [shop] * 4, cards, [who["actor"] for who in people]))
    assert [it["status"] for it in ended].count("applied") == 2  # Six rooms, three for each party.
    assert await shop.store.of(BOOKINGS, shop.id).count({}) == 2


@pytest.mark.parametrize(
    ("title", "ahead", "refund"), [("Miradouro", 70, "530"), ("Miradouro", 2, "265"), ("Alfama", 70, "0")]
)
async def test_a_cancellation_refunds_what_the_terms_said(shop, title, ahead, refund):
    trip = await quote(shop, title, ahead)
    await approve(shop, await stage(shop, trip))
    assert (await call(shop, "book_trip", quotes=[trip["ref"]]))[0]["refused"] == "already_booked"
    [booking] = (await call(shop, "find_bookings"))[0]["trips"]
    _, card = await call(shop, "cancel_booking", booking=booking["ref"])
    assert (card["lines"][0]["refund"]["amount"], card["note"]) == (f"{refund}.00", trip["terms"])
    assert (await approve(shop, card))["status"] == "applied"
    assert (await call(shop, "cancel_booking", booking=booking["ref"]))[0]["refused"] == "already_cancelled"

    await FORGETTING.erase(shop.store, shop.id, ANN.person)
    assert not (await call(shop, "find_bookings"))[0]["trips"]
