"""Every Prometheus metric. A label holds one of a fixed set of values, never an id or a model's words."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120)

FIRST_TOKEN = Histogram(
    "shophand_first_token_seconds", "Turn start to first text", ["role"], buckets=_SECONDS
)
FIRST_CARD = Histogram("shophand_first_card_seconds", "Turn start to first card", ["role"], buckets=_SECONDS)
TURN = Histogram("shophand_turn_seconds", "Turn start to end", ["role", "outcome"], buckets=_SECONDS)
TOOL = Histogram("shophand_tool_seconds", "Time in a tool", ["tool", "outcome"], buckets=_SECONDS)
TOKENS = Counter("shophand_tokens", "Model tokens by cache state", ["model", "kind"])
COST = Counter("shophand_model_cost_dollars", "Model cost", ["model"])
IN_FLIGHT = Gauge("shophand_messages_in_flight", "Messages taken and not finished", ["topic", "group"])
LAG = Gauge("shophand_consumer_lag", "Messages of our partitions that are not finished", ["topic", "group"])
RETRIES = Counter("shophand_message_retries", "Handler runs that failed and will be repeated", ["topic"])
DEAD_LETTERS = Counter("shophand_dead_letters", "Messages given up on", ["topic"])
OLDEST_MESSAGE = Gauge(
    "shophand_oldest_message_seconds",
    "Time since the oldest unfinished message was taken",
    ["topic", "group"],
)
MODEL_CALLS = Counter("shophand_model_calls", "Model calls", ["model", "outcome"])
BACKEND = Histogram(
    "shophand_backend_seconds", "Time in a call to a shop's own system", ["outcome"], buckets=_SECONDS
)
PENDING_CHANGES = Gauge("shophand_pending_changes", "Changes in the ledger that are not settled", ["status"])
MEMORY_FACTS = Counter("shophand_memory_facts", "Facts that the extractor proposed", ["outcome"])
HTTP_ERRORS = Counter("shophand_http_errors", "Requests that a gateway refused or failed", ["status"])
AUDIT_EVENTS = Counter("shophand_audit_events", "Audit events stored, or skipped as repeats", ["outcome"])
