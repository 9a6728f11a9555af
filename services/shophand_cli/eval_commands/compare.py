from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from shophand_cli import options


def command(
    before: Annotated[Path, Argument(help="A saved run.")],
    after: Annotated[Path, Argument(help="A later one.")],
    as_json: options.JsonOption = False,
) -> None:
    """Compare two runs case by case, and exit with 1 if something broke."""
    from shophand_cli.terminal import json_line, out, plain, say, table
    from shophand_evals.reports.comparison import compare
    from shophand_evals.reports.results import load_run
    from shophand_evals.reports.summary import in_words

    def score(passed: tuple[int, int] | None) -> str:
        return "{} of {}".format(*passed) if passed else ""

    found = compare(load_run(before), load_run(after))
    if as_json:
        json_line(found)
    else:
        say("Before: {}\nAfter: {}".format(*found.labels), "bold")
        was, now = (in_words(summary) for summary in found.summaries)
        figures = ([name, was.get(name, ""), now.get(name, "")] for name in was | now)
        out.print(table(("", "Before", "After"), figures))
        styles = {"broke": "red", "fixed": "green"}
        rows = [
            [plain(it.change, styles.get(it.change, "dim")), it.id, score(it.before), score(it.after)]
            for it in found.differences
        ]
        if rows:
            out.print(table(("Change", "Case", "Before", "After"), rows))
        for broken in (it for it in found.differences if it.change == "broke"):
            say(f"{broken.id}: {'; '.join(broken.reasons)}")
        moved = f"{found.worse} cases fell, {found.better} rose and {found.same} are the same"
        say(f"{moved}. Over all cases: {found.overall}.", "bold red" if found.regressed else "bold")
    if found.regressed:
        raise Exit(1)
