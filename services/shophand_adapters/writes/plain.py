"""A backend's write that has no layer of its own: it is tried once, as nothing here can read it back."""

from collections.abc import Awaitable, Callable
from datetime import datetime

from pydantic import BaseModel

from shophand.backend.contract import Caller, Operation
from shophand.store import Document
from shophand_adapters.calls import guarded, outcome_unknown
from shophand_adapters.writes import Attempt, DirectWrite


class PlainWrite(DirectWrite[BaseModel]):
    def __init__(
        self, operation: Operation, run: Callable[[Caller, BaseModel], Awaitable[BaseModel]]
    ) -> None:
        self.operation = operation
        self._run = run

    def resource(self, caller: Caller, request: BaseModel) -> str:
        return f"{self.operation.capability}/{caller.actor.person}"

    async def plan(self, caller: Caller, request: BaseModel, deadline: datetime) -> Document:
        return {}

    async def apply(
        self, caller: Caller, request: BaseModel, intent: Document, attempt: Attempt, deadline: datetime
    ) -> BaseModel:
        if attempt != "first":
            raise outcome_unknown()
        return await guarded(self._run(caller, request), deadline)
