from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from shophand_cli import eval_options, options
from shophand_cli.lifetime import run


def command(
    file: Annotated[
        Path | None, Argument(metavar="[SCENARIOS]", help="A YAML file.  [default: five built-in ones]")
    ] = None,
    persona: Annotated[str | None, Option(metavar="TEXT", help="Whom to play, in place of a file.")] = None,
    goal: Annotated[str | None, Option(metavar="TEXT", help="What they want.")] = None,
    person: options.AsOption = options.DEFAULT_PERSON,
    turns: Annotated[int, Option(metavar="N", min=1, max=50, help="The most messages of one person.")] = 8,
    max_spend: eval_options.MaxSpend = None,
    shop: options.ShopOption = None,
    data_dir: options.DataDirOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Have a model play a person with a goal, and exit with 1 unless every conversation passes."""
    from shophand_cli import evaluating
    from shophand_cli.signing import actor_named
    from shophand_cli.terminal import json_line, note, say
    from shophand_evals.casebook.case import Scenario
    from shophand_evals.reports.summary import dollars
    from shophand_evals.simulation import PERSONAS, Simulated, load_scenarios, simulate

    if bool(persona) != bool(goal) or (persona and file):
        raise BadParameter("Give either a file, or both --persona and --goal.")
    if persona and goal:
        scenarios = {"simulated": Scenario(persona=persona, goal=goal, person=actor_named(person, None))}
    else:
        scenarios = load_scenarios(file or PERSONAS)
    settings = evaluating.eval_settings(max_spend)
    driver = evaluating.chosen_driver(settings, eval_options.DriverName.live)

    def keep(played: Simulated) -> None:
        evaluating.write(path := evaluating.new_path(data_dir, played.name), played.model_dump_json())
        if as_json:
            json_line(played.model_dump(exclude={"turns"}) | {"file": path})
            return
        say(f"{played.status}: {played.name}", "bold green" if played.status == "passed" else "bold red")
        messages = [(text, turn) for turn in played.turns if (text := getattr(turn.request, "text", None))]
        for number, (text, turn) in enumerate(messages, 1):
            say(f"  {number}. {text}")
            cards = "".join(f" [{card['kind']}]" for card in turn.cards)
            say(f"     {turn.said}{cards}", "dim")
        say(f"  {played.reason}")
        if played.status == "failed":
            say(f"  To make a case of it: shophand eval capture --simulation {path} --turn N --rubric TEXT")

    async def main() -> list[Simulated]:
        async with evaluating.open_bench(settings, shop, driver) as bench:
            note(bench.live_label)
            played = await simulate(bench, scenarios, turns, keep)
            note(f"Spent {dollars(bench.live.spent if bench.live else 0)}.")
            return played

    if any(played.status != "passed" for played in run(main())):
        raise Exit(1)
