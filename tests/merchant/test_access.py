"""Staff see what their permissions allow, and a seller only what is theirs."""

from shophand.backend.contract import Nothing
from shophand.backend.listings import ListingId, ListingQuery, Selection
from shophand.backend.staff_changes import EditListings, MoveStock, SetPrices, SetPromotion
from shophand.discovery import declared_in
from shophand.events.conversation import Page
from shophand_adapters.builtin.order import AfterSale
from shophand_adapters.builtin.parts.inventory import BuiltinStockChanges
from shophand_adapters.builtin.parts.pricing import BuiltinPriceChanges, BuiltinPricing
from shophand_adapters.builtin.parts.promotions import BuiltinPromotionChanges, BuiltinPromotions
from shophand_adapters.builtin.parts.staff_listings import BuiltinListingChanges, BuiltinListings
from shophand_agent.toolkits import merchant
from shophand_agent.tools import Toolkit
from shophand_evals.standin import Call, Reply
from tests.adapters.shop import refusal, usd
from tests.merchant.office import OAK, caller, day, order, sell, staff
from tests.support.agent import ANN, BOSS


async def test_every_tool_refuses_staff_whose_permissions_were_taken_away(office):
    found = await office.use("find_listings", query="dome")
    items, nobody = [found["set"]], BOSS.model_copy(update={"permissions": ()})
    needed = {
        "get_listing": {"product": found["rows"][0]["product"]},
        "get_pricing": {"items": items},
        "present_table": {"report": "listings", "items": items},
    }
    kits = [kit for kit in declared_in("shophand_agent.toolkits", Toolkit) if kit in vars(merchant).values()]
    calls = [Call(tool.name, needed.get(tool.name, {})) for kit in kits for tool in kit.tools]
    calls += [
        Call("present_table", {"report": it}) for it in ("stock", "order_alerts", "promotions", "campaigns")
    ]
    office.shop.operations.clear()
    for start in range(0, len(calls), 8):
        await office.shop.ask(
            "x", Reply(*calls[start : start + 8]), "No.", actor=nobody, conversation=BOSS.id
        )
        assert {result.data["refused"] for result in office.shop.model.prompts[-1].results} == {"forbidden"}
    assert (len(calls), office.shop.operations) == (22, [])


async def test_costs_and_the_parts_of_a_digest_follow_permissions(office):
    await sell(office.store, order(1, "tent"), order(30, "tent"))
    analyst, keeper = staff("sales"), staff("stock")
    assert (await office.use("get_sales", analyst, metrics=["margin"]))["refused"] == "forbidden"
    for person, sales, topics in (
        (analyst, 2, ["changes", "best_sellers"]),
        (keeper, 0, ["stock", "changes"]),
    ):
        await office.use("present_digest", person)
        (card,) = office.cards
        assert (len(card["sales"]), [section["topic"] for section in card["sections"]]) == (sales, topics)


async def test_a_seller_sees_only_their_own_listings_sales_and_order_lines(office):
    tent_back = AfterSale(kind="return", variant_ids=["tent"], method="card", amount=usd(-100))
    await sell(
        office.store,
        order(5, "tent", "knife", status="pending", number="#mixed"),
        order(5, "tent", status="pending"),
        order(1, "knife", status="pending"),
        order(6, "tent", "knife", status="return_requested", after_sale=tent_back),
    )
    for tool in ("find_listings", "get_stock"):
        assert [row["item"] for row in (await office.use(tool, OAK))["rows"]] == ["Pocket knife"]
    (alert,) = (await office.use("get_order_alerts", OAK))["rows"]
    assert (alert["number"], alert["items"], alert["total"]) == ("#mixed", ["1 × Pocket knife"], "40.00 USD")
    assert (await office.use("get_order_alerts"))["total"] == 3
    told = await office.use("get_sales", OAK, metrics=["revenue"], by="product")
    assert (told["total"]["revenue"], [row["name"] for row in told["rows"]]) == ("120.00", ["Pocket knife"])
    told = await office.use("get_sales", OAK, where={"category": "Tents"})
    assert (told["refused"], "Camping" in told["reason"]) == ("unknown_segment", False)


async def test_a_seller_changes_only_their_own_and_anothers_change_is_not_found(office):
    theirs, ours = await office.reprice("knife", OAK, percent=5), await office.promote("dome", 5)
    assert [it["title"] for it in (await office.use("list_changes", OAK))["changes"]] == [theirs.title]
    assert (await refusal(office.approve(ours, OAK))).code == "not_found"
    assert [(await office.carry_out(it)).status for it in (theirs, ours)] == ["applied"] * 2
    assert (await office.use("list_promotions", OAK))["rows"] == []

    store, oak, tent = office.store, caller(OAK), {"product_id": "tent", "variant_id": "tent"}
    for asking in (
        BuiltinListings(store).get(oak, ListingId(id="tent")),
        BuiltinPriceChanges(store).preview(oak, SetPrices(items=[tent | {"price": usd(99)}])),
        BuiltinStockChanges(store).preview(oak, MoveStock(items=[tent | {"add": 1}])),
        BuiltinListingChanges(store).preview(oak, EditListings(items=[tent | {"field": "brand"}])),
        BuiltinPromotionChanges(store).preview(oak, SetPromotion(promotion_id=ours.request["promotion_id"])),
    ):
        assert (await refusal(asking)).code == "not_found"
    assert (await BuiltinPricing(store).context(oak, Selection(products=["tent"]))).rows == []
    for asking in (
        BuiltinListings(store).find(caller(ANN), ListingQuery()),
        BuiltinPromotions(store).planned(caller(ANN), Nothing()),
    ):
        assert (await refusal(asking)).code == "forbidden"


async def test_a_campaign_page_preloads_that_campaign_for_those_who_may_see_it(office):
    change = await office.stage("stage_campaign_change", name="Spring", channel="email", starts=str(day(9)))
    await office.carry_out(change)
    page = Page(kind="campaign", id=change.request["campaign_id"])
    await sell(office.store, order(2, "tent", campaign_id=page.id), order(2, "pegs"))
    loaded = []
    for person in (staff("campaigns"), staff("stock"), OAK):
        await office.shop.ask("Is it working?", "Yes.", actor=person, conversation=person.id, page=page)
        results = office.shop.model.prompts[-1].results
        loaded.append([r.data["rows"][0]["revenue"] for r in results if r.name == "get_campaign"])
    assert loaded == [["100.00 USD"], [], []]


async def test_finding_listings_is_strict_enough_to_reprice_what_it_finds(office):
    async def found(**query):
        return [row["item"] for row in (await office.use("find_listings", **query))["rows"]]

    assert await found(query="dome tents") == ["Dome tent"]
    assert await found(category="tents") == ["Dome tent", "Tarp"]
    assert await found(query="gloves L") == await found(query="g-l") == ["Gloves (L)"]
    assert await found(query="the") == []
    assert await found(max_stock=1, lacking="description") == ["Pizza oven", "Pocket knife"]
    assert await found(min_price=20, max_price=40, min_stock=1, max_stock=2) == ["Gloves (M)", "Pocket knife"]
    assert await found(min_price="300.000000000000000001") == []
    assert (await office.use("find_listings", category="Boats"))["refused"] == "unknown_filter"


async def test_staging_a_restock_does_not_show_costs_to_staff_who_may_not_see_them(office):
    keeper = staff("stock")
    (row,) = (await office.use("find_listings", keeper, query="dome"))["rows"]
    told = await office.use("stage_stock_change", keeper, rules=[{"items": [row["ref"]], "add": 1}])
    assert told["status"] == "pending"
    assert "impact" not in told and not office.cards[0].get("impact")
    assert "impact" not in str(await office.use("list_changes", keeper))
    assert "impact" in str(await office.use("list_changes"))
