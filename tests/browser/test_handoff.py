"""A shopper at a box office picks seats, and is handed to a person and back."""

import pytest
import pytest_asyncio
from playwright.async_api import expect

from shophand.clock import new_id
from shophand.settings import Settings
from tests.browser.harness import HOSTILE, PHONE, running_shop
from tests.support.servers import SECRET

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def box_office(mongodb_url, mongodb):
    database = f"test_{new_id()[-12:]}"
    settings = Settings().changed(
        mongodb={"url": mongodb_url, "database": database},
        gateway={"secret": SECRET, "port": 0},
        shops={"demo": {"packs": ["ticketing"], "handoff": {"staffed": True}}},
    )
    async with running_shop(settings) as shop:
        yield shop
    mongodb.drop_database(database)


async def test_staff_take_over_reply_and_hand_back_while_the_widget_is_open(box_office, arrive):
    shopper, clerk = await arrive(PHONE), await arrive()
    await shopper.open_chat(box_office.page_url)
    await shopper.ask("Can I talk to a person?")
    await shopper.sees("I have asked our staff")

    await clerk.open_console(box_office.url, box_office.staff("handoff"))
    await clerk.link("Queue").click()
    await clerk.page.get_by_role("list", name="Queue").get_by_role("link").click()
    await clerk.button("Take over").click()
    await shopper.sees("A member of staff has joined.")
    await clerk.page.get_by_label("Reply").fill(f"Bo here. {HOSTILE}")
    await clerk.button("Send").click()
    await expect(shopper.card("staff_message")).to_contain_text(f"Bo here. {HOSTILE}")
    await shopper.ask("Any jazz?")
    await clerk.sees("Any jazz?")
    await expect(shopper.card("ticketing_events")).to_have_count(0)
    assert await clerk.barriers() == []

    await clerk.button("Hand back").click()
    await clerk.sees("Nobody is waiting")
    await shopper.sees("The assistant is back.")
    await shopper.ask("Any jazz?")
    await expect(shopper.card("ticketing_events")).to_contain_text("Midnight Quartet")


async def test_seats_are_picked_on_the_map_held_and_bought(box_office, arrive):
    shopper = await arrive(PHONE)
    await shopper.open_chat(box_office.page_url, box_office.token())
    await shopper.ask("What's on?")
    await shopper.button("Midnight Quartet: From $36.10").click()
    await shopper.button("Balcony").click()
    seats = shopper.card("ticketing_seat_map").get_by_role("group", name="Balcony")
    third = seats.get_by_role("button", pressed=False).first
    name = await third.get_attribute("aria-label")
    await third.click()
    assert await shopper.barriers() == []
    await shopper.button(f", {name}").click()
    await expect(shopper.card("ticketing_holds")).to_contain_text(name)
    await expect(shopper.card("ticketing_holds")).to_contain_text("$108.30")
    await shopper.button("Buy").click()
    await shopper.button("Confirm").click()
    await expect(shopper.card("change")).to_contain_text("Applied")
    await shopper.ask("my tickets")
    await expect(shopper.card("ticketing_holds")).to_contain_text("Bought")
