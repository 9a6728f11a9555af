from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.audit.harness import change, load, skill, turn
from tests.browser.harness import PHONE

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_page_charts_the_days_flags_a_skill_and_exports(shared_shop, arrive):
    await load(
        shared_shop.runtime.store,
        turn("c1", ago=20),
        turn("c2", release="r2", tools=[skill("gifts"), ("add_to_cart", "cart_limit", {})]),
        change("a", "applied", 2, approvers="staff:<img src=x>@gateway"),
    )
    visitor = await arrive(viewport=PHONE)
    page = visitor.page
    await visitor.open_console(shared_shop.url, shared_shop.staff("reports"))
    await visitor.link("Reports").click()
    for words in ("Move to the system prompt", "cart_limit", "staff:<img src=x>@gateway"):
        await visitor.sees(words)
    await expect(page.locator("canvas")).to_have_count(4)
    await expect(page.get_by_text("Searches that found nothing")).to_have_count(0)
    await visitor.button("30 days").click()
    await expect(page.get_by_role("columnheader", name="Shopper r")).to_have_count(2)
    assert await visitor.barriers() == []
    async with page.expect_download() as started:
        await visitor.button("Export days").click()
    assert len(Path(await (await started.value).path()).read_text().splitlines()) == 31
