"""What falls due by itself: expiry, scheduled and waiting changes, and writes that nobody has reported."""

import asyncio
from datetime import timedelta

from shophand.changes.ledger import CHANGES
from shophand.events.changes import COMMANDS
from shophand.store import Document
from shophand.telemetry import log
from shophand_approval import outcomes
from shophand_approval.desk import Desk
from shophand_approval.gate import Gate
from shophand_approval.records import REMIND_AFTER, command_for, until_current

_AT_ONCE = 20


class Sweeper:
    """Safe to run in every process at once. A change that is slow holds up no other."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._attending: dict[str, asyncio.Task[None]] = {}

    async def sweep(self) -> None:
        changes, started = self._desk.store.across_shops(CHANGES), self._desk.now()
        while True:
            self._attending = {change: task for change, task in self._attending.items() if not task.done()}
            if not (room := _AT_ONCE - len(self._attending)):
                return
            where = {"due_at": {"$lte": started}, "_id": {"$nin": list(self._attending)}}
            due = await changes.find(where, projection=["shop", "due_at"], sort=[("due_at", 1)], limit=room)
            begun = {found["_id"]: asyncio.create_task(self._attend(found)) for found in due}
            self._attending |= begun
            if begun:
                await asyncio.wait(begun.values(), timeout=self._desk.settings.sweep_every)
            if len(begun) < room:
                return

    async def stop(self) -> None:
        for task in self._attending.values():
            task.cancel()
        await asyncio.gather(*self._attending.values(), return_exceptions=True)

    async def _attend(self, found: Document) -> None:
        desk = self._desk
        # Putting it off first keeps other processes away, and brings it back if this one dies.
        later = desk.now() + timedelta(seconds=desk.settings.backend_timeout + desk.settings.sweep_every)
        try:
            if await desk.store.of(CHANGES, found["shop"]).update_one(found, {"$set": {"due_at": later}}):
                await until_current(lambda: self._move_on(found["shop"], found["_id"]))
        except Exception:
            log.exception("cannot attend to a change yet", change=found["_id"])

    async def _move_on(self, shop: str, change_id: str) -> None:
        desk = self._desk
        if (change := await desk.ledger.record(shop, change_id)) is None:
            return
        if change.status != "applying":
            await (Gate(desk, change).open() if change.apply_at else desk.expire_if_due(change))
        elif (await outcomes.collect(desk, change)).status == "applying":
            await desk.bus.publish(COMMANDS, command_for(change))
            await desk.records.look_again(change, desk.now() + REMIND_AFTER)
