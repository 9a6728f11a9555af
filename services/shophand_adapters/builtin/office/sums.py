"""Reading the sums of sales from the tallies."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import unquote

from shophand.backend.analytics import Period
from shophand.backend.contract import Caller
from shophand.backend.listings import SALES_DAYS
from shophand.clock import now
from shophand.store import Document
from shophand_adapters.builtin import tallies
from shophand_adapters.builtin.orders import ORDERS, OrderBook, book_name
from shophand_adapters.builtin.shelf import Shelf
from shophand_adapters.calls import settings_of

Sums = defaultdict[str, Counter[str]]
"""For each measure, its sum for each value of one dimension."""


def today(caller: Caller) -> date:
    return now().astimezone(settings_of(caller).timezone).date()


@dataclass(frozen=True)
class SalesBook:
    """The sales of the whole shop, or of one seller's lines."""

    shelf: Shelf
    seller: str | None

    @property
    def orders(self) -> OrderBook:
        return OrderBook(self.shelf.store, self.shelf.shop, book_name(demo=self.shelf.demo))

    async def since(self) -> date | None:
        """The day of the shop's first order."""
        first = await self.shelf.store.of(ORDERS, self.shelf.shop).find_one(
            {"book": self.orders.name}, projection={"day": True, "_id": False}, sort=[("day", 1)]
        )
        return date.fromisoformat(first["day"]) if first else None

    async def ever(self, dimension: str, measures: Collection[str]) -> Sums:
        return (await self._read([[tallies.EVER]], dimension, measures, None))[0]

    async def tallied(
        self, periods: Sequence[Period], dimension: str, measures: Collection[str], only: Sequence[str] | None
    ) -> list[Sums]:
        """For each period, the sums of every value of a dimension, or `only` of some."""
        spans = [list(tallies.buckets(period.first, period.last)) for period in periods]
        return await self._read(spans, dimension, measures, only)

    async def recent_units(self, day: date) -> Counter[str] | None:
        """By variant, for the `SALES_DAYS` before this one. Null if the shop has no orders at all."""
        if await self.since() is None:
            return None
        period = Period(first=day - timedelta(days=SALES_DAYS), last=day - timedelta(days=1))
        return (await self.tallied([period], "variant", ["units"], None))[0]["units"]

    async def _read(
        self, spans: list[list[str]], dimension: str, measures: Collection[str], only: Sequence[str] | None
    ) -> list[Sums]:
        scope = tallies.scope_key(self.shelf.shop, self.orders.name, self.shelf.currency, self.seller)
        values: Sequence[str | None] = [None] if only is None else only
        keys = [
            {scope + page for bucket in span for v in values for page in tallies.pages(bucket, dimension, v)}
            for span in spans
        ]
        ends = ["" if value is None else f".{tallies.field_name(value)}" for value in values]
        found = await self.shelf.store.of(tallies.TALLIES, self.shelf.shop).find(
            {"_id": {"$in": list(set().union(*keys))}},
            projection=[f"{dimension}.{measure}{end}" for measure in measures for end in ends],
            batch_size=10_000,
        )
        pages = {page["_id"]: page.get(dimension, {}) for page in found}
        return [_added([pages[key] for key in span if key in pages]) for span in keys]


def _added(pages: Sequence[Document]) -> Sums:
    stored: dict[str, dict[str, int]] = {}
    for page in pages:
        for measure, amounts in page.items():
            so_far = stored.setdefault(measure, {})
            for field, amount in amounts.items():
                so_far[field] = so_far.get(field, 0) + amount
    return defaultdict(
        Counter,
        {
            measure: Counter({unquote(field[1:]): amount for field, amount in amounts.items() if amount})
            for measure, amounts in stored.items()
        },
    )
