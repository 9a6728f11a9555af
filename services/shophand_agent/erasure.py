"""Erases a person's conversations: the stored ones, those that a process holds, and turns on their way."""

import asyncio

from shophand.conversations import CONVERSATIONS, STEPS, Conversations, Ending, may_use
from shophand.erasure import Erasure, join
from shophand.erasure.tombstones import alias, aliased
from shophand.events.conversation import (
    ButtonPressed,
    CancelRequested,
    MessageSent,
    StaffActed,
    TurnRequest,
)
from shophand.events.erasure import ERASED, PersonErased
from shophand.identity import Actor
from shophand.runtime import Runtime
from shophand.store import Store
from shophand_agent.agent import Agent
from shophand_agent.counterpart import STAFF
from shophand_agent.records import Record, Records
from shophand_agent.screen import end_untaken


class ErasableRecords(Records):
    erasure: Erasure | None = None

    def put_back(self, shop: str, record: Record) -> None:
        """After an order, another process may delete the person's conversations at any moment."""
        if not (self.erasure and self.erasure.has_heard_of(shop, record.head.person)):
            super().put_back(shop, record)

    def evict(self, shop: str, people: list[str]) -> None:
        for key, record in list(self._idle.items()):
            if key[0] == shop and record.head.person in people:
                self._idle.pop(key, None)

    async def purge(self, shop: str, conversation: str) -> None:
        """Also steps that were stored after their conversation was deleted."""
        self._idle.pop((shop, conversation), None)
        await self._store.of(STEPS, shop).delete({"conversation": conversation})
        await self.delete(shop, {"id": conversation})


class Eraser:
    """Stands between the bus and the agent. Call `join` before the runtime starts."""

    _erasure: Erasure

    def __init__(self, runtime: Runtime, agent: Agent, records: ErasableRecords) -> None:
        self._runtime = runtime
        self._agent = agent
        self._records = records
        self._running: dict[asyncio.Event, TurnRequest] = {}

    async def join(self) -> None:
        self._erasure = self._records.erasure = await join(self._runtime, "agent", self._erase)
        self._runtime.bus.listen(ERASED, self._hear)

    async def handle(self, request: TurnRequest) -> None:
        over = asyncio.Event()
        self._running[over] = request
        try:
            if await self._is_from_before(request):
                await end_untaken(self._runtime.bus, request, Ending(outcome="cancelled"))
            else:
                await self._agent.handle(request)
            await self._take_back(request)
        finally:
            del self._running[over]
            over.set()

    async def _is_from_before(self, request: TurnRequest) -> bool:
        shop, person = request.shop, request.actor.person
        if not isinstance(request, MessageSent | ButtonPressed) and await self._erasure.erased_until(
            shop, person
        ):
            # News of a change or a reply from staff must not begin an erased conversation again.
            return await Conversations(self._runtime.store, shop).get(request.conversation) is None
        return await self._erasure.forbids(shop, person, request.time)

    async def _take_back(self, request: TurnRequest) -> None:
        """Delete what an erased turn stored, now or before a crash, but no conversation begun afresh."""
        until = await self._erasure.erased_until(request.shop, request.actor.person)
        if until is None:
            return
        stored = Conversations(self._runtime.store, request.shop)
        if head := await stored.get(request.conversation):
            if request.time > until or not may_use(request.actor, head):
                return
            turns = await stored.turns(request.conversation)
            if turns and request.id not in [turn.id for turn in turns]:
                return
        await self._records.purge(request.shop, request.conversation)

    def _hear(self, order: PersonErased) -> None:
        self._records.evict(order.shop, order.people)
        for request in self._turns_of(order.shop, order.people).values():
            if request.time <= order.time:
                self._stop(request)

    async def _erase(self, shop: str, person: str) -> None:
        running = self._turns_of(shop, [person])
        for request in running.values():
            self._stop(request)
        for over in running:
            await over.wait()
        await self._records.delete(shop, {"person": person})
        if person.startswith("staff:"):
            await _unname_in_handoffs(self._runtime.store, shop, person)

    def _turns_of(self, shop: str, people: list[str]) -> dict[asyncio.Event, TurnRequest]:
        return {
            over: it for over, it in self._running.items() if it.shop == shop and it.actor.person in people
        }

    def _stop(self, turn: TurnRequest) -> None:
        cancel = CancelRequested(
            shop=turn.shop, conversation=turn.conversation, actor=turn.actor, turn=turn.id
        )
        self._agent.hear(cancel)


async def _unname_in_handoffs(store: Store, shop: str, person: str) -> None:
    """What staff wrote to a shopper is part of that shopper's conversation. It stays, under an alias."""
    steps, renamed = store.of(STEPS, shop), aliased(shop, person)
    async for step in steps.scan({"staff": person}, projection=["claim"]):
        acted = StaffActed.model_validate_json(step["claim"])
        within = {"conversation": acted.conversation}
        await steps.update_many(within | {f"notes.{STAFF}": person}, {"$set": {f"notes.{STAFF}": renamed}})
        await steps.update_many(
            within | {"audit.details.staff": person},
            {"$set": {"audit.$[theirs].details.staff": renamed}},
            array_filters=[{"theirs.details.staff": person}],
        )
        held = {"id": acted.conversation, "handoff.staff": person}
        await store.of(CONVERSATIONS, shop).update_one(held, {"$set": {"handoff.staff": renamed}})
        acted.staff = Actor(id=alias(shop, person), role="staff", permissions=acted.staff.permissions)
        claim = acted.model_dump_json(exclude_none=True)
        await steps.update_one({"_id": step["_id"]}, {"$set": {"claim": claim, "staff": renamed}})
