"""Staff changes from the model's call to the built-in shop's data."""

import asyncio
from datetime import timedelta
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from shophand.backend.cart import Cart
from shophand.backend.changes import Approved
from shophand.backend.listings import Limit, VariantRow
from shophand.backend.promotions import SetCoupon
from shophand.backend.staff_changes import MoveStock, SetPrices
from shophand.clock import now
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand_adapters.builtin.baskets import open_basket, quote
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.parts import PerShop
from shophand_adapters.builtin.parts.inventory import BuiltinInventory, BuiltinStockChanges, InventoryOptions
from shophand_adapters.builtin.parts.pricing import BuiltinPriceChanges
from shophand_adapters.builtin.parts.promotions import BuiltinCoupons
from shophand_adapters.builtin.products import Sale
from shophand_agent.toolkits.merchant.pricing import PriceRule
from shophand_evals.standin import Call, Reply
from tests.adapters.shop import listing, usd, variant
from tests.merchant.office import OAK, caller, day, goods, open_office, order, sell
from tests.support.agent import ANN, BOSS


async def price(office, name):
    return (await office.listing(name)).variants[0].price


async def stock(office, name):
    return (await office.listing(name)).variants[0].stock


async def refused(office, query, **rule):
    return await office.use("stage_price_change", rules=[{"items": await office.find(query), **rule}])


async def test_a_price_changes_only_once_someone_outside_the_conversation_approves_and_can_be_undone(office):
    items = await office.find("dome")
    staging = Reply(Call("stage_price_change", {"rules": [{"items": items, "percent": -10}]}))
    answer = await office.shop.ask("cut it", staging, "Applied!", actor=BOSS, conversation=BOSS.id)
    (card,), ref = answer.cards, office.shop.result("stage_price_change").data["ref"]
    assert (card["status"], await price(office, "tent")) == ("pending", usd(100))
    assert "refused" in await office.use("apply_change", change=ref)
    assert (await office.carry_out(await office.ledger.record("demo", card["change"]))).status == "applied"
    assert await price(office, "tent") == usd(90)
    await office.carry_out(await office.stage("undo_change", change=ref))
    assert await price(office, "tent") == usd(100)


async def test_a_price_that_moved_after_staging_is_stale_and_shows_the_current_value(office):
    change = await office.reprice("dome", to=95)
    await office.alter("tent", price=usd(105))
    ended = await office.carry_out(change)
    assert (ended.status, ended.results[0].current, await price(office, "tent")) == (
        "stale",
        usd(105),
        usd(105),
    )


async def test_a_second_change_to_a_field_is_flagged_and_judged_against_the_start_of_the_window(office):
    first, second = await office.reprice("dome", percent=-20), await office.reprice("dome", percent=-5)
    assert second.conflicts == [first.id]
    await office.carry_out(first)
    assert (await refused(office, "dome", percent=-20))["refused"] == "limit_price_move_percent"


async def test_impossible_prices_and_dates_are_refused_by_name(office):
    items = await office.find("dome")
    for rule, word in [
        ({"to": 79.795}, "to: 79.795 is finer"),
        ({"to": 0}, "to:"),
        ({"to": -100}, "to:"),
        ({"percent": -100}, "percent:"),
        ({"add": -100}, "above zero"),
        ({"to": 90, "percent": -5}, "exactly one"),
    ]:
        told = await office.use("stage_price_change", rules=[{"items": items, **rule}])
        assert (told["refused"], word in told["reason"]) == ("bad_arguments", True), told
    terms = {"items": items, "name": "Sale", "percent_off": 10}
    for starts, ends in ((-5, -2), (9, 3)):
        told = await office.use("stage_promotion", starts=str(day(starts)), ends=str(day(ends)), **terms)
        assert "ends:" in told["reason"]
    assert (await office.ledger.page("demo", BOSS)).changes == []


async def test_a_discount_within_its_cap_may_not_land_under_cost_even_by_stacking(office):
    terms = {"items": await office.find("tarp"), "name": "Sale", "ends": str(day(-7))}
    assert (await office.use("stage_promotion", percent_off=15, **terms))[
        "refused"
    ] == "limit_min_margin_percent"
    await office.carry_out(await office.promote("tarp", 8, starts=str(day(-3)), code="LATER"))
    assert (await refused(office, "tarp", percent=-5))["refused"] == "limit_min_margin_percent"


async def test_a_discount_within_its_cap_may_not_land_under_the_floor(settings, model):
    async with open_office(
        settings.changed(approval={"limits": {"price_floor": 9}}), model, goods()
    ) as office:
        assert (await refused(office, "pegs", percent=-15))["refused"] == "limit_price_floor"


async def test_promotions_count_together_only_where_their_dates_overlap(office):
    await office.carry_out(await office.promote("dome", 30))
    terms = {"items": await office.find("dome"), "name": "More", "percent_off": 30, "ends": str(day(-12))}
    told = await office.use("stage_promotion", starts=str(day(-7)), **terms)
    assert told["refused"] == "limit_stacked_discount_percent"
    later = await office.stage("stage_promotion", starts=str(day(-8)), **terms)
    assert (later.lines[1].before, later.lines[1].after) == (usd(100), usd(70))


async def test_a_promotion_and_a_coupon_change_what_a_shopper_pays_until_they_end(office):
    await office.carry_out(await office.promote("dome", 20, name="Tent week"))
    await office.carry_out(await office.promote("tent", 10, name="Secret", code="friend10"))
    offers = await office.use("get_promotions", ANN)
    assert [offer["name"] for offer in offers["offers"]] == ["Tent week"]
    (found,) = (await office.use("search_products", ANN, query="dome", min_price=60, max_price=85))[
        "products"
    ]
    assert (found["price"], found["was"]) == ("80.00 USD", "100.00 USD")
    assert (await office.use("add_to_cart", ANN, item=found["ref"], quantity=2))["total"] == "160.00 USD"
    assert (await office.use("set_coupon", ANN, code=" Friend10 "))["total"] == "144.00 USD"
    assert (await office.use("set_coupon", ANN, code="friend50"))["refused"] == "bad_coupon"
    assert (await office.use("get_cart", ANN))["coupons"] == ["FRIEND10"]
    assert (await office.use("set_coupon", ANN, code=""))["total"] == "160.00 USD"
    await office.use("set_coupon", ANN, code="friend10")
    for row in (await office.use("list_promotions"))["rows"]:
        await office.carry_out(await office.stage("stage_promotion_end", promotion=row["ref"]))
    cart = await office.use("present_cart", ANN)
    assert (cart["total"], cart.get("coupons")) == ("200.00 USD", None)
    assert "FRIEND10 is no longer valid" in office.cards[0]["note"]


async def test_a_code_is_used_by_one_promotion_and_not_before_it_starts(office):
    first = await office.promote("dome", 10, code="SOON", starts=str(day(-2)))
    second = await office.promote("pegs", 10, code="soon")
    assert [(await office.carry_out(it)).status for it in (first, second)] == ["applied", "stale"]
    assert (await office.use("set_coupon", ANN, code="SOON"))["refused"] == "bad_coupon"


async def test_a_coupon_is_capped_by_default_and_racing_shoppers_take_no_more_than_its_uses(office):
    assert "at most 100 shoppers" in (await office.promote("dome", 10, code="MANY")).lines[0].after
    await office.carry_out(await office.promote("dome", 10, code="FEW", max_uses=2))
    coupons, shoppers = BuiltinCoupons(office.store), [caller(Actor(id=f"s{n}")) for n in range(5)]
    entering = (coupons.set(it, SetCoupon(code="few")) for it in shoppers)
    outcomes = await asyncio.gather(*entering, return_exceptions=True)
    assert sorted(getattr(it, "code", "taken") for it in outcomes) == ["bad_coupon"] * 3 + ["taken"] * 2
    lucky = next(it for it, outcome in zip(shoppers, outcomes, strict=True) if isinstance(outcome, Cart))
    await coupons.set(lucky, SetCoupon())
    assert (await coupons.set(lucky, SetCoupon(code="few"))).coupons == ["FEW"]

    (row,) = (await office.use("list_promotions"))["rows"]
    assert row["uses_left"] == 0
    await office.carry_out(await office.stage("stage_promotion_end", promotion=row["ref"]))
    await office.carry_out(await office.promote("dome", 10, code="FEW"))
    assert (await quote(office.store, lucky, await open_basket(office.store, lucky))).cart.coupons == []


async def test_a_promotion_is_judged_on_top_of_a_catalogs_coming_sale(office):
    await office.alter("tarp", sale=Sale(price=usd(47), starts=now() + timedelta(days=4)))
    terms = {"items": await office.find("tarp"), "name": "Sale", "percent_off": 8}
    assert (await office.use("stage_promotion", ends=str(day(-7)), **terms))[
        "refused"
    ] == "limit_min_margin_percent"
    assert (await office.stage("stage_promotion", ends=str(day(-2)), **terms)).lines[1].after == usd(46)


async def test_a_restock_is_added_once_to_whatever_is_left_despite_a_double_click(office):
    change = await office.stage("stage_stock_change", rules=[{"items": await office.find("dome"), "add": 20}])
    await office.alter("tent", stock=7)
    await asyncio.gather(office.approve(change), office.approve(change), return_exceptions=True)
    assert ((await office.settled(change)).status, await stock(office, "tent")) == ("applied", 27)


async def test_one_key_is_written_once_by_any_number_of_processes_and_a_moved_line_alone_is_refused(store):
    await load_catalog(store, "demo", goods())
    stocks, prices = BuiltinStockChanges(store), BuiltinPriceChanges(store)
    move = MoveStock(items=[{"product_id": "tent", "variant_id": "tent", "add": 5}])
    approved = Approved(change="c", request=move, lines=(await stocks.preview(caller(), move)).lines)
    await asyncio.gather(*(stocks.apply(caller(key="k"), approved) for _ in range(4)))
    assert (await stocks.preview(caller(), move)).lines[0].before == 15

    both = SetPrices(items=[{"product_id": v, "variant_id": v, "price": usd(9)} for v in ("pegs", "tarp")])
    approved = Approved(change="d", request=both, lines=(await prices.preview(caller(), both)).lines)
    approved.lines[1].before = usd(49)
    first, again = [await prices.apply(caller(key="k2"), approved) for _ in range(2)]
    assert (first, [line.target for line in first.refused]) == (again, ["variant:tarp"])
    assert [line.before for line in (await prices.preview(caller(), both)).lines] == [usd(9), usd(50)]


async def test_the_server_works_out_a_restock_of_what_is_low_from_recent_sales(office):
    await sell(office.store, order(3, ("tent", 28)), order(40, ("gloves-M", 9)))
    low = await office.use("get_stock")
    assert [(row["item"], row.get("cover_days")) for row in low["rows"]] == [
        ("Dome tent", 10),
        ("Pocket knife", None),
        ("Gloves (M)", None),
    ]
    change = await office.stage("stage_stock_change", rules=[{"items": [low["set"]], "cover_days": 30}])
    assert [(line.label, line.delta) for line in change.lines] == [("Dome tent", 20)]


async def test_a_set_is_frozen_and_a_rule_is_expanded_over_all_of_it(settings, model):
    many = [listing(f"mug{n}", price=10 + n, title=f"Mug {n}") for n in range(130)]
    async with open_office(settings, model, many) as office:
        items = await office.find("mug", max_price=129)
        await office.alter("mug125", price=usd(50))
        change = await office.stage("stage_price_change", rules=[{"items": items, "percent": 10}])
        assert (change.line_count, (await office.carry_out(change)).status) == (120, "applied")
        assert [await price(office, f"mug{n}") for n in (0, 119, 125)] == [usd(11), usd("141.90"), usd(50)]
        await load_catalog(office.store, "demo", many[1:])
        told = await office.use("stage_price_change", rules=[{"items": items, "percent": 1}])
        assert told["refused"] == "not_found"


async def test_a_listing_edit_reaches_search_and_the_legal_notice_is_protected(office):
    items = await office.find("oven", status="draft")
    fields = {"status": "active", "title": "Stone furnace", "attributes.Fuel": "Wood", "category": ""}
    await office.carry_out(
        await office.stage("stage_listing_change", edits=[{"items": items, "fields": fields}])
    )
    assert len((await office.use("search_products", ANN, query="furnace wood"))["products"]) == 1
    oven = await office.listing("oven")
    assert (oven.category, oven.imported["category"]) == (None, "Garden > Patio")
    for name, code in (("legal", "limit_protected_fields"), ("seller", "bad_arguments")):
        told = await office.use("stage_listing_change", edits=[{"items": items, "fields": {name: "x"}}])
        assert told["refused"] == code


async def test_a_campaign_is_created_and_its_budget_moved_by_rule_within_the_limit(office):
    await office.carry_out(
        await office.stage("stage_campaign_change", name="Spring", channel="email", budget=500)
    )
    (row,) = (await office.use("list_campaigns"))["rows"]
    assert (row["budget"], "revenue" in row, "spent" in row) == ("500.00 USD", False, False)
    change = await office.stage("stage_campaign_change", campaign=row["ref"], budget_percent=20)
    assert (change.lines[0].after, (await office.carry_out(change)).status) == (usd(600), "applied")
    told = await office.use("stage_campaign_change", campaign=row["ref"], budget=10_001)
    assert told["refused"] == "limit_campaign_budget"
    assert (await office.use("list_campaigns", OAK))["rows"] == []


@given(
    cents=st.integers(1, 10**6),
    percent=st.decimals(-99, 200, places=1).filter(bool),
    ending=st.sampled_from(["0", "0.5", "0.95", "0.99"]),
)
def test_rounding_to_an_ending_never_reverses_a_move_nor_strays_by_more_than_half(cents, percent, ending):
    row = VariantRow(product_id="p", variant_id="v", title="t", price=usd(Decimal(cents) / 100))
    exact = row.price * (1 + percent / 100)
    try:
        rounded = PriceRule.model_construct(percent=percent, ending=Decimal(ending)).applied_to(row)
    except Refusal:
        assert exact.amount <= Decimal("0.5")
        return
    assert abs((rounded - exact).amount) <= Decimal("0.5")
    assert (rounded - row.price).amount * percent >= 0


async def test_low_stock_puts_the_lowest_first_and_counts_all_that_the_limit_leaves_out(store):
    kinds = {
        "two": {"stock": 2},
        "oversold": {"stock": -1},
        "plenty": {"stock": 4, "in_stock": False},
        "no figure": {},
        "sold out": {"in_stock": False},
        "withdrawn": {"stock": 0, "enabled": False},
        "three": {"stock": 3},
    }
    cups = [variant(id=name, options={"Kind": name}, **fields) for name, fields in kinds.items()]
    await load_catalog(
        store, "demo", [listing("cup", variants=cups), listing("draft", stock=0, status="draft")]
    )
    low = await BuiltinInventory(store, PerShop(InventoryOptions(), {})).low(caller(), Limit(limit=3))
    assert ([row.variant_id for row in low.rows], low.total) == (["oversold", "sold out", "two"], 4)
