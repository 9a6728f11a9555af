"""What erasure leaves of a change to a person's order or account: the amounts, and none of the words."""

import asyncio
from typing import Any, TypeVar

from shophand.backend.changes import Line, LineResult
from shophand.changes.change import Change
from shophand.changes.ledger import CHANGES
from shophand.erasure.tombstones import alias
from shophand.store import Filter, Store

Row = TypeVar("Row", Line, LineResult)

ERASED = "(erased)"
_POLL_SECONDS = 0.5


def without_details(row: Row, shop: str, person: str, blank: str = ERASED) -> Row:
    """Any text may be an address or a name. Money, counts and the order that it was about stay."""
    is_their_account = row.target == f"customer:{person.partition(':')[2]}"
    target = f"customer:{alias(shop, person)}" if is_their_account else row.target
    texts = [
        name for name in ("before", "after", "current", "message") if isinstance(getattr(row, name, 0), str)
    ]
    changes: dict[str, object] = {"target": target, "label": target, **dict.fromkeys(texts, blank)}
    if isinstance(row, Line):
        changes["facts"] = row.facts.model_copy(update={"other": {}})
    return row.model_copy(update=changes)


def without_the_customers_words(change: Change, customer: str, blank: str = ERASED) -> dict[str, Any]:
    """New values for every field that may quote the customer. A problem does, as in "It is now 5 Elm Row"."""
    return {
        "note": None,
        "reason": "",
        "request": {},
        "problem": change.problem and change.problem.model_copy(update={"message": blank}),
        "lines": [without_details(line, change.shop, customer, blank) for line in change.lines],
        "results": [without_details(result, change.shop, customer, blank) for result in change.results],
    }


async def until_written(store: Store, shop: str, changes: Filter) -> None:
    """A change that has passed the gate runs to its end first, however long that takes."""
    applying = {**changes, "status": "applying"}
    while await store.of(CHANGES, shop).find_one(applying, projection=["_id"]):  # noqa: ASYNC110 - in another process
        await asyncio.sleep(_POLL_SECONDS)
