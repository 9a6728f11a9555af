"""One change's calls to its backend."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, TypeVar

from pydantic import BaseModel

from shophand.backend.changes import Line, Preview, Value, Written, is_unanswered
from shophand.backend.contract import Capability, operation_of
from shophand.changes.change import Change
from shophand.changes.kind import Kind
from shophand.clock import now
from shophand.errors import Outage, Refusal
from shophand.settings import Settings
from shophand_adapters.calls import ShopCaller, guarded

Answer = TypeVar("Answer", bound=BaseModel)


class Writer:
    """Its calls raise the backend's `Refusal`, or `Outage` if no clear answer came."""

    def __init__(self, change: Change, kind: Kind[Any], capability: Capability, settings: Settings) -> None:
        self.change = change
        self.kind = kind
        self.timeout = timedelta(seconds=settings.approval.backend_timeout)
        self._capability = capability
        self._shop = settings.shops[change.shop]
        self._request = kind.request.model_validate(change.request)

    async def preview(self, lines: Sequence[Line]) -> Preview:
        return await self._call(self.kind.preview, self._narrowed(lines), Preview)

    async def read_back(self, lines: Sequence[Line]) -> dict[str, Value]:
        """What each field holds now, by key; empty if that cannot be told. Raises only `Outage`."""
        if not (self.kind.reads_back and lines):
            return {}
        try:
            return {line.key: line.before for line in (await self.preview(lines)).lines}
        except Refusal:
            return {}

    async def write(self, lines: Sequence[Line], key: str) -> Written:
        """After `Outage`, the write may or may not have happened."""
        approved = operation_of(self.kind.apply).input.model_validate(
            {"change": self.change.id, "request": self._narrowed(lines), "lines": lines}
        )
        return await self._call(self.kind.apply, approved, Written, key)

    def _narrowed(self, lines: Sequence[Line]) -> BaseModel:
        request: BaseModel = self.kind.narrow(self._request, lines) if self.kind.narrow else self._request
        return request

    async def _call(
        self, method: Any, request: BaseModel, answer: type[Answer], key: str | None = None
    ) -> Answer:
        change = self.change
        caller = ShopCaller(shop=change.shop, actor=change.asker, idempotency_key=key, settings=self._shop)

        async def call() -> Answer:
            bound = getattr(self._capability, operation_of(method).method)
            return answer.model_validate(await bound(caller, request))

        try:
            return await guarded(call(), now() + self.timeout)
        except Refusal as refusal:
            if is_unanswered(refusal):
                raise Outage("the shop's system gave no clear answer") from None
            raise
