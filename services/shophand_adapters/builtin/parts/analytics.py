"""Sales figures by period and segment, against a baseline."""

import asyncio
import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING

from shophand.backend.analytics import (
    COST_METRICS,
    GRAINS,
    Analytics,
    Figures,
    Period,
    SalesQuery,
    SalesReport,
    SalesRow,
)
from shophand.backend.contract import Caller
from shophand.backend.permissions import SEE_COSTS, require
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.builtin.campaigns import CAMPAIGNS
from shophand_adapters.builtin.office.metrics import exact, figures, measures_of
from shophand_adapters.builtin.office.segments import labels, resolve, unknown_segment
from shophand_adapters.builtin.office.sums import SalesBook, Sums
from shophand_adapters.builtin.orders import ORDER_TABLES
from shophand_adapters.builtin.parts import Part
from shophand_adapters.builtin.shelf import open_shelf
from shophand_adapters.builtin.tallies import DIMENSIONS, TOTAL, month_after

if TYPE_CHECKING:
    from shophand_adapters.builtin.office.crossing import Crossing

MAX_STEPS = 100


class BuiltinAnalytics(Analytics):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def sales(self, caller: Caller, query: SalesQuery) -> SalesReport:
        require(caller.actor, "sales")
        measures_of(query.metrics)
        if set(query.metrics) & set(COST_METRICS):
            require(caller.actor, *SEE_COSTS)
        if query.by not in (None, *GRAINS, *DIMENSIONS):
            raise unknown_segment(f"dimension {str(query.by)[:60]!r}", (*GRAINS, *DIMENSIONS))
        book = SalesBook(await open_shelf(self._store, caller.shop), caller.actor.seller)
        since = await book.since()
        if since is None or query.period.last < since:
            begin = f"The shop's records begin on {since}" if since else "The shop has no orders on record"
            raise Refusal("no_data", f"{begin}, so there are no figures for this period.")
        return await _Question(book, query, await resolve(book, caller.actor, query.where), since).answer()


class _Question:
    def __init__(self, book: SalesBook, query: SalesQuery, where: dict[str, str], since: date) -> None:
        self._book, self._query, self._where, self._since = book, query, where, since
        # A baseline that is only partly on record would make any growth look larger than it is.
        baseline = query.baseline if query.baseline and query.baseline.first >= since else None
        self._periods = [query.period, *filter(None, [baseline])]
        self._measures = measures_of(query.metrics)
        self._crossed: list[Crossing] = []

    async def answer(self) -> SalesReport:
        by = self._query.by
        if by in self._where:
            raise Refusal("invalid_input", f"by: {by} is already narrowed to one value")
        dimension = by if by in DIMENSIONS else None
        if len(self._where) + bool(dimension) > 1:
            # Imported here so that a process that is never asked does not load NumPy.
            from shophand_adapters.builtin.office.crossing import cross

            self._crossed = await asyncio.gather(
                *(cross(self._book, it, self._where, dimension, self._measures) for it in self._periods)
            )
        now, *before = await self._totals(self._periods)
        total = SalesRow(key="", label="", figures=now, baseline=next(iter(before), None))
        report = SalesReport(currency=self._book.shelf.currency, total=total, since=self._since)
        for name, value in self._where.items():
            report.where[name] = (await labels(self._book, name, [value]))[value]
        if by in GRAINS:
            report.rows = await self._over_time(by)
        elif by:
            report.rows, report.more_rows = await self._ranked(by)
        return report

    async def _sums(
        self, periods: Sequence[Period], dimension: str, measures: Collection[str], only: Sequence[str] | None
    ) -> list[Sums]:
        if self._crossed:
            return [crossing.by_value() for crossing in self._crossed[: len(periods)]]
        return await self._book.tallied(periods, dimension, measures, only)

    def _figures(self, sums: Sums, value: str) -> Figures:
        return figures(self._query.metrics, sums, value, self._book.shelf.currency)

    async def _totals(self, periods: Sequence[Period]) -> list[Figures]:
        dimension, value = next(iter(self._where.items()), (TOTAL, TOTAL))
        if self._crossed:
            found = [
                next(it for it in self._crossed if it.covers(part)).total(part, value) for part in periods
            ]
        else:
            found = await self._book.tallied(periods, dimension, self._measures, [value])
        return [self._figures(sums, value) for sums in found]

    async def _over_time(self, grain: str) -> list[SalesRow]:
        steps, *others = (_steps(period, grain) for period in self._periods)
        earlier = others[0][: len(steps)] if others else []
        found = await self._totals(steps + earlier)
        baselines = dict(enumerate(found[len(steps) :]))
        return [
            SalesRow(key=str(step.first), label=str(step.first), figures=found[n], baseline=baselines.get(n))
            for n, step in enumerate(steps)
            if step.last >= self._since
        ]

    async def _ranked(self, dimension: str) -> tuple[list[SalesRow], int]:
        query = self._query
        metric, moves = query.metrics[0], query.sort in ("gain", "drop")
        if moves and len(self._periods) < 2:
            raise Refusal("no_data", f"sort: {query.sort} needs a baseline that is wholly on record.")
        # Ranking reads one metric of every value. The rest is read only for those that are shown.
        compared = self._periods if moves or query.sort == "bottom" else self._periods[:1]
        now, *others = await self._sums(compared, dimension, measures_of([metric]), None)
        before: Sums = others[0] if others else defaultdict(Counter)
        values = {value for sums in (now, before) for amounts in sums.values() for value in amounts}
        sign = -1 if query.sort in ("top", "gain") else 1

        def rank(value: str) -> tuple[bool, float, str]:
            score, base = exact(metric, now, value), exact(metric, before, value) if moves else 0
            if score is None or base is None:
                return True, 0, value
            return False, sign * (float(score) - float(base)), value

        shown = heapq.nsmallest(query.limit, values, key=rank)
        if not shown:
            return [], 0
        (now, *others), names = await asyncio.gather(
            self._sums(self._periods, dimension, self._measures, shown), labels(self._book, dimension, shown)
        )
        rows = [
            SalesRow(
                key=value,
                label=names[value],
                figures=self._figures(now, value),
                baseline=self._figures(others[0], value) if others else None,
            )
            for value in shown
        ]
        return rows, len(values) - len(shown)


def _steps(period: Period, grain: str) -> list[Period]:
    """Weeks count from the period's first day, so that only the last can be short."""
    steps, first = [], period.first
    while first <= period.last:
        following = month_after(first) if grain == "month" else first + timedelta(7 if grain == "week" else 1)
        steps.append(Period(first=first, last=min(following - timedelta(days=1), period.last)))
        first = following
    if len(steps) > MAX_STEPS:
        raise Refusal("invalid_input", f"by: that is {len(steps)} {grain}s; the most is {MAX_STEPS}")
    return steps


ANALYTICS = Part(Analytics, lambda store, _: BuiltinAnalytics(store), tables=[*ORDER_TABLES, CAMPAIGNS])
