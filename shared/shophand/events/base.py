"""What every event and every topic has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property, reduce
from operator import or_
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from shophand.clock import Id, new_id, now


class Payload(BaseModel):
    """Data that crosses a topic. Readers ignore unknown fields, so adding one breaks nobody."""

    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)


class Event(Payload):
    type: str
    version: Literal[1] = 1
    """Raised only by a change that would break a reader."""
    id: Id = Field(default_factory=new_id)
    """Delivery is at least once; a repeat has the same id."""
    shop: Id
    time: AwareDatetime = Field(default_factory=now)


class Request(Event):
    """An event that is answered on the `replies` topic."""

    reply_to: Id | None = None
    """The key to reply under. Without it, nobody is waiting."""
    deadline: AwareDatetime | None = None
    """When the asker stops waiting."""


E = TypeVar("E", bound=Event)


@dataclass(frozen=True)
class Topic(Generic[E]):
    name: str
    summary: str
    events: tuple[type[E], ...]
    key: Callable[[E], str]
    keyed_by: str
    journalled: bool = True
    """Whether the embedded bus keeps an unfinished event across a restart."""
    retention: timedelta = timedelta(days=7)
    brisk: bool = False
    """Whether every turn waits for it. Readers of other topics poll Kafka less often while they are idle."""

    @cached_property
    def _reader(self) -> TypeAdapter[Any]:
        union: Any = reduce(or_, self.events)
        tagged: Any = Annotated[union, Field(discriminator="type")]
        return TypeAdapter(tagged if len(self.events) > 1 else union)

    def decode(self, value: bytes) -> E:
        """Raises pydantic's `ValidationError`."""
        event: E = self._reader.validate_json(value)
        return event

    def named(self, **parts: str) -> Topic[E]:
        """One topic of a family such as `tools.requests.{adapter}`."""
        return replace(self, name=self.name.format(**parts))
