"""Running sums of the orders, so that a sales question costs the same however many orders there are.

There is a document for each day and each month, for the whole shop and for each seller. It holds
`dimension.measure.value`, such as `channel.revenue.email`. Products have documents of their own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import lru_cache
from zlib import crc32

from shophand.store import Document, Store, Table
from shophand_adapters.builtin.order import Order, OrderLine

TALLIES = Table("shop_tallies")

TOTAL = "total"
"""The dimension with one value, `total`, which every line has."""
EVER = "ever"
"""The bucket of all time. It has no products, and says which values the other dimensions have had."""
BY_PRODUCT = ("product", "variant")
_MONTH_SHARDS = 8
"""A month's products are spread over several documents, to stay far below MongoDB's size limit."""

Measures = dict[str, int]
"""Counts, and money in minor units. `costed` is the revenue of the lines whose `cost` is known."""


def segments(order: Order, line: OrderLine) -> dict[str, str]:
    """The value of each dimension for one line. An empty one is "none"."""
    return {
        TOTAL: TOTAL,
        "channel": order.channel,
        "campaign": order.campaign_id or "",
        "country": order.address.country,
        "department": (line.category or "").partition(">")[0].strip(),
        "category": line.category or "",
        "brand": line.brand or "",
        "seller": line.seller or "",
        "product": line.product_id,
        "variant": line.variant_id,
    }


def measure(order: Order, lines: Sequence[OrderLine]) -> dict[tuple[str, str], Measures]:
    """What some of an order's lines add to each value of each dimension. The order counts once in each."""
    found: dict[tuple[str, str], Measures] = {}
    for line in lines:
        if order.status == "cancelled":
            found |= {segment: {"cancelled": 1} for segment in segments(order, line).items()}
            continue
        revenue = line.unit_price.minor * line.quantity
        added = {"revenue": revenue, "units": line.quantity}
        if line.refunded:
            added["refunds"] = line.refunded.minor
        if line.cost:
            added |= {"cost": line.cost.minor * line.quantity, "costed": revenue}
        for segment in segments(order, line).items():
            sums = found.setdefault(segment, {"orders": 1})
            for name, amount in added.items():
                sums[name] = sums.get(name, 0) + amount
    return found


@lru_cache(maxsize=50_000)
def field_name(value: str) -> str:
    """A value as part of a field's path. `urllib.parse.unquote` reads it back, after the first character."""
    return "_" + value.replace("%", "%25").replace(".", "%2E").replace("\0", "%00")


def buckets(first: date, last: date) -> Iterator[str]:
    """The fewest days and months that make up a period, both ends included."""
    day = first
    while day <= last:
        next_month = (day.replace(day=28) + timedelta(days=4)).replace(day=1)
        if day.day == 1 and next_month - timedelta(days=1) <= last:
            yield day.isoformat()[:7]
            day = next_month
        else:
            yield day.isoformat()
            day += timedelta(days=1)


def pages(bucket: str, dimension: str, value: str | None = None) -> list[str]:
    """The documents of a bucket that hold one value of a dimension, or all of its values."""
    if dimension not in BY_PRODUCT:
        return [bucket]
    shards = _MONTH_SHARDS if len(bucket) == len("2000-01") else 1
    return [f"{bucket}#{n}" for n in (range(shards) if value is None else [crc32(value.encode()) % shards])]


def scope_key(shop: str, book: str, currency: str, seller: str | None) -> str:
    """With a page, the `_id` of a document."""
    return f"{shop}/{book}/{currency}/{seller or ''}/"


class Tally:
    """What adding and removing some orders does to the sums."""

    def __init__(self, added: Iterable[Order] = (), removed: Iterable[Order] = ()) -> None:
        self._sums: defaultdict[tuple[str, str | None, str], Counter[str]] = defaultdict(Counter)
        for sign, orders in ((1, added), (-1, removed)):
            for order in orders:
                self._count(order, None, order.lines, sign)
                for seller in {line.seller for line in order.lines if line.seller}:
                    self._count(order, seller, [line for line in order.lines if line.seller == seller], sign)

    def _count(self, order: Order, seller: str | None, lines: Sequence[OrderLine], sign: int) -> None:
        day, currency = order.day.isoformat(), order.currency
        for (dimension, value), measures in measure(order, lines).items():
            # Only stock cover asks about variants.
            kept = {"units": measures.get("units", 0)} if dimension == "variant" else measures
            paths = [(f"{dimension}.{name}.{field_name(value)}", sign * n) for name, n in kept.items()]
            for bucket in (day, day[:7]) if dimension in BY_PRODUCT else (day, day[:7], EVER):
                sums = self._sums[currency, seller, pages(bucket, dimension, value)[0]]
                for path, amount in paths:
                    sums[path] = sums.get(path, 0) + amount

    async def write(self, store: Store, shop: str, book: str) -> None:
        """Call it in the transaction that writes the orders."""
        updates: list[tuple[Document, Document]] = []
        for (currency, seller, page), sums in self._sums.items():
            if moved := {path: amount for path, amount in sums.items() if amount}:
                updates.append(({"_id": scope_key(shop, book, currency, seller) + page}, {"$inc": moved}))
        await store.of(TALLIES, shop).update_each(updates, upsert=True)
