"""Connections to Kafka, and the creation of topics."""

import asyncio
import ssl
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code
from aiokafka.partitioner import murmur2
from faststream.kafka import KafkaBroker
from faststream.kafka.security import parse_security
from faststream.security import BaseSecurity, SASLPlaintext, SASLScram256, SASLScram512

from shophand.bus.message import MAX_EVENT_BYTES
from shophand.errors import SetupError
from shophand.events.base import Topic
from shophand.settings import KafkaSettings

MAX_RECORD_BYTES = MAX_EVENT_BYTES + 2**16
REQUEST_TIMEOUT_MS = 15_000
_SASL = {"PLAIN": SASLPlaintext, "SCRAM-SHA-256": SASLScram256, "SCRAM-SHA-512": SASLScram512}
_hash_of = lru_cache(10_000)(murmur2)


def partition_of(key: bytes, partitions: list[int], _available: list[int]) -> int:
    """As Java's clients choose it. aiokafka's own hashes the key again for each message, in Python."""
    return partitions[int(_hash_of(key) & 0x7FFFFFFF) % len(partitions)]


def _security(settings: KafkaSettings) -> BaseSecurity:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file) if settings.tls else None
    except OSError as error:
        raise SetupError(f"kafka.ca_file {settings.ca_file} is not a readable PEM file ({error}).") from error
    if settings.sasl is None:
        return BaseSecurity(ssl_context=context)
    security: BaseSecurity = _SASL[settings.sasl](
        settings.username, settings.password.get_secret_value(), ssl_context=context, use_ssl=settings.tls
    )
    return security


def _servers(settings: KafkaSettings) -> list[str]:
    if not settings.servers:
        raise SetupError("Set kafka.servers (SHOPHAND_KAFKA__SERVERS) to your Kafka brokers.")
    return [server.strip() for server in settings.servers.split(",")]


def connection(settings: KafkaSettings) -> dict[str, Any]:
    """The arguments that connect one of aiokafka's own clients."""
    return {"bootstrap_servers": _servers(settings), **parse_security(_security(settings))}


def reading_broker(settings: KafkaSettings, client_id: str, **options: Any) -> KafkaBroker:
    return KafkaBroker(
        _servers(settings),
        consumer_only=True,
        client_id=client_id,
        security=_security(settings),
        logger=None,
        apply_types=False,
        request_timeout_ms=REQUEST_TIMEOUT_MS,
        **options,
    )


async def stop(*clients: Any) -> None:
    """Stop Kafka clients. One whose broker is gone is left to finish: cancelled, it would stay connected."""
    await asyncio.wait([asyncio.gather(*(it.stop() for it in clients), return_exceptions=True)], timeout=5)


async def ensure_topics(settings: KafkaSettings, topics: Sequence[Topic[Any]]) -> dict[str, list[int]]:
    """Create the topics that are missing, if allowed. Returns the partitions of those that we may see."""
    admin = AIOKafkaAdminClient(**connection(settings))
    try:
        await admin.start()
        known = await _partitions(admin, settings, topics)
        missing = [topic for topic in topics if topic.name not in known]
        if not missing or not settings.create_topics:
            return known
        replicas = settings.replicas or min(3, len((await admin.describe_cluster())["brokers"]))
        response = await admin.create_topics([_new_topic(settings, topic, replicas) for topic in missing])
        for name, code, *_ in response.topic_errors:
            if code not in (0, TopicAlreadyExistsError.errno):
                raise SetupError(
                    f"Cannot create topic {name}: {for_code(code).__name__}. "
                    "Create the topics as an administrator and set kafka.create_topics to false."
                )
        created = {topic.name: list(range(settings.partitions)) for topic in missing}
        return created | await _partitions(admin, settings, topics)
    finally:
        await admin.close()


async def _partitions(
    admin: AIOKafkaAdminClient, settings: KafkaSettings, topics: Sequence[Topic[Any]]
) -> dict[str, list[int]]:
    # Asking for all topics, not for ours by name, keeps a broker from creating them with its own defaults.
    ours = {settings.prefix + topic.name: topic.name for topic in topics}
    return {
        ours[topic["topic"]]: sorted(partition["partition"] for partition in topic["partitions"])
        for topic in await admin.describe_topics()
        if topic["topic"] in ours and topic["partitions"]
    }


def _new_topic(settings: KafkaSettings, topic: Topic[Any], replicas: int) -> NewTopic:
    retention = int(topic.retention.total_seconds() * 1000)
    configs = {
        "retention.ms": str(retention),
        # Kafka deletes only closed segments, and by default closes one after a week.
        "segment.ms": str(retention // 7),
        "max.message.bytes": str(MAX_RECORD_BYTES),
        # By default a leader whose followers lag confirms alone, and its death loses what it confirmed.
        "min.insync.replicas": "2" if replicas > 2 else "1",
    }
    return NewTopic(settings.prefix + topic.name, settings.partitions, replicas, topic_configs=configs)
