"""Aborts the transactions of processes that died or froze, which MongoDB would keep locked for over a minute."""

import time

from shophand.store import Store
from shophand.telemetry import log

LOOK_SECONDS = 4
IDLE_SECONDS = 7.0


class Transactions:
    """A mistake costs little: the transaction of a process that was merely slow runs again."""

    def __init__(self, store: Store, idle_seconds: float = IDLE_SECONDS) -> None:
        self._store = store
        self._idle_seconds = idle_seconds
        self._first_seen: dict[object, float] = {}

    async def sweep(self) -> None:
        earlier, self._first_seen = self._first_seen, {}
        for idle in await self._store.idle_transactions():
            # Its active time grows with every command, so the same key means that none was sent.
            progress = idle["transaction"]["parameters"]["txnNumber"], idle["transaction"]["timeActiveMicros"]
            key = (bytes(idle["lsid"]["id"]), *progress)
            self._first_seen[key] = earlier.get(key, time.monotonic())
            if key in earlier and time.monotonic() - earlier[key] >= self._idle_seconds:
                log.warning("aborting an abandoned transaction", client=idle.get("client"))
                await self._store.abort_transaction(idle)
