"""The topics, their events and the cards, as an AsyncAPI 3 document."""

import inspect
import json
from importlib.metadata import version
from string import Formatter
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from shophand.cards import Card
from shophand.events.base import Event, Topic
from shophand.events.topics import all_topics
from shophand.packs import provided
from shophand.settings import Settings

_SCHEMAS = "#/components/schemas/"
_HEADERS = {
    "type": "object",
    "description": "CloudEvents in binary mode, and W3C trace context. Shophand always writes the "
    "CloudEvents headers and needs none of these from you.",
    "properties": {
        "content-type": {"type": "string", "const": "application/json"},
        "ce_specversion": {"type": "string", "const": "1.0"},
        "ce_id": {"type": "string", "description": "The body's `id`."},
        "ce_type": {"type": "string", "description": "`shophand.<type>.v<version>`"},
        "ce_source": {"type": "string", "description": "`/shophand/<service>`"},
        "ce_time": {"type": "string", "format": "date-time"},
        "traceparent": {"type": "string"},
        "tracestate": {"type": "string"},
    },
}


class _Draft7(GenerateJsonSchema):
    """AsyncAPI's schemas extend JSON Schema draft 7, where pydantic writes 2020-12."""

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"oneOf": super().tagged_union_schema(schema)["oneOf"]}

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        made = super().tuple_schema(schema)
        if "prefixItems" in made:
            made["items"] = made.pop("prefixItems")
        return made

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def document(settings: Settings) -> dict[str, Any]:
    topics = sorted(all_topics(), key=lambda topic: topic.name)
    events = list(dict.fromkeys(event for topic in topics for event in topic.events))
    payloads, schemas = _schemas(events)
    described = {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Shophand",
            "version": version("shophand"),
            "description": "Delivery is at least once, and readers ignore fields that they do not know. "
            "The operations are those open to your own application, as far as Kafka's ACLs allow.",
        },
        "defaultContentType": "application/json",
        "servers": {
            "kafka": {
                "host": (settings.kafka.servers or "localhost:9092").split(",")[0],
                "protocol": "kafka-secure" if settings.kafka.tls else "kafka",
            }
        },
        "channels": {_channel_id(topic): _channel(topic, settings) for topic in topics},
        "operations": {
            f"{action}_{name}": {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
            for name in map(_channel_id, topics)
            for action in ("send", "receive")
        },
        "components": {
            "messages": {_type_of(event): _message(event, payloads[event]) for event in events},
            "schemas": schemas | {"Headers": _HEADERS},
        },
    }
    # Through JSON, so that no two places share an object, which YAML would write as an alias.
    copied: dict[str, Any] = json.loads(json.dumps(described))
    return copied


def card_kinds() -> dict[str, type[Card]]:
    """Every kind of card of Shophand and of the installed packs."""
    cards = [found for found in provided("cards", type, core="shophand.cards") if issubclass(found, Card)]
    return {
        card.model_fields["kind"].default: card
        for card in cards
        if not card.model_fields["kind"].is_required()
    }


def _schemas(events: list[type[Event]]) -> tuple[dict[type[BaseModel], Any], dict[str, Any]]:
    """A reference for each event and card, and the schemas that they refer to."""
    cards = card_kinds()
    models: list[type[BaseModel]] = [*events, Card, *cards.values()]
    found, top = models_json_schema(
        [(model, "validation") for model in models],
        ref_template=_SCHEMAS + "{model}",
        schema_generator=_Draft7,
    )
    refs, schemas = {model: found[model, "validation"] for model in models}, top["$defs"]
    for model, ref in refs.items():
        # The tag has a default in Python, but a reader cannot do without it.
        schema, tag = schemas[ref["$ref"].removeprefix(_SCHEMAS)], "type" if model in events else "kind"
        schema["required"] = list(dict.fromkeys([tag, *schema.get("required", [])]))
    schemas["Card"]["allOf"] = [
        {"if": {"properties": {"kind": {"const": kind}}}, "then": refs[card]} for kind, card in cards.items()
    ]
    return refs, schemas


def _channel_id(topic: Topic[Any]) -> str:
    return topic.name.translate(str.maketrans(".-", "__", "{}"))


def _type_of(event: type[Event]) -> str:
    return str(event.model_fields["type"].default)


def _channel(topic: Topic[Any], settings: Settings) -> dict[str, Any]:
    retention = {"retention.ms": int(topic.retention.total_seconds() * 1000)}
    channel = {
        "address": settings.kafka.prefix + topic.name,
        "summary": topic.summary,
        "description": f"Record key: {topic.keyed_by}.",
        "messages": {name: {"$ref": f"#/components/messages/{name}"} for name in map(_type_of, topic.events)},
        "bindings": {"kafka": {"partitions": settings.kafka.partitions, "topicConfiguration": retention}},
    }
    if parts := [name for _, name, _, _ in Formatter().parse(topic.name) if name]:
        channel["parameters"] = {name: {"enum": list(settings.adapters)} for name in parts}
    return channel


def _message(event: type[Event], payload: Any) -> dict[str, Any]:
    return {
        "name": _type_of(event),
        "summary": inspect.cleandoc(event.__doc__ or _type_of(event)).split("\n\n")[0],
        "headers": {"$ref": _SCHEMAS + "Headers"},
        "payload": payload,
        "bindings": {"kafka": {"key": {"type": "string"}}},
    }
