"""What the tests of `shophand eval` share."""

from contextlib import asynccontextmanager
from decimal import Decimal

from shophand.clock import now
from shophand.money import Money
from shophand.settings.evals import EvalGates
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.products import Listing, ListingVariant
from shophand_cli.eval_host import host
from shophand_evals.casebook.loading import load_cases
from shophand_evals.reports.gates import missed_gates
from shophand_evals.reports.results import CaseResult, Figures, Run, Trial
from shophand_evals.reports.summary import summarise
from shophand_evals.running.live import Live
from shophand_evals.running.runner import Bench

HEAD = "defaults: {flow: shopping, family: core}\n"
SMALL_SHOP = "demo: false\nseed: tests.evals.snapshots:small_shop\n"


async def small_shop(store, shop):
    def listing(title):
        variant = ListingVariant(price=Money.of(10, "USD"), stock=50)
        return Listing(handle=title.lower(), title=title, variants=[variant])

    await load_catalog(store, shop, [listing("Kettle"), listing("Teapot")])


def cases_from(folder, text, suite=SMALL_SHOP):
    (folder / "suite.yaml").write_text(suite)
    (folder / "cases.yaml").write_text(text, encoding="utf-8")
    return load_cases([folder / "cases.yaml"])


@asynccontextmanager
async def bench_for(settings, model=None, **evals):
    """With `model`, a stand-in, in the place of the live one."""
    settings = settings.changed(evals=evals, model={"base_url": model and model.url, "api_key": "none"})
    live = model and Live(settings.model, settings.evals.max_spend)
    try:
        yield Bench(host, settings, "demo", live, "from the stand-in")
    finally:
        if live:
            await live.close()


def statuses(run):
    return {case.id: [trial.status for trial in case.trials] for case in run.cases}


def result(name, marks, family="core", seconds=1.0, cost="0.01"):
    """`marks` has a letter for each trial: passed, failed, error, unjudged, stale or c for capped."""
    names = {"p": "passed", "f": "failed", "e": "error", "u": "unjudged", "s": "stale", "c": "skipped"}
    figures = Figures(seconds=seconds, rounds=2, prompt_tokens=100, cached_tokens=80, cost=Decimal(cost))
    trials = [Trial(status=names[mark], figures=figures if mark in "pfu" else None) for mark in marks]
    return CaseResult(
        id=name,
        where="a.yaml:1",
        digest="d",
        flow="shopping",
        family=family,
        tags=[],
        message="Hi",
        trials=trials,
    )


def run_of(*cases, driver="live", **gates):
    missed = missed_gates(driver, cases, EvalGates(**gates))
    return Run(
        driver=driver,
        label=driver,
        started=now(),
        seconds=1,
        spent=0,
        summary=summarise(cases),
        missed=missed,
        cases=cases,
    )
