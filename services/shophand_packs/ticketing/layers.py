"""Holds over any backend: journalled, one at a time for each person, and never for a guest."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Any

from shophand.backend.contract import Caller, In, Method, operation_of
from shophand.errors import Refusal
from shophand.store import Document
from shophand_adapters.calls import guarded, outcome_unknown
from shophand_adapters.writes import Attempt, DirectWrite, Layer
from shophand_packs.ticketing.contract import Hold, SeatHolding, SeatHolds


class HoldEdit(DirectWrite[In]):
    def __init__(self, offered: Method[In, Hold], run: Callable[[Caller, In], Awaitable[Hold]]) -> None:
        self.operation = operation_of(offered)
        self._run = run

    def resource(self, caller: Caller, request: In) -> str:
        return f"ticketing/{caller.actor.person}"

    async def plan(self, caller: Caller, request: In, deadline: datetime) -> Document:
        # Anyone can become any number of guests, so no cap per person would bind them.
        if caller.actor.guest or caller.actor.role != "shopper":
            raise Refusal("sign_in", "Only a signed-in shopper can hold seats. Ask them to sign in first.")
        return {}

    async def apply(
        self, caller: Caller, request: In, intent: Document, attempt: Attempt, deadline: datetime
    ) -> Hold:
        if attempt == "look":
            raise outcome_unknown()
        # The backend honours the key, so after a crash the same call gives the same hold.
        return Hold.model_validate(await guarded(self._run(caller, request), deadline))

    def details(self, request: In, result: Hold | None) -> dict[str, str | int | float | bool]:
        return {"event": result.show.id, "hold": result.id, "seats": len(result.seats)} if result else {}


def _writes(holds: SeatHolds) -> Sequence[DirectWrite[Any]]:
    return [HoldEdit(SeatHolding.hold, holds.hold), HoldEdit(SeatHolding.release, holds.release)]


SEAT_HOLDING = Layer(over=SeatHolds, offers=SeatHolding, writes=_writes)
