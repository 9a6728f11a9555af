"""What staff read and change."""

import asyncio
from datetime import timedelta

import pytest
from aiohttp import web

from shophand.backend.contract import Nothing
from shophand.backend.listings import Limit, ListingId, ListingQuery, Selection
from shophand.backend.staff_changes import EditListings, MoveStock, SetPrices, SetPromotion
from shophand.clock import now
from shophand.identity import Actor
from shophand.money import Money
from shophand_adapters.vendure import deals
from tests.adapters.shop import caller, refusal, usd
from tests.support.agent import BOSS
from tests.support.waiting import eventually
from tests.vendure.engine import FAULT
from tests.vendure.harness import approved, carry_out, item, open_vendure, promotion

STAFF = caller(BOSS)


async def found(vendure, query="", who=STAFF, **filters):
    return (await vendure.listings.find(who, ListingQuery(query=query, **filters))).keys


async def test_a_sku_is_not_a_key(vendure, engine):
    chairs = await found(vendure, "404.038.96")
    assert chairs == [("54", "86"), ("54", "87"), ("54", "88")]
    await carry_out(vendure.price_changes, SetPrices(items=[item(chairs[1], price=usd("92.99"))]))
    assert [engine.variant(variant)["price"] for _, variant in chairs] == [10000, 9299, 10000]


async def test_listings_are_filtered_and_a_sellers_staff_reach_none(vendure):
    assert await found(vendure, "16gb laptop", min_price=2200) == [("1", "4")]
    assert await found(vendure, "128", brand="apple", category="Computers") == [("2", "6")]
    assert await found(vendure, "Orchid", lacking="image") == [("41", "73")]
    assert await found(vendure, "Orchid", lacking="description") == await found(vendure, "%") == []
    seller = caller(Actor(id="oak", role="staff", permissions=("*",), seller="oak"))
    assert await found(vendure, "Orchid", seller) == []
    request = SetPrices(items=[item(("41", "73"), price=usd(60))])
    assert (await refusal(vendure.price_changes.preview(seller, request))).code == "not_found"
    assert (await refusal(found(vendure, "Orchid", caller()))).code == "forbidden"


async def test_a_price_in_another_currency_or_for_a_mismatched_variant_is_refused(vendure):
    for key, price, code in (
        (("41", "73"), Money.of(60, "EUR"), "invalid_input"),
        (("2", "2"), usd(9), "not_found"),
    ):
        request = SetPrices(items=[item(key, price=price)])
        assert (await refusal(vendure.price_changes.preview(STAFF, request))).code == code


async def test_a_line_that_moved_or_vanished_since_its_preview_is_refused_and_the_rest_are_written(
    vendure, engine
):
    request = SetPrices(items=[item(("33", variant), price=usd(40)) for variant in ("59", "60", "61")])
    change = await approved(vendure.price_changes, request)
    engine.alter("59", price=5000)
    engine.admin('mutation { deleteProductVariant(id: "60") { result } }')
    written = await vendure.price_changes.apply(STAFF, change)
    assert [(it.target, it.code) for it in written.refused] == [
        ("variant:59", "stale"),
        ("variant:60", "not_found"),
    ]
    assert [engine.variant(variant)["price"] for variant in ("59", "61")] == [5000, 4000]


async def test_where_prices_include_tax_staff_read_and_write_them_so(vendure, engine):
    def include_tax(it):
        engine.admin.do("updateChannel", "UpdateChannelInput!", {"id": "1", "pricesIncludeTax": it}, FAULT)

    include_tax(True)
    try:
        change = await approved(vendure.price_changes, SetPrices(items=[item(("46", "78"), price=usd(280))]))
        await vendure.price_changes.apply(STAFF, change)
        read = engine.admin('{ productVariant(id: "78") { priceWithTax } }')
    finally:
        include_tax(False)
    assert (change.lines[0].before, read["priceWithTax"]) == (usd(295), 28000)


async def test_low_stock_counts_what_is_sold_and_not_yet_sent(vendure, engine):
    engine.alter("79", stockOnHand=4)
    engine.buy("79")
    engine.alter("80", stockOnHand=0, trackInventory="FALSE")
    low = {row.variant_id: row for row in (await vendure.inventory.low(STAFF, Limit())).rows}
    assert (low["79"].stock, low["79"].sold, "80" in low) == (4, None, False)
    request = MoveStock(items=[item(("48", "80"), add=5)])
    assert (await refusal(vendure.stock_changes.preview(STAFF, request))).code == "no_stock_figure"


async def test_stock_in_several_locations_moves_only_in_the_one_named(vendure, engine, settings):
    annex = engine.admin.do("createStockLocation", "CreateStockLocationInput!", {"name": "Annex"})["id"]
    engine.alter("81", stockLevels=[{"stockLocationId": annex, "stockOnHand": 7}])
    request = MoveStock(items=[item(("49", "81"), add=-7)])
    assert (await refusal(carry_out(vendure.stock_changes, request))).code == "which_location"
    async with open_vendure(settings, engine.options(stock_location=annex)) as named:
        assert (await carry_out(named.stock_changes, request)).refused == []
        assert [it.code for it in (await carry_out(named.stock_changes, request)).refused] == [
            "not_enough_stock"
        ]
    levels = engine.admin('{ productVariant(id: "81") { stockLevels { stockOnHand } } }')["stockLevels"]
    assert sorted(it["stockOnHand"] for it in levels) == [0, 100]


@pytest.mark.parametrize(("variant", "add"), [("55", 12), ("56", -2)])
async def test_units_shipped_just_ahead_of_a_stock_write_are_not_put_back(
    vendure, engine, proxy, variant, add
):
    ship = engine.paid_for(variant, 2)
    proxy.hold("updateProductVariants", before=True)
    request = MoveStock(items=[item(("32", variant), add=add)])
    writing = asyncio.create_task(carry_out(vendure.stock_changes, request))
    await eventually(lambda: proxy.held)
    ship()
    proxy.release.set()
    assert ((await writing).refused, engine.variant(variant)["stockOnHand"]) == ([], 100 - 2 + add)


async def test_a_restock_whose_answer_is_lost_counts_once_though_as_many_are_shipped(vendure, engine, proxy):
    ship = engine.paid_for("57", 2)
    change = await approved(vendure.stock_changes, MoveStock(items=[item(("32", "57"), add=2)]))
    proxy.answer("updateProductVariants", web.Response(status=502))
    assert (await refusal(vendure.stock_changes.apply(STAFF, change))).code == "unavailable"
    ship()
    assert (await vendure.stock_changes.apply(STAFF, change)).refused == []
    assert (engine.variant("57")["stockOnHand"], proxy.count("updateProductVariants")) == (100, 1)


async def test_a_description_stays_text_and_a_listing_can_be_renamed_and_withdrawn(vendure, engine):
    text = "Soft <script>alert(1)</script> & warm\nSeats one"
    values = {"description": text, "title": "Snug Chair", "status": "draft"}
    edits = EditListings(items=[{"product_id": "50", "field": k, "value": v} for k, v in values.items()])
    assert (await carry_out(vendure.listing_changes, edits)).refused == []
    assert (await vendure.listings.get(STAFF, ListingId(id="50"))).model_dump(include=set(values)) == values
    stored = engine.admin('{ product(id: "50") { slug description } }')
    assert (stored["slug"], "<script>" in stored["description"]) == ("comfy-padded-chair", False)
    assert await found(vendure, "snug", status="draft") == [("50", "82")]
    brand = EditListings(items=[{"product_id": "50", "field": "brand", "value": "Oak"}])
    assert (await refusal(vendure.listing_changes.preview(STAFF, brand))).code == "unsupported"


async def test_the_lowest_price_is_what_vendure_charges_with_every_promotion_and_coupon(vendure, engine):
    chair, ends = ("51", "83"), (now() + timedelta(days=1)).isoformat()
    await vendure.promote(chair, 10)
    await vendure.promote(chair, "12.5", code="CHAIR")
    facet = engine.admin('{ product(id: "51") { facetValues { id } } }')["facetValues"][0]["id"]
    tenth = [{"name": "discount", "value": "10"}, {"name": "facets", "value": f'["{facet}"]'}]
    half = {"code": "order_percentage_discount", "arguments": [{"name": "discount", "value": "50"}]}
    theirs = {"enabled": True, "endsAt": ends, "couponCode": "half", "conditions": []}
    theirs["actions"] = [{"code": "facet_based_discount", "arguments": tenth}, half]
    theirs["translations"] = [{"languageCode": "en", "name": "Half"}]
    made = engine.admin.do("createPromotion", "CreatePromotionInput!", theirs, "... on Promotion { id }")
    try:
        [facts] = (await vendure.pricing.context(STAFF, Selection(variants=[chair]))).rows
        charged = engine.subtotal("83", "CHAIR", "half")
    finally:
        engine.admin("mutation($id: ID!) { deletePromotion(id: $id) { result } }", **made)
    assert facts.paid.minor == engine.subtotal("83") == 6300
    assert abs(facts.lowest.minor - charged) <= 1  # Vendure rounds the discount, and Shophand the price.
    assert facts.lowest == usd("23.63")


async def test_promotions_that_are_long_over_do_not_count_towards_the_most_that_are_read(
    vendure, engine, monkeypatch
):
    running = await vendure.promotions.planned(STAFF, Nothing())
    enabled = engine.admin("{ promotions(options: {filter: {enabled: {eq: true}}}) { totalItems } }")[
        "totalItems"
    ]
    monkeypatch.setattr(deals, "MAX_UNFINISHED", enabled or 1)
    over = {"enabled": True, "endsAt": "2020-01-01T00:00:00Z", "couponCode": "old", "conditions": []}
    over["actions"] = [{"code": "free_shipping", "arguments": []}]
    over["translations"] = [{"languageCode": "en", "name": "Over"}]
    for _ in range(2):
        engine.admin.do("createPromotion", "CreatePromotionInput!", over, FAULT)
    assert await vendure.promotions.planned(STAFF, Nothing()) == running


async def test_a_promotion_that_is_created_twice_runs_once_and_can_be_ended(vendure, engine, proxy):
    request = promotion(("47", "79"), 10)
    change = await approved(vendure.promotion_changes, request)
    proxy.hold("createPromotion", before=True)
    slow = asyncio.create_task(vendure.promotion_changes.apply(STAFF, change))
    await eventually(lambda: proxy.held)
    await vendure.promotion_changes.apply(STAFF, change)
    proxy.release.set()
    await slow
    assert sorted(it["enabled"] for it in engine.promotions(request.terms.name)) == [False, True]
    assert engine.subtotal("79") == 112050
    planned = (await vendure.promotions.planned(STAFF, Nothing())).promotions
    assert [it.products for it in planned if it.id == request.promotion_id] == [{"47": "Leather Sofa"}]

    ending = await approved(vendure.promotion_changes, SetPromotion(promotion_id=request.promotion_id))
    for _ in range(2):
        assert (await vendure.promotion_changes.apply(STAFF, ending)).refused == []
    await vendure.promotion_changes.apply(STAFF, change)
    assert engine.subtotal("79") == 124500
