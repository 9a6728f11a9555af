"""Exporting traces. Only listed attributes leave the process, whichever library made the span."""

from collections.abc import Sequence

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.trace import Status

# Left out on purpose: a URL's path and query, a client's address, and the text of an exception.
_KEPT = frozenset(
    {
        *("gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.agent.name", "gen_ai.agent.version"),
        *("gen_ai.request.model", "gen_ai.response.model", "gen_ai.tool.name", "gen_ai.tool.call.id"),
        *("http.request.method", "http.route", "http.response.status_code", "error.type"),
    }
)
_KEPT_FAMILIES = ("gen_ai.usage.", "messaging.", "shophand.")


def provider_for(service: str, endpoint: str) -> TracerProvider:
    provider = TracerProvider(resource=Resource.create({"service.name": f"shophand-{service}"}))
    provider.add_span_processor(BatchSpanProcessor(_TextlessExporter(endpoint=endpoint)))
    return provider


class _TextlessExporter(OTLPSpanExporter):
    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return super().export([_textless(span) for span in spans])


def _textless(span: ReadableSpan) -> ReadableSpan:
    attributes = (span.attributes or {}).items()
    return ReadableSpan(
        name=span.name,
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes={key: it for key, it in attributes if key in _KEPT or key.startswith(_KEPT_FAMILIES)},
        links=span.links,
        kind=span.kind,
        status=Status(span.status.status_code),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )
