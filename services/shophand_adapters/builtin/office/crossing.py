"""Sums where two dimensions cross, such as products within a category. MongoDB reads the orders for these."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pymongo.errors import ExecutionTimeout

from shophand.backend.analytics import Period
from shophand.errors import Refusal
from shophand.store import Document
from shophand_adapters.builtin.office.sums import SalesBook, Sums
from shophand_adapters.builtin.orders import ORDERS
from shophand_adapters.builtin.tallies import PER_ORDER

MAX_SECONDS = 10


@dataclass(frozen=True)
class Crossing:
    """The lines of one period that are in every one of some segments."""

    period: Period
    days: Sequence[Document]
    rows: Sequence[Document]

    def covers(self, part: Period) -> bool:
        return self.period.first <= part.first and part.last <= self.period.last

    def total(self, part: Period, value: str) -> Sums:
        """Of a part of the period, filed under `value`."""
        first, last = part.first.isoformat(), part.last.isoformat()
        return _sums(day | {"_id": value} for day in self.days if first <= day["_id"] <= last)

    def by_value(self) -> Sums:
        return _sums(self.rows)


async def cross(
    book: SalesBook, period: Period, where: Mapping[str, str], by: str | None, measures: Collection[str]
) -> Crossing:
    """Raises `Refusal` if it takes too long."""
    if book.seller:
        where = {**where, "seller": book.seller}
    wanted = {
        "book": book.orders.name,
        "day": {"$gte": period.first.isoformat(), "$lte": period.last.isoformat()},
        "sales": {"$elemMatch": dict(where)},
        "lines.unit_price.currency": book.shelf.currency,
    }
    within = {"$and": [{"$eq": [f"$$this.{name}", {"$literal": value}]} for name, value in where.items()]}
    lines = {"$project": {"day": True, "sales": {"$filter": {"input": "$sales", "cond": within}}}}
    of_order = {name: {"$max" if name in PER_ORDER else "$sum": f"$sales.{name}"} for name in measures}
    by_day = {"$group": {"_id": "$day", **{name: {"$sum": it} for name, it in of_order.items()}}}
    by_value: list[Document] = [
        {"$unwind": "$sales"},
        {"$group": {"_id": {"order": "$_id", "value": f"$sales.{by}"}, **of_order}},
        {"$group": {"_id": "$_id.value", **{name: {"$sum": f"${name}"} for name in measures}}},
    ]
    orders = book.shelf.store.of(ORDERS, book.shelf.shop)
    try:
        facets = {"$facet": {"days": [by_day], **({"rows": by_value} if by else {})}}
        (found,) = await orders.aggregate(wanted, lines, facets, maxTimeMS=MAX_SECONDS * 1000)
    except ExecutionTimeout:
        raise Refusal(
            "too_many_orders",
            f"Combining two dimensions over so many orders takes more than {MAX_SECONDS} seconds. "
            "Ask for a shorter period, or for one dimension at a time.",
        ) from None
    return Crossing(period, found["days"], found.get("rows", []))


def _sums(groups: Iterable[Document]) -> Sums:
    sums: Sums = defaultdict(Counter)
    for group in groups:
        for measure, amount in group.items():
            if measure != "_id" and amount:
                sums[measure][group["_id"]] += amount
    return sums
