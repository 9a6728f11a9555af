"""What a person asks of their own memory. There is no request that adds a fact."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from shophand.clock import Id
from shophand.events.base import Request, Topic
from shophand.identity import Actor

MAX_VALUE_CHARS = 200

Value = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_VALUE_CHARS)]


class MemoryRequest(Request):
    actor: Actor


class CorrectionRequested(MemoryRequest):
    """Give a fact another value. The reply is the fact as it then stands."""

    type: Literal["memory.correct"] = "memory.correct"
    fact: Id
    value: Value


class ForgettingRequested(MemoryRequest):
    """Delete a fact. Nothing said before this brings it back."""

    type: Literal["memory.forget"] = "memory.forget"
    fact: Id
    turn: Id | None = None
    """The turn that asks, which may also state what is true instead."""


class ConsentChanged(MemoryRequest):
    """Opt out, or in again. Facts are kept meanwhile, but none is read and none is added."""

    type: Literal["memory.consent"] = "memory.consent"
    remember: bool


MEMORY_REQUESTS: Topic[MemoryRequest] = Topic(
    "memory.requests",
    "A person's corrections, deletions and consent",
    (CorrectionRequested, ForgettingRequested, ConsentChanged),
    lambda event: event.actor.person,
    "person",
)
