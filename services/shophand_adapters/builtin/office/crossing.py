"""Sums where dimensions cross, such as products within a category, from the lines that are stored by column."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from itertools import count

import numpy as np
import orjson
from numpy.typing import NDArray

from shophand.backend.analytics import Period
from shophand.store import Document
from shophand_adapters.builtin.office.sums import SalesBook, Sums
from shophand_adapters.builtin.sold_lines import PACKING, SOLD_LINES
from shophand_adapters.builtin.tallies import PER_ORDER

_BLOCKS_AT_ONCE = 32
"""Between two batches, other requests get their turn."""


class Crossing:
    """The lines of one period that are in every one of some segments, summed by day and by one dimension."""

    def __init__(
        self, period: Period, where: Mapping[str, str], by: str | None, measures: Collection[str]
    ) -> None:
        self._period, self._where, self._by = period, where, by
        self._days: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._places: defaultdict[str, int] = defaultdict(count().__next__)
        self._sums = {measure: np.zeros(0, np.int64) for measure in measures}
        """For each value of the dimension, at its place."""

    def covers(self, part: Period) -> bool:
        return self._period.first <= part.first and part.last <= self._period.last

    def total(self, part: Period, value: str) -> Sums:
        """Of a part of the period, filed under `value`."""
        first, last = part.first.isoformat(), part.last.isoformat()
        sums: Sums = defaultdict(Counter)
        for day, amounts in self._days.items():
            if first <= day <= last:
                for measure, amount in amounts.items():
                    sums[measure][value] += amount
        return sums

    def by_value(self) -> Sums:
        sums: Sums = defaultdict(Counter)
        for measure, amounts in self._sums.items():
            pairs = zip(self._places, amounts.tolist(), strict=True)
            sums[measure] = Counter({value: amount for value, amount in pairs if amount})
        return sums

    def add(self, block: Document) -> None:
        chosen = np.ones(block["lines"], bool)
        for dimension, value in self._where.items():
            values = orjson.loads(block[f"{dimension}_values"])
            if value not in values:
                return
            chosen &= _column(block, dimension) == values.index(value)
        lines = np.flatnonzero(chosen)
        orders = _column(block, "order")[lines].astype(np.int64)
        amounts = {measure: _column(block, measure)[lines].astype(np.int64) for measure in self._sums}
        once = np.unique(orders, return_index=True)[1]
        for measure, column in amounts.items():
            self._days[block["day"]][measure] += int((column[once] if measure in PER_ORDER else column).sum())
        if self._by is None:
            return

        values = orjson.loads(block[f"{self._by}_values"])
        codes, positions = np.unique(_column(block, self._by)[lines], return_inverse=True)
        places = np.array([self._places[values[code]] for code in codes.tolist()], np.int64)[positions]
        once = np.unique(orders << 32 | places, return_index=True)[1]
        for measure, column in amounts.items():
            sums = self._sums[measure]
            if new := len(self._places) - len(sums):
                sums = self._sums[measure] = np.concatenate([sums, np.zeros(new, np.int64)])
            counted = once if measure in PER_ORDER else slice(None)
            np.add.at(sums, places[counted], column[counted])


async def cross(
    book: SalesBook, period: Period, where: Mapping[str, str], by: str | None, measures: Collection[str]
) -> Crossing:
    if book.seller:
        where = {**where, "seller": book.seller}
    days = {"$gte": period.first.isoformat(), "$lte": period.last.isoformat()}
    dimensions = [name + part for name in [*where, *filter(None, [by])] for part in ("", "_values")]
    blocks = book.shelf.store.of(SOLD_LINES, book.shelf.shop).scan(
        {"book": book.orders.name, "currency": book.shelf.currency, "day": days},
        projection=["day", "lines", "order", *dimensions, *measures],
        batch_size=_BLOCKS_AT_ONCE,
    )
    crossing = Crossing(period, where, by, measures)
    async for block in blocks:
        crossing.add(block)
    return crossing


def _column(block: Document, name: str) -> NDArray[np.integer]:
    return np.frombuffer(block[name], np.dtype(f"<{PACKING[name]}"))
