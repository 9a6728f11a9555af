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
