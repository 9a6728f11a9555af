"""Wires the approval service."""

from functools import partial

from shophand.backend.client import Routes
from shophand.bus import Subscription
from shophand.changes.ledger import CHANGES
from shophand.clock import Clock, now
from shophand.events.changes import (
    CHANGE_REQUESTS,
    DECISIONS,
    RESULTS,
)
from shophand.runtime import Runtime
from shophand_approval import gauges, policy, requests
from shophand_approval.desk import Desk
from shophand_approval.erasure import Eraser
from shophand_approval.reservations import COUNTERS, LOCKS
from shophand_approval.sweeping import Sweeper

GROUP = "approval"
# A change can be megabytes.
_MAX_IN_FLIGHT = 100


async def start(runtime: Runtime, routes: Routes, *, clock: Clock = now) -> Desk:
    settings, bus = runtime.settings.approval, runtime.bus
    policy.check_settings(settings, list(runtime.settings.shops))
    await runtime.store.prepare(CHANGES, COUNTERS, LOCKS)
    desk = Desk(runtime, routes, clock)
    eraser = Eraser(runtime, desk)
    await eraser.join()
    answer = eraser.guarding(partial(requests.answer, desk))
    collect = partial(requests.collect, desk)
    bus.subscribe(Subscription(CHANGE_REQUESTS, GROUP, answer, max_in_flight=_MAX_IN_FLIGHT))
    bus.subscribe(Subscription(DECISIONS, GROUP, answer, max_in_flight=_MAX_IN_FLIGHT))
    bus.subscribe(Subscription(RESULTS, GROUP, collect, max_in_flight=_MAX_IN_FLIGHT))
    sweeper = Sweeper(desk)
    runtime.resources.push_async_callback(sweeper.stop)
    runtime.every(settings.sweep_every, sweeper.sweep)
    runtime.every(settings.sweep_every, desk.records.outbox.sweep)
    runtime.every(gauges.EVERY_SECONDS, partial(gauges.count_pending, runtime))
    return desk
