"""Who is answering, and what a member of staff wrote."""

from collections.abc import Iterator

from rich.console import RenderableType

from shophand.cards.handoff import HandoffCard, StaffMessageCard
from shophand_cli.cards import draws
from shophand_cli.terminal import plain


@draws(HandoffCard)
def handoff(card: HandoffCard) -> Iterator[RenderableType]:
    yield plain(f"── {card.text} ──", "dim")


@draws(StaffMessageCard)
def staff_message(card: StaffMessageCard) -> Iterator[RenderableType]:
    yield plain("A member of staff", "bold")
    yield from map(plain, card.text.splitlines())
