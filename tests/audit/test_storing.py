import asyncio
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from hypothesis import given
from hypothesis import settings as hypothesis
from hypothesis import strategies as st

from shophand.audit.records import RECORDS, document_of, event_of, key_of
from shophand.audit.tallies import TALLIES
from shophand.bus.embedded import JOURNAL
from shophand.erasure.ordering import erasure_progress, order_erasure
from shophand.erasure.tombstones import aliased
from shophand.errors import Outage
from shophand.events.audit import AUDIT, Audited, AuditEntry, Usage
from shophand.events.dead_letters import DEAD_LETTERS
from shophand.gathering import Gatherer
from shophand.identity import Actor
from shophand_audit import keeping, service
from tests.audit.harness import auditing, report_of, skill, stored, turn, until_stored
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

FIGURES = st.integers(0, 10**9)
ENTRIES = st.builds(
    AuditEntry,
    kind=st.sampled_from(["turn", "model_call", "tool_call"]),
    name=st.text(max_size=5),
    outcome=st.text(max_size=5),
    at=FIGURES.map(lambda ms: datetime(2026, 1, 1, tzinfo=UTC) + timedelta(milliseconds=ms)),
    ms=st.none() | st.floats(0, 1e9),
    usage=st.none() | st.builds(Usage, input=FIGURES, cache_read=FIGURES, output=FIGURES),
    cost=st.none() | st.decimals(0, 100, places=9),
    details=st.dictionaries(st.text(max_size=5), st.text(max_size=5) | FIGURES | st.booleans(), max_size=3),
)


@hypothesis(max_examples=30)
@given(st.lists(ENTRIES, max_size=3), st.sampled_from([None, "shopper:ann"]))
def test_a_record_reads_back_as_it_was_published(entries, person):
    event = Audited(shop="demo", person=person, entries=entries)
    read = event_of({"_id": key_of("demo", event.id), "shop": "demo", **document_of(event)})
    assert (read.entries, read.person) == (entries, person)


async def test_repeats_are_stored_and_counted_once(either_bus):
    events = [turn(f"c{n % 5}", tools=[skill("gifts")]) for n in range(20)]
    async with auditing(either_bus) as runtime:
        for _ in range(2):
            await asyncio.gather(*(runtime.bus.publish(AUDIT, event) for event in events * 2))
            await until_stored(runtime.store, 20)
        await runtime.bus.publish(AUDIT, events[0].model_copy(update={"shop": "other"}))
        await until_stored(runtime.store, 21)
        report = await report_of(runtime.store)
        assert len(await stored(runtime.store)) == 20
    assert (report.total.turns, report.total.conversations, report.total.cost) == (20, 5, Decimal("0.4"))
    assert [(row.loads, row.conversations) for row in report.skills] == [(20, 5)]


async def test_processes_that_write_the_same_events_at_once_count_them_once(store):
    await store.prepare(RECORDS, TALLIES, keeping.COUNTED)
    events = [(key_of(str(n)), turn(f"c{n % 3}")) for n in range(12)]
    new = await asyncio.gather(*(keeping.keep(store, "demo", dict(events[n : n + 8])) for n in (0, 2, 4)))
    total = (await report_of(store)).total
    assert (sum(new), total.turns, total.conversations) == (12, 12, 3)


async def test_handlers_share_one_write_and_none_returns_before_it():
    batches, may_finish = [], asyncio.Event()

    async def write(batch):
        batches.append(batch)
        await may_finish.wait()
        raise Outage("away")

    gatherer = Gatherer(write)
    handlers = [asyncio.create_task(gatherer.add(n, patience)) for n, patience in enumerate([60, 60, 0])]
    await eventually(lambda: batches)
    assert not any(handler.done() for handler in handlers)
    may_finish.set()
    assert [type(it) for it in await asyncio.gather(*handlers, return_exceptions=True)] == [Outage] * 3
    assert batches == [[0, 1, 2]]
    await gatherer.close()


async def test_an_event_that_waits_when_the_process_stops_is_in_the_next_ones_first_report(settings):
    async with auditing(settings, gather_seconds=10) as runtime:
        await runtime.bus.publish(AUDIT, turn())
        await eventually(
            lambda: any(lanes.room < lanes.subscription.max_in_flight for lanes in runtime.bus._consumers)
        )
    async with runtime_for(settings) as runtime:
        assert await stored(runtime.store) == []
        assert await runtime.store.across_shops(JOURNAL).count({"topic": "audit"}) == 1
        await service.start(runtime)
        assert (await report_of(runtime.store)).total.turns == 1


async def test_an_absurd_event_is_dead_lettered_alone_and_odd_codes_stay_harmless(settings):
    absurd = turn("c2")
    absurd.entries[0].usage = Usage(input=10**30)
    odd = turn("c3", release="$set.x", tools=[("get_order", "a.b$:c", {})])
    async with auditing(settings, gather_seconds=0.1) as runtime:
        letters = []
        runtime.bus.listen(DEAD_LETTERS, letters.append)
        await asyncio.gather(*(runtime.bus.publish(AUDIT, event) for event in (turn(), absurd, odd)))
        await eventually(lambda: letters)
        await until_stored(runtime.store, 2)
        report = await report_of(runtime.store)
    assert [letter.key for letter in letters] == ["c2"]
    assert (report.total.turns, [(row.release, row.gate) for row in report.refusals]) == (
        2,
        [("other", "other")],
    )


async def test_retention_takes_records_and_figures_and_a_replay_does_not_bring_them_back(settings):
    old, recent = turn("c1", ago=5), turn("c2", ago=3)
    async with auditing(settings) as runtime:
        await asyncio.gather(runtime.bus.publish(AUDIT, old), runtime.bus.publish(AUDIT, recent))
        await until_stored(runtime.store, 2)
    async with auditing(settings, days=3) as runtime:

        async def conversations():
            return [event.conversation for event in await stored(runtime.store)]

        async def has_expired():
            return await conversations() == ["c2"]

        await eventually(has_expired)
        for event in (old, turn("c3")):
            await runtime.bus.publish(AUDIT, event)
        await until_stored(runtime.store, 2)
        assert await conversations() == ["c2", "c3"]
        assert (await report_of(runtime.store)).total.turns == 2
        assert await runtime.store.of(keeping.COUNTED, "demo").count({}) == 2


async def erase(runtime, actor):
    await order_erasure(runtime, "demo", actor)

    async def done():
        return (await erasure_progress(runtime.store, "demo", actor.person)).done

    await eventually(done)


async def test_erasure_unlinks_stored_and_replayed_events_and_keeps_the_figures_and_other_people(settings):
    zelda = Actor(id="zel,da@x", role="staff")
    details = {"approvers": f"staff:sam@gateway,{zelda.person}@gateway", "closed_by": zelda.person}
    decided = AuditEntry(kind="change", name="applied", outcome="ok", details=details)
    theirs, late = turn("zel-1", zelda.person), turn("zel-2", zelda.person)
    approved = Audited(shop="demo", conversation="c9", person="staff:sam", entries=[decided])
    async with auditing(settings) as runtime:
        for event in (theirs, approved, turn("c1")):
            await runtime.bus.publish(AUDIT, event)
        await until_stored(runtime.store, 3)
        await erase(runtime, zelda)
        ended_later = turn("zel-3", zelda.person, ms=60_000)
        for event in (theirs, approved, late, ended_later):
            await runtime.bus.publish(AUDIT, event)
        await until_stored(runtime.store, 6)  # With the erasure's own record.
        assert "zel" not in str(await runtime.store.of(RECORDS, "demo").find({}))
        events = await stored(runtime.store)
        assert {event.person for event in events} == {None, "staff:sam", "shopper:ann"}
        [change] = [event.entries[0] for event in events if event.conversation == "c9"]
        assert change.details["approvers"] == f"staff:sam@gateway,{aliased('demo', zelda.person)}@gateway"
        assert (await report_of(runtime.store)).total.turns == 4

        afresh = turn("zel-4", zelda.person, ms=0)
        await runtime.bus.publish(AUDIT, afresh)
        await until_stored(runtime.store, 7)
        assert (await stored(runtime.store))[-1].person == zelda.person


async def test_an_erasure_that_overtakes_a_write_in_another_process_still_holds(settings, monkeypatch):
    async with auditing(settings) as eraser, auditing(settings) as writer:
        finished = asyncio.Event()

        async def overtaken(*arguments):
            monkeypatch.undo()
            await erase(eraser, Actor(id="zelda"))
            count = await keeping.keep(*arguments)
            finished.set()
            return count

        async def is_unlinked():
            return not await writer.store.of(RECORDS, "demo").count({"people": "shopper:zelda"})

        monkeypatch.setattr(service, "keep", overtaken)
        await writer.bus.publish(AUDIT, turn(person="shopper:zelda"))
        await eventually(finished.is_set)
        await eventually(is_unlinked)
        assert (await report_of(writer.store)).total.turns == 1
