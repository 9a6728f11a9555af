"""Runs the same cases on several models and efforts, and picks one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import product

from shophand.events.base import Payload
from shophand.settings.evals import EvalGates
from shophand_evals.casebook.loading import Entry
from shophand_evals.reports.results import Driver, Run, Summary, Trial
from shophand_evals.running.runner import Bench, run_cases


class Candidate(Payload):
    model: str
    effort: str
    summary: Summary
    missed: list[str]

    @property
    def name(self) -> str:
        return f"{self.model}, {self.effort}"


class Sweep(Payload):
    driver: Driver
    label: str
    gates: EvalGates
    candidates: list[Candidate]
    recommended: Candidate | None
    advice: str


async def sweep(
    bench: Bench,
    entries: Sequence[Entry],
    driver: Driver,
    trials: int,
    models: Sequence[str],
    efforts: Sequence[str],
    progress: Callable[[str, Trial], None] = lambda _case, _trial: None,
    keep: Callable[[Candidate, Run], None] = lambda _candidate, _run: None,
) -> Sweep:
    """Both roles get each choice. One spending cap covers them all."""
    benches = {}
    for model, effort in product(models, efforts):
        choice = {"name": model, "effort": effort}
        settings = bench.settings.changed(model={"shopper": choice, "staff": choice, "fallback": None})
        benches[model, effort] = replace(bench, settings=settings)
    candidates, label = [], bench.source
    for (model, effort), chosen in benches.items():
        run = await run_cases(chosen, entries, driver, trials, progress=progress)
        candidates.append(Candidate(model=model, effort=effort, summary=run.summary, missed=run.missed))
        keep(candidates[-1], run)
        label = f"Live models {bench.source}" if driver == "live" else run.label
    best, advice = recommend(driver, candidates)
    gates = bench.settings.evals.gates
    return Sweep(
        driver=driver, label=label, gates=gates, candidates=candidates, recommended=best, advice=advice
    )


def recommend(driver: Driver, candidates: Sequence[Candidate]) -> tuple[Candidate | None, str]:
    """The cheapest for each completed task, of those that meet every gate."""
    if driver != "live":
        return None, "No recommendation: every candidate played the same scripts."
    fit = [it for it in candidates if not it.missed and it.summary.cost_per_task is not None]
    if not fit:
        return None, "No recommendation: no candidate meets every gate."
    best = min(fit, key=lambda it: (it.summary.cost_per_task or Decimal(0), -(it.summary.pass_rate or 0)))
    advice = (
        f"Use {best.model} at {best.effort} effort: of those that meet every gate, it costs least a task."
    )
    if unfinished := [it.name for it in candidates if it.summary.counts.get("skipped")]:
        advice += f" The spending cap left these unfinished: {'; '.join(unfinished)}."
    return best, advice
