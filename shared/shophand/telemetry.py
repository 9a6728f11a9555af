"""Structured logs and traces. Neither ever holds what a person or the model wrote."""

import logging
import sys

import structlog
from cachetools import TTLCache
from opentelemetry import trace
from structlog.typing import EventDict, Processor, WrappedLogger

from shophand.settings.servers import TelemetrySettings

tracer = trace.get_tracer("shophand")
log: structlog.stdlib.BoundLogger = structlog.get_logger("shophand")


def configure(service: str, settings: TelemetrySettings) -> None:
    """Log to standard error, one JSON object a line unless it is a terminal, and export traces if asked."""
    _configure_logs(service, settings.log_level.upper())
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


def _configure_logs(service: str, level: str) -> None:
    def add_origin(_logger: WrappedLogger, _level: str, line: EventDict) -> EventDict:
        line["service"] = service
        if (span := trace.get_current_span().get_span_context()).is_valid:
            line["trace_id"] = trace.format_trace_id(span.trace_id)
        return line

    common: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        add_origin,
        structlog.processors.format_exc_info,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *common, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(processor=renderer, foreign_pre_chain=common))
    handler.addFilter(_Repeats())
    # Libraries stay at "warning": at "debug" some of them log whole requests.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("shophand").setLevel(level)
