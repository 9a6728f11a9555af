"""Which service may read and write which topic, and setting Kafka up that way."""

from dataclasses import dataclass
from typing import Any

from aiokafka import AIOKafkaClient
from aiokafka.errors import KafkaError, for_code
from aiokafka.protocol.admin import CreateAclsRequest

from shophand.bus.kafka_client import connection, ensure_topics
from shophand.errors import SetupError
from shophand.events.audit import AUDIT
from shophand.events.base import Topic
from shophand.events.changes import CHANGE_REQUESTS, COMMANDS, DECISIONS, PENDING, RESOLVED, RESULTS
from shophand.events.conversation import CONTROL, EVENTS, FINISHED, TURNS
from shophand.events.dead_letters import DEAD_LETTERS
from shophand.events.erasure import ERASED
from shophand.events.memory import MEMORY_REQUESTS
from shophand.events.tools import REPLIES, TOOL_REQUESTS
from shophand.events.topics import topics_of
from shophand.settings import Settings

_CODES = {"TOPIC": 2, "GROUP": 3, "LITERAL": 3, "PREFIXED": 4, "READ": 3, "WRITE": 4, "ALLOW": 3}


@dataclass(frozen=True)
class Rights:
    reads: tuple[Topic[Any], ...]
    writes: tuple[Topic[Any], ...]


_EVERYONE = Rights(reads=(ERASED,), writes=(AUDIT, DEAD_LETTERS))
RIGHTS = {
    "gateway": Rights(
        reads=(EVENTS, PENDING, RESOLVED, REPLIES),
        writes=(TURNS, CONTROL, TOOL_REQUESTS, CHANGE_REQUESTS, DECISIONS, MEMORY_REQUESTS, ERASED),
    ),
    "agent": Rights(
        reads=(TURNS, CONTROL, REPLIES),
        writes=(EVENTS, FINISHED, TOOL_REQUESTS, CHANGE_REQUESTS, MEMORY_REQUESTS),
    ),
    "adapters": Rights(reads=(TOOL_REQUESTS, COMMANDS), writes=(REPLIES, RESULTS)),
    "approval": Rights(
        reads=(CHANGE_REQUESTS, DECISIONS, RESULTS, REPLIES),
        writes=(PENDING, RESOLVED, COMMANDS, TOOL_REQUESTS, TURNS, REPLIES),
    ),
    "memory": Rights(reads=(FINISHED, MEMORY_REQUESTS), writes=(REPLIES,)),
    "audit": Rights(reads=(AUDIT,), writes=()),
}


@dataclass(frozen=True)
class Grant:
    user: str
    operation: str
    resource: str
    name: str
    prefixed: bool = False


def grants(settings: Settings, user_prefix: str) -> list[Grant]:
    prefix, found = settings.kafka.prefix, []
    for service, rights in RIGHTS.items():
        user = user_prefix + service
        found.append(Grant(user, "READ", "GROUP", prefix + service, prefixed=True))
        for operation, topics in (
            ("READ", rights.reads + _EVERYONE.reads),
            ("WRITE", rights.writes + _EVERYONE.writes),
        ):
            for topic in topics:
                name, is_family, _ = topic.name.partition("{")
                found.append(Grant(user, operation, "TOPIC", prefix + name, prefixed=bool(is_family)))
    return found


async def provision(settings: Settings, wanted: list[Grant]) -> None:
    """Create the topics and allow these grants. Running it again changes nothing."""
    kafka = settings.changed(kafka={"create_topics": True}).kafka
    client = AIOKafkaClient(**connection(kafka))
    try:
        await ensure_topics(kafka, topics_of(settings))
        await client.bootstrap()
        for grant in wanted:
            await _allow(client, grant)
    except KafkaError as error:
        raise SetupError(
            f"Cannot set Kafka up ({error}). This takes an administrator's credentials."
        ) from error
    finally:
        await client.close()


async def _allow(client: AIOKafkaClient, grant: Grant) -> None:
    """aiokafka's admin client has no call for ACLs, so this sends the protocol's own request."""
    pattern = _CODES["PREFIXED" if grant.prefixed else "LITERAL"]
    where, what = _CODES[grant.resource], _CODES[grant.operation]
    request = CreateAclsRequest(where, grant.name, pattern, f"User:{grant.user}", "*", what, _CODES["ALLOW"])
    for code, message in (await client.send(client.get_random_node(), request)).creation_responses:
        if code:
            raise for_code(code)(message)
