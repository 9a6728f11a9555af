"""What only Kafka can do to the bus."""

import asyncio

import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions

from shophand.bus import Subscription, kafka
from shophand.bus.kafka_client import _new_topic, connection, partition_of
from shophand.errors import SetupError
from shophand.events.conversation import TURNS, Page
from shophand.events.tools import REPLIES
from shophand.settings import KafkaSettings
from tests.shared.test_bus import TOOLS, call, said
from tests.support.servers import runtime_for
from tests.support.waiting import eventually


async def test_a_reply_that_kafka_did_not_take_is_sent_again_and_the_work_is_not_repeated(kafka_settings):
    answered = []
    async with runtime_for(kafka_settings) as runtime:

        async def answer(request):
            await runtime.bus._sender._producer._message_accumulator.close()
            answered.append(request.id)
            runtime.bus.reply(request, Page(kind="home"))

        runtime.bus.subscribe(Subscription(TOOLS, "g", answer))
        runtime.bus.expect_replies()
        await runtime.start()
        assert await runtime.bus.request(TOOLS, call("write"), 20) == {"kind": "home"}
    assert len(answered) == 1


async def test_a_producer_is_not_replaced_under_a_message_that_it_is_taking(kafka_settings, monkeypatch):
    async with runtime_for(kafka_settings) as runtime:
        sender, send = runtime.bus._sender, runtime.bus._sender._producer.send

        async def while_another_fails(*message, **how):
            sender.broken.set()
            await eventually(lambda: sender._using._waiters)
            return await send(*message, **how)

        monkeypatch.setattr(sender._producer, "send", while_another_fails)
        await runtime.bus.publish(TOOLS, call("write"))
        await eventually(lambda: not runtime.bus.problems())


async def test_a_process_is_not_ready_while_kafka_answers_none_of_a_listeners_polls(
    kafka_settings, monkeypatch
):
    monkeypatch.setattr(kafka, "STUCK_AFTER", 1.5)
    async with runtime_for(kafka_settings) as runtime:
        runtime.bus.listen(TURNS, print)
        await runtime.start()
        consumer = runtime.bus._listening[0].consumer
        consumer.pause(*consumer.assignment())
        assert await eventually(runtime.bus.problems) == ["no word from Kafka on conversation.turns"]
        consumer.resume(min(consumer.assignment()))
        await eventually(lambda: not runtime.bus.problems())


@pytest.mark.parametrize(("replicas", "needed"), [(1, "1"), (2, "1"), (3, "2"), (5, "2")])
def test_with_three_replicas_no_broker_confirms_a_message_alone(replicas, needed):
    assert _new_topic(KafkaSettings(), TURNS, replicas).topic_configs["min.insync.replicas"] == needed


async def test_listeners_follow_events_and_replies_onto_added_partitions(kafka_settings, monkeypatch):
    monkeypatch.setattr(kafka, "_METADATA_SECONDS", 0.2)
    heard, prefix = [], kafka_settings.kafka.prefix
    keys = [f"c{n}" for n in range(8)]
    async with runtime_for(kafka_settings) as old:
        old.bus.listen(TURNS, lambda event: heard.append(event.conversation))
        old.bus.expect_replies()
        await old.start()
        asker = old.bus._process.encode()
        total = next(n for n in range(2, 50) if partition_of(asker, list(range(n)), []))
        admin = AIOKafkaAdminClient(**connection(kafka_settings.kafka))
        await admin.start()
        grown = [prefix + TURNS.name, prefix + REPLIES.name]
        await admin.create_partitions(dict.fromkeys(grown, NewPartitions(total)))

        async def has_grown():
            return all(len(topic["partitions"]) == total for topic in await admin.describe_topics(grown))

        await eventually(has_grown)
        await admin.close()
        async with runtime_for(kafka_settings) as new:
            new.bus.listen(TOOLS, lambda request: new.bus.reply(request, Page(kind="home")))
            await new.start()
            await asyncio.gather(*(new.bus.publish(TURNS, said("x", key)) for key in keys))
            assert await old.bus.request(TOOLS, call("read"), 20) == {"kind": "home"}
            await eventually(lambda: sorted(heard) == keys)


async def test_a_missing_certificate_file_is_a_clear_error(settings, tmp_path):
    with pytest.raises(SetupError, match=r"kafka\.ca_file"):
        async with runtime_for(
            settings.changed(kafka={"servers": "127.0.0.1:1", "tls": True, "ca_file": tmp_path / "no.pem"})
        ):
            pass
