"""A sweep as a page: quality plotted against cost, and every candidate's figures."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from shophand_evals.reports.markup import page, table, tag, verdict
from shophand_evals.reports.summary import in_words, share
from shophand_evals.sweep import Candidate, Sweep

_WIDTH, _HEIGHT = 960, 460
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 930, 30, 400
_APART = 16


def sweep_page(sweep: Sweep) -> str:
    return page(
        "Shophand model sweep",
        tag("p", tag("strong", sweep.label)),
        verdict(sweep.advice, (), "passed" if sweep.recommended else "unjudged"),
        _plot(sweep),
        tag(
            "p",
            "Numbers are the rows below. A hollow point misses a gate, and a line is its 95% interval. "
            "A candidate that completed no task has no point.",
            class_="soft",
        ),
        _figures(sweep),
    )


def _figures(sweep: Sweep) -> Element:
    columns = ["Pass rate", "95% interval", "Latency p50", "Latency p99", "Cost per completed task"]
    rows = [
        [str(number), it.name, *(in_words(it.summary)[c] for c in columns), "; ".join(it.missed) or "Met"]
        for number, it in enumerate(sweep.candidates, 1)
    ]
    return table(["", "Model, effort", *columns, "Gates"], rows)


class _Axes:
    """Cost is on a log scale, as models differ by factors."""

    def __init__(self, costs: list[float], rates: list[float]) -> None:
        self.cheapest, self.dearest = min(costs) / 1.6, max(costs) * 1.6
        self.lowest_tenth = min(math.floor(min(rates) * 10), 8)

    def x(self, cost: float) -> float:
        along = math.log(cost / self.cheapest) / math.log(self.dearest / self.cheapest)
        return round(_LEFT + along * (_RIGHT - _LEFT), 1)

    def y(self, rate: float) -> float:
        return round(_TOP + (1 - rate) / (1 - self.lowest_tenth / 10) * (_BOTTOM - _TOP), 1)

    def grid(self) -> Iterator[Element]:
        for tenth in range(self.lowest_tenth, 11):
            y = self.y(tenth / 10)
            yield tag("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y, class_="grid")
            yield _text(f"{tenth * 10}%", _LEFT - 8, y + 4, "end")
        for cost in (step * 10.0**power for power in range(-7, 4) for step in (1, 2, 5)):
            if self.cheapest <= cost <= self.dearest:
                yield tag("line", x1=self.x(cost), x2=self.x(cost), y1=_TOP, y2=_BOTTOM, class_="grid")
                yield _text(f"${cost:.7f}".rstrip("0").rstrip("."), self.x(cost), _BOTTOM + 20, "middle")
        yield _text("Cost per completed task, on a log scale", (_LEFT + _RIGHT) / 2, _HEIGHT - 14, "middle")
        yield _text("Pass rate", _LEFT, _TOP - 12, "middle")


def _plot(sweep: Sweep) -> Element:
    drawn = [
        (n, it, float(it.summary.cost_per_task))
        for n, it in enumerate(sweep.candidates, 1)
        if it.summary.cost_per_task
    ]
    if not drawn:
        return tag("p", "There is nothing to plot.")
    floor, budget = sweep.gates.min_pass_rate, float(sweep.gates.max_cost_per_task or 0)
    lows = [it.summary.interval[0] for _, it, _ in drawn if it.summary.interval]
    axes = _Axes([*(cost for *_, cost in drawn), *filter(None, [budget])], [floor, *lows])
    parts = [
        *axes.grid(),
        tag("line", x1=_LEFT, x2=_RIGHT, y1=axes.y(floor), y2=axes.y(floor), class_="bound"),
        _text(f"Quality floor, {share(floor)}", _LEFT + 6, axes.y(floor) + 16, "start"),
    ]
    if budget:
        parts.append(tag("line", x1=axes.x(budget), x2=axes.x(budget), y1=_TOP, y2=_BOTTOM, class_="bound"))
        parts.append(_text("Cost budget", axes.x(budget) - 6, _BOTTOM - 8, "end"))
    taken: list[tuple[float, float]] = []
    for number, candidate, cost in drawn:
        x, y = axes.x(cost), axes.y(candidate.summary.pass_rate or 0)
        beside = x + 10
        while any(abs(beside - at) < _APART and abs(y - height) < _APART for at, height in taken):
            beside += _APART
        taken.append((beside, y))
        parts.append(_point(axes, candidate, x, y, is_best=candidate == sweep.recommended))
        parts.append(tag("text", str(number), x=beside, y=y - 6, font_weight=600))
    label = "Pass rate against cost per completed task"
    return tag("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=label)


def _point(axes: _Axes, candidate: Candidate, x: float, y: float, *, is_best: bool) -> Element:
    low, high = candidate.summary.interval or (0, 0)
    return tag(
        "g",
        tag("title", candidate.name),
        tag("line", x1=x, x2=x, y1=axes.y(low), y2=axes.y(high), class_="whisker"),
        tag("circle", cx=x, cy=y, r=8 if is_best else 5),
        *([tag("text", "Recommended", x=x - 12, y=y - 8, text_anchor="end")] if is_best else []),
        class_="failed" if candidate.missed else "passed" if is_best else "",
    )


def _text(words: str, x: float, y: float, anchor: str) -> Element:
    return tag("text", words, x=x, y=y, text_anchor=anchor, class_="soft")
