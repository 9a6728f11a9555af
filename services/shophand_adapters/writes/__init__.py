"""Direct writes: those that a conversation may make without approval. Each file here declares a `Layer`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Literal

from pydantic import BaseModel

from shophand.backend.contract import Caller, Capability, In, Operation
from shophand.store import Document

Attempt = Literal["first", "again", "look"]
"""`again` follows a process that died, whose write may have landed. `look` is the same when nobody waits for
the result any more: find out what happened, and write nothing."""


class DirectWrite(ABC, Generic[In]):
    """What the journal needs to run an operation once. Make every backend call through `guarded`."""

    operation: Operation

    @abstractmethod
    def resource(self, caller: Caller, request: In) -> str:
        """Writes to one resource run one at a time, across conversations and processes."""

    @abstractmethod
    async def plan(self, caller: Caller, request: In, deadline: datetime) -> Document:
        """Check the limits and return the intent, in absolute values. Writes nothing. May raise `Refusal`."""

    @abstractmethod
    async def apply(
        self, caller: Caller, request: In, intent: Document, attempt: Attempt, deadline: datetime
    ) -> BaseModel:
        """Write and read back. The result or the `Refusal` is final; `unavailable` means outcome unknown."""

    def details(self, request: In, result: Any) -> dict[str, str | int | float | bool]:
        """Ids and figures for the audit entry. `result` is null after a refusal."""
        return {}

    def outcome(self, request: In, result: Any) -> str:
        """The audit entry's outcome for a write that returned a result."""
        return "ok"


@dataclass(frozen=True)
class Layer:
    """A capability that the service offers on top of a backend's, whose own writes it then keeps private."""

    over: type[Capability]
    offers: type[Capability]
    writes: Callable[[Any], Sequence[DirectWrite[Any]]]
    """Given the backend's implementation of `over`, one write for each operation of `offers`."""
