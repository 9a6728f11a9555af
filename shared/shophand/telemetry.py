"""Structured logs and traces. Neither ever holds what a person or the model wrote."""

import json
import logging
import sys
from collections.abc import MutableMapping
from datetime import UTC, datetime
from typing import Any

from cachetools import TTLCache
from opentelemetry import trace

from shophand.settings.servers import TelemetrySettings


class _Log(logging.LoggerAdapter[logging.Logger]):
    """Takes a line's fields as keywords: `log.warning("cannot commit yet", topic=name)`."""

    def process(self, msg: Any, kwargs: MutableMapping[str, Any]) -> tuple[Any, MutableMapping[str, Any]]:
        return msg, {"exc_info": kwargs.pop("exc_info", None), "extra": {"fields": kwargs}}


tracer = trace.get_tracer("shophand")
log = _Log(logging.getLogger("shophand"))


def configure(service: str, settings: TelemetrySettings) -> None:
    """Log to standard error, one JSON object a line unless it is a terminal, and export traces if asked."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(service))
    handler.addFilter(_Repeats())
    # Libraries stay at "warning": at "debug" some of them log whole requests.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    log.setLevel(settings.log_level.upper())
    if settings.otlp_endpoint:
        from shophand.tracing import provider_for  # Slow to load, and most runs export nothing.

        trace.set_tracer_provider(provider_for(service, settings.otlp_endpoint))


class _Repeats(logging.Filter):
    """While Kafka is away, its client logs each failed try: hundreds of lines a second. One of a kind will do."""

    def __init__(self) -> None:
        super().__init__()
        self._logged: TTLCache[str, bool] = TTLCache(1000, ttl=5)

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        if (kind := f"{record.pathname}:{record.lineno}") in self._logged:
            return False
        self._logged[kind] = True
        return True


class _Lines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        time, level = datetime.fromtimestamp(record.created, UTC), record.levelname.lower()
        fields = getattr(record, "fields", {}) | {"service": self._service}
        if (span := trace.get_current_span().get_span_context()).is_valid:
            fields["trace_id"] = trace.format_trace_id(span.trace_id)
        raised = {"exception": self.formatException(record.exc_info)} if record.exc_info else {}
        if sys.stderr.isatty():
            told = " ".join(f"{name}={value!r}" for name, value in fields.items())
            return "\n".join([f"{time:%X} [{level}] {record.getMessage()} {told}", *raised.values()])
        line = {"timestamp": time.isoformat(), "level": level, "event": record.getMessage()}
        return json.dumps(line | fields | raised, default=str)
