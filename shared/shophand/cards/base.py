"""What every card has."""

from typing import Any

from pydantic import ConfigDict

from shophand.events.base import Payload


class Card(Payload):
    """Something to draw. Every string on a card is plain text. Skip a `kind` that you do not know."""

    # A reader that has only this class still passes on every field of the real one.
    model_config = ConfigDict(extra="allow")

    kind: str


class Button(Payload):
    """To press it, send `tool` and `input` back as a `button.pressed` turn."""

    label: str
    tool: str
    input: dict[str, Any]
