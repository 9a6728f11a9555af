"""Runs cases, suite by suite, with one of the drivers."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from shophand.clock import now
from shophand.settings import Settings
from shophand_evals.casebook.case import Suite
from shophand_evals.casebook.loading import Entry
from shophand_evals.reports.gates import missed_gates
from shophand_evals.reports.results import CaseResult, Driver, Run, Trial
from shophand_evals.reports.summary import summarise
from shophand_evals.running.host import Host
from shophand_evals.running.live import Live
from shophand_evals.running.players import Switchboard
from shophand_evals.running.recording import Recording, Take, load_recording, save_recording
from shophand_evals.running.relay import open_relay
from shophand_evals.running.shops import Shops, settings_for
from shophand_evals.running.trial import Casting, run_trial
from shophand_evals.running.visit import Exchange, Visit
from shophand_evals.standin import StandIn

T = TypeVar("T")

_LABELS = {
    "scripted": "Scripted reference solutions: a check of the harness, not of a model",
    "mistaken": "Scripted wrong solutions: a check of the harness, in which every case must fail",
}


@dataclass(frozen=True)
class Bench:
    """Where cases run."""

    host: Host
    settings: Settings
    shop: str
    live: Live | None = None
    source: str = ""
    """Who serves the live model, such as "from anthropic"."""

    @property
    def live_label(self) -> str:
        choices = (self.settings.model.shopper, self.settings.model.staff)
        models = dict.fromkeys(f"{it.name} at {it.effort} effort" for it in choices)
        return f"{' and '.join(models)}, live {self.source}"

    @asynccontextmanager
    async def open(self, suite: Suite, width: int) -> AsyncIterator[tuple[Exchange, Shops]]:
        board = Switchboard()
        async with AsyncExitStack() as stack:
            url = (await stack.enter_async_context(StandIn(board, record=False))).url
            if self.live:
                url = await stack.enter_async_context(open_relay(board, url, self.live))
            settings = settings_for(
                self.settings, self.shop, suite, min(width, self.settings.evals.parallel), url
            )
            services = await stack.enter_async_context(self.host(settings))
            yield Exchange(services, board), Shops(services, suite)


async def run_cases(
    bench: Bench,
    entries: Sequence[Entry],
    driver: Driver,
    trials: int = 1,
    recordings: Path | None = None,
    progress: Callable[[str, Trial], None] = lambda _case, _trial: None,
) -> Run:
    """`recordings` is written by a live run, case by case, and read by a replay, whose trials it sets."""
    started, began, live = now(), time.monotonic(), bench.live
    spent_before = live.spent if live else Decimal(0)
    recorded = {
        it.id: load_recording(recordings, it.id) for it in entries if recordings and driver == "replay"
    }
    results = {it.id: list[Trial]() for it in entries}
    takes = {it.id: list[Take]() for it in entries}
    plans = {it.id: _plan(it, driver, trials, recorded.get(it.id), live) for it in entries}

    async def attempt(exchange: Exchange, shops: Shops, entry: Entry, plan: Casting | Trial) -> None:
        trial, take, case = plan, None, entry.case
        if isinstance(trial, Casting):
            async with shops.lease() as shop:
                if live and live.is_exhausted:
                    trial = Trial(status="skipped", note="Not run: the spending cap was reached.")
                else:
                    trial, take = await run_trial(
                        Visit(exchange, shop, case.person, case.locale), case, trial
                    )
        results[entry.id].append(trial)
        if take and recordings and driver == "live":
            takes[entry.id].append(take)
            recording = Recording(digest=case.digest, source=bench.live_label, takes=takes[entry.id])
            save_recording(recordings, entry.id, recording)
        progress(entry.id, trial)

    for _, group in groupby(sorted(entries, key=_suite_key), _suite_key):
        cases = list(group)
        # Every case gets its first trial before any gets its second, in case the money runs out.
        work = sorted(
            ((n, it, plan) for it in cases for n, plan in enumerate(plans[it.id])), key=lambda w: w[0]
        )
        async with bench.open(cases[0].suite, len(work)) as (exchange, shops):
            await all_of(attempt(exchange, shops, entry, plan) for _, entry, plan in work)

    cases_run = [
        CaseResult(
            id=it.id,
            where=it.where,
            digest=it.case.digest,
            trials=results[it.id],
            **it.case.model_dump(include={"flow", "family", "tags", "message"}),
        )
        for it in entries
    ]
    sources = " and ".join(sorted({it.source for it in recorded.values() if it})) or "nothing"
    labels = _LABELS | {"live": bench.live_label, "replay": f"Replay of {sources}, with the recorded figures"}
    return Run(
        driver=driver,
        label=labels[driver],
        started=started,
        seconds=round(time.monotonic() - began, 1),
        spent=live.spent - spent_before if live else Decimal(0),
        summary=summarise(cases_run),
        missed=missed_gates(driver, cases_run, bench.settings.evals.gates),
        cases=cases_run,
    )


async def all_of(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but after a failure nothing goes on running."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(it) for it in work]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


def _suite_key(entry: Entry) -> str:
    return entry.suite.model_dump_json()


def _plan(
    entry: Entry, driver: Driver, trials: int, recording: Recording | None, live: Live | None
) -> Sequence[Casting | Trial]:
    """For each trial, who plays it, or its result if nobody can."""
    case = entry.case
    if driver == "live":
        return [Casting(live=live)] * trials
    if driver == "replay":
        if recording is None or not recording.takes:
            return [Trial(status="stale", note="There is no recording of this case.")]
        if recording.digest != case.digest:
            return [Trial(status="stale", note="Changed since the recording: the case.")]
        return [Casting(take=take) for take in recording.takes]
    script = case.mistake if driver == "mistaken" else case.reference
    if script is None:
        return [Trial(status="error", note="The case has no reference solution.")]
    return [Casting(script=script)] * trials
