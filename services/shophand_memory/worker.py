"""Learns from finished turns. Those of one person that wait together share a model call."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from shophand import metrics
from shophand.clock import derived_id
from shophand.erasure import Erasure
from shophand.errors import Poison, Refusal
from shophand.events.audit import AUDIT, Audited, AuditEntry
from shophand.events.conversation import TurnFinished
from shophand.runtime import Runtime
from shophand_memory import proposals
from shophand_memory.extractor import Extractor
from shophand_memory.storage import Snapshot, Storage

MAX_BATCH = 6


@dataclass
class _Queue:
    waiting: list[tuple[TurnFinished, asyncio.Future[Exception | None]]] = field(default_factory=list)
    task: asyncio.Task[None] | None = None


class Worker:
    def __init__(self, runtime: Runtime, extractor: Extractor, storage: Storage, erasure: Erasure) -> None:
        self._runtime = runtime
        self._extractor = extractor
        self._storage = storage
        self._erasure = erasure
        self._queues: dict[tuple[str, str], _Queue] = {}

    async def handle(self, turn: TurnFinished) -> None:
        """Returns once the turn's changes are stored. If it is cancelled, the work goes on until `close`."""
        settings = self._runtime.settings
        if turn.shop not in settings.shops or not settings.memory.is_on_for(turn.shop, turn.actor):
            return
        owner = (turn.shop, turn.actor.person)
        queue, outcome = self._queues.setdefault(owner, _Queue()), asyncio.get_running_loop().create_future()
        queue.waiting.append((turn, outcome))
        queue.task = queue.task or asyncio.create_task(self._work_through(owner, queue))
        if error := await asyncio.shield(outcome):
            raise error

    async def close(self, seconds: float) -> None:
        """Give extractions that have been paid for this long to be stored."""
        if tasks := [queue.task for queue in self._queues.values() if queue.task]:
            await asyncio.wait(tasks, timeout=seconds)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _work_through(self, owner: tuple[str, str], queue: _Queue) -> None:
        alone = 0
        try:
            while queue.waiting:
                queue.waiting.sort(key=lambda entry: entry[0].time)
                batch, alone = queue.waiting[: 1 if alone else MAX_BATCH], max(alone - 1, 0)
                failure = None
                try:
                    await self._learn(*owner, [turn for turn, _ in batch])
                except Exception as error:
                    if isinstance(error, Poison) and len(batch) > 1:  # Find out which turn it is.
                        alone = len(batch)
                        continue
                    failure = error
                del queue.waiting[: len(batch)]
                for _, outcome in batch:
                    outcome.set_result(failure)
        finally:
            del self._queues[owner]

    async def _learn(self, shop: str, person: str, batch: Sequence[TurnFinished]) -> None:
        by_mark = {derived_id(turn.conversation, turn.turn): turn for turn in batch}
        seen = await self._storage.look(shop, person, by_mark)
        fresh = {
            mark: turn
            for mark, turn in by_mark.items()
            if _is_due(seen, mark, turn) and not await self._erasure.forbids(shop, person, turn.time)
        }
        if not fresh:
            return
        try:
            proposed = await self._extractor.propose(list(fresh.values()), seen.book.facts.values())
        except Refusal as capped:  # Waiting for midnight, one person's turns would hold up everyone's.
            skipped = AuditEntry(kind="memory", name="extract", outcome=capped.code)
            await self._runtime.bus.publish(AUDIT, Audited(shop=shop, entries=[skipped]))
            return
        if not proposed:  # As for most turns.
            await self._storage.mark_handled(shop, person, fresh)
            return

        def take(snapshot: Snapshot) -> list[str]:
            outcomes = []
            for number, (mark, turn) in enumerate(fresh.items(), 1):
                if _is_due(snapshot, mark, turn):
                    outcomes += proposals.take(
                        snapshot.book, turn, [it for it in proposed if it.turn == number]
                    )
                    snapshot.finished.add(mark)
            return outcomes

        if outcomes := Counter(await self._storage.write(shop, person, fresh, take)):
            metrics.MEMORY_FACTS.labels("kept").inc(outcomes["ok"])
            metrics.MEMORY_FACTS.labels("dropped").inc(outcomes.total() - outcomes["ok"])
            entries = [
                AuditEntry(kind="memory", name="extract", outcome=outcome, details={"facts": count})
                for outcome, count in outcomes.items()
            ]
            await self._runtime.bus.publish(AUDIT, Audited(shop=shop, entries=entries))


def _is_due(snapshot: Snapshot, mark: str, turn: TurnFinished) -> bool:
    return snapshot.is_new(mark, turn.time) and snapshot.may_learn(turn.time)
