"""The widget in a shop's own page, on another origin."""

import json
from datetime import timedelta

import pytest
from playwright.async_api import expect

from shophand import tokens
from shophand.events.conversation import TURNS, StaffActed
from shophand.identity import Actor
from shophand.memory.facts import FACTS
from shophand_evals.standin import Call, Reply, StreamError, Wait
from tests.browser.harness import HOSTILE, PHONE, gates
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")

ADD_TENT = "Add to cart: Weekender Dome Tent"
CONVERSATION_KEY = "Object.keys(localStorage).find((key) => key.endsWith(':conversation'))"


async def test_buttons_act_with_no_model_call_and_the_page_and_the_agent_hear_of_it(shop, arrive):
    ann = await arrive()
    await ann.open_chat(shop.page_url)
    await ann.widget("(chat) => chat.addEventListener('shophand-cart', (it) => (window.cart = it.detail))")
    await ann.ask("tents")
    asked = len(shop.model.prompts)

    add = ann.button("Add to cart: Ridgeline 2")
    await add.click()
    colour = ann.page.get_by_label("Option: Ridgeline 2")
    await expect(colour).to_be_focused()
    await colour.select_option(label="Sand")
    await add.click()
    await ann.button("One more: Ridgeline").click()
    await expect(ann.card("cart")).to_contain_text("Sand · 2 × $229.00")
    await expect(ann.page.locator("[data-card=cart]")).to_have_count(1)
    assert await ann.page.evaluate("() => cart.total") == {"amount": "458.00", "currency": "USD"}
    assert len(shop.model.prompts) == asked

    await ann.ask("thanks")
    assert shop.model.prompts[-1].last("update_cart").data["lines"][0]["quantity"] == 2


async def test_a_reload_mid_answer_shows_the_whole_answer_once(shop, arrive):
    ann, (gate,) = await arrive(), gates(1)
    shop.script("Earlier answer.", Reply("First half.", Wait(gate), "Second half."))
    await ann.open_chat(shop.page_url)
    await ann.ask("earlier question")
    await ann.send("a long story")
    await ann.sees("First half.")
    await ann.page.reload()
    await expect(ann.log).to_contain_text("First half.")
    gate.set()
    whole = "You: earlier questionEarlier answer.You: a long storyFirst half.Second half."
    await expect(ann.log).to_have_text(whole)
    await ann.idle()
    await ann.page.reload()
    await expect(ann.log).to_have_text(whole)


async def test_a_press_whose_answer_is_lost_is_sent_again_and_adds_once(shop, arrive):
    ann = await arrive()
    await ann.open_chat(shop.page_url)
    await ann.ask("dome tent")

    async def lose_the_answer(route):
        await route.fetch()
        await route.abort()

    await ann.page.route("**/v1/turns", lose_the_answer, times=1)
    await ann.button(ADD_TENT).dblclick()
    await expect(ann.card("cart")).to_be_visible()
    await ann.idle()
    await ann.ask("show my cart")
    await expect(ann.card("cart")).to_contain_text("1 × $89.00")


async def test_a_card_fills_in_and_a_failed_attempt_leaves_the_screen(shop, arrive):
    ann, (fails, finishes) = await arrive(), gates(2)

    def present(prompt):
        arguments = json.dumps({"products": [{"ref": ref} for ref in prompt.refs("p")[:2]], "final": True})
        return Reply(Call("present_products", arguments, hold=(arguments.index("}") + 3, finishes)))

    search = Reply(Call("search_products", {"query": "tent"}))
    shop.script(Reply("A false start.", Wait(fails), StreamError("overloaded_error")), search, present)
    await ann.open_chat(shop.page_url)
    await ann.send("tents")
    await ann.sees("A false start.")
    fails.set()
    buttons = ann.button("Add to cart")
    await expect(buttons).to_have_count(1)
    await expect(buttons).to_be_disabled()
    await expect(ann.log).not_to_contain_text("A false start.")
    finishes.set()
    await expect(buttons).to_have_count(2)
    await expect(buttons.first).to_be_enabled()


async def test_stop_ends_the_answer_and_the_conversation_goes_on(shop, arrive):
    ann, (never,) = await arrive(), gates(1)
    shop.script(Reply("Once upon a time", Wait(never)), "Still here.")
    await ann.open_chat(shop.page_url)
    await ann.send("a long story")
    await ann.sees("Once upon a time")
    await ann.button("Stop").click()
    await ann.sees("Stopped.")
    await ann.ask("hello?")
    await expect(ann.log).to_contain_text("Still here.")


async def test_model_text_is_never_markup_loads_no_image_and_links_only_to_listed_hosts(shop, arrive):
    ann = await arrive()
    elsewhere = [
        "javascript:window.broken=1",
        "https://evil.example/",
        "//evil.example/",
        "https://help.example.evil.example/",
        "https://help.example@evil.example/",
        "https://help.example:444/",
        "/\\\\evil.example/",
        "data:text/html,x",
    ]
    links = " ".join(f"[go]({link})" for link in elsewhere)
    shop.script(
        f"**Bold** R&amp;D\n- one\n- two\n\n{HOSTILE}\n\n![leak](https://help.example/p.png) {links} "
        f"<https://evil.example/> [ref][r] [help](https://help.example/returns)\n\n[r]: https://evil.example/\n\n"
        + "> " * 500
        + "deep"
    )
    await ann.open_chat(shop.page_url)
    await ann.ask(HOSTILE)
    assert (await ann.log.text_content()).count(HOSTILE) == 2
    await expect(ann.log).to_contain_text("Bold R&D")
    await expect(ann.log.locator("strong, li")).to_have_text(["Bold", "one", "two"])
    await expect(ann.log.locator("img")).to_have_count(0)
    await expect(ann.log.locator("a")).to_have_attribute("href", "https://help.example/returns")
    assert ann.outside == []


async def test_an_unknown_or_broken_card_is_still_readable(shop, arrive):
    ann = await arrive()
    price = {"amount": "12.50", "currency": "EUR"}
    cards = [
        {"kind": "seat_map", "ref": "x_1", "seats": [{"row_name": HOSTILE, "price": price}]},
        {"kind": "products", "title": "No products here"},
    ]
    events = [
        {"type": "ACTIVITY_SNAPSHOT", "messageId": f"t/{at}", "content": {"card": card, "complete": True}}
        for at, card in enumerate(cards)
    ] + [{"type": "RUN_FINISHED", "outcome": {"type": "success"}}]
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    await ann.open_chat(shop.page_url)
    await ann.page.route("**/v1/turns", lambda route: route.fulfill(body=stream))
    await ann.ask("seats")
    await expect(ann.card("seat_map")).to_have_text(f"Seat mapSeatsRow name{HOSTILE}Price€12.50")
    await expect(ann.card("products")).to_have_text("No products here")


async def test_signing_in_keeps_the_conversation_and_cart_and_signing_out_leaves_nothing(shop, arrive):
    ann = await arrive()
    await ann.open_chat(shop.page_url)
    await ann.ask("dome tent")
    await ann.button(ADD_TENT).click()
    await expect(ann.button("Cart: 1")).to_be_visible()

    await ann.widget("(chat, token) => chat.setAttribute('token', token)", shop.token())
    await expect(ann.card("products")).to_be_visible()
    await ann.ask("add another dome tent")
    await expect(ann.card("cart")).to_contain_text("2 × $89.00")

    await ann.widget("(chat) => chat.removeAttribute('token')")
    await ann.sees("How can I help?")
    await expect(ann.button("Cart: 0")).to_be_visible()


async def test_someone_elses_conversation_id_shows_nothing_of_it(shop, arrive):
    ann, bob = await arrive(), await arrive()
    for visitor, words in ((ann, "a secret gift"), (bob, "hello")):
        await visitor.open_chat(shop.page_url)
        await visitor.ask(words)
    anns = await ann.page.evaluate(f"() => localStorage[{CONVERSATION_KEY}]")
    await bob.page.evaluate(f"(id) => (localStorage[{CONVERSATION_KEY}] = id)", anns)
    await bob.page.reload()
    await bob.ask("what did I say?")
    await bob.sees("This conversation is over")
    await bob.ask("dome tent")
    await expect(bob.card("products")).to_be_visible()
    await expect(bob.log).not_to_contain_text("secret")


async def test_a_reply_from_staff_arrives_unasked_and_the_agent_stays_silent(shop, arrive):
    ann = await arrive()
    await ann.open_chat(shop.page_url, shop.token("taken-over"))
    await ann.ask("hello")
    conversation = json.loads(await ann.page.evaluate(f"() => localStorage[{CONVERSATION_KEY}]"))
    boss = Actor(id="boss", role="staff", permissions=("*",))
    acting = {"shop": "demo", "conversation": conversation, "actor": Actor(id="taken-over"), "staff": boss}
    await shop.runtime.bus.publish(TURNS, StaffActed(**acting, action="take_over"))
    await shop.runtime.bus.publish(TURNS, StaffActed(**acting, action="reply", text=HOSTILE))
    await expect(ann.card("staff_message")).to_contain_text(HOSTILE)
    await ann.ask("dome tent")
    await expect(ann.card("products")).to_have_count(0)


async def test_a_fact_can_be_seen_corrected_and_deleted(shop, arrive):
    ann, token = await arrive(PHONE), shop.token()
    await ann.open_chat(shop.page_url, token)
    await ann.ask("I wear size 42 shoes")

    async def facts():
        answer = await ann.page.request.get(
            f"{shop.url}/v1/memory", headers={"Authorization": f"Bearer {token}"}
        )
        return [fact["value"] for fact in (await answer.json())["facts"]]

    await eventually(facts)
    # The memory service would defuse this itself. The page must not depend on that.
    stored = shop.runtime.store.of(FACTS, "demo")
    assert await stored.update_one({"key": "shoe_size"}, {"$set": {"value": HOSTILE}})
    await ann.button("What you remember about me").click()
    await ann.sees(HOSTILE)
    await ann.button("Edit: Shoe size").click()
    await ann.page.get_by_label("Shoe size").fill("43")
    await ann.button("Save").click()
    await ann.sees("43")
    assert await facts() == ["43"]
    assert await ann.barriers() == []
    await ann.button("Delete: Shoe size").click()
    await ann.sees("Nothing is remembered yet.")
    assert await facts() == []


async def test_a_shopper_confirms_a_cancellation_on_its_card(shop, arrive):
    ann = await arrive(PHONE)
    await ann.open_chat(shop.page_url, shop.token("demo"))
    await ann.ask("where is my order?")
    await ann.button("Cancel order").first.click()
    await ann.sees("Why cancel it")
    await ann.ask("no longer needed")
    await expect(ann.card("change")).to_contain_text("Refund to you")
    assert await ann.barriers() == []
    await ann.button("Confirm").click()
    await expect(ann.card("change")).to_contain_text("Applied.")
    await expect(ann.page.locator("[data-card=change]")).to_have_count(1)
    await expect(ann.button("Confirm")).to_have_count(0)


async def test_it_speaks_russian_and_takes_the_shops_theme(shop, arrive):
    ivan = await arrive(locale="ru-RU")
    await ivan.open_chat(shop.page_url)
    await ivan.widget("""(chat) => {
        chat.lang = "ru";
        chat.setAttribute("theme", "dark");
        chat.style.setProperty("--shophand-accent", "rgb(255, 200, 0)");
    }""")
    await ivan.ask("палатка недорогая")
    add = ivan.button("В корзину: Weekender")
    await expect(add).to_have_css("background-color", "rgb(255, 200, 0)")
    await expect(ivan.log).to_have_css("text-transform", "none")
    await expect(ivan.log).to_have_css("font-family", "sans-serif")
    await add.click()
    await expect(ivan.card("cart")).to_contain_text("Итого 89,00 $")
    assert await ivan.barriers() == []


async def test_the_keyboard_alone_can_shop_and_a_screen_reader_is_told(shop, arrive):
    ann = await arrive()
    keys = ann.page.keyboard
    await ann.page.goto(shop.page_url)
    await expect(ann.button("Ask us")).to_be_visible()
    await keys.press("Tab")
    await keys.press("Enter")
    await expect(ann.message).to_be_focused()
    await ann.ask("tents")
    await expect(ann.page.get_by_role("status")).to_contain_text("Weekender Dome Tent, $89.00.")
    await ann.ask("compare the first two")

    async def go_back_to(button):
        for _ in range(30):
            await keys.press("Shift+Tab")
            if await button.evaluate("(it) => it.matches(':focus')"):
                return await keys.press("Enter")
        pytest.fail("the keyboard does not reach it")

    await go_back_to(ann.button(ADD_TENT))
    await expect(ann.card("cart")).to_be_visible()
    await ann.message.focus()
    await go_back_to(ann.button("One more"))
    await expect(ann.card("cart")).to_contain_text("2 × $89.00")
    await expect(ann.button("One more")).to_be_focused()
    assert await ann.barriers() == []
    await keys.press("Escape")
    await expect(ann.button("Ask us")).to_be_focused()


async def test_a_page_that_may_embed_the_widget_cannot_get_a_demo_token(shop, arrive):
    ann = await arrive()
    await ann.page.goto(shop.page_url)
    post = """async (url) => (await fetch(url, {
        method: "POST", headers: {"Content-Type": "application/json"}, body: '{"role": "staff"}'
    })).status"""
    assert await ann.page.evaluate(post, f"{shop.url}/v1/guest-tokens") == 201
    assert await ann.page.evaluate(post, f"{shop.url}/v1/demo-tokens") == 403


async def test_the_page_is_asked_for_a_new_token_when_one_has_expired(shop, arrive):
    ann = await arrive()
    expired = tokens.sign(shop.settings.gateway, "demo", Actor(id="late"), timedelta(seconds=-1))
    await ann.open_chat(shop.page_url)
    give = "(chat, given) => { window.given = given; chat.getToken = () => given.shift(); chat.refresh() }"
    await ann.widget(give, [expired, shop.token("late")])
    await expect(ann.button("Where is my order?")).to_be_visible()
    assert await ann.page.evaluate("() => given") == []


async def test_a_pages_cart_addition_happens_once_for_a_key_and_under_the_caps(shop, arrive):
    http, bearer = (await arrive()).page.request, {"Authorization": f"Bearer {shop.token()}"}
    found = await (await http.get(f"{shop.url}/v1/products?query=weekender", headers=bearer)).json()
    line = {"product_id": found["products"][0]["id"], "variant_id": found["products"][0]["variants"][0]["id"]}

    async def add(key, quantity):
        headers, body = bearer | {"Idempotency-Key": key}, line | {"quantity": quantity}
        return await (await http.post(f"{shop.url}/v1/cart/lines", headers=headers, data=body)).json()

    assert [(await add(key, 2))["cart"]["lines"][0]["quantity"] for key in "aab"] == [2, 2, 4]
    assert (await add("c", 17))["error"]["code"] == "cart_limit"
