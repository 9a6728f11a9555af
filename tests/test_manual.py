"""The manual's links, commands and examples are real."""

import re
import shlex
from pathlib import Path

import pytest

from shophand_agent.service import built_in_toolkits
from shophand_agent.skills import read_skill
from shophand_evals.standin import Call, Reply
from tests.agent.stall import ref, search, stock
from tests.support.agent import open_shop
from tests.support.processes import User

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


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


def test_the_readmes_terminal_commands_work(settings, tmp_path):
    mongodb = settings.mongodb
    env = {
        "SHOPHAND_MONGODB__URL": mongodb.url.get_secret_value(),
        "SHOPHAND_MONGODB__DATABASE": mongodb.database,
    }
    (tmp_path / "products.csv").write_text("name,price\nKettle,25\n")
    with User(tmp_path, env=env) as user:
        lines = blocks("README.md", "sh")[1].replace("\\$", "$").splitlines()
        tents, digest, imported = (user.run(*shlex.split(line)[1:]).stdout for line in lines)
    assert "Tent" in tents
    assert "stock" in digest.lower()
    assert "1 product" in imported


async def test_the_example_tool_and_skill_work(settings, model, tmp_path):
    example = {}
    exec(blocks("docs/extending.md", "python")[0], example)
    (tmp_path / "SKILL.md").write_text(blocks("docs/extending.md", "markdown")[0])
    assert read_skill(tmp_path / "SKILL.md").predicted_by("What size am I?", "home")
    async with open_shop(
        settings, model, listings=stock(), toolkits=[*built_in_toolkits(), example["CARE"]]
    ) as shop:
        await shop.ask(
            "x", search(), lambda p: Reply(Call("get_care_label", {"product": ref(p, "hose")})), "Rinse."
        )
    assert shop.result("get_care_label").data == {"care": "not given"}
