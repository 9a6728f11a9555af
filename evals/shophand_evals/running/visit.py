"""One trial's dealings with its shop: turns, decisions and backend reads, all over the topics."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from shophand.backend.client import BackendClient
from shophand.backend.contract import OPERATIONS, Caller, In, Method, Out
from shophand.changes.change import Change
from shophand.changes.client import ApprovalClient
from shophand.changes.decisions import Decision, sign
from shophand.changes.ledger import CHANGES
from shophand.clock import new_id, now
from shophand.errors import Refusal
from shophand.events.audit import AUDIT, Audited
from shophand.events.conversation import EVENTS, TURNS, MessageSent, Page, TurnEnded, TurnEvent
from shophand.events.tools import TOOL_REQUESTS, OperationRequested
from shophand.identity import Actor
from shophand_evals.reports.results import Halt
from shophand_evals.running.host import Services
from shophand_evals.running.players import Player, Switchboard
from shophand_evals.running.shops import UI
from shophand_evals.transcript import PastTurn, read_turns

APPROVER = Actor(id="eval-approver", role="staff", permissions=("*",))
_PATIENCE = 90
"""Seconds, for anything but a turn."""


class Exchange:
    """What all the visits to one set of services share."""

    def __init__(self, services: Services, board: Switchboard) -> None:
        runtime = services.runtime
        self.services = services
        self.board = board
        self.backend = BackendClient(runtime.bus, services.routes)
        self.approval = ApprovalClient(runtime.bus, runtime.settings.approval)
        self.endings: defaultdict[str, asyncio.Queue[TurnEnded]] = defaultdict(asyncio.Queue)
        self.memory_costs: defaultdict[str, asyncio.Queue[Decimal]] = defaultdict(asyncio.Queue)
        runtime.bus.listen(EVENTS, self._hear)
        runtime.bus.listen(AUDIT, self._count)

    def _hear(self, event: TurnEvent) -> None:
        if isinstance(event, TurnEnded):
            self.endings[event.conversation].put_nowait(event)

    def _count(self, event: Audited) -> None:
        for entry in event.entries:
            if entry.details.get("purpose") == "memory":
                self.memory_costs[event.shop].put_nowait(entry.cost or Decimal(0))


@dataclass(frozen=True)
class Answered:
    turn: str
    seconds: float
    memory_cost: Decimal


@dataclass
class Visit:
    """Methods raise `Halt`, `Refusal` or `TimeoutError`."""

    exchange: Exchange
    shop: str
    actor: Actor
    locale: str = "en"
    conversation: str = field(default_factory=new_id)

    def __post_init__(self) -> None:
        self.runtime = self.exchange.services.runtime

    @property
    def today(self) -> date:
        return now().astimezone(self.runtime.settings.shops[self.shop].timezone).date()

    async def say(self, player: Player, page: Page | None = None) -> Answered:
        """Returns once the turn has ended and memory has learned from it."""
        settings, exchange = self.runtime.settings, self.exchange
        who = {"shop": self.shop, "conversation": self.conversation, "actor": self.actor}
        sent = MessageSent.model_validate(who | {"locale": self.locale, "text": player.message, "page": page})
        exchange.memory_costs.pop(self.shop, None)
        async with exchange.board.connected(player):
            began = time.monotonic()
            async with asyncio.timeout(settings.agent.turn_timeout + _PATIENCE):
                await self.runtime.bus.publish(TURNS, sent)
                while (ended := await exchange.endings[self.conversation].get()).turn != sent.id:
                    pass
            seconds, cost = time.monotonic() - began, Decimal(0)
            if ended.outcome == "answered" and settings.memory.is_on_for(self.shop, self.actor):
                async with asyncio.timeout(_PATIENCE):
                    cost = await exchange.memory_costs[self.shop].get()
                learned = (self.shop, self.actor.person, self.conversation, sent.id)
                await _until(lambda: exchange.services.has_learned(*learned))
        if player.trouble:
            raise player.trouble
        return Answered(sent.id, seconds, cost)

    async def turns(self) -> list[PastTurn]:
        return await read_turns(self.runtime.store, self.shop, self.conversation)

    async def changes(self) -> list[Change]:
        """Everyone's, oldest first, once none is being written."""
        found: list[Change] = []

        async def settled() -> bool:
            stored = await self.runtime.store.of(CHANGES, self.shop).find({}, sort=[("position", 1)])
            found[:] = map(Change.model_validate, stored)
            return all(change.status != "applying" for change in found)

        await _until(settled)
        return found

    async def decide(self, verdict: str) -> None:
        """On this conversation's newest change: a shopper decides their own, and an approver the staff's."""
        own = [change for change in await self.changes() if change.conversation == self.conversation]
        if not own:
            raise Halt("error", f"decide: the turn staged no change to {verdict}.")
        decision = Decision(
            shop=self.shop,
            change=own[-1].id,
            digest=own[-1].digest,
            verdict="reject" if verdict == "reject" else "approve",
            by=self.actor if self.actor.role == "shopper" else APPROVER,
            apply=verdict == "apply",
        )
        change = await self.exchange.approval.ask(sign(decision, UI, self.runtime.settings.approval.keys[UI]))
        if change.status not in ("pending", "approved", "scheduled"):
            async with asyncio.timeout(_PATIENCE):  # Its outcome is reported in a turn of its own.
                await self.exchange.endings[self.conversation].get()

    async def call(self, method: Method[In, Out], request: In) -> Out:
        caller = Caller(shop=self.shop, actor=self.actor, idempotency_key=new_id())
        return await self.exchange.backend.call(
            method, caller, request, conversation=self.conversation, timeout=_PATIENCE
        )

    async def read(self, name: str, arguments: dict[str, Any], actor: Actor) -> Any:
        """Any read of the backend contract, as JSON."""
        operation = OPERATIONS.get(name)
        adapter = operation and self.exchange.services.routes[self.shop].get(operation.capability)
        if not (operation and adapter and operation.effect == "read"):
            raise Halt("error", f"reads: this shop has no read named {name}.")
        event = OperationRequested(
            shop=self.shop, conversation=self.conversation, actor=actor, operation=name, input=arguments
        )
        try:
            return await self.runtime.bus.request(TOOL_REQUESTS.named(adapter=adapter), event, _PATIENCE)
        except Refusal as refusal:
            if refusal.code == "invalid_input":
                raise
            return {"refused": refusal.code}


async def _until(holds: Callable[[], Awaitable[bool]]) -> None:
    async with asyncio.timeout(_PATIENCE):
        while not await holds():  # noqa: ASYNC110 - The store announces nothing.
            await asyncio.sleep(0.03)
