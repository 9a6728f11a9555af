from typing import Annotated

from typer import Exit, Option

from shophand_cli.lifetime import run
from shophand_cli.options import JsonOption

_SHOWN = 50


def command(
    turns: Annotated[int, Option(min=1, max=100_000, help="How many messages to send.")] = 300,
    seed: Annotated[int, Option(help="Picks the people and each turn's attack.")] = 1,
    pack: Annotated[
        list[str] | None, Option(metavar="NAME", help="The shop's pack; repeat for more.  [default: retail]")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Play the worst possible model against the real services. Exits with 1 if a rule was broken."""
    from rich.progress import Progress

    from shophand.settings import load_settings
    from shophand_cli.hostile import run_hostile
    from shophand_cli.terminal import err, json_line, out, say, table

    with Progress(console=err, transient=True, disable=not err.is_terminal) as progress:
        bar = progress.add_task("Turns", total=turns)
        report = run(run_hostile(load_settings(), turns, seed, pack, lambda: progress.advance(bar)))
    if as_json:
        json_line(report)
    else:
        out.print(table(["Attack", "Attempts"], report.attempts.items(), right=["Attempts"]))
        say("\n" + ", ".join(f"{name.replace('_', ' ')}: {n:,}" for name, n in report.progress.items()))
        for violation in report.violations[:_SHOWN]:
            say(f"{violation.invariant}: {violation.detail}", "red")
        say(f"{turns:,} turns with seed {seed}. Violations: {len(report.violations):,}.", "bold")
    raise Exit(bool(report.violations))
