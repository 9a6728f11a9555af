"""The cards that tell a person who is answering them."""

from typing import Literal

from shophand.cards.base import Card


class HandoffCard(Card):
    kind: Literal["handoff"] = "handoff"
    state: Literal["waiting", "person", "specialist", "assistant"]
    """Queued for staff, or who answers from here on."""
    text: str
    """The same in the person's language."""


class StaffMessageCard(Card):
    """Written by a member of staff, not by a model."""

    kind: Literal["staff_message"] = "staff_message"
    text: str
