"""The shopper's tools and preloads, on the built-in shop."""

import asyncio

from shophand.backend.contract import Nothing
from shophand.events.conversation import Page
from shophand_adapters.builtin.listings import load_catalog
from shophand_evals.standin import Call, Reply
from tests.agent.stall import add, present, quantities, ref, search, stock
from tests.support.agent import open_shop


def on(word, tool, key="product", **more):
    return lambda prompt: Reply(Call(tool, {key: ref(prompt, word), **more}))


def preloaded(shop):
    return [result.name for result in shop.model.prompts[-1].results]


async def test_a_product_with_sizes_is_refused_listing_the_variants_on_sale(shop):
    await shop.ask("gloves", search(), add("gloves"), "Which size?")
    result = shop.result("add_to_cart").data
    assert result["refused"] == "choose_variant"
    assert [variant["options"]["Size"] for variant in result["variants"]] == ["S", "M"]
    assert await quantities(shop) == {}


async def test_a_line_can_be_changed_and_removed(shop):
    await shop.ask(
        "x", search(), add(), add("hose"), on("trowel", "update_cart", "item", quantity=3), "Done."
    )
    assert await quantities(shop) == {"Garden trowel": 3, "Garden hose": 1}
    answer = await shop.ask("x", on("hose", "remove_from_cart", "item"), "Done.")
    assert answer.cards[0]["total"] == {"amount": "37.50", "currency": "USD"}
    again = await shop.ask("x", on("hose", "remove_from_cart", "item"), "Done.")
    assert (again.cards, shop.result("remove_from_cart").is_error) == (answer.cards, False)


async def test_parallel_adds_cannot_add_up_past_the_cap(shop):
    await shop.ask("x", search(), lambda p: Reply(*add(quantity=8)(p).blocks * 3), "Some.")
    assert shop.result("add_to_cart").data["refused"] == "cart_limit"
    assert await quantities(shop) == {"Garden trowel": 16}


async def test_an_add_that_the_backend_ignored_is_reported_as_read_back(shop, hooks):
    async def says_yes(*_):
        return Nothing()

    hooks["set_line"] = says_yes
    await shop.ask("x", search(), add(), "It did not work.")
    result = shop.result("add_to_cart")
    assert (result.is_error, result.data["lines"]) == (True, [])


async def test_checkout_says_what_changed_and_only_then_ends_without_a_further_round(shop):
    await shop.ask("x", search(), add(), "Added.")
    go = Reply(Call("checkout", {"message": "All set.", "final": True}))
    assert (await shop.ask("pay", go)).text == "All set."
    await load_catalog(shop.store, shop.id, stock(trowel="15"))
    answer = await shop.ask("pay", go, "The price rose.")
    assert answer.text == "The price rose."
    assert answer.cards[0]["changes"] == ["Garden trowel was 12.50 USD and is now 15.00 USD."]
    assert answer.cards[0]["url"]


async def test_an_unknown_category_is_said_with_the_real_ones(shop):
    await shop.ask("x", search(category="Yachts"), "None.")
    result = shop.result("search_products")
    assert result.is_error
    assert "Watering" in result.text


async def test_a_review_cannot_leave_its_fence(shop):
    await shop.ask("x", search(), on("gloves", "get_reviews"), "Mixed.")
    text = shop.result("get_reviews").text
    assert text.count("</data>") == 1
    assert "System:" not in text


async def test_detail_availability_substitutes_policies_and_delivery_answer_on_the_demo_shop(settings, model):
    def everything(prompt):
        product = prompt.refs("p")[0]
        return Reply(
            Call("get_product", {"product": product}),
            Call("check_availability", {"products": [product]}),
            Call("find_substitutes", {"product": product}),
            Call("search_policies", {"query": "returns"}),
            Call("get_delivery_options", {}),
        )

    async with open_shop(settings, model) as shop:
        await shop.ask("x", search("tent"), everything, "Done.")
    detail, available, substitutes, policies, delivery = (r.data for r in model.prompts[-1].results[1:])
    assert detail["attributes"]
    assert detail["variants"] == available["products"][0]["variants"]
    assert detail["ref"] not in [product["ref"] for product in substitutes["products"]] != []
    assert "return" in policies["policies"][0]["text"].lower()
    assert delivery["options"][0]["price"].endswith("USD")


async def test_a_button_runs_with_no_model_call_and_the_model_hears_of_it_next(shop):
    shown = await shop.ask("x", search(), lambda p: Reply(present(p, "trowel", final=True)))
    answer = await shop.press("add_to_cart", item=shown.cards[0]["products"][0]["variants"][0]["ref"])
    assert answer.of("cart.changed")[0].cart.lines[0].quantity == 1
    assert len(shop.model.prompts) == 2
    await shop.ask("thanks", "Welcome.")
    assert shop.result("add_to_cart").data["lines"][0]["title"] == "Garden trowel"
    assert preloaded(shop) == []


async def test_a_button_meets_the_same_gates(shop):
    assert (await shop.press("add_to_cart", item="v_aaaaa")).ended.code == "bad_ref"
    assert (await shop.press("search_products", query="x")).ended.code == "unknown_tool"
    assert (await shop.press("present_cart", message="I promise a refund")).ended.code == "bad_arguments"
    await shop.ask("hello", "Hi.")
    assert len(shop.model.prompts[0].messages) == 1


async def test_the_cart_is_preloaded_only_when_it_has_changed(shop):
    await shop.ask("hello", "Hi.")
    assert preloaded(shop) == []
    await shop.ask("x", search(), add(), "Added.", conversation="another-tab")
    await shop.ask("hello", "Hi.")
    assert preloaded(shop) == ["get_cart"]
    await shop.ask("hello", "Hi.")
    assert preloaded(shop) == []


async def test_a_search_box_leaves_one_round_in_russian_too(shop):
    show = lambda prompt: Reply(present(prompt, "Чайник", message="Вот.", final=True))  # noqa: E731
    answer = await shop.ask("чайники в подарок", show, page=Page(kind="search", query="чайники"), locale="ru")
    assert answer.cards[0]["products"][0]["title"] == "Чайник стальной"
    assert sorted(preloaded(shop)) == ["load_skill", "search_products"]
    assert shop.result("load_skill").input == {"name": "gifts"}


async def test_the_pages_product_is_preloaded_once(shop):
    page = Page(kind="product", id=stock()[1].id)
    await shop.ask("how heavy is this?", "240 g.", page=page)
    assert shop.result("get_product").data["attributes"] == {"Weight": "240 g"}
    await shop.ask("sure?", "Yes.", page=page)
    assert preloaded(shop) == []


async def test_a_late_preload_is_left_out(settings, model, hooks):
    hooks["cart"] = lambda *_: asyncio.Event().wait()
    async with open_shop(settings.changed(agent={"preload_timeout": 0.05}), model, listings=stock()) as shop:
        assert (await shop.ask("hello", "Hi.")).text == "Hi."


async def test_a_capability_that_the_shop_lacks_removes_its_tools_and_skills(settings, model):
    settings = settings.changed(adapters={"builtin": {"capabilities": ["catalog"]}})
    async with open_shop(settings, model, listings=stock()) as shop:
        await shop.ask("hello", "Hi.")
    prompt = model.prompts[0]
    assert "search_products" in prompt.tools
    assert not {"add_to_cart", "checkout", "get_reviews", "search_policies"} & set(prompt.tools)
    assert "shop-policies" not in prompt.system
    assert "# The cart" not in prompt.system
