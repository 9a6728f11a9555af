"""Journeys that each need a Shophand of their own."""

import csv
import re
import tomllib

import pytest
from playwright.async_api import expect

from shophand.backend.catalog import Review
from shophand.money import Money
from shophand_adapters.builtin.listings import Listing, ListingVariant, load_catalog
from shophand_cli import wiring
from shophand_cli.groundwork import Catalog
from shophand_cli.stack import embedded
from shophand_evals.standin import Call, Reply, Scripted, StandIn, Wait
from tests.browser.harness import HOSTILE, PHONE, gates, host_page, running_shop
from tests.e2e.harness import write_extensions
from tests.support.servers import runtime_for

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_newcomer_shops_cuts_a_price_approves_it_and_sees_it_in_the_shop(settings, arrive):
    async with embedded(settings) as stack:
        newcomer = await arrive()
        await newcomer.page.goto(stack.url)
        await newcomer.button("Shop by chat").click()
        await newcomer.sees("The demo driver is answering")
        await newcomer.ask("a tent under $100")
        await newcomer.button("Add to cart: Weekender Dome Tent").click()
        await expect(newcomer.button("Shopping cart: 1")).to_be_visible()
        assert await newcomer.barriers() == []

        await newcomer.link("Merchant console").click()
        await newcomer.button("Sign in as demo staff").click()
        await newcomer.button("Cut the price of the Weekender Dome Tent by 10%").click()
        await newcomer.button("Approve and apply").click()
        await expect(newcomer.card("change")).to_contain_text("Applied")

        await newcomer.link("View the shop").click()
        await newcomer.page.get_by_role("searchbox").fill("weekender")
        await newcomer.page.keyboard.press("Enter")
        tile = newcomer.page.get_by_role("main").get_by_role("link", name="Weekender Dome Tent")
        await expect(tile).to_contain_text("$80.10")
        await expect(tile.locator("img")).not_to_have_js_property("naturalWidth", 0)

        await newcomer.button("Sign in").click()
        await expect(newcomer.button("Sign out")).to_be_visible()
        await newcomer.button("Check out").click()
        await expect(newcomer.card("checkout")).to_contain_text("is now")
        await newcomer.link("Continue to payment").click()
        await expect(newcomer.page.get_by_role("main")).to_contain_text("Total $80.10")


async def test_a_gateway_restart_mid_answer_leaves_no_gap_or_repeat(kafka_settings, arrive):
    while_down, when_back = gates(2)
    story = Reply("Before.", Wait(while_down), "Meanwhile.", Wait(when_back), "After.")
    async with StandIn(Scripted(story)) as model, host_page(lambda: gateway.url) as page_url:
        settings = kafka_settings.changed(
            model={"base_url": model.url, "api_key": "none"}, gateway={"origins": [page_url]}
        )
        async with runtime_for(settings, "behind") as behind:
            await wiring.start(behind, ["adapters", "agent"])
            ann = await arrive()
            async with runtime_for(settings, "first") as runtime:
                gateway = await wiring.start(runtime, ["gateway"])
                await ann.open_chat(page_url)
                await ann.send("a story")
                await ann.sees("Before.")
            await ann.sees("Reconnecting…")
            while_down.set()
            same_port = settings.changed(gateway={"port": int(gateway.url.rpartition(":")[2])})
            async with runtime_for(same_port, "second") as runtime:
                await wiring.start(runtime, ["gateway"])
                await ann.sees("Meanwhile.")
                when_back.set()
                await ann.idle()
                await expect(ann.log).to_have_text("You: a storyBefore.Meanwhile.After.")
    assert len(model.prompts) == 1


async def test_an_imported_catalog_is_sold_markup_stays_text_and_the_cap_stops_a_freeloader(
    settings, arrive, tmp_path
):
    with (tmp_path / "catalog.csv").open("w") as file:
        rows = [[f"Plain mug {n}", "4.50", "https://images.example/mug.png"] for n in range(30)]
        csv.writer(file).writerows([["title", "price", "image"], *rows])
    capped = settings.changed(agent={"spending": {"guest": "0.000001"}})
    async with running_shop(capped, Catalog(tmp_path / "catalog.csv", "EUR")) as shop:
        ann = await arrive(PHONE)
        await ann.page.goto(shop.url)
        await ann.link("Next page").click()
        await expect(ann.link("Plain mug")).to_have_count(6)
        await ann.link("Plain mug").first.click()
        await ann.button("Add to cart").click()
        await ann.button("Shopping cart: 1").click()
        await expect(ann.card("cart")).to_contain_text("1 × €4.50")
        await ann.ask("hello")
        await ann.ask("write my essay")
        await ann.sees("has reached its limit for today")

        nasty = Listing(
            handle="nasty",
            title=f"Mug {HOSTILE}",
            description=HOSTILE,
            url="javascript:window.broken=1",
            reviews=[Review(rating=5, title=HOSTILE, text=HOSTILE)],
            variants=[ListingVariant(price=Money.of(5, "EUR"))],
        )
        await load_catalog(shop.runtime.store, "demo", [nasty])
        bob = await arrive(PHONE)
        await bob.page.goto(f"{shop.url}/product?id={nasty.id}")
        await bob.button("Sign in").click()
        await expect(bob.button("Sign out")).to_be_visible()
        await expect(bob.page.get_by_text(HOSTILE)).to_have_count(4)
        assert await bob.barriers() == []
        await bob.button("Ask about it").click()
        await expect(bob.log).to_contain_text("5.00 EUR")
        await bob.ask("mugs")
        await expect(bob.card("products")).to_contain_text("onerror")
        await expect(bob.page.locator("img[onerror], a[href^=javascript]")).to_have_count(0)


async def test_a_shops_own_prompt_skill_tool_and_card_reach_the_model_and_the_page(
    settings, arrive, tmp_path, monkeypatch
):
    def show_label(prompt):
        return Reply(Call("present_label", {"product": prompt.refs("p")[0], "final": True}))

    write_extensions(tmp_path)
    monkeypatch.chdir(tmp_path)
    own = tomllib.loads((tmp_path / "shophand.toml").read_text())
    async with running_shop(settings.changed(**own)) as shop:
        shop.script(Reply(Call("search_products", {"query": "hiking boots"})), show_label)
        ann = await arrive()
        await ann.open_chat(shop.url)
        await ann.ask("What size of boots do I need?")
        await expect(ann.card("label")).to_contain_text(re.compile("The label of .*Boots"))
        await ann.page.goto("about:blank")
    sent = str(shop.model.prompts[0].body)
    assert "Be brief and warm" in sent
    assert "the longer foot" in sent
