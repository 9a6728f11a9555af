"""How a capability is declared, and how a backend offers some of them.

A capability is an abstract class. Each of its operations takes the caller and one pydantic model, and returns
one pydantic model or raises `Refusal`. Topic messages, validation and documents all derive from that.
"""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, get_type_hints

from pydantic import BaseModel

from shophand.events.base import Payload
from shophand.identity import Actor

if TYPE_CHECKING:
    from shophand.store import Store

Effect = Literal["read", "write", "change"]
"""A `write` (a cart edit, a hold) may come from a conversation. A `change` runs only once approved."""

In = TypeVar("In", bound=BaseModel)
Out = TypeVar("Out", bound=BaseModel)
Method = Callable[[Any, "Caller", In], Awaitable[Out]]
M = TypeVar("M", bound=Callable[..., Any])


class Caller(Payload):
    """For whom an operation runs. It comes from the gateway's token, never from the model."""

    shop: str
    actor: Actor
    idempotency_key: str | None = None
    """The same for every try of one write."""


class Nothing(Payload):
    """The input of an operation that needs none."""


@dataclass(frozen=True)
class Operation:
    capability: str
    method: str
    effect: Effect
    input: type[BaseModel]
    output: type[BaseModel]
    summary: str

    @property
    def name(self) -> str:
        return f"{self.capability}.{self.method}"


OPERATIONS: dict[str, Operation] = {}
"""By name, for every capability whose module has been imported."""
_BY_METHOD: dict[Callable[..., Any], Operation] = {}
_EFFECTS: dict[Callable[..., Any], Effect] = {}


def operation(effect: Effect = "read") -> Callable[[M], M]:
    def declare(method: M) -> M:
        _EFFECTS[method] = effect
        return abstractmethod(method)

    return declare


def operation_of(method: Method[In, Out]) -> Operation:
    """The declaration behind a method such as `Catalog.search`."""
    return _BY_METHOD[method]


class Capability(ABC):
    """Declare one with `class Catalog(Capability, name="catalog")`; implement one by subclassing that."""

    capability: ClassVar[str]

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name is None:
            return
        cls.capability = name
        for method in vars(cls).values():
            if inspect.isfunction(method) and method in _EFFECTS:
                _, takes, returns = get_type_hints(method).values()
                summary = inspect.getdoc(method) or ""
                declared = Operation(name, method.__name__, _EFFECTS[method], takes, returns, summary)
                OPERATIONS[declared.name] = _BY_METHOD[method] = declared


class Backend(ABC):
    """A shop's systems. Register a subclass in the `shophand.backends` entry point group."""

    @classmethod
    @abstractmethod
    def capabilities(cls, options: Mapping[str, Any]) -> frozenset[str]:
        """The names of what `open` will offer. The agent's process asks too, so this needs no credentials."""

    @classmethod
    @abstractmethod
    def open(
        cls, options: Mapping[str, Any], store: Store
    ) -> AbstractAsyncContextManager[Sequence[Capability]]:
        """Connect, and offer one object for each capability. Raises `SetupError` for bad options."""
