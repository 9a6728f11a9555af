"""Real MongoDB and Kafka: from the settings, else containers where Docker runs, else local installs."""

import os
import uuid
from contextlib import ExitStack, contextmanager

import pytest
from pymongo import MongoClient

from shophand.errors import SetupError
from shophand.runtime import open_runtime
from shophand.settings import Settings, load_settings
from shophand.store import open_store
from shophand_cli.local.kafka import local_kafka
from shophand_cli.local.mongodb import local_mongodb

GIVEN = load_settings()
SECRET = "a secret that only these tests use, 32+ long"


def unavailable(reason):
    """Skip for want of a server or a program. In CI that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def docker_runs():
    import docker

    try:
        return docker.from_env(timeout=5).ping()
    except docker.errors.DockerException:
        return False


@contextmanager
def mongodb_container():
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    container = DockerContainer("mongo:8").with_command("--replSet shophand").with_exposed_ports(27017)
    with container.waiting_for(LogMessageWaitStrategy("Waiting for connections")):
        host, port = container.get_container_host_ip(), container.get_exposed_port(27017)
        url = f"mongodb://{host}:{port}/?directConnection=true"
        with MongoClient(url) as client:
            client.admin.command("replSetInitiate")
        yield url


@contextmanager
def kafka_container():
    from testcontainers.kafka import KafkaContainer

    container = KafkaContainer("confluentinc/cp-kafka:7.9.0").with_kraft()
    container.with_env("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "1000")
    with container:
        yield container.get_bootstrap_server()


def serve(given, container, local, folder):
    with ExitStack() as stack:
        try:
            address = given or stack.enter_context(container() if docker_runs() else local(folder))
        except SetupError as error:
            unavailable(str(error))
        yield address


@pytest.fixture(scope="session")
def mongodb_url(tmp_path_factory):
    given = GIVEN.mongodb.url and GIVEN.mongodb.url.get_secret_value()
    yield from serve(given, mongodb_container, local_mongodb, tmp_path_factory.mktemp("mongodb"))


@pytest.fixture(scope="session")
def kafka_servers(tmp_path_factory):
    yield from serve(GIVEN.kafka.servers, kafka_container, local_kafka, tmp_path_factory.mktemp("kafka"))


@pytest.fixture(scope="session")
def mongodb(mongodb_url):
    with MongoClient(mongodb_url, tz_aware=True) as client:
        yield client


@pytest.fixture(scope="session")
def spare_databases(mongodb):
    """Emptied databases to use again: creating collections and indexes is what makes a test slow."""
    spare = []
    yield spare
    for name in spare:
        mongodb.drop_database(name)


@pytest.fixture
def settings(mongodb_url, mongodb, spare_databases):
    """Default settings on an empty database of this test's own."""
    name = spare_databases.pop() if spare_databases else f"test_{uuid.uuid4().hex[:12]}"
    yield Settings().changed(
        mongodb={"url": mongodb_url, "database": name}, gateway={"secret": SECRET, "port": 0}
    )
    database = mongodb[name]
    for collection in database.list_collection_names():
        if database[collection].estimated_document_count() > 5000:
            database.drop_collection(collection)
        elif database[collection].find_one(projection=["_id"]):
            database[collection].delete_many({})
    spare_databases.append(name)


@pytest.fixture
def kafka_settings(settings, kafka_servers):
    """The same, with topics of this test's own."""
    kafka = {"servers": kafka_servers, "prefix": f"{uuid.uuid4().hex[:8]}.", "partitions": 1}
    return settings.changed(kafka=kafka | {"session_timeout": 3})


@pytest.fixture(params=["embedded", "kafka"])
def either_bus(request):
    """Settings for each bus in turn: `kafka.servers` is set for Kafka."""
    return request.getfixturevalue("settings" if request.param == "embedded" else "kafka_settings")


@pytest.fixture
async def store(settings):
    async with open_store(settings.mongodb) as opened:
        yield opened


def runtime_for(settings, service="test"):
    """Use with `async with`: wire services, then `await runtime.start()`."""
    return open_runtime(settings, service, kafka=settings.kafka.servers is not None)
