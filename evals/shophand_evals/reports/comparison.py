"""Two runs, case by case: what broke, what was fixed, and what chance can explain."""

from fractions import Fraction
from math import comb
from typing import Literal

from shophand.errors import SetupError
from shophand.events.base import Payload
from shophand_evals.reports.results import GRADED, CaseResult, Run, Summary

Change = Literal["broke", "fixed", "noise", "not graded", "edited", "added", "removed"]

_LEVEL = Fraction(1, 20)


class Difference(Payload):
    id: str
    change: Change
    before: tuple[int, int] | None = None
    """Trials passed, of those graded."""
    after: tuple[int, int] | None = None
    reasons: list[str]


class Comparison(Payload):
    labels: tuple[str, str]
    summaries: tuple[Summary, Summary]
    same: int
    differences: list[Difference]
    worse: int
    better: int
    overall: Literal["worse", "better", "no clear difference"]
    """By a sign test over the cases that moved, which sees a wide, shallow drop that no single case proves."""

    @property
    def regressed(self) -> bool:
        return self.overall == "worse" or any(it.change == "broke" for it in self.differences)


def compare(before: Run, after: Run) -> Comparison:
    """Raises `SetupError` if the runs have graded no case in common."""
    old, new = ({case.id: case for case in run.cases} for run in (before, after))
    exact = {before.driver, after.driver} <= {"scripted", "mistaken"}
    differences, moves = [], []
    for name in old | new:
        was, now = _score(old.get(name)), _score(new.get(name))
        change: Change
        if was is None or now is None:
            change = "added" if was is None else "removed"
        elif old[name].digest != new[name].digest:
            change = "edited"
        elif not (was[1] and now[1]):
            if was == now:
                continue
            change = "not graded"
        else:
            moves.append(move := Fraction(*now) - Fraction(*was))
            if not move:
                continue
            chance = fisher(*was, *now) if move < 0 else fisher(*now, *was)
            change = "noise" if chance > _LEVEL and not exact else "broke" if move < 0 else "fixed"
        reasons = new[name].worst.reasons if name in new else []
        differences.append(Difference(id=name, change=change, before=was, after=now, reasons=reasons))
    if not moves:
        raise SetupError("These runs have graded no case in common, so there is nothing to compare.")
    worse, better = sum(move < 0 for move in moves), sum(move > 0 for move in moves)
    lopsided = Fraction(
        sum(comb(worse + better, n) for n in range(min(worse, better) + 1)), 2 ** (worse + better)
    )
    order = ("broke", "fixed", "noise")
    return Comparison(
        labels=(before.label, after.label),
        summaries=(before.summary, after.summary),
        same=moves.count(Fraction(0)),
        differences=sorted(differences, key=lambda it: (*order, it.change).index(it.change)),
        worse=worse,
        better=better,
        overall="no clear difference" if lopsided > _LEVEL else "worse" if worse > better else "better",
    )


def fisher(high: int, of_high: int, low: int, of_low: int) -> Fraction:
    """The chance, with nothing changed, that the first run gets this many of all the passes or more."""
    passes = high + low
    ways = sum(comb(of_high, n) * comb(of_low, passes - n) for n in range(high, passes + 1))
    return Fraction(ways, comb(of_high + of_low, passes))


def _score(case: CaseResult | None) -> tuple[int, int] | None:
    return None if case is None else (case.count("passed"), case.count(*GRADED))
