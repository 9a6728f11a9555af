"""Reading the ledger of changes. Only the approval service writes it."""

from collections.abc import Sequence
from typing import get_args

from shophand.bus.outbox import OUTBOX_INDEX
from shophand.changes.change import BRIEF_LINES, Change, Status
from shophand.changes.kind import all_kinds
from shophand.changes.views import seen_by
from shophand.errors import Refusal
from shophand.events.base import Payload
from shophand.identity import Actor
from shophand.settings.approval import ApprovalSettings
from shophand.store import Document, Store, Table, index


def _where_set(field: str) -> Document:
    return {"partialFilterExpression": {field: {"$exists": True}}}


CHANGES = Table(
    "changes",
    [
        index("shop", "kind", "-position"),
        index("shop", "kind", "status", "-position"),
        index("shop", "person", "status", "-position"),
        index("shop", "seller", "status", "-position", **_where_set("seller")),
        index("shop", "customer", **_where_set("customer")),
        index("shop", "touches", **_where_set("touches")),
        index("shop", "undoing", unique=True, **_where_set("undoing")),
        index("due_at", sparse=True),
        OUTBOX_INDEX,
    ],
)

_WHOLE = {"outbox": 0, "touches": 0}
_BRIEF = {**_WHOLE, "request": 0, "lines": {"$slice": BRIEF_LINES}, "results": {"$slice": BRIEF_LINES}}


class ChangePage(Payload):
    changes: list[Change]
    """Brief copies, newest first."""
    next: str | None = None
    """Pass it as `after` for the next page."""


def not_found() -> Refusal:
    return Refusal("not_found", "There is no such change.")


class Ledger:
    def __init__(self, store: Store, settings: ApprovalSettings) -> None:
        self._store = store
        self._settings = settings

    async def record(self, shop: str, change: str, *, brief: bool = False) -> Change | None:
        """For services. To answer a person, use `get`."""
        found = await self._store.of(CHANGES, shop).find_one(
            {"_id": change}, projection=_BRIEF if brief else _WHOLE
        )
        return Change.model_validate(found) if found else None

    async def get(self, shop: str, actor: Actor, change: str, *, brief: bool = False) -> Change:
        """Raises `not_found`, also for a change that this person may not see. Show it through `seen_by`."""
        found = await self.record(shop, change, brief=brief)
        if found is None or not self.shows(found, actor):
            raise not_found()
        return found

    def shows(self, change: Change, actor: Actor) -> bool:
        """Shoppers see their own changes. Staff see the kinds that they may ask for or approve."""
        if actor.role == "shopper":
            return change.asker.person == actor.person
        own_seller = actor.seller is None or actor.seller == change.asker.seller
        return own_seller and change.kind in self._kinds_for(change.shop, actor)

    async def page(
        self,
        shop: str,
        actor: Actor,
        *,
        statuses: Sequence[Status] = (),
        kind: str | None = None,
        own: bool = False,
        after: str | None = None,
        limit: int = 25,
    ) -> ChangePage:
        """The changes that `shows` lets this person see, as `seen_by` them."""
        kinds = list(all_kinds()) if actor.role == "shopper" else self._kinds_for(shop, actor)
        where: Document = {"kind": {"$in": [name for name in kinds if kind in (None, name)]}}
        if actor.role == "staff" and actor.seller is not None:
            where["seller"] = actor.seller
        if own or actor.role == "shopper":
            where["person"] = actor.person
        # Naming every status lets MongoDB merge an index's sorted runs, where it would otherwise sort.
        if statuses or where.keys() & {"person", "seller"}:
            where["status"] = {"$in": list(statuses or get_args(Status))}
        if after:
            where["position"] = {"$lt": after}
        found = await self._store.of(CHANGES, shop).find(
            where, projection=_BRIEF, sort=[("position", -1)], limit=limit + 1
        )
        return ChangePage(
            changes=[seen_by(Change.model_validate(document), actor) for document in found[:limit]],
            next=found[limit - 1]["position"] if len(found) > limit else None,
        )

    def _kinds_for(self, shop: str, actor: Actor) -> list[str]:
        rules = self._settings.rules_of(shop)
        return [
            kind.name
            for kind in all_kinds().values()
            if kind.may_be_asked_by(actor) or actor.may(kind.approver_under(rules))
        ]
