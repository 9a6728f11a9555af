import asyncio
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shophand.clock import now
from shophand.errors import Refusal
from shophand.events.audit import AUDIT
from shophand.identity import Actor
from shophand.settings.shops import CartLimits
from shophand_adapters.journal import JOURNAL, Journal
from shophand_adapters.writes.cart import CartEdit, room_for
from tests.adapters.shop import Pause, listing, refusal, serving
from tests.support.waiting import eventually

GOODS = [listing(name) for name in ("mug", "pot", "pan")]
LONG_AGO = now() - timedelta(hours=1)


def capped(settings, **limits):
    return settings.changed(shops={"demo": {"cart": limits}})


async def die_during_an_add(settings, store, *, written, **entry):
    """Leave the journal as a process does that is killed at this step, once its lease has run out."""
    async with serving(settings, *GOODS) as shop:
        pause = Pause(shop.backend["cart"], "set_line", after=written)
        adding = asyncio.create_task(shop.edit("mug", 2, key="k"))
        await pause.reached.wait()
        adding.cancel()
    assert await store.of(JOURNAL, "demo").update_one(
        {"state": "running"}, {"$set": {"lease_until": now()} | entry}
    )


async def test_a_retried_add_is_one_add_with_one_audit_event(settings, store):
    audited = []
    async with serving(settings, *GOODS, listen=lambda bus: bus.listen(AUDIT, audited.append)) as shop:
        first = await shop.edit("mug", 2, key="k")
        assert await shop.edit("mug", 2, key="k") == first
        assert await shop.held() == {"mug": 2}
        [entry] = await store.of(JOURNAL, "demo").find({})
    assert (entry["person"], entry["outbox"]) == ("shopper:ann", [])
    assert entry["expires_at"] > now() + timedelta(days=7)
    [event] = audited
    assert (event.person, event.entries[0].outcome, event.entries[0].details["after"]) == (
        "shopper:ann",
        "ok",
        2,
    )


async def test_a_key_belongs_to_one_conversation_one_person_and_one_edit(settings):
    async with serving(settings, *GOODS) as shop:
        await shop.edit("mug", key="k")
        await shop.edit("mug", key="k", conversation="c2")
        assert (await refusal(shop.edit("pot", key="k"))).code == "key_reused"
        assert (await refusal(shop.edit("mug", key="k", actor=Actor(id="bob")))).code == "key_reused"
        assert await shop.held() == {"mug": 2}


async def test_the_cap_holds_when_two_processes_add_at_once(settings, monkeypatch):
    turned_back, look = asyncio.Event(), Journal._earlier_try
    monkeypatch.setattr(Journal, "_earlier_try", lambda *call: turned_back.set() or look(*call))
    settings = capped(settings, max_quantity=5)
    async with serving(settings, *GOODS) as one, serving(settings) as two:
        pause = Pause(one.backend["cart"], "set_line", after=False)
        first = asyncio.create_task(one.edit("mug", 2))
        await pause.reached.wait()
        others = [shop.edit("mug", 1, conversation=f"c{n}") for n, shop in enumerate([one, two] * 4, start=2)]
        racing = asyncio.gather(first, *others, return_exceptions=True)
        await turned_back.wait()  # The other process has met the first edit, between its read and its write.
        pause.release.set()
        answers = await racing
        assert [a.code for a in answers if isinstance(a, Refusal)] == ["cart_limit"] * 5
        assert sorted(a.wanted for a in answers if not isinstance(a, Refusal)) == [2, 3, 4, 5]
        assert await two.held() == {"mug": 5}


async def test_each_cap_is_named_and_lowering_is_allowed_past_it(settings):
    async with serving(capped(settings, max_quantity=8, max_lines=2, max_items=10), *GOODS) as shop:
        await shop.edit("mug", 8)
        await shop.edit("pot", 1)
        for name, quantity, limit in (
            ("mug", 1, "8 of one"),
            ("pot", 2, "10 items"),
            ("pan", 1, "2 different"),
        ):
            assert limit in (await refusal(shop.edit(name, quantity))).message
    async with serving(capped(settings, max_quantity=2, max_lines=1, max_items=2)) as stricter:
        await stricter.edit("mug", 7, "set")
        await stricter.edit("pot", 0, "set")
        assert await stricter.held() == {"mug": 7}


@given(st.lists(st.tuples(st.sampled_from("abcde"), st.integers(0, 9))), st.tuples(*[st.integers(1, 9)] * 3))
def test_an_edit_fits_exactly_when_the_resulting_cart_is_within_every_cap(edits, caps):
    limits = CartLimits(max_quantity=caps[0], max_lines=caps[1], max_items=caps[2])
    held = {}
    for name, quantity in edits:
        after = {key: value for key, value in (held | {name: quantity}).items() if value}
        within = quantity <= caps[0] and len(after) <= caps[1] and sum(after.values()) <= caps[2]
        assert (quantity <= room_for(name, held, limits)[0]) == within
        held = after if within else held


@pytest.mark.parametrize("written", [False, True])
async def test_an_add_whose_process_died_is_finished_once_by_its_retry(settings, store, written):
    await die_during_an_add(settings, store, written=written, deadline=LONG_AGO)
    async with serving(settings) as shop:
        edited = await shop.edit("mug", 2, key="k")
        assert (edited.before, edited.wanted, await shop.held()) == (0, 2, {"mug": 2})


async def test_the_next_edit_of_the_cart_rolls_a_dead_one_forward(settings, store):
    await die_during_an_add(settings, store, written=False)
    async with serving(settings) as shop:
        assert (await shop.edit("mug", 1, conversation="c2")).before == 2
        await shop.edit("mug", 2, key="k")
        assert await shop.held() == {"mug": 3}


async def test_a_dead_add_that_its_asker_gave_up_on_is_not_made_late(settings, store):
    await die_during_an_add(settings, store, written=False, deadline=LONG_AGO)
    async with serving(settings) as shop:
        await shop.edit("mug", 2)
        assert await shop.held() == {"mug": 2}


async def test_the_sweep_settles_and_audits_what_nobody_came_back_for(settings, store):
    await die_during_an_add(settings, store, written=True, lease_until=LONG_AGO)
    audited = []
    async with serving(settings, listen=lambda bus: bus.listen(AUDIT, audited.append)) as shop:
        entries = store.of(JOURNAL, "demo")
        await eventually(lambda: entries.update_one({"state": "done"}, {"$set": {"outbox.$[].at": LONG_AGO}}))
        await Journal(shop.runtime, "builtin", [CartEdit(shop.backend["cart"])]).sweep()
    assert {(event.entries[0].outcome, event.entries[0].details["after"]) for event in audited} == {("ok", 2)}


async def test_a_process_that_wakes_after_losing_its_lease_writes_nothing(settings, store):
    async with serving(settings, *GOODS) as slow, serving(settings) as other:
        pause = Pause(slow.backend["cart"], "set_line", after=False)
        adding = asyncio.create_task(slow.edit("mug", 5))
        await pause.reached.wait()
        await store.of(JOURNAL, "demo").update_one({}, {"$set": {"lease_until": now(), "holder": "lost"}})
        await other.edit("mug", 1, "set", conversation="c2")
        pause.release.set()
        assert (await adding).cart.quantity_of("mug") == 5  # As the other process finished it.
        assert await other.held() == {"mug": 1}


async def test_the_result_is_the_cart_as_read_back(settings):
    async with serving(settings, *GOODS) as shop:
        carts = shop.backend["cart"]
        real = carts.set_line

        async def adds_nothing(caller, line):
            return None

        async def adds_some(caller, line):
            await real(caller, line.model_copy(update={"quantity": 1}))
            raise Refusal("short", "Only one was left.")

        async def adds_and_crashes(caller, line):
            await real(caller, line)
            raise ConnectionResetError

        for fault, name, held, problem in [
            (adds_nothing, "mug", 0, None),
            (adds_some, "pot", 1, "Only one was left."),
            (adds_and_crashes, "pan", 3, None),
        ]:
            carts.set_line = fault
            edited = await shop.edit(name, 3)
            assert (edited.wanted, edited.cart.quantity_of(name), edited.problem) == (3, held, problem)


async def test_a_write_that_cannot_be_read_back_is_unknown_and_never_repeated(settings):
    async with serving(settings, *GOODS) as shop:
        carts = shop.backend["cart"]
        write, read = carts.set_line, carts.get

        async def down(*_):
            raise ConnectionError

        async def write_then_go_down(caller, line):
            await write(caller, line)
            carts.get = down

        carts.set_line = write_then_go_down
        assert (await refusal(shop.edit("mug", key="k"))).code == "outcome_unknown"
        assert (await refusal(shop.edit("pot", key="later"))).code == "unavailable"
        carts.set_line, carts.get = write, read
        assert (await refusal(shop.edit("mug", key="k"))).code == "outcome_unknown"
        await shop.edit("pot", key="later")
        assert await shop.held() == {"mug": 1, "pot": 1}


async def test_a_write_that_times_out_unseen_is_unknown_as_it_may_yet_land(settings):
    async def time_out(*_):
        raise TimeoutError

    async with serving(settings, *GOODS) as shop:
        shop.backend["cart"].set_line = time_out
        assert (await refusal(shop.edit("mug"))).code == "outcome_unknown"
