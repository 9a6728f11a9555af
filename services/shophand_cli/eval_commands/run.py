from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option

from shophand_cli import eval_options, options
from shophand_cli.eval_options import DriverName
from shophand_cli.lifetime import run


def command(
    paths: eval_options.Paths = None,
    ids: eval_options.Ids = None,
    flows: eval_options.Flows = None,
    tags: eval_options.Tags = None,
    changed: eval_options.Changed = None,
    asked: eval_options.Driver = None,
    trials: eval_options.Trials = None,
    max_spend: eval_options.MaxSpend = None,
    record: Annotated[
        Path | None, Option(metavar="DIR", file_okay=False, help="Keep what the live model says.")
    ] = None,
    replay: Annotated[
        Path | None,
        Option(metavar="DIR", exists=True, file_okay=False, help="Play a recording, which needs no key."),
    ] = None,
    saved: Annotated[
        Path | None,
        Option(
            "--out", metavar="FILE", dir_okay=False, help="Save the run here.  [default: in the data folder]"
        ),
    ] = None,
    junit_file: Annotated[
        Path | None, Option("--junit", metavar="FILE", dir_okay=False, help="Write JUnit XML.")
    ] = None,
    html: eval_options.Html = None,
    shop: options.ShopOption = None,
    data_dir: options.DataDirOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Run snapshot cases, and exit with 1 if a gate is missed."""
    from shophand_cli import evaluating
    from shophand_cli.terminal import json_line, note
    from shophand_evals.reports.junit import junit
    from shophand_evals.reports.results import Driver, Run
    from shophand_evals.reports.run_page import run_page
    from shophand_evals.running.recording import load_recording
    from shophand_evals.running.runner import run_cases

    if replay and (record or asked or trials):
        raise BadParameter(
            "--replay plays each recorded trial, so it takes no --record, --driver or --trials."
        )
    if record and asked not in (None, DriverName.live):
        raise BadParameter("--record needs the live driver.")
    settings = evaluating.eval_settings(max_spend)
    entries = evaluating.chosen_cases(settings, paths, ids, flows, tags, changed)
    if not entries:
        note(
            f"No skill differs from {changed}, so no case was run. Prompts and tools need a run of them all."
        )
        return
    driver: Driver = (
        "replay" if replay else evaluating.chosen_driver(settings, DriverName.live if record else asked)
    )
    k = trials or (settings.evals.trials if driver == "live" else 1)
    total = len(entries) * k
    if replay:
        total = sum(len(it.takes) if (it := load_recording(replay, entry.id)) else 1 for entry in entries)
    saved = saved or evaluating.new_path(data_dir, driver)
    evaluating.check_writable(saved, junit_file, html, record and record / "any")

    async def main() -> Run:
        async with evaluating.open_bench(settings, shop, driver) as bench:
            with evaluating.progress_bar(bench, total) as progress:
                return await run_cases(bench, entries, driver, k, record or replay, progress)

    result = run(main())
    evaluating.write(saved, result.model_dump_json())
    for file, render in ((junit_file, junit), (html, run_page)):
        if file:
            evaluating.write(file, render(result))
    (json_line if as_json else evaluating.show_run)(result)
    if result.missed:
        raise Exit(1)
