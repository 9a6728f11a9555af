"""Erases a person from the ledger. Amounts, targets, times and digests stay, under an alias."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from shophand.changes.change import WAITING, Change
from shophand.changes.decisions import verify
from shophand.changes.ledger import CHANGES
from shophand.erasure import Erasure, join
from shophand.erasure.changes import ERASED, until_written, without_the_customers_words
from shophand.erasure.tombstones import alias, aliased
from shophand.errors import Refusal
from shophand.events.changes import AnyChangeRequest, DecisionMade, NewChangeRequest
from shophand.events.tools import Problem
from shophand.identity import Actor
from shophand.runtime import Runtime
from shophand.store import Document
from shophand_approval.desk import Desk
from shophand_approval.records import Overtaken, until_current

Handler = Callable[[AnyChangeRequest | DecisionMade], Awaitable[None]]

_WITHDRAWN = Problem(code="erased", message="The person who asked, or whom it was about, was erased.")


class Eraser:
    """Call `join` before the runtime starts."""

    _erasure: Erasure

    def __init__(self, runtime: Runtime, desk: Desk) -> None:
        self._runtime = runtime
        self._desk = desk

    async def join(self) -> None:
        self._erasure = await join(self._runtime, "approval", self._erase)

    def guarding(self, handle: Handler) -> Handler:
        """What a person asked for or decided before their erasure is not done after it."""

        async def guarded(event: AnyChangeRequest | DecisionMade) -> None:
            if (origin := self._origin(event)) is None:
                return await handle(event)
            shop, change, (person, time) = event.shop, event.change, origin
            if not await self._erasure.guard(
                shop,
                person,
                time,
                lambda: handle(event),
                lambda: self._erase_from(shop, person, change),
            ):
                self._desk.bus.reply(event, Refusal("erased", "This person's data is being erased."))
            return None

        return guarded

    def _origin(self, event: AnyChangeRequest | DecisionMade) -> tuple[str, datetime] | None:
        """The person whom it would write into the ledger, and when they acted."""
        if isinstance(event, DecisionMade):
            with suppress(Refusal):  # Its handler refuses it too, and says why.
                decision, _ = verify(event, self._desk.settings.keys_for(event.shop))
                return decision.by.person, decision.at
        return (event.actor.person, event.time) if isinstance(event, NewChangeRequest) else None

    async def _erase(self, shop: str, person: str) -> None:
        role, _, name = person.partition(":")
        theirs: list[Document] = [{"person": person}, {"customer": person}]
        if role == "staff":
            theirs += [{"approvals.by.id": name}, {"closed_by.id": name}]
        changes = self._desk.store.of(CHANGES, shop)
        # Those that are being written come last, so that the others are withdrawn without waiting for them.
        found = await changes.find({"$or": theirs}, projection=["status"])
        for change in sorted(found, key=lambda it: it["status"] == "applying"):
            await self._erase_from(shop, person, change["_id"])

    async def _erase_from(self, shop: str, person: str, change_id: str) -> None:
        store, records = self._desk.store, self._desk.records
        changes, where = store.of(CHANGES, shop), {"_id": change_id}

        async def attempt() -> None:
            await until_written(store, shop, where)
            change = await self._desk.ledger.record(shop, change_id)
            if change is None:
                return
            if change.status == "applying":
                raise Overtaken
            fields = _without(change, person)
            if change.status in WAITING and fields.keys() & {"asker", "customer"}:
                fields |= {"problem": _WITHDRAWN}
                change = await records.move(change, "rejected", report=False, **fields)
            elif change.status in WAITING and fields:
                # Left in under an alias, their approval could be joined by a second one of their own.
                fields["approvals"] = [it for it in change.approvals if it.by.person != person]
                status = change.status if change.model_copy(update=fields).has_approvals else "pending"
                change = await records.move(change, status, **fields)
            await records.outbox.send(await changes.find_one(where, projection=["outbox"]) or {})
            change = change.model_copy(update=fields)
            stored = change.model_dump(mode="json", include=set(fields)) | {"person": change.asker.person}
            update = {"$set": stored, "$inc": {"revision": 1 if fields else 0}}
            if (
                "customer" in fields
            ):  # Those of an unknown outcome are still there, and may name their account.
                update["$unset"] = {"touches": ""}
            if not await changes.update_one(where | {"revision": change.revision}, update):
                raise Overtaken

        await until_current(attempt)


def _without(change: Change, person: str) -> dict[str, Any]:
    """The fields that have to change, with their new values."""
    shop, fields = change.shop, dict[str, Any]()

    def renamed(actor: Actor) -> Actor:
        kept = actor.model_dump(include={"role", "guest", "permissions", "seller"})
        return Actor(id=alias(shop, person), **kept) if actor.person == person else actor

    closed_it = change.closed_by is not None and change.closed_by.person == person
    if change.asker.person == person:
        fields |= {"asker": renamed(change.asker), "reason": "", "conversation": None}
    if any(approval.by.person == person for approval in change.approvals):
        fields["approvals"] = [it.model_copy(update={"by": renamed(it.by)}) for it in change.approvals]
    if change.closed_by and closed_it:
        fields["closed_by"] = renamed(change.closed_by)
    if change.problem and closed_it:
        fields["problem"] = Problem(code=change.problem.code, message=ERASED)
    if change.customer == person:
        fields |= without_the_customers_words(change, person)
        fields |= {"customer": aliased(shop, person), "title": change.kind}
    return fields
