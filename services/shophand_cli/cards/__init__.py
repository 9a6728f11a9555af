"""Cards as terminal tables. A family of cards is one module here, whose functions are marked `@draws`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from shophand.cards import Card
from shophand.packs import provided
from shophand_cli.cards.generic import draw_any

C = TypeVar("C", bound=Card)


@dataclass(frozen=True)
class Drawing:
    card: type[Card]
    draw: Callable[[Any], Iterator[RenderableType]]


def draws(card: type[C]) -> Callable[[Callable[[C], Iterator[RenderableType]]], Drawing]:
    """Mark a public generator of a card's lines and tables. Make them with `terminal.plain` and `table`."""
    return lambda function: Drawing(card, function)


def draw(card: Mapping[str, Any]) -> RenderableType:
    """Any card. One of an unknown kind or shape is shown field by field."""
    parts = draw_any(card)
    if drawing := _drawings().get(str(card.get("kind"))):
        with suppress(ValidationError):
            parts = drawing.draw(drawing.card.model_validate(card))
    return Group(*_indented(parts))


def _indented(parts: Iterable[RenderableType]) -> Iterator[RenderableType]:
    for part in parts:
        if isinstance(part, Text) and part.overflow == "ignore":  # Padding would cut it at the edge.
            part.pad_left(2)
            yield part
        else:
            yield Padding(part, (0, 0, 0, 2), expand=False)


@cache
def _drawings() -> dict[str, Drawing]:
    drawings = provided("terminal", Drawing, core=__name__)
    return {found.card.model_fields["kind"].default: found for found in drawings}
