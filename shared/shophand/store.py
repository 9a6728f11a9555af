"""MongoDB: the only module that imports Motor, and the one place where queries are scoped to a shop."""

from __future__ import annotations

import asyncio
import atexit
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from motor.motor_asyncio import (
    AsyncIOMotorClient,
    AsyncIOMotorClientSession,
    AsyncIOMotorCollection,
    AsyncIOMotorDatabase,
)
from pymongo import IndexModel, ReturnDocument, UpdateOne, WriteConcern
from pymongo.errors import (
    BulkWriteError,
    ConfigurationError,
    ConnectionFailure,
    DuplicateKeyError,
    OperationFailure,
    PyMongoError,
)
from pymongo.synchronous import monitor

from shophand.errors import SetupError
from shophand.settings import MongoSettings

FORMAT_VERSION = 1
_RETRY_SECONDS = 120
_WINDING_UP_SECONDS = 1
_DUPLICATE_KEY = 11000

# A cursor that a restart lost; a shutdown or a new primary during a write that MongoDB does not label as
# retryable, such as one to many documents; and a command whose session was ended.
_INTERRUPTED = frozenset({43, 91, 189, 11600, 11601, 11602})

Document = dict[str, Any]
Filter = Mapping[str, Any]
Update = Mapping[str, Any] | Sequence[Mapping[str, Any]]
T = TypeVar("T")

# PyMongo would hold up every command's exit by half a second, for threads of a closed client to wake and end.
atexit.unregister(vars(monitor).get("_shutdown_resources", print))


@dataclass(frozen=True)
class Table:
    """A collection and its indexes. One service writes it, and prepares it on start."""

    name: str
    indexes: Sequence[IndexModel] = ()
    durable: bool = True
    """Off, a write waits for neither disk nor replicas, and MongoDB's own crash may lose the last moment's."""


def index(*fields: str, **options: Any) -> IndexModel:
    """An index on these fields; a leading minus sorts downwards."""
    return IndexModel([(f.lstrip("-"), -1 if f.startswith("-") else 1) for f in fields], **options)


def expiry(field: str = "expires_at") -> IndexModel:
    """MongoDB removes a document within about a minute of the time in this field."""
    return index(field, expireAfterSeconds=0)


def is_outage(error: BaseException) -> bool:
    """Whether the same call can succeed later, once MongoDB is back or has a new primary."""
    if isinstance(error, OperationFailure) and error.code in _INTERRUPTED:
        return True
    if isinstance(error, BulkWriteError) and error.details["writeConcernErrors"]:
        return True
    return isinstance(error, ConnectionFailure) or (
        isinstance(error, PyMongoError)
        and (
            error.timeout
            or error.has_error_label("RetryableWriteError")
            or error.has_error_label("TransientTransactionError")
            or error.has_error_label("UnknownTransactionCommitResult")
        )
    )


def duplicates_in(error: BulkWriteError) -> list[int]:
    """The positions of the writes that a unique index refused. Raises the error if anything else went wrong."""
    faults = error.details["writeErrors"]
    if error.details["writeConcernErrors"] or any(fault["code"] != _DUPLICATE_KEY for fault in faults):
        raise error
    return [fault["index"] for fault in faults]


class Scoped:
    """One shop's documents in one collection. Every filter and every new document gets its `shop` here.

    Methods take PyMongo's keyword options and raise its errors, such as `DuplicateKeyError`.
    """

    def __init__(
        self,
        collection: AsyncIOMotorCollection[Document],
        scope: Filter,
        session: AsyncIOMotorClientSession | None,
    ) -> None:
        self._collection = collection
        self._scope = scope
        self._session = session

    def _scoped(self, fields: Filter) -> Document:
        return {**fields, **self._scope}

    async def find_one(self, where: Filter, **options: Any) -> Document | None:
        return await self._collection.find_one(self._scoped(where), session=self._session, **options)

    async def find(self, where: Filter, **options: Any) -> list[Document]:
        return await self._collection.find(self._scoped(where), session=self._session, **options).to_list()

    def scan(self, where: Filter, **options: Any) -> AsyncIterator[Document]:
        """Like `find`, without holding every document in memory."""
        return self._collection.find(self._scoped(where), session=self._session, **options)

    async def count(self, where: Filter, **options: Any) -> int:
        return await self._collection.count_documents(self._scoped(where), session=self._session, **options)

    async def distinct(self, field: str, where: Filter) -> list[Any]:
        return await self._collection.distinct(field, self._scoped(where), session=self._session)

    async def aggregate(self, where: Filter, *stages: Filter, **options: Any) -> list[Document]:
        pipeline = [{"$match": self._scoped(where)}, *stages]
        return await self._collection.aggregate(pipeline, session=self._session, **options).to_list()

    async def insert(self, *documents: Filter, ordered: bool = True) -> None:
        """Unless `ordered`, every document is tried, and any failure is a `BulkWriteError`."""
        scoped = [self._scoped(document) for document in documents]
        if len(scoped) == 1 and ordered:
            await self._collection.insert_one(scoped[0], session=self._session)
        elif scoped:
            await self._collection.insert_many(scoped, ordered=ordered, session=self._session)

    async def update_one(self, where: Filter, update: Update, **options: Any) -> bool:
        """Returns whether a document matched or was upserted."""
        result = await self._updating(self._collection.update_one, where, update, **options)
        return bool(result.matched_count or result.did_upsert)

    async def update_many(self, where: Filter, update: Update, **options: Any) -> int:
        result = await self._collection.update_many(
            self._scoped(where), update, session=self._session, **options
        )
        return result.matched_count

    async def update_each(self, updates: Sequence[tuple[Filter, Update]], *, upsert: bool = False) -> int:
        """Many single updates in one round trip, in no order. Returns how many matched or were upserted."""
        if not updates:
            return 0
        writes = [UpdateOne(self._scoped(where), update, upsert=upsert) for where, update in updates]
        result = await self._collection.bulk_write(writes, ordered=False, session=self._session)
        return result.matched_count + result.upserted_count

    async def update_and_get(self, where: Filter, update: Update, **options: Any) -> Document | None:
        """Update one document atomically and return it as it now is."""
        write = self._collection.find_one_and_update
        return await self._updating(write, where, update, return_document=ReturnDocument.AFTER, **options)

    async def _updating(
        self, write: Callable[..., Awaitable[T]], where: Filter, update: Update, **options: Any
    ) -> T:
        """MongoDB repeats an upsert by id that lost a race, but not once the filter also names the shop."""
        try:
            return await write(self._scoped(where), update, session=self._session, **options)
        except DuplicateKeyError:
            if self._session or where.keys() != {"_id"}:
                raise
            return await write(self._scoped(where), update, **options)

    async def delete(self, where: Filter) -> int:
        return (await self._collection.delete_many(self._scoped(where), session=self._session)).deleted_count


class Store:
    def __init__(
        self, database: AsyncIOMotorDatabase[Document], session: AsyncIOMotorClientSession | None = None
    ) -> None:
        self._database = database
        self._session = session
        self._collections: dict[str, AsyncIOMotorCollection[Document]] = {}

    def of(self, table: Table, shop: str) -> Scoped:
        return Scoped(self._collection(table), {"shop": shop}, self._session)

    def across_shops(self, table: Table) -> Scoped:
        """For sweeps and recovery only. Never use it to answer a request."""
        return Scoped(self._collection(table), {}, self._session)

    async def prepare(self, *tables: Table) -> None:
        """Create these collections and their indexes, where they are missing."""
        for table in tables:
            await self._collection(table).create_indexes([*table.indexes] or [index("_id")])

    async def transaction(self, work: Callable[[Store], Awaitable[T]]) -> T:
        """Run `work` atomically on the store that it is given. After a conflict it runs again."""
        # Motor's `with_transaction` never retries a failed commit, and retries a conflict with no pause.
        deadline, pause = time.monotonic() + _RETRY_SECONDS, 0.002
        session = await self._database.client.start_session()
        try:
            while True:
                try:
                    async with session.start_transaction():
                        return await _to_its_end(work(Store(self._database, session)))
                except PyMongoError as error:
                    if not error.has_error_label("TransientTransactionError") or time.monotonic() > deadline:
                        raise
                await asyncio.sleep(random.uniform(0, pause))
                pause = min(pause * 2, 0.1)
        finally:
            # `async with` would end it on the loop's thread, which after a cancelled commit waits for MongoDB.
            await session.end_session()

    async def idle_transactions(self) -> list[Document]:
        """Open transactions of this deployment and MongoDB user that are running no command."""
        ours = {
            "type": "idleSession",
            "appName": _app_name(self._database.name),
            "transaction": {"$exists": True},
        }
        stages: list[Document] = [{"$currentOp": {"idleSessions": True, "localOps": True}}, {"$match": ours}]
        return await self._database.client.admin.aggregate(stages).to_list()

    async def abort_transaction(self, idle: Document) -> None:
        await self._database.client.admin.command("killSessions", [{"id": idle["lsid"]["id"]}])

    async def command(self, name: str, value: Any = 1, **options: Any) -> Document:
        answer: Document = await self._database.command(name, value, **options)
        return answer

    def _collection(self, table: Table) -> AsyncIOMotorCollection[Document]:
        if table.name not in self._collections:
            concern = None if table.durable else WriteConcern(w=1)
            self._collections[table.name] = self._database.get_collection(table.name, write_concern=concern)
        return self._collections[table.name]


@asynccontextmanager
async def open_store(settings: MongoSettings) -> AsyncIterator[Store]:
    """Connect, and refuse a database that a newer release has written."""
    if settings.url is None:
        raise SetupError("Set mongodb.url (SHOPHAND_MONGODB__URL) to a MongoDB replica set.")
    try:
        client: AsyncIOMotorClient[Document] = AsyncIOMotorClient(
            settings.url.get_secret_value(),
            tz_aware=True,
            w="majority",
            readPreference="primary",  # Whatever the URL says: fences and limits must not read the past.
            appname=_app_name(settings.database),
            serverSelectionTimeoutMS=int(settings.timeout * 1000),
        )
    except (ConfigurationError, ValueError) as error:
        raise SetupError(f"mongodb.url is not usable: {error}") from error
    try:
        database = client[settings.database]
        await _check_format(database)
        yield Store(database)
    finally:
        client.close()


async def _to_its_end(work: Awaitable[T]) -> T:
    """Cancelled, it first lets the work wind up.

    Motor cannot stop a command that a thread has begun. If the transaction were aborted under it, the command
    would run by itself, and stay.
    """
    working = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(working)
    except asyncio.CancelledError:
        with suppress(Exception):
            await asyncio.wait_for(working, _WINDING_UP_SECONDS)
        raise


def _app_name(database: str) -> str:
    return f"shophand.{database}"


async def _check_format(database: AsyncIOMotorDatabase[Document]) -> None:
    try:
        stamp = await database["format"].find_one_and_update(
            {"_id": "format"},
            {"$setOnInsert": {"version": FORMAT_VERSION}},
            upsert=True,
            return_document=ReturnDocument.AFTER,
        )
    except (ConnectionFailure, DuplicateKeyError, OperationFailure) as error:
        reason = str(error).split(", Timeout:")[0].split(" (configured")[0]
        raise SetupError(f"Cannot use MongoDB ({reason}). Check mongodb.url.") from error
    if stamp["version"] != FORMAT_VERSION:
        raise SetupError(
            f"Database {database.name!r} is in format {stamp['version']}, and this release reads format "
            f"{FORMAT_VERSION}. Upgrade Shophand."
        )
