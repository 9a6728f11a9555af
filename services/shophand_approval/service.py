"""Wires the approval service."""

from collections.abc import Awaitable
from functools import partial

from shophand.backend.client import Routes
from shophand.bus import Subscription
from shophand.changes.change import Change
from shophand.changes.ledger import CHANGES
from shophand.clock import Clock, now
from shophand.errors import Refusal
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.changes import (
    CHANGE_REQUESTS,
    DECISIONS,
    RESULTS,
    AnyChangeRequest,
    ApplyRequested,
    DecisionMade,
    StageRequested,
    UndoRequested,
    WriteFinished,
)
from shophand.runtime import Runtime
from shophand_approval import deciding, gate, gauges, outcomes, policy, staging
from shophand_approval.desk import Desk
from shophand_approval.erasure import Eraser
from shophand_approval.records import until_current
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
    answer = eraser.guarding(partial(_answer, desk))
    bus.subscribe(Subscription(CHANGE_REQUESTS, GROUP, answer, max_in_flight=_MAX_IN_FLIGHT))
    bus.subscribe(Subscription(DECISIONS, GROUP, answer, max_in_flight=_MAX_IN_FLIGHT))
    bus.subscribe(Subscription(RESULTS, GROUP, partial(_collect, desk), max_in_flight=_MAX_IN_FLIGHT))
    sweeper = Sweeper(desk)
    runtime.resources.push_async_callback(sweeper.stop)
    runtime.every(settings.sweep_every, sweeper.sweep)
    runtime.every(settings.sweep_every, desk.records.outbox.sweep)
    runtime.every(gauges.EVERY_SECONDS, partial(gauges.count_pending, runtime))
    return desk


def _handling(desk: Desk, event: AnyChangeRequest | DecisionMade) -> Awaitable[Change]:
    match event:
        case StageRequested():
            return staging.stage(desk, event)
        case UndoRequested():
            return staging.undo(desk, event)
        case ApplyRequested():
            return gate.apply(desk, event)
        case DecisionMade():
            return deciding.decide(desk, event)
    return staging.discard(desk, event)


async def _answer(desk: Desk, event: AnyChangeRequest | DecisionMade) -> None:
    try:
        change = await until_current(lambda: _handling(desk, event))
    except Refusal as refusal:
        desk.bus.reply(event, refusal)
        await desk.bus.publish(AUDIT, _refused(event, refusal))
    else:
        desk.bus.reply(event, change.brief())


async def _collect(desk: Desk, event: WriteFinished) -> None:
    async def attempt() -> None:
        if change := await desk.ledger.record(event.shop, event.change):
            await outcomes.collect(desk, change)

    await until_current(attempt)


def _refused(event: AnyChangeRequest | DecisionMade, refusal: Refusal) -> Audited:
    entry = AuditEntry(kind="change", name=event.type, outcome=refusal.code, details={"change": event.change})
    audited = Audited(id=f"{event.id[:100]}-refused", shop=event.shop, entries=[entry])
    if not isinstance(event, DecisionMade):
        audited.conversation, audited.person = event.conversation, event.actor.person
    return audited
