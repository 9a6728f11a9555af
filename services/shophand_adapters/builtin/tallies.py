"""Running sums of the orders, so that a sales question costs the same however many orders there are.

There is a document for each day and each month, for the whole shop and for each seller. It holds
`dimension.measure.value`, such as `channel.revenue.email`. Products have documents of their own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import lru_cache
from zlib import crc32

from shophand.store import Document, Store, Table
from shophand_adapters.builtin.order import Order, OrderLine

TALLIES = Table("shop_tallies")

DIMENSIONS = ("channel", "campaign", "country", "department", "category", "brand", "seller", "product")
TOTAL = "total"
"""The dimension with one value, `total`, which every line has."""
EVER = "ever"
"""The bucket of all time. It has no products, and says which values the other dimensions have had."""
PER_ORDER = ("orders", "cancelled")
BY_PRODUCT = ("product", "variant")
_MONTH_SHARDS = 8
"""A month's products are spread over several documents, to stay far below MongoDB's size limit."""

Measures = dict[str, int]
"""Counts, and money in minor units. `costed` is the revenue of the lines whose `cost` is known."""
_Page = dict[str, dict[str, dict[str, int]]]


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


def measures(order: Order, line: OrderLine) -> Measures:
    """What one line adds. Those in `PER_ORDER` count once for all the lines of an order in one segment."""
    if order.status == "cancelled":
        return {"cancelled": 1}
    revenue = line.unit_price.minor * line.quantity
    added = {"orders": 1, "revenue": revenue, "units": line.quantity}
    if line.refunded:
        added["refunds"] = line.refunded.minor
    if line.cost:
        added |= {"cost": line.cost.minor * line.quantity, "costed": revenue}
    return added


def _by_segment(order: Order, lines: Sequence[OrderLine]) -> dict[tuple[str, str], Measures]:
    found: dict[tuple[str, str], Measures] = {}
    for line in lines:
        added = measures(order, line)
        for segment in segments(order, line).items():
            if earlier := found.get(segment):
                found[segment] = earlier | {
                    name: n + earlier.get(name, 0) for name, n in added.items() if name not in PER_ORDER
                }
            else:
                found[segment] = added
    return found


@lru_cache(maxsize=50_000)
def field_name(value: str) -> str:
    """A value as part of a field's path. `urllib.parse.unquote` reads it back, after the first character."""
    return "_" + value.replace("%", "%25").replace(".", "%2E").replace("\0", "%00")


def month_after(day: date) -> date:
    return (day.replace(day=28) + timedelta(days=4)).replace(day=1)


def buckets(first: date, last: date) -> Iterator[str]:
    """The fewest days and months that make up a period, both ends included."""
    day = first
    while day <= last:
        next_month = month_after(day)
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
        # Orders are summed by day first, since a day is in the same month for all of them.
        days: defaultdict[tuple[str, str | None, date, str, str], Measures] = defaultdict(dict)
        for sign, orders in ((1, added), (-1, removed)):
            for order in orders:
                for seller in {None, *(line.seller or None for line in order.lines)}:
                    lines = [line for line in order.lines if seller in (None, line.seller)]
                    for (dimension, value), amounts in _by_segment(order, lines).items():
                        sums = days[order.currency, seller, order.day, dimension, value]
                        for name, amount in amounts.items():
                            sums[name] = sums.get(name, 0) + sign * amount

        self._pages: defaultdict[tuple[str, str | None, str], _Page] = defaultdict(dict)
        for (currency, seller, day, dimension, value), amounts in days.items():
            text, field = day.isoformat(), field_name(value)
            # Only stock cover asks about variants.
            moved = [(k, n) for k, n in amounts.items() if n and (dimension != "variant" or k == "units")]
            if not moved:
                continue
            for bucket in (text, text[:7]) if dimension in BY_PRODUCT else (text, text[:7], EVER):
                page = self._pages[currency, seller, pages(bucket, dimension, value)[0]]
                held = page.setdefault(dimension, {})
                for name, amount in moved:
                    sums = held.setdefault(name, {})
                    sums[field] = sums.get(field, 0) + amount

    async def write(self, store: Store, shop: str, book: str) -> None:
        """Call it in the transaction that writes the orders."""
        stored = store.of(TALLIES, shop)
        new = {
            scope_key(shop, book, currency, seller) + name: page
            for (currency, seller, name), page in self._pages.items()
        }
        existing = await stored.find({"_id": {"$in": list(new)}}, projection={"_id": True})
        await stored.update_each([(key, {"$inc": _paths(new.pop(key["_id"]))}) for key in existing])
        await stored.insert(*({"_id": key, **page} for key, page in new.items()))


def _paths(page: _Page) -> Document:
    return {
        f"{dimension}.{name}.{field}": amount
        for dimension, held in page.items()
        for name, amounts in held.items()
        for field, amount in amounts.items()
    }
