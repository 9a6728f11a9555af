import re
import subprocess
import sys
import tomllib
from pathlib import Path

from shophand.settings import Settings
from shophand.settings.approval import DEFAULT_DOLLARS, Limits
from shophand_approval.policy import check_settings

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "approvals.md").read_text()


def block(language, page=MANUAL):
    return re.search(f"```{language}\n(.*?)```", page, re.S)[1]


def test_the_manuals_policy_loads_and_its_defaults_are_the_real_ones():
    settings = Settings().changed(**tomllib.loads(block("toml")))
    check_settings(settings.approval, list(settings.shops))
    assert settings.approval.rules_of("demo").policy_of("campaign").action == "refuse"
    for name, default in Limits():
        if name not in ("other", "protected_fields"):
            shown = f"about ${DEFAULT_DOLLARS[name]:,}" if default is None else f"{default:.0f}"
            assert f"| `{name}` | {shown} |" in MANUAL


def test_the_manuals_kind_is_found_in_another_package(tmp_path):
    (tmp_path / "seats.py").write_text(block("python", (DOCS / "change-kinds.md").read_text()))
    (tmp_path / "seats_pack.py").write_text(
        "from shophand.packs import Pack\nPACK = Pack(contract=['seats'])"
    )
    info = tmp_path / "seats-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: seats\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[shophand.packs]\nseats = seats_pack\n")
    script = "from shophand.changes.kind import kind_named; print(kind_named('seat_release').capability)"
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "seat_releases\n"
    )
