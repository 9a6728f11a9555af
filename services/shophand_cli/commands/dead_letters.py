from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from shophand_cli.lifetime import run
from shophand_cli.options import DataDirOption, JsonOption

command = Typer(help="Look at messages that a service gave up on, and send them again.")

TopicOption = Annotated[str | None, Option("--topic", metavar="NAME", help="Only letters from this topic.")]


@command.command("list")
def list_(topic: TopicOption = None, as_json: JsonOption = False, data_dir: DataDirOption = None) -> None:
    """List the dead letters of the last seven days, oldest first. Only --json shows their bodies."""
    from shophand_cli import dead_letters
    from shophand_cli.terminal import json_line, note, out, table

    letters = run(dead_letters.read(data_dir, topic))
    if as_json:
        for letter in letters:
            json_line(letter)
    elif letters:
        rows = [(x.id, f"{x.time:%m-%d %H:%M}", x.shop, x.topic, x.reason) for x in letters]
        out.print(table(["Id", "Time (UTC)", "Shop", "Topic", "Reason"], rows, ids=True))
    else:
        note("There are no dead letters.")


@command.command()
def replay(
    ids: Annotated[list[str] | None, Argument(help="Ids from `dead-letters list`.")] = None,
    everything: Annotated[bool, Option("--all", help="Every letter, or every one of --topic.")] = False,
    topic: TopicOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Send dead letters to their topics again. Work that was done meanwhile is not repeated."""
    from shophand_cli import dead_letters

    if bool(ids) == everything:
        raise BadParameter("give either the ids of letters or --all.")
    run(dead_letters.replay(data_dir, topic, ids or []))
