"""Loads and stores conversations, and keeps the live ones parsed."""

import asyncio
import sys
from dataclasses import dataclass
from datetime import timedelta

from cachetools import LRUCache, TTLCache

from shophand.clock import derived_id, now
from shophand.conversations import CONVERSATIONS, STEPS, Conversation, Step, may_use
from shophand.events.conversation import TURNS, MessageSent, TurnRequest
from shophand.fencing import clean
from shophand.store import Filter, Store, Table, expiry, index
from shophand_agent.appending import Appender, Fenced, Log
from shophand_agent.transcript import Transcript

TURNED_AWAY = Table("turns_turned_away", [index("shop", "conversation"), expiry()])
"""Digests of the turns that ended as `busy`. They cannot join the conversation's log, which a turn is writing."""

_BYTES_AROUND_A_RECORD, _BYTES_AROUND_AN_ENTRY = 10_000, 100
_CACHE_SECONDS = 600
_AT_ONCE = 50


@dataclass
class Record:
    head: Conversation
    transcript: Transcript
    log: Log


def _size(record: Record) -> int:
    entries = record.transcript.entries
    return _BYTES_AROUND_A_RECORD + sum(sys.getsizeof(it.blocks) + _BYTES_AROUND_AN_ENTRY for it in entries)


def _digest(request: TurnRequest) -> str:
    return derived_id(request.shop, request.conversation, request.id, request.actor.person)


class Records:
    def __init__(self, store: Store, appender: Appender, cache_bytes: int) -> None:
        self._store = store
        self._appender = appender
        self._idle: TTLCache[tuple[str, str], Record] = TTLCache(
            cache_bytes, _CACHE_SECONDS, getsizeof=lambda record: min(_size(record), cache_bytes)
        )
        self._turned_away: LRUCache[str, bool] = LRUCache(100_000)

    async def turn_away(self, request: TurnRequest) -> None:
        """Make sure that a turn does not run when it is delivered again."""
        self._turned_away[digest := _digest(request)] = True
        kept = {
            "conversation": derived_id(request.shop, request.conversation),
            "expires_at": now() + TURNS.retention,
        }
        await self._store.of(TURNED_AWAY, request.shop).update_one(
            {"_id": digest}, {"$set": kept}, upsert=True
        )

    def was_turned_away(self, request: TurnRequest) -> bool:
        """Ask after `take`, which learns what other processes turned away."""
        return _digest(request) in self._turned_away

    async def take(self, request: TurnRequest) -> Record | None:
        """The request's conversation, begun if it is new; None if it is someone else's.

        It may be out of date, in which case the first write raises `Fenced`.
        """
        record = self._idle.pop((request.shop, request.conversation), None) or await self._load(request)
        if not may_use(request.actor, record.head):
            return None
        signed_in = record.head.person != request.actor.person
        if signed_in or now() - record.head.active_at > timedelta(minutes=1):
            changes = {"person": request.actor.person, "active_at": now()}
            unchanged = {"id": request.conversation, "person": record.head.person}
            heads = self._store.of(CONVERSATIONS, request.shop)
            if not await heads.update_one(unchanged, {"$set": changes}):
                raise Fenced("the conversation has a new owner, or is gone")
            record.head = record.head.model_copy(update=changes)
        return record

    def put_back(self, shop: str, record: Record) -> None:
        """Keep a record whose changes are all stored."""
        self._idle[shop, record.head.id] = record

    async def delete(self, shop: str, where: Filter) -> None:
        """Delete conversations whole. Their heads go last, so a crash leaves nothing that cannot be found."""
        heads = self._store.of(CONVERSATIONS, shop)
        while ids := [head["id"] for head in await heads.find(where, projection=["id"], limit=_AT_ONCE)]:
            for conversation in ids:
                self._idle.pop((shop, conversation), None)
            await self._store.of(STEPS, shop).delete({"conversation": {"$in": ids}})
            await heads.delete({"id": {"$in": ids}})

    async def expire(self, days: int) -> None:
        old = {"active_at": {"$lt": now() - timedelta(days=days)}}
        for shop in await self._store.across_shops(CONVERSATIONS).distinct("shop", old):
            await self.delete(shop, old)

    async def _load(self, request: TurnRequest) -> Record:
        steps = self._store.of(STEPS, request.shop)
        where = {"conversation": request.conversation}
        began = now()
        title = " ".join(clean(request.text, 80).split()) if isinstance(request, MessageSent) else ""
        actor = request.actor
        new = {
            "person": actor.person,
            "role": actor.role,
            "title": title,
            "started_at": began,
            "active_at": began,
        }
        stored, turned_away = await asyncio.gather(
            self._store.of(CONVERSATIONS, request.shop).update_and_get(
                {"id": request.conversation}, {"$setOnInsert": new}, upsert=True
            ),
            self._store.of(TURNED_AWAY, request.shop).find(
                {"conversation": derived_id(request.shop, request.conversation)}, projection=["_id"]
            ),
        )
        self._turned_away.update((it["_id"], True) for it in turned_away)
        head = Conversation.model_validate(stored)
        found = []
        if head.started_at != began and (
            last := await steps.find_one(where, sort=[("n", -1)], projection=["base"])
        ):
            found = await steps.find(where | {"n": {"$gte": last.get("base", 0)}}, sort=[("n", 1)])
        log = self._appender.log(request.shop)
        return Record(
            head, Transcript(request.conversation, [Step.stored(it) for it in found], log.write), log
        )
