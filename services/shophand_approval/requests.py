"""Answers what arrives on the bus: requests, decisions, and word that an adapter has finished."""

from collections.abc import Awaitable

from shophand.changes.change import Change
from shophand.errors import Refusal
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.changes import (
    AnyChangeRequest,
    ApplyRequested,
    DecisionMade,
    StageRequested,
    UndoRequested,
    WriteFinished,
)
from shophand_approval import deciding, gate, outcomes, staging
from shophand_approval.desk import Desk
from shophand_approval.records import until_current


async def answer(desk: Desk, event: AnyChangeRequest | DecisionMade) -> None:
    try:
        change = await until_current(lambda: _handling(desk, event))
    except Refusal as refusal:
        desk.bus.reply(event, refusal)
        await desk.bus.publish(AUDIT, _refused(event, refusal))
    else:
        desk.bus.reply(event, change.brief())


async def collect(desk: Desk, event: WriteFinished) -> None:
    async def attempt() -> None:
        if change := await desk.ledger.record(event.shop, event.change):
            await outcomes.collect(desk, change)

    await until_current(attempt)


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


def _refused(event: AnyChangeRequest | DecisionMade, refusal: Refusal) -> Audited:
    entry = AuditEntry(kind="change", name=event.type, outcome=refusal.code, details={"change": event.change})
    audited = Audited(id=f"{event.id[:100]}-refused", shop=event.shop, entries=[entry])
    if not isinstance(event, DecisionMade):
        audited.conversation, audited.person = event.conversation, event.actor.person
    return audited
