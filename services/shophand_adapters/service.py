"""Answers `tools.requests.<adapter>` from a shop's own systems."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError

from shophand.backend.client import Routes
from shophand.backend.contract import OPERATIONS, Caller, Capability, Operation
from shophand.bus.subscription import Subscription
from shophand.clock import now
from shophand.errors import Poison, Refusal, explain
from shophand.events.tools import TOOL_REQUESTS, OperationRequested
from shophand.runtime import Runtime
from shophand_adapters import changes
from shophand_adapters.backends import layers, open_backend, routes
from shophand_adapters.calls import ShopCaller, guarded, seconds_until
from shophand_adapters.erasure import Eraser
from shophand_adapters.journal import JOURNAL, Journal
from shophand_adapters.writes import DirectWrite
from shophand_adapters.writes.plain import PlainWrite

LONGEST_CALL = 60.0
"""Seconds, for a request with no deadline or a later one."""
REPLY_MARGIN = 0.1
"""The share of the asker's time that is kept for telling them that the backend is too slow."""
MAX_WAITING_WRITES = 50
MAX_KEY_LENGTH = 512
SWEEP_SECONDS = 5


async def start(runtime: Runtime, adapters: Sequence[str] | None = None) -> None:
    """Serve these adapters; by default, all that some shop uses. Raises `SetupError`."""
    routing = routes(runtime.settings)
    if adapters is None:
        adapters = [name for shop in runtime.settings.shops.values() for name in shop.adapters]
    await runtime.store.prepare(JOURNAL)
    for name in dict.fromkeys(adapters):
        backend = await open_backend(runtime, name)
        await changes.start(runtime, name, backend)
        eraser = Eraser(runtime, name)
        await eraser.join()
        Adapter(runtime, name, backend, routing).subscribe(eraser)


class Adapter:
    def __init__(
        self, runtime: Runtime, name: str, backend: Mapping[str, Capability], routing: Routes
    ) -> None:
        self._runtime = runtime
        self._name = name
        self._backend = backend
        self._routes = routing
        self._journal = Journal(runtime, name, self._writes())

    def subscribe(self, eraser: Eraser | None = None) -> None:
        self._runtime.bus.subscribe(
            Subscription(
                TOOL_REQUESTS.named(adapter=self._name),
                f"adapters.{self._name}",
                eraser.guarding(self._handle) if eraser else self._handle,
                in_order=lambda event: event.operation in self._journal.writes,
                max_in_flight=self._runtime.settings.adapters[self._name].max_in_flight,
                max_waiting=MAX_WAITING_WRITES,
                turn_away=self._turn_away,
            )
        )
        self._runtime.every(SWEEP_SECONDS, self._journal.sweep)

    def _writes(self) -> list[DirectWrite[Any]]:
        layered = [layer for layer in layers() if layer.over.capability in self._backend]
        unlayered = self._backend.keys() - {layer.over.capability for layer in layered}
        writes = [write for layer in layered for write in layer.writes(self._backend[layer.over.capability])]
        return writes + [
            PlainWrite(operation, partial(self._call, operation))
            for operation in OPERATIONS.values()
            if operation.effect == "write" and operation.capability in unlayered
        ]

    async def _handle(self, event: OperationRequested) -> None:
        left = min(seconds_until(event.deadline), LONGEST_CALL) if event.deadline else LONGEST_CALL
        if left <= 0:
            return
        try:
            await self._answer(event, now() + timedelta(seconds=left * (1 - REPLY_MARGIN)))
        except Refusal as refusal:
            self._reply(event, refusal)

    async def _answer(self, event: OperationRequested, deadline: datetime) -> None:
        operation = self._admit(event)
        try:
            request = operation.input.model_validate(event.input)
        except ValidationError as error:
            raise Refusal("invalid_input", f"Bad input for {operation.name}: {explain(error)}") from None
        caller = ShopCaller(
            shop=event.shop, actor=event.actor, settings=self._runtime.settings.shops[event.shop]
        )
        if operation.effect == "read":
            self._reply(event, await guarded(self._call(operation, caller, request), deadline))
        else:
            async with self._journal.run(event, caller, request, deadline) as answer:
                self._reply(event, answer)

    def _admit(self, event: OperationRequested) -> Operation:
        shop = self._runtime.settings.shops.get(event.shop)
        if shop is None or self._name not in shop.adapters:
            raise Refusal("unknown_shop", f"Adapter {self._name!r} does not serve the shop {event.shop!r}.")
        operation = OPERATIONS.get(event.operation)
        if operation is None:
            raise Refusal("unknown_operation", f"There is no operation {event.operation[:80]!r}.")
        if operation.effect == "change":
            raise Refusal("needs_approval", f"{operation.name} runs only as an approved change. Stage one.")
        if self._routes[event.shop].get(operation.capability) != self._name:
            raise Refusal(
                "unsupported", f"Adapter {self._name!r} does not offer {operation.capability} here."
            )
        if operation.effect == "write":
            if operation.name not in self._journal.writes:
                over = [
                    layer.offers.capability
                    for layer in layers()
                    if layer.over.capability == operation.capability
                ]
                raise Refusal("forbidden", f"{operation.name} is reached only through {', '.join(over)}.")
            if not 0 < len(event.idempotency_key or "") <= MAX_KEY_LENGTH:
                raise Refusal(
                    "invalid_input",
                    f"idempotency_key: a write needs one, of 1 to {MAX_KEY_LENGTH} characters",
                )
        return operation

    async def _call(self, operation: Operation, caller: Caller, request: BaseModel) -> BaseModel:
        result = await getattr(self._backend[operation.capability], operation.method)(caller, request)
        return operation.output.model_validate(result)

    async def _turn_away(self, event: OperationRequested) -> None:
        self._reply(
            event, Refusal("busy", f"{MAX_WAITING_WRITES} edits of this conversation are waiting already.")
        )

    def _reply(self, event: OperationRequested, answer: BaseModel | Refusal) -> None:
        try:
            self._runtime.bus.reply(event, answer)
        except Poison:
            self._runtime.bus.reply(
                event, Refusal("too_large", "The answer is too large to send. Ask for less.")
            )
