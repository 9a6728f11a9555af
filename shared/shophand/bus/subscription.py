"""What a service asks of the bus."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic

from shophand.bus.message import Message
from shophand.events.base import E, Topic


@dataclass(frozen=True)
class Subscription(Generic[E]):
    """Each event goes to one process of the group, at least once, so `handle` must be idempotent.

    What `handle` raises picks the reaction. `Outage`, or MongoDB being away: retried in order for as long as
    it takes. `Poison`: dead-lettered. Anything else: retried twice, then dead-lettered.
    """

    topic: Topic[E]
    group: str
    handle: Callable[[E], Awaitable[None]]
    in_order: Callable[[E], bool] = lambda _: True
    """Whether this event waits for earlier ones with its key. Events with other keys never wait for it."""
    max_in_flight: int = 1000
    """With this many unfinished events, no more are taken."""
    give_up: Callable[[Message, str], Awaitable[None]] | None = None
    """Told of a dead-lettered message and the reason, to make the failure visible to whoever is waiting."""
    max_waiting: int | None = None
    """With this many events of one key unfinished, a further one goes to `turn_away` at once."""
    turn_away: Callable[[E], Awaitable[None]] | None = None
    patience: float = 0
    """Seconds for which Kafka may hold an event back, to deliver it with others."""


@dataclass(frozen=True)
class Listener:
    """Every process that listens sees every message, outside any group. `hear` must not block."""

    topic: str
    hear: Callable[[Message], None]
    rewind: float = 0
    """On Kafka, start this many seconds in the past."""
    only_key: str | None = None
    """Hear this key alone, and read only its partition."""
