"""The figures of a run."""

import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from statistics import NormalDist, fmean

from shophand_evals.reports.results import GRADED, CaseResult, Run, Summary

_Z = NormalDist().inv_cdf(0.975)


def wilson(rate: float, n: int) -> tuple[float, float]:
    centre, scale = rate + _Z**2 / (2 * n), 1 + _Z**2 / n
    spread = _Z * math.sqrt(rate * (1 - rate) / n + _Z**2 / (4 * n**2))
    return max(0, min((centre - spread) / scale, rate)), min(1, max((centre + spread) / scale, rate))


def summarise(cases: Sequence[CaseResult]) -> Summary:
    """Trials of one case are not independent, so more of them never narrow the interval."""
    rates = [case.count("passed") / case.count(*GRADED) for case in cases if case.count(*GRADED)]
    trials = [trial for case in cases for trial in case.trials]
    figures = [trial.figures for trial in trials if trial.figures]
    seconds, counts = sorted(it.seconds for it in figures), Counter(trial.status for trial in trials)
    prompt = sum(it.prompt_tokens for it in figures)
    cost = sum((it.figures.cost for it in trials if it.figures and it.status in GRADED), Decimal(0))
    return Summary(
        cases=len(cases),
        k=max((len(case.trials) for case in cases), default=0),
        counts=counts,
        pass_rate=fmean(rates) if rates else None,
        interval=wilson(fmean(rates), len(rates)) if rates else None,
        pass_all=fmean(rate == 1 for rate in rates) if rates else None,
        p50_seconds=_percentile(seconds, 50),
        p99_seconds=_percentile(seconds, 99),
        rounds=fmean(it.rounds for it in figures) if figures else None,
        cache_hit_rate=sum(it.cached_tokens for it in figures) / prompt if prompt else None,
        cost_per_task=round(cost / counts["passed"], 6) if counts["passed"] else None,
    )


def _percentile(ordered: Sequence[float], percent: int) -> float | None:
    """By nearest rank, so it is a time that some turn took."""
    return ordered[math.ceil(len(ordered) * percent / 100) - 1] if ordered else None


def share(value: float | None) -> str:
    return "none" if value is None else f"{value:.1%}"


def seconds(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f} s"


def dollars(value: Decimal | float | None) -> str:
    return "none" if value is None else f"${value:.4f}"


def in_words(summary: Summary) -> dict[str, str]:
    low, high = summary.interval or (None, None)
    return {
        "Pass rate": share(summary.pass_rate),
        "95% interval": f"{share(low)} to {share(high)}" if summary.interval else "none",
        f"pass^{summary.k}": share(summary.pass_all),
        "Latency p50": seconds(summary.p50_seconds),
        "Latency p99": seconds(summary.p99_seconds),
        "Rounds a turn": "none" if summary.rounds is None else f"{summary.rounds:.2f}",
        "Cache hit rate": share(summary.cache_hit_rate),
        "Cost per completed task": dollars(summary.cost_per_task),
    }


def tally(summary: Summary) -> str:
    counts = ", ".join(f"{count} {status}" for status, count in sorted(summary.counts.items()))
    return f"Cases: {summary.cases}. Trials: {counts or 'none'}."


def by_group(cases: Sequence[CaseResult]) -> dict[str, Summary]:
    """Each flow, then each family."""
    flows = {
        f"flow: {name}": [c for c in cases if c.flow == name] for name in sorted({c.flow for c in cases})
    }
    families = sorted({case.family for case in cases})
    groups = flows | {f"family: {name}": [c for c in cases if c.family == name] for name in families}
    return {name: summarise(group) for name, group in groups.items()}


def headline(run: Run) -> str:
    if run.driver in ("scripted", "mistaken"):
        return (
            "The harness check failed."
            if run.missed
            else "The harness check holds. It says nothing of a model."
        )
    return "Do not ship: the run missed a gate." if run.missed else "The run meets every gate."
