"""Running `shophand dev` as its user does, and reading what `--json` prints."""

import re
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
CATALOG = """Handle,Title,Option1 Name,Option1 Value,Variant Price,Variant Inventory Tracker,Variant Inventory Qty
gardening-gloves,Gardening Gloves,Colour,Green,9.99,shopify,30
gardening-gloves,,,Yellow,15.99,shopify,30
watering-can,[bold]Watering Can[/nope],Title,Default Title,40.99,shopify,30
"""


def catalog_in(folder):
    (folder / "catalog.csv").write_text(CATALOG)
    return folder / "catalog.csv"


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
