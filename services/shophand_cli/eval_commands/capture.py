from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

from shophand_cli import options
from shophand_cli.lifetime import run


def command(
    conversation: Annotated[str | None, Option(metavar="ID", help="A stored conversation.")] = None,
    simulation: Annotated[Path | None, Option(metavar="FILE", help="Or one that `simulate` saved.")] = None,
    turn: Annotated[
        int | None, Option(metavar="N", min=1, help="The person's message, from 1.  [default: the last]")
    ] = None,
    rubric: Annotated[
        str | None, Option(metavar="TEXT", help="The answer was wrong, and this is what a right one does.")
    ] = None,
    name: Annotated[str, Option("--id", metavar="ID", help="The case's id.")] = "captured",
    release: Annotated[
        bool, Option("--release", help="Pin the prompt, tools and skills that the conversation had.")
    ] = False,
    file: Annotated[
        Path | None, Option("--out", metavar="FILE", help="A new file.  [default: standard output]")
    ] = None,
    shop: options.ShopOption = None,
    data_dir: options.DataDirOption = None,
) -> None:
    """Turn one turn of a conversation into a case. Read it for personal details before you share it."""
    from shophand.errors import SetupError
    from shophand_cli import evaluating
    from shophand_cli.access import open_data
    from shophand_cli.eval_host import snapshot_of
    from shophand_cli.terminal import note
    from shophand_evals.capture import capture, turns_up_to
    from shophand_evals.casebook.loading import CASE_ID, CASE_ID_RULE
    from shophand_evals.simulation import load_simulated
    from shophand_evals.transcript import PastTurn, read_turns
    from shophand_memory.screening import screen

    if bool(conversation) == bool(simulation) or (release and simulation):
        raise BadParameter("Give either --simulation, or --conversation with or without --release.")
    if not CASE_ID.fullmatch(name):
        raise BadParameter(CASE_ID_RULE, param_hint="--id")
    if file and file.exists():
        raise SetupError(f"{file} exists. Name a new file.")
    evaluating.check_writable(file)

    async def stored(conversation: str) -> tuple[list[PastTurn], dict[str, Any]]:
        async with open_data(data_dir, shop) as data:
            if not (turns := await read_turns(data.store, data.shop, conversation)):
                raise SetupError(f"Shop {data.shop} has no conversation {conversation}.")
            turns = turns_up_to(turns, turn)
            pinned = turns[-1].release if release else None
            return turns, await snapshot_of(data.store, data.shop, conversation, pinned)

    if simulation:
        turns, more = turns_up_to(load_simulated(simulation).turns, turn), dict[str, Any]()
    else:
        turns, more = run(stored(str(conversation)))
    text = capture(turns, name, screen, rubric, **more)
    if file:
        evaluating.write(file, text)
    else:
        print(text, end="")
    if conversation:
        note(
            "A person wrote this. Read it before you share it: a name or a health detail may remain.",
            "yellow",
        )
