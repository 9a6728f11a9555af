"""One model call as a span with the GenAI conventions' names, and as a count."""

from opentelemetry.trace import SpanKind, StatusCode

from shophand import metrics
from shophand.events.audit import Usage
from shophand.telemetry import tracer

_PROVIDERS = {"bedrock": "aws.bedrock", "vertex": "gcp.vertex_ai", "foundry": "azure.ai.inference"}
_STOPPED_BY_US = ("cancelled", "interrupted", "switched_off")


class ObservedCall:
    """It begins when it is made."""

    def __init__(self, provider: str, model: str) -> None:
        self._model = model
        about = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
            "gen_ai.request.model": model,
        }
        self._span = tracer.start_span(f"chat {model}", kind=SpanKind.CLIENT, attributes=about)

    def end(self, usage: Usage, outcome: str) -> None:
        # The outcome may be the API's own word, so the label is one of ours.
        label = "ok" if outcome == "ok" else "stopped" if outcome in _STOPPED_BY_US else "failed"
        metrics.MODEL_CALLS.labels(self._model, label).inc()
        self._span.set_attributes(
            {
                "gen_ai.usage.input_tokens": usage.prompt,
                "gen_ai.usage.output_tokens": usage.output,
                "gen_ai.usage.cache_read.input_tokens": usage.cache_read,
                "gen_ai.usage.cache_creation.input_tokens": usage.cache_write,
                "shophand.outcome": outcome,
            }
        )
        if label == "failed":
            self._span.set_status(StatusCode.ERROR)
        self._span.end()
