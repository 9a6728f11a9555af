"""What a dead or frozen process, or a server that was away, must not leave behind."""

import asyncio
import json
import subprocess
import sys
import threading

from pymongo.client_session import ClientSession

from shophand import abandoned
from shophand.bus import Subscription
from shophand.events.conversation import TURNS, MessageSent
from shophand.identity import Actor
from shophand.store import Table, is_outage
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

TALLIES = Table("tallies")


async def test_a_stuck_transaction_is_aborted_and_a_busy_one_is_not(store):
    tallies, sweeper = store.of(TALLIES, "demo"), abandoned.Transactions(store, idle_seconds=0)
    await tallies.insert({"_id": 1, "n": 0})
    tries = []

    async def work(within):
        tries.append(len(tries))
        for _ in range(3):
            await within.of(TALLIES, "demo").update_one({"_id": 1}, {"$inc": {"n": 1}})
            await sweeper.sweep()
        assert tries == [0] or await tallies.count({"freed": True})
        if tries == [0]:
            await sweeper.sweep()
            # This would wait for the transaction's lock, and so for ever.
            await asyncio.wait_for(tallies.update_one({"_id": 1}, {"$set": {"freed": True}}), 30)

    await store.transaction(work)
    assert tries == [0, 1]
    assert (await tallies.find_one({"_id": 1}))["n"] == 3


async def test_a_write_that_a_thread_has_begun_does_not_escape_its_cancelled_transaction(store, monkeypatch):
    tallies, begun, aborted, sent = store.of(TALLIES, "demo"), *(threading.Event() for _ in range(3))
    await tallies.insert({"_id": 0})
    join, end = ClientSession._apply_to, ClientSession._end_session

    def join_late(session, command, *rest):
        if "insert" in command:
            begun.set()
            aborted.wait(0.2)
        join(session, command, *rest)
        if "insert" in command:
            sent.set()

    def end_late(session, lock):
        if not session._implicit:
            aborted.set()
            sent.wait(30)
        end(session, lock)

    monkeypatch.setattr(ClientSession, "_apply_to", join_late)
    monkeypatch.setattr(ClientSession, "_end_session", end_late)
    half = asyncio.create_task(
        store.transaction(lambda within: within.of(TALLIES, "demo").insert({"_id": 1}))
    )
    await asyncio.to_thread(begun.wait, 30)
    half.cancel()
    await asyncio.wait([half])
    assert half.cancelled()
    assert sent.is_set()
    await tallies.update_one({"_id": 0}, {"$set": {"later": True}})
    assert await tallies.distinct("_id", {}) == [0]


async def test_a_cursor_that_the_server_lost_is_an_outage(store):
    await store.of(TALLIES, "demo").insert(*({"_id": n} for n in range(3)))
    scan = store.of(TALLIES, "demo").scan({}, batch_size=2)
    await anext(scan)
    await store.command("killCursors", TALLIES.name, cursors=[scan.cursor_id])
    [error] = await asyncio.gather(scan.to_list(), return_exceptions=True)
    assert is_outage(error)


async def test_a_consumer_that_was_out_of_its_group_forgets_its_old_place(kafka_settings):
    handled = []

    async def handle(event):
        handled.append(event.text)

    async def take(runtime, text):
        runtime.bus.subscribe(Subscription(TURNS, "group", handle))
        await runtime.start()
        await runtime.bus.publish(
            TURNS, MessageSent(shop="demo", conversation="c", actor=Actor(id="a"), text=text)
        )
        await eventually(lambda: text in handled, seconds=60)

    async with runtime_for(kafka_settings) as frozen:
        await take(frozen, "before")
        [reader] = frozen.bus._groups
        consumer = reader._consumer()
        [partition] = consumer.assignment()
        consumer.unsubscribe()
        async with runtime_for(kafka_settings) as other:
            await take(other, "meanwhile")
        reader.joined.clear()
        consumer.subscribe([partition.topic], listener=reader)
        await reader.joined.wait()
        await reader.drain(0)
        assert await consumer.committed(partition) == 2


def test_the_kafka_client_does_not_flood_the_log():
    program = """
import logging
from shophand import telemetry
from shophand.settings import TelemetrySettings
telemetry.configure("test", TelemetrySettings())
for name in ("aiokafka.client", "another"):
    for number in range(3):
        logging.getLogger(name).error("%s failed on try %s", name, number)
"""
    logged = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stderr
    assert (logged.count("aiokafka.client failed"), logged.count("another failed")) == (1, 3)


async def test_upserts_that_race_for_one_id_all_count(store):
    """The race is inside MongoDB and cannot be staged, so it is given many chances."""
    tallies, one_more = store.of(TALLIES, "demo"), {"$inc": {"n": 1}}
    for id_ in range(60):
        writes = (tallies.update_one, tallies.update_and_get) * 4
        await asyncio.gather(*(write({"_id": id_}, one_more, upsert=True) for write in writes))
    assert await tallies.distinct("n", {}) == [8]


def test_a_log_line_is_one_json_object_whatever_its_fields_hold():
    program = """
from shophand import telemetry
from shophand.settings import TelemetrySettings
telemetry.configure("test", TelemetrySettings())
try:
    {}["missing"]
except KeyError:
    telemetry.log.exception("100% failed", key="a\\n\\ud800", name=Ellipsis)
"""
    logged = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr
    (line,) = map(json.loads, logged.splitlines())
    assert line.pop("exception").endswith("KeyError: 'missing'")
    assert line.pop("timestamp").endswith("+00:00")
    assert line == {
        "level": "error",
        "event": "100% failed",
        "service": "test",
        "key": "a\n\ud800",
        "name": "Ellipsis",
    }
