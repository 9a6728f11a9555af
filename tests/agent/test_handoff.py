"""Someone else becomes the shopper's counterpart, and hands back."""

import asyncio

import pytest

from shophand.conversations import Conversations
from shophand.events.conversation import CONTROL, TURNS, StaffActed, TakeOverAnnounced
from shophand.identity import Actor
from shophand_evals.standin import Call, Reply, Thinking, Wait
from tests.agent.stall import search, stock
from tests.support.agent import ANN, BOSS, open_shop
from tests.support.waiting import eventually


@pytest.fixture
async def staffed(settings, model, tmp_path):
    (tmp_path / "credit.md").write_text("You explain instalments. Always state the APR.")
    credit = {
        "description": "Paying in instalments.",
        "prompt": tmp_path / "credit.md",
        "tools": ["get_cart"],
    }
    shops = {"demo": {"handoff": {"staffed": True, "specialists": {"credit": credit}}}}
    async with open_shop(settings.changed(shops=shops), model, listings=stock()) as shop:
        yield shop


def hand_off(to):
    return Reply(Thinking(), Call("hand_off", {"to": to, "summary": "Wants a hose on credit."}))


async def act(shop, action, text=None, staff=BOSS):
    event = StaffActed(shop=shop.id, conversation="c1", actor=ANN, staff=staff, action=action, text=text)
    await shop.bus.publish(TURNS, event)
    if action == "take_over":
        await shop.bus.publish(CONTROL, TakeOverAnnounced(shop=shop.id, conversation="c1", staff=staff))
    return await shop.answer(event)


async def test_with_nobody_configured_there_is_no_tool_and_no_promise(shop):
    await shop.ask("get me a human", hand_off("person"), "I cannot.")
    assert not {"hand_off", "hand_back"} & set(shop.model.prompts[0].tools)
    assert shop.result("hand_off").data["refused"] == "unknown_tool"
    assert await Conversations(shop.store, shop.id).queue() == []


async def test_a_specialist_answers_with_its_own_prompt_and_tools_until_it_hands_back(staffed):
    answer = await staffed.ask("instalments?", search(), hand_off("credit"), search(), "APR is 9%.")
    specialist = staffed.model.prompts[-1]
    assert (answer.cards[0]["state"], answer.text) == ("specialist", "APR is 9%.")
    assert specialist.system.startswith("You explain instalments.")
    assert specialist.tools == ["get_cart", "hand_back"]
    assert "Wants a hose on credit." in str(specialist.messages)
    assert specialist.last("search_products").data["refused"] == "unknown_tool"

    back = Reply(Thinking(), Call("hand_back", {"summary": "Declined credit."}))
    assert (await staffed.ask("no thanks; gloves?", back, "Here are gloves.")).text == "Here are gloves."
    assert staffed.model.prompts[-2].system == specialist.system
    assert staffed.model.prompts[-1].system == staffed.model.prompts[0].system
    assert "Declined credit." in str(staffed.model.prompts[-1].messages)


async def test_two_agents_cannot_pass_a_shopper_back_and_forth_for_ever(staffed):
    back = Reply(Call("hand_back", {"summary": "Not mine."}))
    staffed.model.driver = lambda p: (
        "Sorry." if not p.may_call else back if "hand_back" in p.tools else hand_off("credit")
    )
    assert (await staffed.ask("hm")).text == "Sorry."
    assert len(staffed.model.prompts) == 10


async def test_the_agent_is_silent_from_a_takeover_until_it_is_handed_back(staffed):
    queue = Conversations(staffed.store, staffed.id).queue
    await staffed.ask("a human please", hand_off("person"), "Someone will join.")
    assert [(it.handoff.summary, it.handoff.staff) for it in await queue()] == [
        ("Wants a hose on credit.", None)
    ]

    staffed.script(Reply("Meanwhile", Wait(asyncio.Event())))
    running, waiting = await staffed.send("hello?"), await staffed.send("anyone?")
    await eventually(lambda: len(staffed.model.prompts) == 3)
    await act(staffed, "take_over")
    assert [(await staffed.answer(it)).ended.outcome for it in (running, waiting)] == ["cancelled"] * 2
    assert (await queue())[0].handoff.staff == BOSS.person

    assert (await act(staffed, "reply", "Hi, Bo here.")).cards == [
        {"kind": "staff_message", "text": "Hi, Bo here."}
    ]
    assert (await staffed.ask("my hose leaks")).ended.parts == []
    assert len(staffed.model.prompts) == 3

    await act(staffed, "hand_back", "Sent a new washer.")
    assert (await staffed.ask("thanks", "Welcome.")).text == "Welcome."
    assert all(
        it in str(staffed.model.prompts[-1].messages) for it in ("Bo here", "hose leaks", "new washer")
    )
    assert await queue() == []


async def test_only_permitted_staff_who_hold_the_conversation_may_speak_in_it(staffed):
    await staffed.ask("hello", "Hi.")
    assert (await act(staffed, "take_over", staff=Actor(id="temp", role="staff"))).ended.code == "forbidden"
    assert (await act(staffed, "reply", "Psst")).ended.code == "not_taken_over"
    assert (await staffed.ask("hello", "Still me.")).text == "Still me."
