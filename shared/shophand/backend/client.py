"""Calls a backend operation over the bus."""

from collections.abc import Mapping
from typing import cast

from shophand.backend.contract import Caller, In, Method, Out, operation_of
from shophand.bus import Bus
from shophand.errors import Refusal
from shophand.events.tools import TOOL_REQUESTS, OperationRequested

Routes = Mapping[str, Mapping[str, str]]
"""For each shop and capability, the adapter that answers."""


class BackendClient:
    def __init__(self, bus: Bus, routes: Routes) -> None:
        self._bus = bus
        self._routes = routes
        adapters = {adapter for shop in routes.values() for adapter in shop.values()}
        self._topics = {adapter: TOOL_REQUESTS.named(adapter=adapter) for adapter in adapters}
        bus.expect_replies()

    def capabilities(self, shop: str) -> frozenset[str]:
        return frozenset(self._routes.get(shop, ()))

    async def call(
        self, method: Method[In, Out], caller: Caller, request: In, *, conversation: str, timeout: float
    ) -> Out:
        """Raises the backend's `Refusal`, or `TimeoutError`, after which a write may still happen."""
        operation = operation_of(method)
        adapter = self._routes.get(caller.shop, {}).get(operation.capability)
        if adapter is None:
            raise Refusal("unsupported", f"This shop's systems do not offer {operation.capability}.")
        event = OperationRequested(
            shop=caller.shop,
            conversation=conversation,
            actor=caller.actor,
            operation=operation.name,
            input=request.model_dump(mode="json"),
            idempotency_key=caller.idempotency_key,
        )
        result = await self._bus.request(self._topics[adapter], event, timeout)
        return cast(Out, operation.output.model_validate(result))
