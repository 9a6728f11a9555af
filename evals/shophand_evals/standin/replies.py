"""What a driver can answer: content, pauses and faults."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Gate = asyncio.Event | Callable[[], Awaitable[object]]
Deltas = int | Sequence[str] | None
"""How content is cut up in a stream: into that many pieces, into exactly these, or into short ones."""


@dataclass(frozen=True)
class Text:
    text: str
    deltas: Deltas = None


@dataclass(frozen=True)
class Thinking:
    """A signed block. As on the real API, its text arrives empty unless the request asks to display it."""

    text: str = ""


@dataclass(frozen=True)
class Call:
    """A tool call. A string `input` is sent as it is, valid JSON or not.

    `hold=(n, gate)` stops the stream after `n` characters of the arguments, until the gate opens.
    """

    name: str
    input: Mapping[str, Any] | str
    deltas: Deltas = None
    id: str | None = None
    hold: tuple[int, Gate] | None = None


@dataclass(frozen=True)
class Wait:
    """Sends everything before it, then holds the stream until the event is set or the callable returns."""

    gate: Gate

    async def over(self) -> None:
        await (self.gate.wait() if isinstance(self.gate, asyncio.Event) else self.gate())


@dataclass(frozen=True)
class Cut:
    """Drops the connection. A client may lose what it had not yet read: put a `Wait` first if it matters."""


@dataclass(frozen=True)
class EarlyEnd:
    """Ends the response cleanly, without `message_stop`."""


@dataclass(frozen=True)
class StreamError:
    """Sends an `error` event under HTTP 200 and ends the response."""

    type: str = "overloaded_error"


Fault = Cut | EarlyEnd | StreamError
Block = Text | Thinking | Call | Wait | Fault


class Reply:
    """One assistant message. `stop_reason` defaults to `tool_use` if it holds a call, else `end_turn`.

    Delta number n leaves `first_token_delay + n * delta_delay` seconds after the request arrived, so a late
    delta does not delay the rest. Time spent in a `Wait` moves the schedule.
    """

    def __init__(
        self,
        *blocks: Block | str,
        stop_reason: str | None = None,
        first_token_delay: float = 0,
        delta_delay: float = 0,
    ) -> None:
        self.blocks = tuple(Text(block) if isinstance(block, str) else block for block in blocks)
        self.stop_reason = stop_reason
        self.first_token_delay = first_token_delay
        self.delta_delay = delta_delay


@dataclass(frozen=True)
class HttpError:
    """An error response in place of a message."""

    status: int
    type: str
    message: str = ""
    headers: Mapping[str, str] | None = None
    error_code: str | None = None
