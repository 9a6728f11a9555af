"""An event as it travels: a key, a JSON body, and CloudEvents and trace headers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pydantic import ValidationError

from shophand.errors import Poison, explain
from shophand.events.base import E, Topic
from shophand.telemetry import log

MAX_EVENT_BYTES = 4 * 2**20

_TRACE = TraceContextTextMapPropagator()


@dataclass(frozen=True, slots=True)
class Message:
    topic: str
    """Without the prefix."""
    key: str
    value: bytes
    headers: Mapping[str, str] = field(default_factory=dict)

    def trace_context(self) -> Context:
        return _TRACE.extract(self.headers)


def encode(topic: Topic[E], event: E, source: str) -> Message:
    """Raises `Poison` for an event that is too large for any bus."""
    value = event.__pydantic_serializer__.to_json(event, exclude_none=True)
    if len(value) > MAX_EVENT_BYTES:
        raise Poison(f"a {event.type} event has {len(value):,} bytes, and the limit is {MAX_EVENT_BYTES:,}")
    headers = {
        "content-type": "application/json",
        "ce_specversion": "1.0",
        "ce_id": event.id,
        "ce_type": f"shophand.{event.type}.v{event.version}",
        "ce_source": source,
        "ce_time": event.time.isoformat(),
    }
    if trace.get_current_span() is not trace.INVALID_SPAN:
        _TRACE.inject(headers)
    return Message(topic.name, topic.key(event), value, headers)


def readable(topic: Topic[E], value: bytes) -> E | None:
    """For a listener, which has no dead letters: an event that cannot be read is logged and skipped."""
    try:
        return topic.decode(value)
    except ValidationError as error:
        log.warning("skipped an unreadable event", topic=topic.name, reason=explain(error))
        return None
