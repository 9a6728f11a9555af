"""`shophand dev --kafka`, with its own broker and database."""

import json
import re
import sys

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from jsonschema import Draft7Validator

from shophand.asyncapi import document
from shophand.clock import new_id
from shophand.settings import Settings
from tests.e2e.harness import ROOT, Dev, cart_lines, catalog_in, http, token_of
from tests.support.processes import User, alive

EXAMPLE = ROOT / "docs" / "examples" / "kafka_turn.py"

pytestmark = pytest.mark.timeout(400)


@pytest.fixture(scope="module")
def owner(tmp_path_factory, kafka_servers):
    """Asks for `kafka_servers` only to be skipped where no Kafka can be had."""
    with User(tmp_path_factory.mktemp("shop")) as user:
        yield user


@pytest.fixture(scope="module")
def dev(owner):
    return Dev(owner, "--kafka", "--catalog", catalog_in(owner.folder), "--currency", "USD")


def test_two_asks_put_a_variant_in_the_cart(dev, owner):
    assert "$15.99" in owner.run("ask", "gardening gloves", "--url", dev.url, "--conversation", "c").stdout
    events = owner.events("ask", "add the green one", "--url", dev.url, "--conversation", "c")
    assert cart_lines(events) == [("Gardening Gloves", "Green", 1)]


def test_each_service_is_a_process_that_holds_only_its_own_secrets(dev, owner):
    secrets = [
        (owner.folder / ".shophand" / name).read_text()
        for name in ("gateway.secret", "approval.keys.gateway")
    ]
    held = {
        name: [secret in str(dev.child("serve", name).environ()) for secret in secrets]
        for name in ("gateway", "agent", "adapters")
    }
    assert held == {"gateway": [True, True], "agent": [False, False], "adapters": [False, False]}


def test_a_plain_aiokafka_script_sends_a_turn_and_reads_the_answer(dev, owner):
    assert not re.search(r"(import|from) shophand", EXAMPLE.read_text())
    with User(owner.folder, command=[sys.executable, EXAMPLE]) as outsider:
        answer = outsider.run(re.search(r"Kafka: (\S+)", dev.greeting)[1], "gardening gloves")
    assert "- Gardening Gloves: 9.99 USD" in answer.stdout
    assert "Searching" in answer.stderr


async def test_a_plain_client_reads_every_topic_and_each_record_is_as_asyncapi_says(dev, owner):
    def say(token, text, conversation):
        body = {"threadId": conversation, "runId": new_id(), "messages": [{"role": "user", "content": text}]}
        http("POST", f"{dev.url}/v1/turns", token, body)
        return body["runId"]

    servers = re.search(r"Kafka: (\S+)", dev.greeting)[1]
    shopper, staff = (token_of(owner.folder / ".shophand", it) for it in ("shopper:demo", "staff:bo"))
    say(staff, "cut the price of the gardening gloves by 5%", "s")
    [change] = http("GET", f"{dev.url}/v1/changes", staff)["changes"]
    http(
        "POST",
        f"{dev.url}/v1/changes/{change['id']}/approve",
        staff,
        {"digest": change["digest"], "apply": True},
    )
    http("POST", f"{dev.url}/v1/conversations/m/turns/{say(shopper, 'gloves', 'm')}/cancel", shopper, {})
    http("PUT", f"{dev.url}/v1/memory/consent", shopper, {"remember": False})
    http("POST", f"{dev.url}/v1/erasure", shopper, {})
    async with AIOKafkaProducer(bootstrap_servers=servers) as producer:
        await producer.send_and_wait("shophand.conversation.turns", b"not JSON", key=b"c")

    described = document(Settings())
    channels = {it["address"].format(adapter="builtin"): it for it in described["channels"].values()}
    unheard = set(channels)
    async with AIOKafkaConsumer(
        *channels, bootstrap_servers=servers, auto_offset_reset="earliest"
    ) as consumer:
        while unheard:
            batches = await consumer.getmany(timeout_ms=60_000)
            assert batches, unheard
            # What these tests wrote themselves has no headers.
            for record in (it for batch in batches.values() for it in batch if it.headers):
                event = json.loads(record.value)
                assert event["type"] in channels[record.topic]["messages"]
                assert dict(record.headers).get("ce_id") == event["id"].encode(), record
                payload = described["components"]["messages"][event["type"]]["payload"]
                Draft7Validator(described | payload).validate(event)
                unheard.discard(record.topic)


def test_when_a_service_dies_dev_names_it_and_stops_the_rest(dev):
    """Keep this test last."""
    dev.child("serve", "agent").kill()
    assert "Error: agent stopped: signal 9" in dev.process.communicate()[1]
    assert dev.process.returncode == 1
    assert not alive(dev.children)
