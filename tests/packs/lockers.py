"""The pack of docs/packs.md, as a distribution outside this tree."""

from tests.e2e.harness import database_of, write_examples


def register(folder, name):
    info = folder / f"{name}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[shophand.packs]\n{name} = {name}\n")


def install_lockers(folder, settings):
    """Returns the variables that install it, and that point a command at the test's database."""
    write_examples("packs.md", folder)
    register(folder, "lockers")
    return {"PYTHONPATH": str(folder)} | database_of(settings)
