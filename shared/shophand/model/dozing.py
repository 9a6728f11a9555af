"""Lets the kernel gather a stream's deltas while nobody waits for the next one. Waking for each is dear.

A dozing socket wakes us only once it holds a few hundred bytes: fewer than the events that end a message, so
that its end does not wait.
"""

import asyncio
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from shophand.clock import BEAT_SECONDS, until_beat

_LEAST_BYTES, _MOST_BYTES = 240, 320
_AROUND_THE_USAGE = 125
"""The bytes of an ending besides its `message_delta` line, less some for figures that are shorter next time."""
_LONGEST_DOZE = 0.15


class Dozers:
    """On each beat it reads what a slow stream has sent meanwhile, however little that is."""

    def __init__(self) -> None:
        self._waking_bytes = _LEAST_BYTES
        self._since: dict[socket.socket, float] = {}
        self._beat: asyncio.TimerHandle | None = None

    def note_ending(self, message_delta: bytes) -> None:
        """The API reports more usage than some gateways pass on, and a longer ending allows a longer doze."""
        self._waking_bytes = min(len(message_delta) + _AROUND_THE_USAGE, _MOST_BYTES)

    @contextmanager
    def watching(self, response: Any) -> Iterator[Callable[[bool], None]]:
        """Yields a function to call after each read of the SDK's response, with whether its socket may doze."""
        if connection := _socket_under(response):
            try:
                yield partial(self._set, connection)
            finally:
                self._set(connection, False)
        else:
            yield lambda _: None

    def _set(self, connection: socket.socket, dozing: bool) -> None:
        if dozing != (connection in self._since):
            with suppress(OSError, ValueError):  # It has closed, which its reader finds out.
                connection.setsockopt(
                    socket.SOL_SOCKET, socket.SO_RCVLOWAT, self._waking_bytes if dozing else 1
                )
        if dozing:
            self._since[connection] = time.monotonic()
            self._await_beat()
        else:
            self._since.pop(connection, None)

    def _await_beat(self) -> None:
        if self._beat is None:
            self._beat = asyncio.get_running_loop().call_later(until_beat(BEAT_SECONDS), self._rouse_slow)

    def _rouse_slow(self) -> None:
        self._beat, long_ago = None, time.monotonic() - _LONGEST_DOZE
        for connection in [it for it, since in self._since.items() if since < long_ago]:
            self._set(connection, False)
        if self._since:
            self._await_beat()


def _socket_under(response: Any) -> socket.socket | None:
    """None once the whole response has come. Only Linux is known to report what a roused socket holds."""
    found: socket.socket | None = None
    # The SDK has no public way to it. Should its layers change, streams are merely read as they come.
    with suppress(AttributeError):
        found = response.stream._body._stream._aiohttp_response.connection.transport.get_extra_info("socket")
    return found if sys.platform == "linux" else None
