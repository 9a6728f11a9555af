"""The worker on a real bus and store, through the real SDK."""

import asyncio
import math

import pytest

from shophand.errors import Refusal
from shophand.events.conversation import FINISHED
from shophand.events.dead_letters import DEAD_LETTERS
from shophand.events.memory import ConsentChanged, CorrectionRequested, ForgettingRequested
from shophand.identity import Actor
from shophand.store import Table
from shophand_evals.standin import Demo, HttpError, Reply
from tests.memory.harness import (
    BOB,
    Held,
    alone,
    answer,
    ask_memory,
    change,
    extractions,
    fact,
    facts_of,
    finished,
    learned,
    plant,
)
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

NUTS = change("allergic to peanuts", "allergy", "allergic to peanuts", "constraint")


async def test_a_fact_has_its_source_and_its_call_is_accounted(settings, model):
    async with alone(settings, model) as memory:
        turn = await memory.hear(finished("Hi. I am allergic to peanuts."))
        [stored] = await facts_of(memory.store)
    assert (stored.key, stored.category) == ("allergy", "constraint")
    assert dict(stored.source) == {
        "quote": "I am allergic to peanuts",
        "conversation": "c1",
        "turn": turn.turn,
    }
    assert model.prompts[0].model == memory.audit[0].name == "claude-haiku-5-5"
    assert memory.audit[0].cost > 0


async def test_a_fact_that_nobody_stated_or_only_the_assistant_did_is_dropped(settings, model):
    invented = change("I love Acme", "brand", "loves Acme"), change("vegan", "diet", "vegan", turn=7)
    async with alone(settings, model, answer(*invented, NUTS)) as memory:
        await memory.hear(finished("I am allergic to peanuts", assistant_text="I love Acme"))
        assert await memory.values() == ["allergic to peanuts"]


async def test_a_second_allergy_is_kept_beside_the_first(settings, model):
    async with alone(settings, model) as memory:
        await memory.hear(finished("My son is allergic to peanuts", ago=5))
        await memory.hear(finished("…and to shellfish"))
        assert await memory.values() == ["son is allergic to peanuts", "son is allergic to shellfish"]


@pytest.mark.parametrize("order", [(0, 1, 2, 0, 1, 2), (2, 1, 0, 1, 0, 2)])
async def test_a_new_size_replaces_the_old_twice_or_out_of_order(settings, model, order):
    turns = finished("I wear 42", ago=60), finished("I'm a 43 now"), finished("Nothing of note")
    async with alone(settings, model) as memory:
        for n in order:
            await memory.pass_over(turns[n])
        assert await memory.values() == ["43"]
    assert len(model.prompts) == 3


async def test_a_fact_deleted_during_an_extraction_or_before_a_replay_stays_deleted(settings, model):
    async with alone(settings, model) as memory:
        first = await memory.hear(finished("I wear 42", ago=60))
        model.driver = held = Held(Demo())
        in_flight = asyncio.create_task(memory.hear(finished("I wear 42, and I am vegan", ago=30)))
        await held.asked.wait()
        await ask_memory(memory.bus, ForgettingRequested, fact=(await facts_of(memory.store))[0].id)
        held.go.set()
        await in_flight
        await memory.pass_over(first, finished("I wear 41", ago=90), finished("I wear 40", ago=40 * 86400))
        assert await memory.values() == ["vegan"]
        await memory.hear(finished("I wear 42"))
        assert await memory.values() == ["42", "vegan"]


async def test_a_correction_outlasts_older_turns_and_a_replay_of_itself(settings, model):
    async with alone(settings, model) as memory:
        shoe = await plant(memory.store, fact("shoe_size", "42", "size", ago=60))
        for request, value in (("r1", "44"), ("r2", "45"), ("r1", "44")):
            await ask_memory(memory.bus, CorrectionRequested, id=request, fact=shoe.id, value=value)
        await memory.hear(finished("I wear 43", ago=30))
        assert await memory.values() == ["45"]


async def test_a_worker_that_was_down_catches_up_several_turns_a_call(either_bus, model):
    turns = [finished(f"I wear {30 + n}", ago=100 - n) for n in range(12)] + [finished("I am vegan", BOB)]
    if either_bus.kafka.servers:
        async with runtime_for(either_bus) as agent:
            await asyncio.gather(*(agent.bus.publish(FINISHED, turn) for turn in turns))
    else:  # The embedded bus journals only for a service that is wired, so this one is there and gets nowhere.
        async with alone(either_bus.changed(memory={"closing_timeout": 0.01}), model) as memory:
            model.driver = lambda _: HttpError(529, "overloaded_error")
            await asyncio.gather(*(memory.bus.publish(FINISHED, turn) for turn in turns))
    async with alone(either_bus, model) as memory:
        for turn in turns:
            await learned(memory.store, "c1", turn.turn, turn.actor)
        assert (await memory.values(), await memory.values(BOB)) == (["41"], ["vegan"])
        assert len([entry for entry in memory.audit if entry.kind == "model_call"]) < len(turns) / 2


async def test_an_outage_or_a_malformed_answer_loses_no_turn(settings, model):
    faults = HttpError(529, "overloaded_error"), HttpError(401, "authentication_error")
    cut_off = Reply(answer(NUTS)[:40], stop_reason="max_tokens")
    async with alone(settings, model, *faults, cut_off, answer(NUTS)) as memory:
        await memory.hear(finished("I am allergic to peanuts"))
        assert await memory.values() == ["allergic to peanuts"]


async def test_a_turn_that_never_gets_a_usable_answer_is_dead_lettered_alone(settings, model):
    demo, letters = Demo(), []
    async with alone(settings, model) as memory:
        memory.bus.listen(DEAD_LETTERS, letters.append)
        model.driver = held = Held(
            lambda prompt: '{"changes": [7]}' if "hex" in prompt.text else demo(prompt)
        )
        turns = [finished(text) for text in ("Hello", "hex", "I am vegan")]
        for turn in turns:
            await memory.bus.publish(FINISHED, turn)
        held.go.set()
        await learned(memory.store, "c1", turns[2].turn)
        await eventually(lambda: letters)
        assert [FINISHED.decode(letter.value).user_text for letter in letters] == ["hex"]
        assert await memory.values() == ["vegan"]


async def test_facts_belong_to_one_person_in_one_shop(settings, model):
    staff = Actor(id="ann", role="staff")
    async with alone(settings.changed(shops={"demo": {}, "other": {}}), model) as memory:
        await memory.pass_over(
            finished("I wear 41"), finished("I wear 42", staff), finished("I wear 43", shop="other")
        )
        kept = [await memory.values(), await memory.values(staff), await memory.values(shop="other")]
        assert kept == [["41"], ["42"], ["43"]]
        with pytest.raises(Refusal, match="no such fact"):
            await ask_memory(memory.bus, ForgettingRequested, BOB, fact=(await facts_of(memory.store))[0].id)


@pytest.mark.parametrize(
    ("off", "actor"),
    [
        ({"enabled": False}, BOB),
        ({"off_in_shops": ["demo"]}, BOB),
        ({"off_in_regions": ["EU"]}, Actor(id="bob", region="EU")),
        ({}, Actor(id="bob", guest=True)),
    ],
)
async def test_where_memory_is_off_no_turn_reaches_the_extractor(settings, model, off, actor):
    async with alone(settings.changed(memory=off), model) as memory:
        await memory.pass_over(finished("I wear 42", actor))
        assert await memory.values(actor) == model.prompts == []


async def test_nothing_said_while_opted_out_is_ever_learned(settings, model):
    async with alone(settings, model) as memory:
        model.driver = held = Held(Demo())
        in_flight = asyncio.create_task(memory.pass_over(finished("I am vegan")))
        await held.asked.wait()
        await ask_memory(memory.bus, ConsentChanged, remember=False)
        held.go.set()
        await in_flight
        await memory.pass_over(confided := finished("I wear 42"))
        await ask_memory(memory.bus, ConsentChanged, remember=True)
        await memory.pass_over(confided, finished("I love tea"))
        assert await memory.values() == ["tea"]
    assert not any("42" in prompt.text for prompt in extractions(model))


async def test_two_processes_that_take_one_turn_store_it_once(settings, model):
    async with alone(settings, model) as one, alone(settings, model) as other:
        model.driver, turn = Held(Demo()), finished("I am allergic to peanuts")
        both = asyncio.gather(one.pass_over(turn), other.pass_over(turn, finished("I am allergic to milk")))
        await eventually(lambda: len(model.prompts) == 2)
        model.driver.go.set()
        await both
        assert await one.values() == ["allergic to milk", "allergic to peanuts"]


async def test_an_extraction_counts_against_the_spending_caps_and_does_not_pass_one(settings, model):
    async with alone(settings, model) as memory:
        await memory.hear(finished("I am allergic to peanuts"))
    async with alone(settings.changed(agent={"spending": {"shopper": 0}}), model) as capped:
        drawn = [counter["drawn"] for counter in await capped.store.of(Table("spending"), "demo").find({})]
        await capped.pass_over(finished("I am allergic to shellfish"))
    assert drawn == [math.ceil(memory.audit[0].cost * 1_000_000)] * 2  # The person's, and the shop's.
    assert len(model.prompts) == 1
    assert [entry.outcome for entry in capped.audit] == ["spending_cap"]
