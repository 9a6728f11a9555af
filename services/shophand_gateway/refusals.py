"""Puts refused requests in the audit. They are counted first, so that a flood of them is no flood of events."""

from collections import Counter, defaultdict
from datetime import datetime

from starlette.types import Scope

from shophand.clock import now
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.dead_letters import UNKNOWN_SHOP
from shophand.runtime import Runtime

EVERY_SECONDS = 2
MAX_NAMED = 100
"""People named in one round. The refusals of any others are counted under nobody."""


class Refusals:
    """Make it before the runtime starts."""

    def __init__(self, runtime: Runtime) -> None:
        self._bus = runtime.bus
        shops = list(runtime.settings.shops)
        # What a refused token says of its shop cannot be believed.
        self._shop_of_strangers = shops[0] if len(shops) == 1 else UNKNOWN_SHOP
        self._counts = defaultdict[tuple[str, str | None], Counter[tuple[str, str]]](Counter)
        self._since: dict[tuple[str, str | None], datetime] = {}
        runtime.every(EVERY_SECONDS, self.publish)
        runtime.resources.push_async_callback(self.publish)

    def note(self, scope: Scope, code: str) -> None:
        """The request's `state` has its shop and person, as far as they were proved."""
        proved = scope.get("state", {})
        shop = proved.get("shop", self._shop_of_strangers)
        whose = (shop, proved.get("person"))
        if whose not in self._counts and len(self._counts) >= MAX_NAMED:
            whose = (shop, None)
        self._since.setdefault(whose, now())
        self._counts[whose][getattr(scope.get("route"), "name", "other"), code] += 1

    async def publish(self) -> None:
        """What an outage keeps from the bus stays for the next round."""
        for whose in list(self._counts):
            counts, since = self._counts.pop(whose), self._since.pop(whose)
            entries = [
                AuditEntry(kind="request", name=route, outcome=code, at=since, details={"requests": count})
                for (route, code), count in counts.items()
            ]
            try:
                await self._bus.publish(AUDIT, Audited(shop=whose[0], person=whose[1], entries=entries))
            except BaseException:
                self._counts[whose].update(counts)
                self._since[whose] = since
                raise
