"""A turn from its message to its ending."""

import asyncio
import gc
import json
import weakref

import pytest

from shophand.bus import Message
from shophand.conversations import STEPS, Conversations
from shophand.events.conversation import FINISHED, TURNS, Page
from shophand.identity import Actor
from shophand_agent.turn import Turn
from shophand_evals.standin import ByRound, Call, Reply, Text, Thinking, Wait
from tests.agent.stall import add, present, quantities, search, stock
from tests.support.agent import ANN, open_shop
from tests.support.waiting import eventually


async def test_a_turn_streams_progress_and_cards_and_ends_on_them(either_bus, model):
    def show(prompt):
        return Reply(Thinking(), present(prompt, "trowel", "gloves", message="Take the trowel.", final=True))

    async with open_shop(either_bus, model, listings=stock()) as shop:
        answer = await shop.ask("something for the garden", search(), show)
        assert len(model.prompts) == 2
        assert [event.seq for event in answer.events] == list(range(len(answer.events)))
        assert answer.of("progress.made")[0].text == "Searching for “garden”"
        tiles = answer.cards[0]["products"]
        assert [(t["title"], t["price"]["amount"]) for t in tiles] == [
            ("Garden trowel", "12.50"),
            ("Garden gloves", "9.99"),
        ]
        assert [bool(part.card) for part in answer.ended.parts] == [True, False]
        assert (
            answer.text == "".join(event.text for event in answer.of("text.streamed")) == "Take the trowel."
        )

        def add_second(prompt):
            second = prompt.last("present_products").data["shown"][1]
            assert (second["position"], second["title"]) == (2, "Garden gloves")
            return Reply(Call("add_to_cart", {"item": tiles[1]["variants"][1]["ref"]}))

        answer = await shop.ask("the second one, in M", add_second, "Added.")
        assert answer.of("cart.changed")[0].cart.lines[0].variant == "M"
        assert model.prompts[2].messages[-1]["content"][0]["type"] == "tool_result"


async def test_the_first_text_is_sent_at_once_and_the_rest_is_gathered(shop):
    release = asyncio.Event()
    shop.script(Reply(Text("word " * 200, deltas=200), Wait(release)))
    request = await shop.send("talk")
    await eventually(lambda: sum(len(getattr(event, "text", "")) for event in shop.events) == 1000)
    release.set()
    deltas = (await shop.answer(request)).of("text.streamed")
    assert deltas[0].text == "word "
    assert len(deltas) < 100


async def test_a_message_that_arrives_mid_turn_runs_after_it(shop):
    release = asyncio.Event()
    shop.script(Reply("One.", Wait(release)), "Two.")
    first, second = await shop.send("first"), await shop.send("second")
    await eventually(lambda: shop.model.prompts)
    release.set()
    assert [(await shop.answer(request)).text for request in (first, second)] == ["One.", "Two."]
    assert [message["content"][0]["text"] for message in shop.model.prompts[1].messages] == [
        "first",
        "One.",
        "second",
    ]


async def test_a_repeated_turn_is_answered_from_the_record(shop):
    finished = []
    shop.bus.listen(FINISHED, finished.append)
    shop.script(search(), add(), "Added.")
    request = await shop.send("a trowel please")
    first = await shop.answer(request)
    shop.events.clear()
    await shop.bus.publish(TURNS, request.model_copy(update={"text": "something else"}))
    again = await shop.answer(request)
    assert (again.ended.id, again.text, again.cards) == (first.ended.id, first.text, first.cards)
    assert again.ended.epoch > first.ended.epoch
    assert await quantities(shop) == {"Garden trowel": 1}
    assert finished[0] == finished[1]
    assert (finished[0].user_text, finished[0].assistant_text) == ("a trowel please", "Added.")


async def test_someone_elses_conversation_is_not_found(shop):
    await shop.ask("my secret", "Noted.")
    for stranger in (Actor(id="bob"), Actor(id="ann", guest=True), Actor(id="ann", role="staff")):
        answer = await shop.ask("what did I say?", actor=stranger)
        assert (answer.ended.code, answer.ended.parts) == ("not_found", [])
    assert len(shop.model.prompts) == 1


async def test_a_guest_keeps_their_conversation_on_signing_in_and_the_guest_id_loses_it(shop):
    guest = Actor(id="g1", guest=True)
    await shop.ask("hello", "Hi.", actor=guest)
    assert (
        await shop.ask("me again", "Welcome.", actor=Actor(id="ann", former_guest="g1"))
    ).text == "Welcome."
    assert (await shop.ask("and me?", actor=guest)).ended.code == "not_found"


@pytest.mark.parametrize(
    ("text", "fault"), [(" \u200b\n", "the message is empty"), ("x" * 8001, "the limit is 8,000")]
)
async def test_a_bad_message_on_the_topic_ends_its_turn_with_the_reason(shop, text, fault):
    sent = {"type": "message.sent", "id": "t1", "shop": shop.id, "conversation": "c1", "actor": {"id": "ann"}}
    await shop.bus.send(Message(TURNS.name, "c1", json.dumps(sent | {"text": text}).encode()))
    (ended,) = await eventually(lambda: shop.events)
    assert (ended.turn, ended.outcome, ended.code) == ("t1", "failed", "bad_request")
    assert fault in ended.message
    assert (await shop.ask("hello", "Hi.")).text == "Hi."


async def test_a_turn_that_keeps_crashing_ends_visibly_and_the_conversation_goes_on(shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("shophand_agent.loop.converse", None)
        assert (await shop.ask("boom")).ended.code == "internal"
    assert (await shop.ask("hello", "Hi.")).text == "Hi."
    assert len([letter async for letter in shop.bus.dead_letters()]) == 1


async def test_a_cancel_stops_the_turn_and_keeps_what_was_read(either_bus, model):
    async with open_shop(either_bus, model, listings=stock()) as shop:
        shop.script(Reply(Thinking(), "So far", Wait(asyncio.Event())), "Fine.")
        running, waiting = await shop.send("talk"), await shop.send("and more")
        await eventually(lambda: any(event.type == "text.streamed" for event in shop.events))
        await shop.cancel(waiting)
        await shop.cancel(running)
        answer = await shop.answer(running)
        assert (answer.ended.outcome, answer.text) == ("cancelled", "So far")
        assert (await shop.answer(waiting)).ended.outcome == "cancelled"
        assert (await shop.ask("again")).text == "Fine."
        assert model.prompts[-1].messages[1]["content"] == [{"type": "text", "text": "So far"}]


async def test_a_stranger_cannot_cancel(shop):
    release = asyncio.Event()
    shop.script(Reply("Hello", Wait(release)))
    request = await shop.send("talk")
    await shop.cancel(request, Actor(id="bob"))
    release.set()
    assert (await shop.answer(request)).ended.outcome == "answered"


async def test_a_cancel_lets_a_started_write_finish_and_starts_no_other(shop, hooks):
    started, release = asyncio.Event(), asyncio.Event()

    async def slow(proceed, _):
        started.set()
        await release.wait()
        return await proceed()

    hooks["set_line"] = slow
    shop.script(search(), lambda p: Reply(*add()(p).blocks, *add("hose")(p).blocks))
    request = await shop.send("both")
    await started.wait()
    await shop.cancel(request)
    release.set()
    assert (await shop.answer(request)).ended.outcome == "cancelled"
    await shop.ask("well?", "Just the trowel.")
    done, skipped = [result for result in shop.model.prompts[-1].history if result.name == "add_to_cart"]
    assert (done.is_error, skipped.data["refused"]) == (False, "not_run")
    assert await quantities(shop) == {"Garden trowel": 1}


async def test_a_turn_killed_between_a_write_and_its_result_resumes_with_one_add(settings, model, hooks):
    written = asyncio.Event()

    async def written_but_unanswered(proceed, _):
        await proceed()
        written.set()
        await asyncio.Event().wait()

    model.driver = ByRound(search(), lambda p: Reply(Thinking(), "Adding.", *add()(p).blocks), "Done.")
    async with open_shop(settings, model, listings=stock()) as shop:
        hooks["set_line"] = written_but_unanswered
        request = await shop.send("a trowel")
        await written.wait()
    hooks.clear()
    async with open_shop(settings, model, listings=[]) as shop:
        answer = await shop.answer(request)
        assert [part.text for part in answer.events[0].parts] == ["Adding."]
        assert answer.text == "Adding.\nDone."
        assert len(model.prompts) == 3
        assert await quantities(shop) == {"Garden trowel": 1}


async def test_a_process_that_lost_the_conversation_stores_nothing_and_writes_nothing(settings, model):
    frozen, release = asyncio.Event(), asyncio.Event()

    def adds_late(prompt):
        frozen.set()
        return Reply(*add()(prompt).blocks, Wait(release))

    async with (
        open_shop(settings, model, listings=stock()) as old,
        open_shop(settings, model, listings=[]) as new,
    ):
        old.script(search(), adds_late, add(), "Added.")
        request = await old.send("a trowel")
        await frozen.wait()
        await eventually(lambda: old.store.of(STEPS, old.id).find_one({"n": 1}))
        await new.bus.publish(TURNS, request)
        await new.answer(request)
        release.set()
        assert (await old.answer(request)).text == "Added."
        assert await quantities(new) == {"Garden trowel": 1}


async def test_two_processes_can_take_turns_in_one_conversation(settings, model):
    async with (
        open_shop(settings, model, listings=stock()) as one,
        open_shop(settings, model, listings=[]) as two,
    ):
        for number, shop in enumerate([one, two, one, two]):
            await shop.ask(f"q{number}", Reply(Thinking(), f"a{number}"))
        turns = await Conversations(one.store, one.id).turns("c1", last=3)
    assert [turn.parts[0].text for turn in turns] == ["a1", "a2", "a3"]
    assert len(model.prompts[-1].messages) == 7


async def test_200_conversations_on_one_partition_are_all_in_flight_at_once(kafka_settings, model):
    all_asked = asyncio.Event()

    def reply(_):
        if len(model.prompts) == 200:
            all_asked.set()
        return Reply(Wait(all_asked), "Hello.")

    model.driver = reply
    async with open_shop(kafka_settings, model, listings=stock()) as shop:
        sends = [shop.send("hi", Actor(id=f"u{n}"), f"c{n}") for n in range(200)]
        answers = [await shop.answer(request) for request in await asyncio.gather(*sends)]
    assert [answer.text for answer in answers] == ["Hello."] * 200
    assert len(model.prompts) == 200


async def test_the_audit_has_every_call_and_no_text(shop):
    await shop.ask("zebra words", search("zebra"), "No zebra here.", page=Page(kind="home"))
    (audited,) = await eventually(lambda: shop.audit)
    assert [(entry.kind, entry.name, entry.outcome) for entry in audited.entries] == [
        ("model_call", "claude-sonnet-5-6", "ok"),
        ("tool_call", "search_products", "ok"),
        ("model_call", "claude-sonnet-5-6", "ok"),
        ("turn", "shopper", "ok"),
    ]
    assert audited.entries[0].cost > 0
    assert audited.person == ANN.person
    assert "zebra" not in audited.model_dump_json()


async def test_a_late_turn_stores_no_more_than_an_early_one(shop):
    shop.model.driver = ByRound(search(), "Here.")
    requests = [await shop.send("garden") for _ in range(20)]
    await shop.answer(requests[-1])
    early, late = [
        len(str(await shop.store.of(STEPS, shop.id).find({"turn": r.id})))
        for r in (requests[1], requests[-1])
    ]
    assert late < early * 1.1


async def test_a_finished_turn_is_freed_without_a_collection(shop, monkeypatch):
    turns, run = weakref.WeakSet(), Turn._claim
    monkeypatch.setattr(Turn, "_claim", lambda turn: turns.add(turn) or run(turn))
    gc.disable()
    try:
        await shop.ask(
            "garden", search(), lambda p: Reply(present(p, "trowel")), lambda _: f"{len(turns)} runs."
        )
        assert shop.events[-1].parts[-1].text == "1 runs."
        await eventually(lambda: not turns)
    finally:
        gc.enable()
