"""One contract for both buses."""

import asyncio
import json

import pytest
from aiokafka import AIOKafkaProducer
from opentelemetry import trace

from shophand.bus import Message, Subscription
from shophand.errors import Outage, Poison, Refusal
from shophand.events.conversation import TURNS, MessageSent, Page
from shophand.events.dead_letters import DEAD_LETTERS
from shophand.events.tools import TOOL_REQUESTS, OperationRequested
from shophand.identity import Actor
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

TOOLS = TOOL_REQUESTS.named(adapter="builtin")


def said(text, conversation="c1"):
    return MessageSent(shop="demo", conversation=conversation, actor=Actor(id="ann"), text=text)


def call(operation):
    return OperationRequested(
        shop="demo", conversation="c1", actor=Actor(id="ann"), operation=operation, input={}
    )


async def dead_letters(bus):
    return [DEAD_LETTERS.decode(message.value) async for message in bus.dead_letters()]


async def test_one_key_runs_in_order_while_another_key_overtakes_it(either_bus):
    done, release = [], asyncio.Event()

    async def handle(event):
        if event.text == "slow":
            await release.wait()
        done.append(event.text)

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "g", handle))
        await runtime.start()
        for event in (said("slow"), said("second"), said("third"), said("other", "c2")):
            await runtime.bus.publish(TURNS, event)
        await eventually(lambda: done)
        release.set()
        await eventually(lambda: len(done) == 4)
    assert done == ["other", "slow", "second", "third"]


async def test_an_outage_is_retried_in_order_and_never_dead_lettered(either_bus):
    tries = []

    async def handle(event):
        tries.append(event.text)
        if len(tries) <= 4:
            raise Outage("away")

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "g", handle))
        await runtime.start()
        await runtime.bus.publish(TURNS, said("a"))
        await runtime.bus.publish(TURNS, said("b"))
        await eventually(lambda: "b" in tries)
        assert tries == ["a"] * 5 + ["b"]
        assert await dead_letters(runtime.bus) == []


async def test_poison_is_dead_lettered_whole_and_the_lane_goes_on(either_bus):
    handled, told = [], []

    async def handle(event):
        handled.append(event.text)
        if event.text == "poison":
            raise Poison("never")
        if event.text == "bug":
            raise KeyError("secret words")

    async def give_up(message, reason):
        told.append(reason)

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "g", handle, give_up=give_up))
        await runtime.start()
        await runtime.bus.send(Message(TURNS.name, "c1", b"\xff not json"))
        await eventually(lambda: told)
        for text in ("poison", "bug", "fine"):
            await runtime.bus.publish(TURNS, said(text))
        await eventually(lambda: "fine" in handled)
        letters = await dead_letters(runtime.bus)
    assert handled == ["poison", "bug", "bug", "bug", "fine"]
    assert letters[0].value == b"\xff not json"
    assert [letter.reason for letter in letters] == told
    assert told[0].startswith("Invalid JSON")
    assert told[1:] == ["never", "the handler raised KeyError"]


async def test_a_bad_deploy_stops_the_consumer_instead_of_emptying_the_topic(either_bus):
    broken, done, tries = True, [], []

    async def handle(event):
        tries.append(event.id)
        if broken:
            raise RuntimeError
        done.append(event.id)

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "g", handle))
        await runtime.start()
        await asyncio.gather(*(runtime.bus.publish(TURNS, said("x", f"c{n}")) for n in range(25)))
        await eventually(lambda: len(tries) >= 25 * 3 + 5 and len(set(tries)) == 25)
        broken = False
        await eventually(lambda: len(done) == 5)
        assert len(await dead_letters(runtime.bus)) == 20


async def test_a_restart_delivers_what_was_unfinished_and_not_what_came_before(either_bus):
    seen = []

    async def hang(event):
        seen.append(event.text)
        if event.text == "hangs":
            await asyncio.Event().wait()

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "g", hang))
        await runtime.start()
        for text in ("done", "hangs", "waits"):
            await runtime.bus.publish(TURNS, said(text))
        await eventually(lambda: "hangs" in seen)

    again = []

    async def note(event):
        again.append(event.text)

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "g", note))
        await runtime.start()
        await runtime.bus.publish(TURNS, said("new"))
        await eventually(lambda: "new" in again)
    assert again == ["hangs", "waits", "new"]


async def test_work_in_flight_is_bounded(either_bus):
    running, peak, done = 0, 0, []

    async def handle(event):
        nonlocal running, peak
        running += 1
        peak = max(peak, running)
        await eventually(lambda: peak >= 4)
        await asyncio.sleep(0.01)
        running -= 1
        done.append(event.id)

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "g", handle, max_in_flight=4))
        await asyncio.gather(*(runtime.bus.publish(TURNS, said("x", f"c{n}")) for n in range(30)))
        await runtime.start()
        await eventually(lambda: len(done) == 30)
    assert peak == 4


async def test_a_full_lane_turns_the_next_message_away(either_bus):
    turned_away = []

    async def turn_away(event):
        turned_away.append(event.text)

    async with runtime_for(either_bus) as runtime:
        never = asyncio.Event()
        runtime.bus.subscribe(
            Subscription(TURNS, "g", lambda _: never.wait(), max_waiting=2, turn_away=turn_away)
        )
        await runtime.start()
        for text in ("running", "waits", "waits too", "one too many"):
            await runtime.bus.publish(TURNS, said(text))
        assert await eventually(lambda: turned_away) == ["one too many"]


async def test_each_group_and_each_listener_gets_every_event(either_bus):
    got = {"a": [], "b": [], "listener": []}

    def collector(name):
        async def collect(event):
            got[name].append(event.text)

        return collect

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "a", collector("a")))
        runtime.bus.subscribe(Subscription(TURNS, "b", collector("b")))
        runtime.bus.listen(TURNS, lambda event: got["listener"].append(event.text))
        await runtime.start()
        runtime.bus.emit(TURNS, said("1"))
        await runtime.bus.publish(TURNS, said("2"))
        await eventually(lambda: all(len(texts) == 2 for texts in got.values()))
    assert got == {name: ["1", "2"] for name in got}


async def test_a_request_gets_its_result_its_refusal_or_a_timeout(either_bus):
    async with runtime_for(either_bus) as runtime:

        async def answer(request):
            if request.operation == "ok":
                runtime.bus.reply(request, Page(kind="home"))
            elif request.operation == "no":
                runtime.bus.reply(request, Refusal("not_found", "Search first."))

        runtime.bus.subscribe(Subscription(TOOLS, "g", answer, in_order=lambda _: False))
        runtime.bus.expect_replies()
        await runtime.start()
        assert await runtime.bus.request(TOOLS, call("ok"), 20) == {"kind": "home"}
        with pytest.raises(Refusal, match="Search first") as refused:
            await runtime.bus.request(TOOLS, call("no"), 20)
        assert refused.value.code == "not_found"
        with pytest.raises(TimeoutError):
            await runtime.bus.request(TOOLS, call("silent"), 0.1)


async def test_events_carry_cloudevents_headers_and_the_trace_and_tolerate_new_fields(either_bus):
    raw, traces = [], []

    async def handle(event):
        traces.append(trace.get_current_span().get_span_context().trace_id)

    async with runtime_for(either_bus) as runtime:
        runtime.bus.listen_raw(TURNS, raw.append)
        runtime.bus.subscribe(Subscription(TURNS, "g", handle))
        await runtime.start()
        event = said("hello")
        with trace.use_span(trace.NonRecordingSpan(trace.SpanContext(0xABC, 0xDEF, is_remote=False))):
            await runtime.bus.publish(TURNS, event)
        newer = json.dumps(event.model_dump(mode="json") | {"added_later": 1}).encode()
        await runtime.bus.send(Message(TURNS.name, "c1", newer))
        await eventually(lambda: len(traces) == 2 and raw)
    assert traces[0] == 0xABC
    assert raw[0].key == "c1"
    expected = {"ce_id": event.id, "ce_type": "shophand.message.sent.v1", "ce_specversion": "1.0"}
    assert expected.items() <= raw[0].headers.items()


async def test_an_event_larger_than_kafkas_default_limit_arrives(either_bus):
    got = []
    async with runtime_for(either_bus) as runtime:
        runtime.bus.listen(TOOLS, got.append)
        await runtime.start()
        await runtime.bus.publish(TOOLS, call("x" * 3_000_000))
        await eventually(lambda: got)
        with pytest.raises(Poison, match="the limit is 4,194,304"):
            await runtime.bus.publish(TOOLS, call("x" * 5_000_000))
    assert len(got[0].operation) == 3_000_000


async def test_a_process_is_ready_again_after_a_failed_send_without_being_given_more_work(kafka_settings):
    """An unready gateway gets no requests, so it cannot wait for the next one to find Kafka back."""
    async with runtime_for(kafka_settings) as runtime:
        await runtime.start()
        with pytest.raises(Outage):
            await runtime.bus.send(Message(TURNS.name, "c1", b"x" * 5_000_000))
        await eventually(lambda: not runtime.bus.problems(), 15)
        await runtime.bus.publish(TURNS, said("back"))


async def test_records_are_read_however_another_producer_compressed_them(kafka_settings):
    got, codecs = [], ["gzip", "snappy", "lz4", "zstd"]
    async with runtime_for(kafka_settings) as runtime:
        runtime.bus.listen(TURNS, lambda event: got.append(event.text.split()[0]))
        await runtime.start()
        kafka = runtime.settings.kafka
        for codec in codecs:
            async with AIOKafkaProducer(bootstrap_servers=kafka.servers, compression_type=codec) as producer:
                body = said(f"{codec} " * 100).model_dump_json().encode()
                await producer.send_and_wait(kafka.prefix + TURNS.name, body, b"c1")
        await eventually(lambda: got == codecs)
