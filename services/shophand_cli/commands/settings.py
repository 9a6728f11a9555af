from pathlib import Path
from typing import Annotated

from typer import Option

from shophand_cli.options import JsonOption


def command(
    as_json: JsonOption = False,
    update: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="Rewrite the table in docs/configuration.md, and stop."),
    ] = None,
) -> None:
    """Check the settings, and list each one with its value. Secrets are hidden."""
    from shophand.packs import require
    from shophand.settings import load_settings
    from shophand_cli import settings_reference as reference
    from shophand_cli.terminal import json_line, say

    if update:
        update.write_text(reference.updated(update.read_text(encoding="utf-8")), encoding="utf-8")
        return
    settings = load_settings()
    require(settings)
    for key, value in reference.values(settings):
        if as_json:
            json_line({"key": key, "value": value})
        else:
            say(f"{key} = {reference.spelt(value)}")
