"""Steps of many conversations share a write, and each is still fenced by itself."""

import asyncio

import pytest

from shophand.conversations import STEPS, Step
from shophand.store import Scoped
from shophand_agent import appending
from shophand_agent.appending import Appender, Fenced


@pytest.fixture
async def appender(store, monkeypatch):
    monkeypatch.setattr(appending, "PATIENCE", 600)
    await store.prepare(STEPS)
    appender = Appender(store)
    yield appender
    await appender.close()


def step(conversation, n, turn="ours"):
    return Step(conversation=conversation, n=n, turn=turn)


async def stored(store, shop="demo"):
    steps = await store.of(STEPS, shop).find({})
    return sorted((it["conversation"], it["n"], it["turn"]) for it in steps)


async def test_a_step_that_nothing_waits_for_goes_with_another_conversations(store, appender):
    await appender.log("demo").write(step("a", 0), wait=False)
    await appender.log("other").write(step("a", 0, "theirs"), wait=True)
    assert await stored(store) == []
    await appender.log("demo").write(step("b", 0), wait=True)
    assert await stored(store) == [("a", 0, "ours"), ("b", 0, "ours")]
    assert await stored(store, "other") == [("a", 0, "theirs")]


async def test_the_next_step_does_not_wait_out_the_patience_of_the_last(store, appender):
    log = appender.log("demo")
    await log.write(step("a", 0), wait=False)
    await log.write(step("a", 1), wait=True)
    assert await stored(store) == [("a", 0, "ours"), ("a", 1, "ours")]


async def test_no_step_follows_one_that_was_fenced_unnoticed(store, appender):
    log = appender.log("demo")
    await store.of(STEPS, "demo").insert(step("a", 0, "theirs").document())
    await log.write(step("a", 0), wait=False)
    with pytest.raises(Fenced):
        await log.write(step("a", 1), wait=True)
    assert await stored(store) == [("a", 0, "theirs")]


async def test_a_fenced_step_fails_no_other_in_its_write(store, appender):
    await store.of(STEPS, "demo").insert(step("b", 0, "theirs").document())
    writes = [appender.log("demo").write(step(name, 0), wait=True) for name in "abc"]
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert [type(it) for it in outcomes] == [type(None), Fenced, type(None)]
    assert await stored(store) == [("a", 0, "ours"), ("b", 0, "theirs"), ("c", 0, "ours")]


async def test_the_waiting_step_of_an_abandoned_turn_is_never_stored(store, appender):
    log = appender.log("demo")
    await log.write(step("a", 0), wait=False)
    await asyncio.sleep(0)
    log.abandon()
    await appender.log("demo").write(step("b", 0), wait=True)
    assert await stored(store) == [("b", 0, "ours")]


async def test_a_write_that_hangs_holds_up_only_its_own_conversation(store, appender, monkeypatch):
    insert, reached, released = Scoped.insert, asyncio.Event(), asyncio.Event()

    async def hang_once(*arguments, **options):
        if not reached.is_set():
            reached.set()
            await released.wait()
        await insert(*arguments, **options)

    monkeypatch.setattr(Scoped, "insert", hang_once)
    monkeypatch.setattr(appending, "SLOW_SECONDS", 0)
    hung = asyncio.create_task(appender.log("demo").write(step("a", 0), wait=True))
    await reached.wait()
    behind = asyncio.create_task(appender.log("demo").write(step("b", 0), wait=True))
    await appender.pass_slow_writes()
    await asyncio.wait_for(behind, 30)
    assert await stored(store) == [("b", 0, "ours")]
    released.set()
    await hung
    await appender.log("demo").write(step("c", 0), wait=True)
    assert len(await stored(store)) == 3
