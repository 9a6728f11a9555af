"""The live feed of changes, from `changes.pending` and `changes.resolved`."""

import asyncio
import time
from collections.abc import AsyncGenerator
from functools import partial
from typing import TYPE_CHECKING, Any

from shophand.bus.message import Message, readable
from shophand.changes.change import Change
from shophand.changes.ledger import Ledger
from shophand.changes.views import seen_by
from shophand.events.base import Topic
from shophand.events.changes import PENDING, RESOLVED
from shophand.events.conversation import TurnEvent
from shophand.runtime import Runtime
from shophand.tokens import Identity
from shophand_gateway.streaming.screen import PING

if TYPE_CHECKING:
    from shophand_gateway.context import Context

_FOLLOW_SECONDS = 900
_MAX_UNREAD = 500
_NO_CONVERSATION = "changes feed"


class _Follower:
    def __init__(self, who: Identity) -> None:
        self.who = who
        self.unread: list[bytes] = []
        self.news = asyncio.Event()

    def take(self, event: TurnEvent) -> None:
        """It watches the hub only to be woken when the gateway stops."""

    def wake(self) -> None:
        self.news.set()


class ChangeFeed:
    """Make it before the runtime starts."""

    def __init__(self, runtime: Runtime) -> None:
        self._ledger = Ledger(runtime.store, runtime.settings.approval)
        self._followers: set[_Follower] = set()
        runtime.bus.listen_raw(PENDING, partial(self._hear, PENDING))
        runtime.bus.listen_raw(RESOLVED, partial(self._hear, RESOLVED))

    async def follow(self, context: "Context", who: Identity) -> AsyncGenerator[bytes]:
        """Ends with the token, with the gateway, or for a reader that falls behind. It then starts afresh."""
        follower, until = _Follower(who), min(who.expires, time.time() + _FOLLOW_SECONDS)
        self._followers.add(follower)
        try:
            with context.hub.watch(_NO_CONVERSATION, follower):
                yield b"event: ready\ndata: {}\n\n"
                while not context.hub.closing and time.time() < until and follower in self._followers:
                    try:
                        await asyncio.wait_for(follower.news.wait(), context.settings.heartbeat)
                    except TimeoutError:
                        follower.unread.append(PING)
                    follower.news.clear()
                    unread, follower.unread = follower.unread, []
                    yield b"".join(unread)
        finally:
            self._followers.discard(follower)

    def _hear(self, topic: Topic[Any], message: Message) -> None:
        if not self._followers or not (event := readable(topic, message.value)):
            return
        change: Change = event.change.brief()
        for follower in list(self._followers):
            if follower.who.shop == change.shop and self._ledger.shows(change, follower.who.actor):
                seen = seen_by(change, follower.who.actor).model_dump_json(exclude_none=True)
                follower.unread.append(b"event: change\ndata: %b\n\n" % seen.encode())
                follower.wake()
                if len(follower.unread) > _MAX_UNREAD:
                    self._followers.discard(follower)
