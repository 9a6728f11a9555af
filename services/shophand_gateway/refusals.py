"""Puts refused requests in the audit. They are counted first, so that a flood of them is no flood of events."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from starlette.types import Scope

from shophand.clock import now
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.dead_letters import UNKNOWN_SHOP
from shophand.runtime import Runtime

EVERY_SECONDS = 2


@dataclass
class _Counted:
    since: datetime = field(default_factory=now)
    by_route_and_code: Counter[tuple[str, str]] = field(default_factory=Counter)


class Refusals:
    """Make it before the runtime starts."""

    def __init__(self, runtime: Runtime) -> None:
        self._bus = runtime.bus
        shops = list(runtime.settings.shops)
        # What a refused token says of its shop cannot be believed.
        self._shop_of_strangers = shops[0] if len(shops) == 1 else UNKNOWN_SHOP
        self._unsent = defaultdict[tuple[str, str | None], _Counted](_Counted)
        runtime.every(EVERY_SECONDS, self.publish)
        runtime.resources.push_async_callback(self.publish)

    def note(self, scope: Scope, code: str) -> None:
        """The request's `state` has its shop and actor, as far as they were proved."""
        proved = scope.get("state", {})
        # Only staff are named. A page left open after an erasure would otherwise put its shopper back.
        staff = actor.person if (actor := proved.get("actor")) and actor.role == "staff" else None
        counted = self._unsent[proved.get("shop", self._shop_of_strangers), staff]
        counted.by_route_and_code[getattr(scope.get("route"), "name", "other"), code] += 1

    async def publish(self) -> None:
        """What an outage keeps from the bus stays for the next round."""
        for shop, staff in list(self._unsent):
            counted = self._unsent.pop((shop, staff))
            entries = [
                AuditEntry(
                    kind="request", name=route, outcome=code, at=counted.since, details={"requests": n}
                )
                for (route, code), n in counted.by_route_and_code.items()
            ]
            try:
                await self._bus.publish(AUDIT, Audited(shop=shop, person=staff, entries=entries))
            except BaseException:
                counted.by_route_and_code += self._unsent[shop, staff].by_route_and_code
                self._unsent[shop, staff] = counted
                raise
