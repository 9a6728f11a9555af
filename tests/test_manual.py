"""The manual's links and examples are real. Its commands run in e2e/test_commands_in_the_manual.py."""

import re

import pytest

from shophand.errors import SetupError
from shophand.settings import Settings
from shophand_agent.profiles import build_profiles
from tests.e2e.harness import PAGES, ROOT, database_of, write_extensions
from tests.support.processes import User


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`((?:\w+/)+[\w.]*)`", (ROOT / "docs/architecture.md").read_text())
    roots = [ROOT, ROOT / "shared", ROOT / "services"]
    assert named
    assert [path for path in named if not any((root / path).exists() for root in roots)] == []


def test_the_additions_of_a_shop_pass_their_own_eval_case(settings, tmp_path):
    write_extensions(tmp_path)
    with User(tmp_path, env=database_of(settings)) as user:
        [run] = user.events("eval", "run", "shop/cases.yaml")
    assert run["summary"]["counts"] == {"passed": 1}


@pytest.mark.parametrize(
    ("source", "said"), [("x = nope", r"tools\.py, line 1"), ("x = 1", "declares no tool")]
)
def test_a_bad_tools_file_is_named_with_its_fault(tmp_path, source, said):
    (tmp_path / "tools.py").write_text(source)
    settings = Settings().changed(shops={"demo": {"tools": tmp_path / "tools.py"}})
    with pytest.raises(SetupError, match=said):
        build_profiles(settings, {})
