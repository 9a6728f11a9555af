"""The demo page of each pack, and a third party's card, in a real Chromium."""

import pytest
from playwright.async_api import expect

from shophand_packs.telecom.builtin.tariff import TARIFFS
from tests.browser.conftest import arrive, browser  # noqa: F401
from tests.browser.harness import HOSTILE, PHONE, running_shop
from tests.e2e.harness import Dev
from tests.packs.lockers import install_lockers
from tests.support.processes import User, get

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_trip_is_booked_and_a_plan_is_switched_by_buttons(settings, arrive):  # noqa: F811
    async with running_shop(settings.changed(shops={"demo": {"packs": ["travel", "telecom"]}})) as shop:
        legal = f"{HOSTILE}\n  § 2\u00a0 **fees**"
        await shop.runtime.store.of(TARIFFS, "demo").update_one({}, {"$set": {"disclosures.0.text": legal}})
        ann = await arrive(PHONE)
        await ann.open_chat(shop.url, shop.token("ann"))
        await ann.ask("Plan a trip to Lisbon for two")
        await expect(ann.card("itinerary")).to_contain_text("Total $746.00")
        await ann.button("Get a quote: Alfama").click()
        await ann.button("Book: Alfama").click()
        await ann.button("Confirm").click()
        await expect(ann.card("change")).to_contain_text("Applied")

        await ann.ask("Show my usage")
        await ann.button("Compare plans: My phone").click()
        disclosure = ann.page.locator("[data-disclosure]").first
        assert await disclosure.inner_text() == legal
        await ann.button("Switch: Plus").click()
        await expect(ann.card("change")).to_contain_text("Move to Plus")
        assert await ann.barriers() == []
        await ann.page.goto("about:blank")


async def test_dev_shows_a_third_partys_own_card(tmp_path, settings, arrive):  # noqa: F811
    with User(tmp_path / "home", env=install_lockers(tmp_path, settings)) as user:
        dev, ann = Dev(user, "--pack", "lockers"), await arrive()
        await ann.open_chat(dev.url)
        await ann.sees("Just ask.")
        await ann.ask("any lockers?")
        await expect(ann.card("lockers")).to_contain_text("3 lockers are free")
        assert "lockers are free" in get(f"{dev.url}/console.js")[1]
