"""What the subcommands of `shophand eval` share: choosing cases and a model, progress, and output."""

import os
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from shophand import telemetry
from shophand.clock import new_id, now
from shophand.errors import SetupError
from shophand.model import has_credentials
from shophand.settings import Settings, load_settings
from shophand_cli.data_dir import DataDir
from shophand_cli.eval_options import DriverName
from shophand_cli.signing import pick_shop
from shophand_cli.stack import quiet
from shophand_cli.terminal import err, note, out, plain, say, table
from shophand_evals.casebook.loading import Entry, installed_folders, load_cases
from shophand_evals.casebook.selection import select, touched_skills
from shophand_evals.reports.results import Driver, Run, Trial
from shophand_evals.reports.summary import dollars, headline, in_words, tally
from shophand_evals.running.live import Live
from shophand_evals.running.runner import Bench

_MOST_LISTED = 20


def eval_settings(max_spend: str | None) -> Settings:
    settings = load_settings()
    return settings if max_spend is None else settings.changed(evals={"max_spend": max_spend})


def chosen_cases(
    settings: Settings,
    paths: Sequence[Path] | None,
    ids: Sequence[str] | None,
    flows: Sequence[str] | None,
    tags: Sequence[str] | None,
    changed: str | None = None,
) -> list[Entry]:
    """Empty only if `changed` names a revision since which no skill has changed."""
    entries = load_cases(paths or settings.evals.cases or installed_folders())
    skills = None if changed is None else touched_skills(changed, Path.cwd())
    chosen = select(entries, ids=ids or (), flows=flows or (), tags=tags or (), skills=skills)
    if skills and not chosen:
        raise SetupError(f"These skills have changed, and no case lists them: {', '.join(sorted(skills))}.")
    for skill in sorted((skills or set()) - {name for it in chosen for name in it.case.skills}):
        note(f"The skill {skill} has changed, and no case lists it.", "yellow")
    return chosen


def chosen_driver(settings: Settings, asked: DriverName | None) -> Driver:
    has_model = has_credentials(settings.model) or bool(settings.model.base_url)
    if asked == DriverName.live and not has_model:
        raise SetupError("This needs a live model. Set ANTHROPIC_API_KEY, or model.provider.")
    if asked == DriverName.mistaken:
        return "mistaken"
    return "live" if has_model and asked != DriverName.scripted else "scripted"


@asynccontextmanager
async def open_bench(settings: Settings, shop: str | None, driver: Driver) -> AsyncIterator[Bench]:
    from shophand_cli.eval_host import host

    telemetry.configure("evals", quiet(settings.telemetry))
    model, shop = settings.model, pick_shop(shop, list(settings.shops))
    if driver != "live":
        yield Bench(host, settings, shop)
        return
    custom = model.base_url or os.environ.get("ANTHROPIC_BASE_URL")
    source = "from a custom address, which may not be Claude" if custom else f"from {model.provider}"
    keyed = settings if has_credentials(model) else settings.changed(model={"api_key": "none-needed"})
    live = Live(keyed.model, settings.evals.max_spend)
    try:
        yield Bench(host, settings, shop, live, source)
    finally:
        await live.close()


@contextmanager
def progress_bar(bench: Bench, total: int) -> Iterator[Callable[[str, Trial], None]]:
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    counts = Counter[str]()
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("starting", total=total)

        def advance(_case: str, trial: Trial) -> None:
            counts[trial.status] += 1
            spent = [f"{dollars(bench.live.spent)} spent"] if bench.live else []
            told = [f"{count} {status}" for status, count in sorted(counts.items())]
            bar.update(task, advance=1, description=", ".join(told + spent))

        yield advance


def new_path(data_dir: Path | None, name: str, suffix: str = ".json") -> Path:
    return DataDir(data_dir).part("evals") / f"{now():%Y%m%d-%H%M%S}-{name}-{new_id()[:4]}{suffix}"


def check_writable(*files: Path | None) -> None:
    """Called before any money is spent."""
    for file in filter(None, files):
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=file.parent).close()
        except OSError as error:
            raise SetupError(f"Cannot write {file}: {error.strerror}.") from None


def write(file: Path, text: str) -> None:
    try:
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
    note(f"Wrote {file}")


def show_run(run: Run) -> None:
    troubled = [case for case in run.cases if case.worst.status not in ("passed", "unjudged")]
    if run.driver == "mistaken":
        troubled = [case for case in run.cases if case.count("failed") < len(case.trials)]
    for case in troubled[:_MOST_LISTED]:
        say(
            f"{case.worst.status}: {case.id}, {case.count('passed')} of {len(case.trials)} passed ({case.where})",
            "red",
        )
        for reason in case.worst.reasons:
            say(f"    {reason}")
    if len(troubled) > _MOST_LISTED:
        say(f"And {len(troubled) - _MOST_LISTED} more, which --html shows.")
    say(run.label, "bold")
    say(f"{tally(run.summary)} It took {run.seconds} s and spent {dollars(run.spent)}.")
    if unjudged := [case for case in run.cases if case.count("unjudged")]:
        notes = [trial.note for trial in unjudged[0].trials if trial.status == "unjudged"]
        say(f"Unjudged trials are neither passes nor failures. {unjudged[0].id}: {notes[0]}", "yellow")
    out.print(table(("", ""), ([plain(name, "dim"), it] for name, it in in_words(run.summary).items())))
    for missed in run.missed:
        say(f"Missed: {missed}", "red")
    say(headline(run), "bold red" if run.missed else "bold green")
