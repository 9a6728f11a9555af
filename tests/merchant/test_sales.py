"""Sales figures: what the tools say, and that the tallies always agree with the orders."""

import random
from datetime import date, timedelta
from decimal import Decimal
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shophand.backend.analytics import Period, SalesQuery
from shophand_adapters.builtin import sold_lines
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.orders import open_orders, write_orders
from shophand_adapters.builtin.parts.analytics import BuiltinAnalytics
from shophand_adapters.builtin.parts.inventory import BuiltinInventory
from shophand_adapters.builtin.tallies import buckets
from shophand_agent.toolkits.merchant.periods import Named, baseline_of, named_period
from tests.adapters.shop import usd
from tests.merchant.office import OAK, caller, day, goods, order, sell
from tests.support.agent import BOSS


@pytest.fixture
async def sold(office):
    await sell(
        office.store,
        order(1, "tent", ("pegs", 2), channel="email"),
        order(2, "tent", "knife", channel="search"),
        order(3, "tarp", status="cancelled"),
        order(9, ("tarp", 4), channel="email"),
        order(20, "gloves-M"),
    )
    return office


async def test_the_server_computes_each_figure_and_its_change_for_the_model_and_the_card(sold):
    told = await sold.use("present_sales", period="last_7_days")
    assert told["total"] == {
        "revenue": "260.00, was 200.00, +30.0%",
        "orders": "2, was 1, +100.0%",
        "average_order": "130.00, was 200.00, -35.0%",
    }
    stats = [(stat["text"], stat["change"], stat["tone"]) for stat in sold.cards[0]["stats"]]
    assert stats == [("$260.00", "+30.0%", "good"), ("2", "+100.0%", "good"), ("$130.00", "-35.0%", "bad")]

    await sold.use("present_sales", period="last_7_days", by="day")
    assert [series["values"][4:] for series in sold.cards[0]["series"]] == [
        ["0.00", "140.00", "120.00"],
        ["0.00", "200.00", "0.00"],
    ]
    await sold.use("present_sales", period="last_7_days", by="product", sort="drop", limit=1, table=True)
    assert sold.cards[0]["rows"] == [["Tarp", "$0.00", "-100.0%", "0", "–"]]
    assert "refused" in await sold.use("present_sales", stats=[{"label": "Revenue", "text": "$9"}])


async def test_segments_are_found_by_name_and_can_be_crossed(sold):
    async def revenue(**query):
        told = await sold.use(
            "get_sales", metrics=["revenue"], period="last_7_days", baseline="none", **query
        )
        return told["total"]["revenue"], [(row["name"], row["revenue"]) for row in told.get("rows", ())]

    assert await revenue(where={"category": "tent"}) == ("200.00", [])
    assert await revenue(where={"brand": "fell.gate"}) == ("200.00", [])
    assert await revenue(where={"category": "camping"}, by="channel") == (
        "220.00",
        [("email", "120.00"), ("search", "100.00")],
    )
    total, days = await revenue(where={"category": "camping", "channel": "email"}, by="day")
    assert (total, [amount for _, amount in days]) == ("120.00", ["0.00"] * 6 + ["120.00"])


async def test_a_digest_says_which_part_could_not_be_read_and_shows_the_rest(sold, monkeypatch):
    async def down(*_):
        raise ConnectionError

    monkeypatch.setattr(BuiltinInventory, "low", down)
    assert (await sold.use("present_digest"))["stock"] == "could not be read: unavailable"
    notes = {section["topic"]: section.get("note") for section in sold.cards[0]["sections"]}
    assert (notes["stock"], notes["orders"]) == ("This could not be read just now.", "Nothing here.")
    assert sold.cards[0]["sales"][0]["stats"][0]["text"] == "$120.00"


async def test_what_is_unknown_is_said_so_and_never_answered_with_zero_or_other_figures(sold):
    for query, code, word in [
        ({"metrics": ["revenue", "conversion"]}, "unknown_metric", "average_order"),
        ({"by": "device"}, "unknown_segment", "channel"),
        ({"where": {"channel": "tiktok"}}, "unknown_segment", "email"),
        ({"where": {"category": "accessories"}}, "ambiguous_segment", "Garden > Accessories"),
        ({"first": str(day(90)), "last": str(day(60))}, "no_data", str(day(20))),
        ({"first": str(day(-1)), "last": str(day(-5))}, "no_data", "future"),
        ({"first": str(day(1)), "last": str(day(5))}, "bad_arguments", "forwards"),
    ]:
        told = await sold.use("present_sales", **query)
        assert (told["refused"], word in told["reason"], sold.cards) == (code, True, []), told
    told = await sold.use("get_sales", metrics=["revenue", "margin"])
    assert (told["total"], "baseline" in told) == ({"revenue": "480.00", "margin": "not known"}, False)


async def test_the_tallies_equal_a_recount_after_orders_are_edited_cancelled_and_repeated(store, monkeypatch):
    monkeypatch.setattr(sold_lines, "BLOCK", 4)
    dice, names = random.Random(3), [v.id for it in goods() for v in it.variants]
    await load_catalog(store, "demo", goods())
    orders = [
        order(dice.randrange(100), *dice.choices(names, k=3), channel=dice.choice(["a.b", "$c", "%2E"]))
        for _ in range(80)
    ]
    await sell(store, order(100, "tent"), *orders[:50])
    await sell(store, *orders[40:])

    async def edit(book):
        for n, it in enumerate(orders[:30]):
            if n % 3 == 0:
                it.status = "cancelled"
            elif n % 3 == 1:
                it.lines[0] = order(0, "knife").lines[0]
            else:
                it.lines[0].refunded = usd(5)
            await book.save(it)

    await write_orders(store, "demo", edit)
    stored = await (await open_orders(store, "demo")).find({"status": {"$ne": "cancelled"}})
    keys = {"product": lambda _, line: line.product_id, "channel": lambda it, _: it.channel}
    for n in range(24):
        actor, by, ago = (BOSS, OAK)[n % 2], list(keys)[n // 2 % 2], sorted(dice.sample(range(100), 2))
        period, where = Period(first=day(ago[1]), last=day(ago[0])), {"country": "US"} if n > 11 else {}
        query = SalesQuery(metrics=["net_revenue", "orders"], period=period, by=by, where=where)
        expected = {}
        for it in stored:
            for line in it.lines:
                if period.first <= it.day <= period.last and actor.seller in (None, line.seller):
                    net = (line.total - (line.refunded or usd(0))).amount
                    expected.setdefault(keys[by](it, line), []).append((it.id, net))
        report = await BuiltinAnalytics(store).sales(caller(actor), query)
        every = [line for lines in expected.values() for line in lines]
        assert report.total.figures == {
            "net_revenue": sum(net for _, net in every),
            "orders": len(dict(every)),
        }
        assert {row.key: row.figures for row in report.rows if row.figures["orders"]} == {
            key: {"net_revenue": sum(net for _, net in lines), "orders": Decimal(len(dict(lines)))}
            for key, lines in expected.items()
        }


DAYS = st.dates(date(2020, 1, 1), date(2030, 1, 1))


@given(first=DAYS, length=st.integers(0, 500))
def test_buckets_hold_each_day_of_a_period_once_and_no_other(first, length):
    found = list(buckets(first, first + timedelta(length)))
    for offset in range(-32, length + 32):
        text = (first + timedelta(offset)).isoformat()
        assert found.count(text) + found.count(text[:7]) == (0 <= offset <= length)


@given(today=DAYS, name=st.sampled_from(get_args(Named)), kind=st.sampled_from(["previous", "year_before"]))
def test_a_baseline_is_earlier_about_as_long_and_for_days_and_weeks_on_the_same_weekdays(today, name, kind):
    period = named_period(name, today)
    baseline = baseline_of(period, kind, name)
    assert baseline.last < period.first <= period.last <= today
    assert abs(baseline.days - period.days) <= 3
    if period.days <= 7 and name not in ("this_month", "this_year"):
        assert baseline.first.weekday() == period.first.weekday()
