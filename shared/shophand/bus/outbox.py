"""A state change and the events that announce it never part: the record holds them until they are sent."""

from datetime import timedelta

from shophand.bus.base import Bus
from shophand.bus.message import Message, encode
from shophand.clock import new_id, now
from shophand.events.base import E, Topic
from shophand.store import Document, Filter, Store, Table, index

OUTBOX_INDEX = index("outbox.at", sparse=True)
"""Add it to a table that has an outbox."""


class Outbox:
    """Put `letter`s into a document's `outbox` array in the write that changes it, then `send` the document.

    Run `sweep` now and then, for what a dead process left behind. An event can go out twice, with one id.
    """

    def __init__(self, store: Store, bus: Bus, table: Table) -> None:
        self._documents = store.across_shops(table)
        self._bus = bus

    def letter(self, topic: Topic[E], event: E) -> Document:
        message = encode(topic, event, self._bus.source)
        return {
            "id": new_id(),
            "at": now(),
            "topic": message.topic,
            "key": message.key,
            "value": message.value,
            "headers": dict(message.headers),
            "journalled": topic.journalled,
        }

    async def send(self, document: Filter) -> None:
        """Publish a stored document's letters in order, then take them out of it."""
        if letters := document.get("outbox"):
            for letter in letters:
                message = Message(letter["topic"], letter["key"], letter["value"], letter["headers"])
                await self._bus.send(message, journalled=letter["journalled"])
            sent = {"id": {"$in": [letter["id"] for letter in letters]}}
            await self._documents.update_one({"_id": document["_id"]}, {"$pull": {"outbox": sent}})

    async def sweep(self, older_than: float = 5) -> None:
        overdue = {"outbox.at": {"$lte": now() - timedelta(seconds=older_than)}}
        async for document in self._documents.scan(overdue, projection=["outbox"]):
            await self.send(document)
