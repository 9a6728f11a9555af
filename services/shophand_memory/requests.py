"""Carries out what a person asks of their own memory."""

from pydantic import BaseModel

from shophand.backend.contract import Nothing
from shophand.clock import derived_id
from shophand.errors import Refusal
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.memory import ConsentChanged, CorrectionRequested, ForgettingRequested, MemoryRequest
from shophand.runtime import Runtime
from shophand_memory.storage import Snapshot, Storage


async def answer(runtime: Runtime, storage: Storage, request: MemoryRequest) -> None:
    """A repeat is answered, and changes nothing."""
    result: BaseModel | Refusal
    try:
        _admit(runtime, request)
        person = request.actor.person
        result = await storage.write(
            request.shop, person, [request.id], lambda snapshot: _do(snapshot, request)
        )
    except Refusal as refusal:
        result = refusal
    runtime.bus.reply(request, result)
    outcome = result.code if isinstance(result, Refusal) else "ok"
    entry = AuditEntry(kind="memory", name=request.type.removeprefix("memory."), outcome=outcome)
    audited = Audited(id=derived_id(request.id, "audit"), shop=request.shop, entries=[entry])
    await runtime.bus.publish(AUDIT, audited)


def _admit(runtime: Runtime, request: MemoryRequest) -> None:
    """Deleting and opting out work where memory is off too."""
    if request.shop not in runtime.settings.shops:
        raise Refusal("not_found", "There is no such shop.")
    if request.actor.guest:
        raise Refusal("forbidden", "A guest has no memory. Sign in first.")
    is_on = runtime.settings.memory.is_on_for(request.shop, request.actor)
    if isinstance(request, CorrectionRequested) and not is_on:
        raise Refusal("memory_off", "Memory is switched off here. A fact can be deleted, but not changed.")


def _do(snapshot: Snapshot, request: MemoryRequest) -> BaseModel:
    if snapshot.is_new(request.id, request.time):
        match request:
            case CorrectionRequested():
                snapshot.book.correct(request.fact, request.value, request.time)
            case ForgettingRequested():
                snapshot.book.forget(request.fact, request.time, request.turn)
            case ConsentChanged() if snapshot.chosen_at is None or request.time >= snapshot.chosen_at:
                snapshot.remember, snapshot.chosen_at = request.remember, request.time
        snapshot.finished.add(request.id)
    elif request.id not in snapshot.handled:
        raise Refusal("too_late", "This was asked before or during an erasure, or too long ago. Ask again.")
    return snapshot.book.get(request.fact) if isinstance(request, CorrectionRequested) else Nothing()
