"""Makes a direct write happen once: record the intent, write, read back, store the result.

An entry is `running` while a process holds its lease, and a unique index admits one running entry for each
resource. Whoever finds a lapsed lease finishes that entry before starting their own.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any
from weakref import WeakValueDictionary

from pydantic import BaseModel
from pymongo.errors import DuplicateKeyError, PyMongoError

from shophand.bus.outbox import OUTBOX_INDEX, Outbox
from shophand.clock import new_id, now
from shophand.errors import Outage, Refusal
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.tools import OperationRequested
from shophand.identity import Actor
from shophand.runtime import Runtime
from shophand.store import Document, Scoped, Table, expiry, index
from shophand_adapters.calls import ShopCaller, outcome_unknown, seconds_until
from shophand_adapters.writes import Attempt, DirectWrite

JOURNAL = Table(
    "operations",
    [
        index("shop", "adapter", "resource", unique=True, partialFilterExpression={"state": "running"}),
        index("lease_until", sparse=True),
        index("shop", "person"),
        OUTBOX_INDEX,
        expiry(),
    ],
)

LEASE = timedelta(seconds=3)
KEPT = timedelta(days=8)
"""Longer than a turn stays on its topic, so that a redelivered turn finds its writes."""
ABANDONED_AFTER = timedelta(minutes=5)
_SWEEP_TIME = timedelta(seconds=10)


class Journal:
    """The writes of one adapter."""

    def __init__(self, runtime: Runtime, adapter: str, writes: Iterable[DirectWrite[Any]]) -> None:
        self.writes: Mapping[str, DirectWrite[Any]] = {write.operation.name: write for write in writes}
        self._store = runtime.store
        self._shops = runtime.settings.shops
        self._adapter = adapter
        self._outbox = Outbox(runtime.store, runtime.bus, JOURNAL)
        self._queues: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def run(
        self, event: OperationRequested, caller: ShopCaller, request: BaseModel, deadline: datetime
    ) -> AsyncIterator[BaseModel | Refusal]:
        """Yields the answer, which is the stored one for a repeat, and then sends the audit event.

        Raises `Refusal` for an answer that is not stored, such as when the write could not be started.
        """
        write = self.writes[event.operation]
        entry: Document = {
            "_id": sha256(
                f"{event.shop}\0{event.conversation}\0{event.idempotency_key}".encode()
            ).hexdigest(),
            "shop": event.shop,
            "conversation": event.conversation,
            "key": event.idempotency_key,
            "person": event.actor.person,
            "actor": event.actor.model_dump(),
            "adapter": self._adapter,
            "resource": write.resource(caller, request),
            "operation": event.operation,
            "input": request.model_dump_json(),
            "state": "running",
            "started_at": now(),
            "deadline": deadline,
            "expires_at": now() + KEPT,
        }
        # Callers in this process queue here, so that only one of them at a time polls MongoDB.
        queue = self._queues.setdefault((event.shop, entry["resource"]), asyncio.Lock())
        try:
            await asyncio.wait_for(queue.acquire(), seconds_until(deadline))
        except TimeoutError:
            done = await self._give_up(entry)
        else:
            try:
                done = await self._complete(entry, deadline)
            finally:
                queue.release()
        if "refusal" in done:
            yield Refusal(**done["refusal"])
        else:
            yield write.operation.output.model_validate_json(done["result"])
        with suppress(Outage, PyMongoError):  # The sweep sends it later.
            await self._outbox.send(done)

    async def sweep(self) -> None:
        """Settle the entries that a dead process left and nobody came back for, and send unsent events."""
        abandoned = {"adapter": self._adapter, "lease_until": {"$lt": now() - ABANDONED_AFTER}}
        abandoned |= {"shop": {"$in": list(self._shops)}}
        for entry in await self._store.across_shops(JOURNAL).find(abandoned, limit=100):
            await self._take_over(entry, now() + _SWEEP_TIME, awaited=False)
        await self._outbox.sweep()

    async def _complete(self, entry: Document, deadline: datetime) -> Document:
        entries = self._entries(entry)
        pause = 0.005
        while seconds_until(deadline) > 0:
            claimed = entry | _lease()
            try:
                await entries.insert(claimed)
            except DuplicateKeyError:
                pass
            else:
                if done := await self._carry_out(claimed, "first", deadline):
                    return done
                continue

            if other := await self._earlier_try(entry):
                if other["state"] == "done":
                    return other
            else:
                running = {"adapter": self._adapter, "resource": entry["resource"], "state": "running"}
                other = await entries.find_one(running)
            if other and other["lease_until"] <= now():
                # One whose asker has given up is not written late: they may be adding it again by now.
                awaited = other["_id"] == entry["_id"] or other["deadline"] > now()
                await self._take_over(other, deadline, awaited=awaited)
            elif other:
                await asyncio.sleep(min(pause, max(seconds_until(deadline), 0)))
                pause = min(pause * 2, 0.1)
        return await self._give_up(entry)

    async def _earlier_try(self, entry: Document) -> Document | None:
        earlier = await self._entries(entry).find_one({"_id": entry["_id"]})
        if earlier and not (
            Actor(**entry["actor"]).owns(earlier["person"])
            and (earlier["operation"], earlier["input"]) == (entry["operation"], entry["input"])
        ):
            raise Refusal("key_reused", "This idempotency_key was used for a different write. Use a new one.")
        return earlier

    async def _give_up(self, entry: Document) -> Document:
        earlier = await self._earlier_try(entry)
        if earlier is None:
            raise Refusal(
                "unavailable", "An earlier edit is still running, so this one was not made. Try again."
            )
        if earlier["state"] != "done":
            raise outcome_unknown()
        return earlier

    async def _take_over(self, entry: Document, deadline: datetime, *, awaited: bool) -> None:
        entries = self._entries(entry)
        lapsed = {key: entry[key] for key in ("_id", "holder", "lease_until")}
        if "intent" not in entry or entry["operation"] not in self.writes:
            # Nothing was written, or nothing here can tell. The filter fences off a holder that is only slow.
            await entries.delete(lapsed | {"intent": {"$exists": "intent" in entry}})
        elif taken := await entries.update_and_get(lapsed, {"$set": _lease()}):
            await self._carry_out(taken, "again" if awaited else "look", deadline)

    async def _carry_out(self, entry: Document, attempt: Attempt, deadline: datetime) -> Document | None:
        """Returns the finished entry, or null if another process has taken it over."""
        entries, write = self._entries(entry), self.writes[entry["operation"]]
        held = {"_id": entry["_id"], "holder": entry["holder"], "state": "running"}
        request = write.operation.input.model_validate_json(entry["input"])
        caller = ShopCaller(
            shop=entry["shop"],
            actor=Actor(**entry["actor"]),
            # A backend that honours keys must not mistake another conversation's call for this one.
            idempotency_key=entry["_id"],
            settings=self._shops[entry["shop"]],
        )
        intent: Document | None = entry.get("intent")
        answer: BaseModel | Refusal
        renewing = asyncio.create_task(_keep_renewing(entries, held))
        try:
            if intent is None:
                intent = await write.plan(caller, request, deadline)
                if not await entries.update_one(held, {"$set": {"intent": intent}}):
                    return None
            answer = await write.apply(caller, request, intent, attempt, deadline)
        except Refusal as refusal:
            if refusal.code == "unavailable" and intent is None:
                await entries.delete(held)
                raise
            answer = outcome_unknown() if refusal.code == "unavailable" else refusal
        finally:
            renewing.cancel()
        finished = {"$set": self._ending(entry, request, answer), "$unset": {"lease_until": True}}
        return await entries.update_and_get(held, finished)

    def _ending(self, entry: Document, request: BaseModel, answer: BaseModel | Refusal) -> Document:
        write = self.writes[entry["operation"]]
        ending: Document
        if isinstance(answer, Refusal):
            ending = {"refusal": {"code": answer.code, "message": answer.message}}
            outcome, details = answer.code, write.details(request, None)
        else:
            ending = {"result": answer.model_dump_json()}
            outcome, details = write.outcome(request, answer), write.details(request, answer)
        ms = -seconds_until(entry["started_at"]) * 1000
        line = AuditEntry(kind="write", name=entry["operation"], outcome=outcome, ms=ms, details=details)
        event = Audited(
            shop=entry["shop"], conversation=entry["conversation"], person=entry["person"], entries=[line]
        )
        return ending | {"state": "done", "outbox": [self._outbox.letter(AUDIT, event)]}

    def _entries(self, entry: Document) -> Scoped:
        return self._store.of(JOURNAL, entry["shop"])


def _lease() -> Document:
    return {"holder": new_id(), "lease_until": now() + LEASE}


async def _keep_renewing(entries: Scoped, held: Document) -> None:
    while True:
        await asyncio.sleep(LEASE.total_seconds() / 4)
        with suppress(PyMongoError):
            await entries.update_one(held, {"$set": {"lease_until": now() + LEASE}})
