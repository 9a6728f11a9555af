"""Reading the sums of sales: from the tallies, or, where two dimensions cross, from the orders."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import unquote

from shophand.backend.analytics import Period
from shophand.backend.contract import Caller
from shophand.backend.listings import SALES_DAYS
from shophand.clock import now
from shophand.errors import Refusal
from shophand.store import Document
from shophand_adapters.builtin import tallies
from shophand_adapters.builtin.order import Order
from shophand_adapters.builtin.orders import ORDERS, OrderBook, book_name
from shophand_adapters.builtin.shelf import Shelf
from shophand_adapters.calls import settings_of

MAX_CROSSED_ORDERS = 2000
_ORDER_FIELDS = {
    "channel": "channel",
    "campaign": "campaign_id",
    "country": "address.country",
    "category": "lines.category",
    "brand": "lines.brand",
    "seller": "lines.seller",
    "product": "lines.product_id",
}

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

    async def matching(self, period: Period, where: Mapping[str, str]) -> list[Order]:
        """Orders that may have a line in these segments. Refuses past `MAX_CROSSED_ORDERS`."""
        wanted: Document = {_ORDER_FIELDS[name]: v for name, v in where.items() if name in _ORDER_FIELDS}
        wanted["day"] = {"$gte": period.first.isoformat(), "$lte": period.last.isoformat()}
        if "department" in where:
            start = where["department"]
            wanted.setdefault("lines.category", {"$gte": start, "$lt": start + "\U0010ffff"})
        if self.seller:
            wanted["lines.seller"] = self.seller
        if await self.orders.count(wanted, limit=MAX_CROSSED_ORDERS + 1) > MAX_CROSSED_ORDERS:
            raise Refusal(
                "too_many_orders",
                f"Two dimensions can be combined over at most {MAX_CROSSED_ORDERS:,} orders. "
                "Ask for a shorter period, or for one dimension at a time.",
            )
        return [order for order in await self.orders.find(wanted) if order.currency == self.shelf.currency]

    def crossed(
        self, orders: Sequence[Order], period: Period, dimension: str, where: Mapping[str, str]
    ) -> Sums:
        sums: Sums = defaultdict(Counter)
        wanted = (dict(where) | ({"seller": self.seller} if self.seller else {})).items()
        for order in orders:
            if period.first <= order.day <= period.last:
                lines = [line for line in order.lines if wanted <= tallies.segments(order, line).items()]
                for (_, value), measures in tallies.measure(order, lines, [dimension]).items():
                    for measure, amount in measures.items():
                        sums[measure][value] += amount
        return sums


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
