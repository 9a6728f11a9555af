from typing import Annotated

from typer import Exit, Option

from shophand_cli import eval_options, options
from shophand_cli.lifetime import run


def command(
    models: Annotated[list[str], Option("--model", metavar="ID", help="A model to try; repeat for more.")],
    paths: eval_options.Paths = None,
    efforts: Annotated[
        list[str] | None, Option("--effort", metavar="LEVEL", help="Repeat for more.  [default: low, medium]")
    ] = None,
    ids: eval_options.Ids = None,
    flows: eval_options.Flows = None,
    tags: eval_options.Tags = None,
    asked: eval_options.Driver = None,
    trials: eval_options.Trials = None,
    max_spend: eval_options.MaxSpend = None,
    html: eval_options.Html = None,
    shop: options.ShopOption = None,
    data_dir: options.DataDirOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Run the cases on each model and effort, plot quality against cost, and recommend one."""
    from shophand_cli import evaluating
    from shophand_cli.terminal import json_line, say
    from shophand_evals.reports.results import Run
    from shophand_evals.reports.summary import in_words
    from shophand_evals.reports.sweep_page import sweep_page
    from shophand_evals.sweep import Candidate, Sweep, sweep

    settings = evaluating.eval_settings(max_spend)
    entries = evaluating.chosen_cases(settings, paths, ids, flows, tags)
    driver, levels = evaluating.chosen_driver(settings, asked), efforts or ["low", "medium"]
    k = trials or (settings.evals.trials if driver == "live" else 1)
    html = html or evaluating.new_path(data_dir, "sweep", ".html")
    evaluating.check_writable(html)

    def keep(candidate: Candidate, result: Run) -> None:
        name = "".join(it if it.isalnum() else "-" for it in f"{candidate.model[-60:]}-{candidate.effort}")
        evaluating.write(evaluating.new_path(data_dir, name), result.model_dump_json())

    async def main() -> Sweep:
        async with evaluating.open_bench(settings, shop, driver) as bench:
            with evaluating.progress_bar(
                bench, len(entries) * k * len(set(models)) * len(set(levels))
            ) as bar:
                return await sweep(bench, entries, driver, k, models, levels, bar, keep)

    found = run(main())
    evaluating.write(html, sweep_page(found))
    if as_json:
        json_line(found)
    else:
        say(found.label, "bold")
        for candidate in found.candidates:
            say(candidate.name, "red" if candidate.missed else "green")
            say("    " + "; ".join(f"{name} {it}" for name, it in in_words(candidate.summary).items()))
            for missed in candidate.missed:
                say(f"    Missed: {missed}")
        say(found.advice, "bold")
    if all(candidate.missed for candidate in found.candidates):
        raise Exit(1)
