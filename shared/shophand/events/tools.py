"""Calls to a shop's own systems, and the answer to any request."""

from datetime import timedelta
from typing import Any, Literal

from shophand.clock import Id
from shophand.events.base import Event, Payload, Request, Topic
from shophand.identity import Actor


class OperationRequested(Request):
    """Run one operation of the backend contract for a person."""

    type: Literal["operation.requested"] = "operation.requested"
    conversation: Id
    actor: Actor
    operation: str
    """Capability and method, such as `catalog.search`."""
    input: dict[str, Any]
    idempotency_key: str | None = None
    """Required for a write: with the same shop, conversation and key it takes effect once."""


class Problem(Payload):
    code: str
    message: str


class Replied(Event):
    """The answer to a request: a result, or a problem that says what to do next."""

    type: Literal["replied"] = "replied"
    reply_to: Id
    correlation_id: Id
    """The `id` of the request."""
    result: Any = None
    problem: Problem | None = None


TOOL_REQUESTS: Topic[OperationRequested] = Topic(
    "tools.requests.{adapter}",
    "Reads, which run at once, and cart edits, which run in order within a conversation",
    (OperationRequested,),
    lambda event: event.conversation,
    "conversation",
    # The turn is journalled, and on resuming it sends its unanswered calls again.
    journalled=False,
    retention=timedelta(days=1),
    brisk=True,
)
REPLIES: Topic[Replied] = Topic(
    "replies",
    "The answer to any request that names a `reply_to`",
    (Replied,),
    lambda event: event.reply_to,
    "asking process",
    journalled=False,
    retention=timedelta(hours=1),
)
