"""Running `shophand dev` as its user does, and reading what `--json` prints."""

import re
from pathlib import Path

import psutil
import requests

from shophand_cli.data_dir import DataDir
from shophand_cli.signing import Signer, actor_named

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CATALOG = """Handle,Title,Option1 Name,Option1 Value,Variant Price,Variant Inventory Tracker,Variant Inventory Qty
gardening-gloves,Gardening Gloves,Colour,Green,9.99,shopify,30
gardening-gloves,,,Yellow,15.99,shopify,30
watering-can,[bold]Watering Can[/nope],Title,Default Title,40.99,shopify,30
"""


def catalog_in(folder):
    (folder / "catalog.csv").write_text(CATALOG)
    return folder / "catalog.csv"


def write_examples(page, folder):
    """Writes each block of a page in the manual whose first line is a comment that names a file."""
    named = r"```\w+\n(?:#|//|<!--) ([\w/]+\.\w+)(?: -->)?\n(.*?)```"
    for name, source in re.findall(named, (ROOT / "docs" / page).read_text(), re.DOTALL):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source)


def write_extensions(folder):
    """The shop of docs/extending.md. A skill's first line cannot be a comment."""
    write_examples("extending.md", folder)
    skill = folder / "shop/skills/boot-fitting/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(
        re.search(r"```markdown\n(---.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)[1]
    )


def database_of(settings):
    """The variables that point a command at a test's database."""
    return {
        "SHOPHAND_MONGODB__URL": settings.mongodb.url.get_secret_value(),
        "SHOPHAND_MONGODB__DATABASE": settings.mongodb.database,
    }


def token_of(data_dir, person):
    """What `shophand token` prints, without the cost of a process."""
    return Signer.of(DataDir(data_dir).running()).sign("demo", actor_named(person, None))


def http(method, url, token, body=None):
    """The JSON answer, if there is one."""
    response = requests.request(method, url, json=body, headers={"Authorization": f"Bearer {token}"})
    assert response.ok, response.text
    return response.json() if response.content and "json" in response.headers["content-type"] else None


class Dev:
    """A `shophand dev` that is ready."""

    def __init__(self, user, *words, **options):
        self.process = user.start("dev", "--port", 0, *words, **options)
        self.greeting = read_until(self.process.stdout, "Ctrl-C")
        assert "ready" in self.greeting, self.process.communicate()[1]
        self.url = re.search(r"http://\S+", self.greeting)[0]
        self.children = psutil.Process(self.process.pid).children(recursive=True)

    def child(self, *words):
        """The process, not its tether, whose command holds these words."""
        [found] = [p for p in self.children if set(words) <= set(p.cmdline()) and not p.children()]
        return found


def read_until(stream, wanted):
    """Everything up to the end of the line that holds `wanted`, or to the end of the stream."""
    text = ""
    while wanted not in text and (line := stream.readline()):
        text += line
    return text


def cards(events, kind):
    shown = [event["content"] for event in events if event["type"] == "ACTIVITY_SNAPSHOT"]
    return [one["card"] for one in shown if one["complete"] and one["card"]["kind"] == kind]


def cart_lines(events):
    return [(line["title"], line["variant"], line["quantity"]) for line in cards(events, "cart")[-1]["lines"]]
