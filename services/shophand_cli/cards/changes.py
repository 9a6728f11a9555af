"""A staged change."""

import shlex
from collections.abc import Iterator

from rich.console import RenderableType

from shophand.cards.changes import ChangeCard
from shophand_cli.cards import draws
from shophand_cli.terminal import plain, table, unbroken


@draws(ChangeCard)
def change(card: ChangeCard) -> Iterator[RenderableType]:
    yield plain(card.title, "bold")
    rows = [(x.label, x.field, x.before, x.after, x.refund, x.charge) for x in card.lines]
    pays = any(line.refund or line.charge for line in card.lines)
    headings = ["Item", "Field", "Before", "After", *["Refund", "Charge"] * pays]
    yield table(headings, [row[: len(headings)] for row in rows])
    person = ["--as", card.viewer] if card.viewer else []
    if card.more_lines:
        showing = shlex.join(["show", card.change, *person])
        yield unbroken(f"{card.more_lines:,} more lines: shophand changes {showing}", "dim")
    for label, value in (("Impact", card.impact), ("Reason", card.reason), ("Note", card.note)):
        if value:
            yield plain(f"{label}: {value}")
    for warning in card.warnings:
        yield plain(warning, "yellow")
    yield plain(card.status_text, "green" if card.status == "applied" else "yellow")
    if card.actions:
        deciding = shlex.join([card.actions[0], card.change, *person])
        yield unbroken(f"To {card.actions[0]} it: shophand changes {deciding}", "dim")
