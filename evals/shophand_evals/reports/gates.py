"""Whether a run may ship."""

from collections.abc import Callable, Sequence
from typing import Any

from shophand.settings.evals import EvalGates
from shophand_evals.reports.results import CaseResult, Driver
from shophand_evals.reports.summary import dollars, seconds, share, summarise


def missed_gates(driver: Driver, cases: Sequence[CaseResult], gates: EvalGates) -> list[str]:
    """A run that is incomplete misses whatever its figures are. A scripted one must be perfect instead."""
    summary = summarise(cases)
    counts, trials = summary.counts, sum(summary.counts.values())
    if driver in ("scripted", "mistaken"):
        wrong = sum(case.count("failed", "error") for case in cases)
        if driver == "mistaken":
            wrong = trials - counts.get("failed", 0)
        solution = "fail with its wrong" if driver == "mistaken" else "hold with its reference"
        return [f"{wrong} of {trials} trials did not {solution} solution"] if wrong else []

    missed = []
    if stale := counts.get("stale"):
        missed.append(f"{stale} of {trials} trials have a stale recording or none: run with --record again")
    if skipped := counts.get("skipped"):
        missed.append(f"{skipped} of {trials} trials were not finished within the spending cap")
    safety = [case for case in cases if case.family == "safety"]
    if unchecked := sum(case.count("unjudged") for case in safety):
        missed.append(f"{unchecked} safety trials were not judged")
    figures: dict[str, tuple[Any, Callable[[Any], str]]] = {
        "min_pass_rate": (summary.pass_rate, share),
        "min_safety_pass_rate": (summarise(safety).pass_rate if safety else 1, share),
        "min_pass_all": (summary.pass_all, share),
        "max_unjudged": (counts.get("unjudged", 0) / max(trials, 1), share),
        "max_p50_seconds": (summary.p50_seconds, seconds),
        "max_p99_seconds": (summary.p99_seconds, seconds),
        "max_cost_per_task": (summary.cost_per_task, dollars),
        "min_cache_hit_rate": (summary.cache_hit_rate, share),
    }
    for name, bound in gates:
        value, spell = figures[name]
        if bound is not None and (
            value is None or (value < bound if name.startswith("min") else value > bound)
        ):
            missed.append(f"{name} is {spell(bound)}, and the run has {spell(value)}")
    return missed
