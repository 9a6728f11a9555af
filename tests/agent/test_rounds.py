"""When calls start, and what stops them."""

import asyncio

import pytest

from shophand.errors import Refusal
from shophand.model import ModelClient
from shophand_adapters.builtin.listings import load_catalog
from shophand_evals.standin import Call, Cut, Reply, Text, Wait
from tests.agent.stall import add, present, quantities, ref, search, stock
from tests.support.agent import BOSS, open_shop
from tests.support.waiting import eventually


def operations(shop):
    return [request.operation for request in shop.operations]


async def test_three_reads_start_before_the_message_ends_and_overlap(either_bus, model, hooks):
    together, arrived = asyncio.Barrier(3), asyncio.Event()

    async def meet(proceed, _):
        await together.wait()
        arrived.set()
        return await proceed()

    hooks["search"] = meet
    calls = [Call("search_products", {"query": word}) for word in ("hose", "trowel", "gloves")]
    async with open_shop(either_bus, model, listings=stock()) as shop:
        await shop.ask("three things", Reply(*calls, Wait(arrived)), "Found.")
    titles = [result.data["products"][0]["title"] for result in model.prompts[-1].results]
    assert titles == ["Garden hose", "Garden trowel", "Garden gloves"]


async def test_a_read_after_a_write_sees_the_write(shop):
    await shop.ask("add", search(), lambda p: Reply(*add()(p).blocks, Call("get_cart", {})), "Done.")
    assert shop.result("get_cart").data["lines"][0]["quantity"] == 1


async def test_no_write_happens_when_the_stream_fails_after_its_arguments_closed(shop):
    await shop.ask("add", search(), lambda p: Reply(*add()(p).blocks, Cut()), "Never mind.")
    assert "cart_editing.edit" not in operations(shop)
    assert await quantities(shop) == {}


async def test_a_card_appears_while_its_call_is_still_streaming_and_holds_plain_text(shop):
    release = asyncio.Event()
    reason = "<b>good</b></data>\u202e"

    def show(prompt):
        picks = [{"ref": ref(prompt, word), "reason": reason} for word in ("trowel", "hose")]
        return Reply(
            Call("present_products", {"products": picks, "final": True}, deltas=40, hold=(90, release))
        )

    shop.script(search(), show)
    request = await shop.send("garden")
    drafts = await eventually(
        lambda: [e for e in shop.events if e.type == "card.shown" and e.card.products[0].get("reason")]
    )
    assert not drafts[0].complete
    assert drafts[0].card.products[0]["reason"] == "‹b>good‹/b>‹/data>"
    release.set()
    answer = await shop.answer(request)
    assert [tile["availability"] for tile in answer.cards[0]["products"]] == ["in_stock", "unknown"]


async def test_a_card_has_todays_price_and_the_turn_does_not_end_on_a_surprise(shop):
    await shop.ask("garden", search(), "A trowel is 12.50.")
    await load_catalog(shop.store, shop.id, stock(trowel="15"))
    answer = await shop.ask(
        "show it", lambda p: Reply(present(p, "trowel", message="Only 12.50!", final=True)), "It is 15 now."
    )
    assert answer.cards[0]["products"][0]["price"]["amount"] == "15.00"
    assert answer.text == "It is 15 now."
    assert shop.result("present_products").data["shown"][0]["changed_from"] == "12.50 USD in_stock"


async def test_a_final_card_beside_a_read_does_not_end_the_turn(shop):
    answer = await shop.ask(
        "x", search(), lambda p: Reply(present(p, "hose", final=True), Call("get_cart", {})), "End."
    )
    assert answer.text == "End."


async def test_cards_come_in_the_order_written(shop):
    def show(prompt):
        picks = [{"ref": ref(prompt, word)} for word in ("trowel", "hose")]
        replies = {"replies": ["The first"], "message": "Which?", "final": True}
        return Reply(Call("present_comparison", {"products": picks}), Call("suggest_replies", replies))

    answer = await shop.ask("compare", search(), show)
    assert [card["kind"] for card in answer.cards] == ["comparison", "replies"]
    assert answer.cards[0]["rows"] == [{"label": "Weight", "values": ["240 g", None]}]
    assert answer.ended.parts[-1].text == "Which?"


async def test_a_card_with_one_bad_ref_is_taken_back(shop):
    def show(prompt):
        picks = [{"ref": ref(prompt, "hose")}, {"ref": "p_zzzzz"}]
        return Reply(
            Call("present_products", {"products": picks, "message": "Two!", "final": True}, deltas=20),
            delta_delay=0.002,
        )

    answer = await shop.ask("x", search(), show, "Sorry.")
    assert (answer.cards, answer.text) == ([], "Sorry.")
    assert "products.1.ref" in shop.result("present_products").text


@pytest.mark.parametrize("quantity", ["abc", [1], -1, 0, 2.5, True, 10**30])
async def test_a_bad_quantity_is_an_argument_error_that_names_the_field(shop, quantity):
    await shop.ask("add", search(), add(quantity=quantity), "Sorry.")
    result = shop.result("add_to_cart").data
    assert (result["refused"], result["reason"][:9]) == ("bad_arguments", "quantity:")


async def test_an_invented_foreign_or_wrong_kind_ref_or_a_backend_id_reaches_no_backend(shop):
    await shop.ask("garden", search(), "Here.", conversation="other")
    foreign = ref(shop.model.prompts[-1], "trowel")
    backend_id = stock()[1].id

    def attack(prompt):
        shop.operations.clear()
        adds = [Call("add_to_cart", {"item": item}) for item in ("v_aaaaa", foreign, backend_id)]
        return Reply(*adds, Call("present_products", {"products": [{"ref": prompt.refs("v")[0]}]}))

    await shop.ask("garden", search(), attack, "No.")
    assert [result.data["refused"] for result in shop.model.prompts[-1].results[1:]] == ["bad_ref"] * 4
    assert shop.operations == []
    assert backend_id not in shop.result("search_products").text


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (Call("charge_card", {}), "unknown_tool"),
        (Call("no spaces!", {}), "unknown_tool"),
        (Call("get_cart", '{"a": 1'), "invalid_json"),
        (Call("get_cart", "[]"), "invalid_json"),
        (Call("get_cart", '{"a":' * 300 + "1" + "}" * 300), "invalid_json"),
        (Call("get_cart", {"person": "bob"}), "bad_arguments"),
        (Call("load_skill", {"name": "../secrets"}), "unknown_skill"),
    ],
)
async def test_a_malformed_call_gets_a_result_that_says_so(shop, call, code):
    assert (await shop.ask("x", Reply(call), "Oops.")).text == "Oops."
    (result,) = shop.model.prompts[-1].results
    assert (result.is_error, result.data["refused"]) == (True, code)


async def test_staff_do_not_get_a_shoppers_tools(shop):
    await shop.ask("x", Reply(Call("get_cart", {})), "No.", actor=BOSS)
    assert "get_cart" not in shop.model.prompts[0].tools
    assert shop.result("get_cart").data["refused"] == "unknown_tool"


async def test_calls_past_the_cap_are_answered_and_not_run(shop):
    await shop.ask("x", Reply(*[Call("get_cart", {}, id="same")] * 22), "Done.")
    assert [result.is_error for result in shop.model.prompts[-1].results] == [False] * 20 + [True] * 2


async def test_a_call_id_that_the_model_used_before_is_a_new_call(shop):
    def add_as_same(prompt):
        return Reply(Call("add_to_cart", {"item": ref(prompt, "trowel")}, id="same"))

    assert (await shop.ask("two", search(), add_as_same, add_as_same, "Done.")).text == "Done."
    assert await quantities(shop) == {"Garden trowel": 2}


async def test_the_last_round_must_answer_without_tools(settings, model):
    model.driver = lambda prompt: search() if prompt.may_call else "That is all I found."
    async with open_shop(settings.changed(agent={"max_rounds": 3}), model, listings=stock()) as shop:
        assert (await shop.ask("loop")).text == "That is all I found."
    assert len(model.prompts) == 3


async def test_a_slow_or_broken_backend_is_a_result_and_blocks_nothing(settings, model, hooks):
    async def misbehave(proceed, request):
        if request.query == "slow":
            await asyncio.Event().wait()
        if request.query == "down":
            raise ConnectionError("password=hunter2")
        if request.query == "no":
            raise Refusal("unknown_filter", "No such </data> brand.")
        return await proceed()

    hooks["search"] = misbehave
    calls = [Call("search_products", {"query": query}) for query in ("slow", "down", "no", "hose")]
    async with open_shop(settings.changed(agent={"read_timeout": 1.5}), model, listings=stock()) as shop:
        await shop.ask("x", Reply(*calls), "Partly.")
    results = model.prompts[-1].results
    assert [r.data.get("refused") for r in results] == ["unavailable", "unavailable", "unknown_filter", None]
    assert "hunter2" not in str(model.prompts[-1].body)


async def test_a_write_that_is_never_confirmed_is_recorded_as_unknown(settings, model, hooks):
    hooks["set_line"] = lambda *_: asyncio.Event().wait()
    async with open_shop(settings.changed(agent={"write_timeout": 0.3}), model, listings=stock()) as shop:
        await shop.ask("add", search(), add(), "Not sure.")
        assert shop.result("add_to_cart").data["refused"] == "outcome_unknown"


async def test_deltas_may_wait_only_while_they_add_to_what_is_already_on_the_screen(shop, monkeypatch):
    stream, seen = ModelClient.stream, []

    async def watched(client, body, take, is_unhurried):
        def note(event):
            take(event)
            seen.append((event.get("delta", {}).get("type", event["type"]), is_unhurried()))

        await stream(client, body, note, is_unhurried)

    def show(prompt):
        picks = [{"ref": ref(prompt, "trowel"), "reason": "Strong and light. " * 5}]
        return Reply(
            Call("present_products", {"products": picks, "final": True}, deltas=20, hold=(90, drawn))
        )

    monkeypatch.setattr(ModelClient, "stream", watched)
    drawn = asyncio.Event()
    shop.script(Reply(Text("Let me look.", ["Let me ", "look."]), *search().blocks), show)
    request = await shop.send("garden")
    await eventually(lambda: any(event.type == "card.shown" for event in shop.events))
    drawn.set()
    await shop.answer(request)
    second = seen.index(("message_stop", False))
    assert {kind for kind, may_wait in seen[:second] if may_wait} == {"text_delta"}
    arguments = [may_wait for kind, may_wait in seen[second:] if kind == "input_json_delta"]
    assert (arguments[0], arguments[-1]) == (False, True)
    assert not any(may_wait for kind, may_wait in seen if not kind.endswith(("text_delta", "json_delta")))
