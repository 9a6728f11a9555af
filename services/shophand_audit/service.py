"""Wires the audit service."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from bson import ObjectId

from shophand import metrics
from shophand.audit.records import RECORDS, key_of, time_of
from shophand.audit.tallies import TALLIES
from shophand.bus import Subscription
from shophand.bus.embedded import JOURNAL, EmbeddedBus
from shophand.clock import now
from shophand.erasure import Erasure, join
from shophand.events.audit import AUDIT, Audited
from shophand.gathering import MAX_BATCH, Gatherer
from shophand.runtime import Runtime
from shophand_audit.keeping import COUNTED, drop_expired, keep, oldest_kept
from shophand_audit.unlinking import SERVICE, erased_among, unlink, unlinked

_EXPIRE_EVERY_SECONDS = 3600


async def start(runtime: Runtime) -> None:
    await runtime.store.prepare(RECORDS, TALLIES, COUNTED)
    auditor = Auditor(runtime)
    await auditor.join()
    patience = runtime.settings.audit.gather_seconds
    runtime.bus.subscribe(
        Subscription(AUDIT, SERVICE, auditor.handle, lambda _: False, 2 * MAX_BATCH, patience=patience)
    )
    runtime.every(_EXPIRE_EVERY_SECONDS, partial(drop_expired, runtime.store, runtime.settings.audit.days))
    if isinstance(runtime.bus, EmbeddedBus):
        await auditor.catch_up()


class Auditor:
    """Call `join` before the runtime starts."""

    _erasure: Erasure

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._store = runtime.store
        self._settings = runtime.settings.audit
        self._gatherer = Gatherer(self._write)

    async def join(self) -> None:
        self._runtime.resources.push_async_callback(self._gatherer.close)
        self._erasure = await join(self._runtime, SERVICE, self._erase)

    async def handle(self, event: Audited) -> None:
        """Returns once the event is stored. One that is late already waits for no other."""
        age = max((now() - event.time).total_seconds(), 0)
        await self._gatherer.add(event, self._settings.gather_seconds - age)

    async def catch_up(self) -> None:
        """An embedded `ask` stops before its events are stored, and a `report` after it must count them."""

        async def store(value: bytes) -> None:
            await self._gatherer.add(AUDIT.decode(value), 0)

        where = {"topic": AUDIT.name, "group": SERVICE}
        left = await self._store.across_shops(JOURNAL).find(where, limit=MAX_BATCH)
        # The bus delivers these again in any case, and deals with any that fails.
        await asyncio.gather(*(store(entry["value"]) for entry in left), return_exceptions=True)

    async def _write(self, events: Sequence[Audited]) -> None:
        oldest = oldest_kept(self._settings.days)
        by_shop: defaultdict[str, dict[ObjectId, Audited]] = defaultdict(dict)
        for event in events:
            # Past its retention, a repeat could no longer be told from a new event.
            if time_of(event) >= oldest:
                by_shop[event.shop].setdefault(key_of(event.shop, event.id), event)
        stored = sum([await self._write_shop(shop, theirs) for shop, theirs in by_shop.items()])
        metrics.AUDIT_EVENTS.labels("stored").inc(stored)
        metrics.AUDIT_EVENTS.labels("skipped").inc(len(events) - stored)

    async def _write_shop(self, shop: str, events: dict[ObjectId, Audited]) -> int:
        erased = partial(erased_among, self._store, self._erasure, shop, events)
        safe = dict(events)
        for person, keys in (await erased()).items():
            safe |= {key: unlinked(safe[key], person) for key in keys}
        stored = await keep(self._store, shop, safe)
        # An erasure in another process may have begun, and missed these, since the first look.
        for person, keys in (await erased()).items():
            await unlink(self._store, shop, person, {"_id": {"$in": keys}})
        return stored

    async def _erase(self, shop: str, person: str) -> None:
        await self._gatherer.flush()  # So that the embedded bus's journal lets go of their events too.
        await unlink(self._store, shop, person)
