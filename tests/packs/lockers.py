"""The pack of docs/packs.md, as a distribution outside this tree."""

import re
from pathlib import Path

MANUAL = (Path(__file__).parents[2] / "docs/packs.md").read_text()


def install_lockers(folder, settings=None):
    """Returns the variables that install it, and that point a command at the test's database."""
    (folder / "lockers").mkdir()
    for name, source in re.findall(r"```\w+\n(?:#|//) (lockers/\S+)\n(.*?)```", MANUAL, re.S):
        (folder / name).write_text(source)
    info = folder / "lockers-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: lockers\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[shophand.packs]\nlockers = lockers\n")
    env = {"PYTHONPATH": str(folder)}
    if settings:
        env["SHOPHAND_MONGODB__URL"] = settings.mongodb.url.get_secret_value()
        env["SHOPHAND_MONGODB__DATABASE"] = settings.mongodb.database
    return env
