"""What every part of the approval service works with."""

from typing import Any

from pydantic import BaseModel

from shophand.backend.changes import Preview
from shophand.backend.client import BackendClient, Routes
from shophand.backend.contract import Caller
from shophand.changes.change import WAITING, Change
from shophand.changes.kind import Kind
from shophand.changes.ledger import Ledger
from shophand.clock import Clock
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.runtime import Runtime
from shophand.store import Store
from shophand_approval.records import Records
from shophand_approval.reservations import Counters


class Desk:
    def __init__(self, runtime: Runtime, routes: Routes, clock: Clock) -> None:
        self.settings = runtime.settings.approval
        self.store = runtime.store
        self.bus = runtime.bus
        self.routes = routes
        self.switches = runtime.switches
        self.now = clock
        self.ledger = Ledger(runtime.store, self.settings)
        self.records = Records(runtime.store, runtime.bus, clock)
        self._backend = BackendClient(runtime.bus, routes)

    async def preview(
        self, shop: str, asker: Actor, change: str, kind: Kind[Any], request: BaseModel
    ) -> Preview:
        """Raises the backend's `Refusal`, or `unavailable`."""
        caller, timeout = Caller(shop=shop, actor=asker), self.settings.backend_timeout
        try:
            return await self._backend.call(
                kind.preview, caller, request, conversation=change, timeout=timeout
            )
        except TimeoutError:
            raise Refusal("unavailable", "The shop's system did not answer. Try again in a moment.") from None

    def counters(self, store: Store, shop: str) -> Counters:
        return Counters(store, shop, self.now(), self.settings.rules_of(shop).limits.window)

    async def expire_if_due(self, change: Change, *, report: bool = True) -> Change:
        if change.status in WAITING and change.expires_at <= self.now():
            return await self.records.move(change, "expired", report=report, problem=None)
        return change
