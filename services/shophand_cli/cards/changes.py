"""A staged change."""

from collections.abc import Iterator

from rich.console import RenderableType

from shophand.cards.changes import ChangeCard
from shophand_cli.cards import draws
from shophand_cli.terminal import plain, table


@draws(ChangeCard)
def change(card: ChangeCard) -> Iterator[RenderableType]:
    yield plain(card.title, "bold")
    rows = [(x.label, x.field, x.before, x.after, x.refund, x.charge) for x in card.lines]
    pays = any(line.refund or line.charge for line in card.lines)
    headings = ["Item", "Field", "Before", "After", *["Refund", "Charge"] * pays]
    yield table(headings, [row[: len(headings)] for row in rows])
    if card.more_lines:
        yield plain(f"{card.more_lines:,} more lines: shophand changes show {card.change}", "dim")
    for label, value in (("Impact", card.impact), ("Reason", card.reason), ("Note", card.note)):
        if value:
            yield plain(f"{label}: {value}")
    for warning in card.warnings:
        yield plain(warning, "yellow")
    yield plain(card.status_text, "green" if card.status == "applied" else "yellow")
    if card.actions:
        yield plain(f"To {card.actions[0]} it: shophand changes {card.actions[0]} {card.change}", "dim")
