"""Every state that the built-in shop passes through, read from MongoDB's own log of writes."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from pymongo import AsyncMongoClient
from pymongo.asynchronous.change_stream import AsyncDatabaseChangeStream
from pymongo.errors import ConnectionFailure

from shophand.settings import Settings

Json = dict[str, Any]
Stream = AsyncDatabaseChangeStream[Json]

_END = "checker_end"
_OF_DOCUMENTS = {"$in": ["insert", "update", "replace", "delete"]}


@dataclass(frozen=True)
class Write:
    collection: str
    before: Json
    """Empty for a new document."""
    after: Json
    """Empty for a deleted one."""
    at: datetime
    commit: object
    """The same for all the writes of one transaction."""


@dataclass
class History:
    start: dict[str, dict[Any, Json]] = field(default_factory=lambda: defaultdict(dict))
    """Documents by collection and id."""
    end: dict[str, dict[Any, Json]] = field(default_factory=lambda: defaultdict(dict))
    writes: list[Write] = field(default_factory=list)
    """In the order of their commits."""

    def to(self, collection: str) -> Iterator[Write]:
        return (write for write in self.writes if write.collection == collection)

    def versions(self, collection: str) -> Iterator[Json]:
        """Every document as it was at the start, and after each write."""
        yield from self.start[collection].values()
        yield from (write.after for write in self.to(collection) if write.after)

    def add(self, change: Json) -> None:
        collection, key = change["ns"]["coll"], change["documentKey"]["_id"]
        before, after = self.end[collection].pop(key, {}), change.get("fullDocument") or {}
        if after:
            self.end[collection][key] = after
        elif change["operationType"] != "delete":
            raise LookupError(f"{collection} did not exist when the run began, so its updates are not kept")
        in_transaction = "txnNumber" in change
        commit = (bytes(change["lsid"]["id"]), change["txnNumber"]) if in_transaction else len(self.writes)
        self.writes.append(Write(collection, before, after, change["wallTime"], commit))


@asynccontextmanager
async def watching(settings: Settings) -> AsyncIterator[History]:
    """Enter while the shop is idle. Afterwards the history is complete, even if MongoDB restarted meanwhile."""
    assert settings.mongodb.url
    prefixes = ("shop", *settings.shops[settings.default_shop].packs)
    watched = {"$regex": f"^(({'|'.join(prefixes)})_|facts$)"}
    client: AsyncMongoClient[Json] = AsyncMongoClient(settings.mongodb.url.get_secret_value(), tz_aware=True)
    async with client:
        database, history = client[settings.mongodb.database], History()
        for name in await database.list_collection_names(filter={"name": watched}):
            await database.command("collMod", name, changeStreamPreAndPostImages={"enabled": True})
            history.start[name] = {document["_id"]: document async for document in database[name].find()}
            history.end[name] = dict(history.start[name])
        wanted = {"operationType": _OF_DOCUMENTS, "$or": [{"ns.coll": watched}, {"ns.coll": _END}]}
        reopen = partial(database.watch, [{"$match": wanted}], full_document="whenAvailable")
        following = asyncio.create_task(_follow(await reopen(), reopen, history))
        try:
            yield history
            await database[_END].insert_one({})
            await following
        finally:
            following.cancel()


async def _follow(stream: Stream, reopen: Callable[..., Awaitable[Stream]], history: History) -> None:
    while True:
        try:
            if not stream.alive:
                stream = await reopen(resume_after=stream.resume_token)
            async with stream:
                async for change in stream:
                    if change["ns"]["coll"] == _END:
                        return
                    history.add(change)
        except ConnectionFailure:
            await asyncio.sleep(0.5)
