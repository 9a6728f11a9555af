"""Every order line, stored by column, for the sales questions that cross dimensions.

A day's lines are in a few blocks. A block has a packed array for each measure, and for each dimension the
values that occur and an array of positions in them. A question reads only its own columns. Nothing is ever
removed: when an order changes, its old lines are entered again with their measures negated.
"""

import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence

import orjson

from shophand.clock import new_id
from shophand.store import Document, Store, Table, index
from shophand_adapters.builtin.order import Order
from shophand_adapters.builtin.tallies import DIMENSIONS, measures, segments

SOLD_LINES = Table("shop_sold_lines", [index("shop", "book", "currency", "day")])

BLOCK = 4000
"""A block takes no further order once it has this many lines."""
PACKING = {
    "order": "H",
    **dict.fromkeys(DIMENSIONS, "H"),
    **dict.fromkeys(("orders", "cancelled"), "b"),
    **dict.fromkeys(("revenue", "units", "refunds", "cost", "costed"), "q"),
}
"""Each column's type, as `struct` names it, little-endian. The lines of one entry have the same `order`."""

_Entry = list[Document]


async def enter(
    store: Store, shop: str, book: str, added: Iterable[Order], removed: Iterable[Order] = ()
) -> None:
    """Call it in the transaction that writes the orders."""
    days: defaultdict[tuple[str, str], list[_Entry]] = defaultdict(list)
    for order in added:
        days[order.currency, order.day.isoformat()].append(_entry(order, 1))
    for order in removed:
        entries = days[order.currency, order.day.isoformat()]
        if (unchanged := _entry(order, 1)) in entries:
            entries.remove(unchanged)
        else:
            entries.append(_entry(order, -1))
    if not any(days.values()):
        return

    stored = store.of(SOLD_LINES, shop)
    currencies, dates = ([*set(part)] for part in zip(*days, strict=True))
    where = {"book": book, "currency": {"$in": currencies}, "day": {"$in": dates}, "lines": {"$lt": BLOCK}}
    unfilled = {(block["currency"], block["day"]): block for block in await stored.find(where)}
    changed: list[Document] = []
    for (currency, day), entries in days.items():
        block = unfilled.get((currency, day))
        while entries:
            block = block or {"_id": new_id(), "book": book, "currency": currency, "day": day, "lines": 0}
            entries = _fill(block, entries)
            changed.append(block)
            block = None
    await stored.update_each([({"_id": block.pop("_id")}, {"$set": block}) for block in changed], upsert=True)


def _entry(order: Order, sign: int) -> _Entry:
    return [
        segments(order, line) | {name: sign * amount for name, amount in measures(order, line).items()}
        for line in order.lines
    ]


def _fill(block: Document, entries: Sequence[_Entry]) -> list[_Entry]:
    """Add whole entries to a block, and return those for which it has no room."""
    lines: list[Document] = []
    taken = 0
    while taken < len(entries) and (first := block["lines"] + len(lines)) < BLOCK:
        lines += [line | {"order": first} for line in entries[taken]]
        taken += 1
    block["lines"] += len(lines)
    for name, kind in PACKING.items():
        column = [line.get(name, 0) for line in lines]
        if name in DIMENSIONS:
            values = dict.fromkeys([*orjson.loads(block.get(f"{name}_values", b"[]")), *column])
            places = {value: place for place, value in enumerate(values)}
            block[f"{name}_values"] = orjson.dumps([*values])
            column = [places[value] for value in column]
        block[name] = block.get(name, b"") + struct.pack(f"<{len(column)}{kind}", *column)
    return list(entries[taken:])
