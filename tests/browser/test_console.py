from datetime import timedelta

import pytest
from playwright.async_api import expect

from shophand.clock import now
from shophand.events.audit import AUDIT
from tests.browser.harness import HOSTILE, PHONE

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def at_console(arrive, shop, *permissions, **options):
    visitor = await arrive(**options)
    await visitor.open_console(shop.url, shop.staff(*permissions))
    await expect(visitor.message).to_be_visible()
    return visitor


def status(visitor):
    return visitor.page.get_by_role("article").get_by_role("status")


async def test_a_change_reaches_a_colleagues_inbox_live_and_is_applied_and_undone(shop, arrive):
    clerk, boss = await at_console(arrive, shop, "prices"), await at_console(arrive, shop)
    await boss.link("Approvals").click()
    await boss.sees("Nothing is waiting")
    await clerk.ask("Cut the price of the Weekender Dome Tent by 10%")
    await expect(clerk.card("change")).to_contain_text("Waiting")
    await expect(clerk.button("Approve")).to_have_count(0)

    await boss.page.get_by_role("list", name="Inbox").get_by_role("link").click()
    details = boss.page.get_by_role("article")
    await expect(details).to_contain_text("$89.00becomes$80.10")
    await expect(details).to_contain_text("Money impact-$")
    await expect(details).to_contain_text("A price moves at most 20% in 7 days")
    assert await boss.barriers() == []
    await boss.button("Approve and apply").click()
    await expect(status(boss)).to_contain_text("Applied")
    await expect(clerk.card("change")).to_contain_text("Applied")

    await boss.button("Undo").click()
    await boss.button("Stage the undo").click()
    await expect(details).to_contain_text("$80.10becomes$89.00")
    await boss.button("Approve and apply").click()
    await expect(status(boss)).to_contain_text("Applied")
    await boss.button("History").click()
    await expect(boss.page.get_by_role("list", name="History").get_by_text("Applied")).to_have_count(2)


async def test_a_change_is_scheduled_and_then_rejected_with_a_reason_on_a_phone(shop, arrive):
    boss = await at_console(arrive, shop, viewport=PHONE)
    await boss.ask("Cut the price of tents by 5%")
    await boss.link("Open in approvals").click()
    await boss.button("Schedule", exact=True).click()
    await boss.page.get_by_label("Apply at").fill("2020-01-01T09:00")
    await boss.button("Approve and schedule").click()
    await boss.sees("that time has passed")
    assert await boss.barriers() == []
    await boss.page.get_by_label("Apply at").fill(f"{now() + timedelta(days=3):%Y-%m-%dT09:00}")
    await boss.button("Approve and schedule").click()
    await expect(status(boss)).to_contain_text("Scheduled")

    await boss.button("Reject").click()
    await boss.page.get_by_label("Reason").fill(HOSTILE)
    await boss.button("Reject change").click()
    await expect(status(boss)).to_contain_text("Rejected")
    await boss.sees(HOSTILE)


async def test_reports_are_drawn_and_a_charts_figures_can_be_read(shop, arrive):
    boss = await at_console(arrive, shop)
    await boss.ask("Morning digest")
    await expect(boss.card("digest")).to_contain_text("Best sellers")
    await boss.ask("What is low on stock?")
    await expect(boss.card("table").get_by_role("row").nth(1)).to_be_visible()
    await boss.ask("sales last week")
    await expect(boss.card("metrics")).to_contain_text("Revenue")
    await boss.ask("Chart sales for the last 7 days")
    await boss.page.wait_for_function("""() => {
        const canvas = document.querySelector("canvas");
        return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    }""")
    await boss.page.get_by_text("Show the figures").click()
    await expect(boss.card("chart").get_by_role("row")).to_have_count(8)
    assert await boss.barriers() == []


async def test_the_viewer_shows_a_turns_work_takes_a_permission_and_is_audited(shop, arrive):
    ann = await arrive()
    await ann.open_chat(shop.page_url, shop.token("ann"))
    await ann.ask(f"tents {HOSTILE}")
    await ann.ask("dome tent")
    audit = []
    shop.runtime.bus.listen(AUDIT, audit.append)

    reader = await at_console(arrive, shop, "conversations")
    await reader.link("Conversations").click()
    await reader.page.get_by_role("list", name="Conversations").get_by_role("link").click()
    await reader.sees(f"tents {HOSTILE}")
    await reader.page.locator("summary").last.click()
    steps = reader.page.get_by_role("table")
    await expect(steps.get_by_role("row", name="search_products")).to_contain_text(" ms")
    await expect(steps.get_by_role("row", name="claude").first).to_contain_text("$0.0")
    await expect(reader.button("Add to cart").last).to_be_disabled()
    # axe takes everything in a disabled fieldset to be out of the keyboard's reach, which a list is not.
    products = reader.page.get_by_role("list", name="Products").first
    await products.focus()
    await expect(products).to_be_focused()
    assert [found for found in await reader.barriers() if 'aria-label="Products"' not in found] == []
    reads = [entry.name for event in audit for entry in event.entries if entry.kind == "access"]
    assert reads == ["list_conversations", "read_conversation"]

    clerk = await at_console(arrive, shop, "prices")
    await expect(clerk.link("Conversations")).to_have_count(0)


async def test_only_a_staff_token_opens_the_console_and_it_is_in_no_address(shop, arrive):
    boss, addresses, token = await arrive(), [], shop.staff()
    boss.page.on("request", lambda request: addresses.append(request.url))
    await boss.open_console(shop.url, shop.token())
    await boss.sees("The console is for staff")
    assert await boss.barriers() == []
    await boss.open_console(shop.url, "not.a.token")
    await boss.sees("The token is not valid")
    await boss.open_console(shop.url, token)
    await expect(boss.message).to_be_visible()
    await boss.page.reload()
    await boss.button("Sign out").click()
    await boss.sees("Staff token")
    assert token not in str(addresses) + await boss.page.evaluate(
        "() => JSON.stringify([localStorage, sessionStorage])"
    )
