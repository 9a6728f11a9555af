"""Every service under its own user, with the Kafka ACLs and MongoDB roles that `shophand provision` sets."""

import asyncio
import ipaddress
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp
import pytest
import yaml
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import TopicAuthorizationFailedError
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from prometheus_client import REGISTRY
from pymongo.errors import OperationFailure

from shophand import abandoned, metrics, tokens
from shophand.bus import Subscription
from shophand.bus.kafka_client import connection
from shophand.changes.ledger import CHANGES
from shophand.errors import SetupError
from shophand.events.conversation import TURNS
from shophand.identity import Actor
from shophand.store import open_store
from shophand_adapters.builtin.demo import seed
from shophand_adapters.vendure.sessions import SESSIONS
from shophand_cli import mongodb_roles, provisioning, wiring
from shophand_cli.local.kafka import local_kafka
from shophand_cli.local.processes import LOOPBACK, free_port
from shophand_evals.standin import Demo
from tests.deploy.secured_mongodb import secured_mongodb
from tests.shared.test_bus import said
from tests.support.servers import runtime_for, unavailable
from tests.support.waiting import eventually

MECHANISMS = {f"shophand-{service}": "SCRAM-SHA-512" for service in provisioning.RIGHTS} | {
    "shophand-memory": "SCRAM-SHA-256",
    "admin": "PLAIN",
}


def certify(folder):
    key, today = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test broker")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, today - timedelta(1), today + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(LOOPBACK))]), False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "ca.pem").write_bytes(certificate)
    (folder / "broker.pem").write_bytes(private + certificate)


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secured")
    certify(folder)
    inner, controller, outer = (f"{LOOPBACK}:{free_port()}" for _ in range(3))
    scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
    users = [
        f"--add-scram={mechanism}=[name={user},password={user}-password]"
        for user, mechanism in MECHANISMS.items()
        if user != "admin"
    ]
    properties = {
        "listeners": f"PLAINTEXT://{inner},CONTROLLER://{controller},SASL_SSL://{outer}",
        "controller.quorum.voters": f"1@{controller}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": scram,
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            'org.apache.kafka.common.security.plain.PlainLoginModule required user_admin="admin-password";'
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(folder / "broker.pem"),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:admin;User:ANONYMOUS",
    }
    try:
        with local_kafka(folder / "kafka", properties=properties, format_options=users):
            yield {
                "servers": outer,
                "tls": True,
                "ca_file": folder / "ca.pem",
                "create_topics": False,
                "partitions": 1,
            }
    except SetupError as error:
        unavailable(str(error))


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    try:
        with secured_mongodb(tmp_path_factory.mktemp("guarded")) as mongodb:
            yield mongodb
    except SetupError as error:
        unavailable(str(error))


def signed_in(settings, secured, user):
    login = {"sasl": MECHANISMS.get(user, "SCRAM-SHA-512"), "username": user, "password": f"{user}-password"}
    return settings.changed(kafka=secured | login)


async def test_each_service_works_on_its_own_rights_and_the_agent_can_neither_decide_nor_apply(
    settings, secured, guarded, model
):
    model.driver = Demo()
    settings = settings.changed(
        model={"base_url": model.url, "api_key": "none"}, approval={"keys": {"gateway": "k" * 32}}
    )
    admin = signed_in(settings, secured, "admin")
    await provisioning.provision(admin, provisioning.grants(admin, "shophand-"))
    denied_before = guarded.denials()
    async with AsyncExitStack() as stack:
        for service in wiring.services():
            user = f"shophand-{service}"
            own = guarded.settings(user, signed_in(settings, secured, user))
            runtime = await stack.enter_async_context(runtime_for(own, service))
            if service == "adapters":
                await seed(runtime.store, "demo")
            gateway = await wiring.start(runtime, [service])
        token = tokens.sign(
            settings.gateway, "demo", Actor(id="bo", role="staff", permissions=("*",)), timedelta(hours=1)
        )
        session = await stack.enter_async_context(
            aiohttp.ClientSession(
                gateway.url, headers={"Authorization": f"Bearer {token}"}, raise_for_status=True
            )
        )

        async def get(path):
            return await (await session.get(path)).json()

        for number, text in enumerate(["cut the price of the bird feeder by 5%", "I am allergic to latex"]):
            turn = {"threadId": "c1", "runId": f"t{number}", "messages": [{"role": "user", "content": text}]}
            assert "RUN_FINISHED" in await (await session.post("/v1/turns", json=turn)).text()
        (change,) = (await get("/v1/changes"))["changes"]
        await session.post(
            f"/v1/changes/{change['id']}/approve", json={"digest": change["digest"], "apply": True}
        )

        async def all_done():
            applied = (await get(f"/v1/changes/{change['id']}"))["status"] == "applied"
            return (
                applied
                and (await get("/v1/memory"))["facts"]
                and len((await get("/v1/conversations/c1"))["turns"]) == 3
            )

        await eventually(all_done, pause=0.5)
        assert (await get("/v1/reports"))["days"]
        await session.post("/v1/erasure")

        async def erased():
            progress = await get("/v1/erasure")
            return progress["done"] and progress["services"]

        assert len(await eventually(erased, pause=0.3)) == 5
        assert guarded.denials() == denied_before
        client = AIOKafkaAdminClient(**connection(admin.kafka))
        stack.push_async_callback(client.close)
        await client.start()
        groups = {name for name, _ in await client.list_consumer_groups()}
    scalers = yaml.safe_load_all((Path(__file__).parents[2] / "deploy/kubernetes/scaling.yaml").read_text())
    watched = {
        t["metadata"].get("consumerGroup") for it in scalers for t in it["spec"].get("triggers", ())
    } - {None}
    assert len(watched) == 5
    assert watched <= groups

    async with AIOKafkaProducer(**connection(signed_in(settings, secured, "shophand-agent").kafka)) as agent:
        await agent.send_and_wait("shophand.audit", b"{}")
        for topic in (
            "changes.decisions",
            "changes.commands",
            "changes.results",
            "conversation.turns",
            "replies",
        ):
            with pytest.raises(TopicAuthorizationFailedError):
                await agent.send_and_wait(f"shophand.{topic}", b"{}")


async def test_another_teams_transactions_deliver_what_was_committed_and_leave_no_lag(settings, secured):
    """It is here for the broker, as one that a developer supplies may not do transactions."""
    settings = signed_in(settings, secured, "admin").changed(kafka={"prefix": "tx.", "create_topics": True})
    handled, ours = [], {"topic": TURNS.name, "group": "transactions"}

    async def handle(event):
        handled.append(event.text)

    async with runtime_for(settings) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, ours["group"], handle))
        await runtime.start()
        async with AIOKafkaProducer(**connection(settings.kafka), transactional_id="theirs") as theirs:
            for text, end in (("aborted", theirs.abort_transaction), ("kept", theirs.commit_transaction)):
                await theirs.begin_transaction()
                await theirs.send_and_wait(f"tx.{TURNS.name}", said(text).model_dump_json().encode())
                await end()
        assert await eventually(lambda: handled) == ["kept"]
        metrics.LAG.labels(**ours).set(-1)
        await eventually(lambda: REGISTRY.get_sample_value("shophand_consumer_lag", ours) == 0)


async def test_the_agent_can_neither_write_the_ledger_nor_read_a_backends_sessions_nor_set_roles(guarded):
    agent = guarded.settings("shophand-agent")
    async with open_store(agent.mongodb) as store:
        for attempt in (store.of(CHANGES, "demo").insert({}), store.of(SESSIONS, "demo").find({})):
            with pytest.raises(OperationFailure, match="not authorized"):
                await attempt
    assert len(guarded.denials()) >= 2
    with pytest.raises(SetupError, match="takes an administrator"):
        await mongodb_roles.provision(agent, "shophand-")


async def test_a_services_user_may_abort_the_transaction_of_its_dead_twin(guarded):
    approval, holding = guarded.settings("shophand-approval").mongodb, asyncio.Event()

    async def freeze(within):
        await within.of(CHANGES, "twins").update_one({"_id": "held"}, {"$set": {"by": "dead"}}, upsert=True)
        holding.set()
        await asyncio.Event().wait()

    async with open_store(approval) as dead, open_store(approval) as alive:
        await alive.of(CHANGES, "twins").insert({"_id": "held"})
        frozen, sweeper = asyncio.create_task(dead.transaction(freeze)), abandoned.Transactions(alive, 0)
        await holding.wait()
        assert len(await alive.idle_transactions()) == 1
        await sweeper.sweep()
        await sweeper.sweep()
        assert await asyncio.wait_for(alive.of(CHANGES, "twins").delete({"by": None}), 30) == 1
        frozen.cancel()
        await asyncio.wait([frozen])


async def test_a_wrong_password_is_a_clear_error(settings, secured, guarded):
    with pytest.raises(SetupError, match="Check the kafka settings"):
        async with runtime_for(signed_in(settings, secured, "nobody")):
            pass
    with pytest.raises(SetupError, match=r"Authentication failed.*Check mongodb\.url") as refused:
        async with open_store(guarded.settings("nobody").mongodb):
            pass
    assert "nobody-password" not in str(refused.value)
