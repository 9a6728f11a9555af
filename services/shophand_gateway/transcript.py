"""Stored turns as AG-UI messages."""

from collections.abc import Mapping
from typing import Any

from shophand.conversations import StoredTurn
from shophand.events.conversation import TURNS, MessageSent, StaffActed
from shophand.identity import Actor
from shophand_gateway.streaming.answer import Content, contents

CARD = "card"

Json = dict[str, Any]


def message_id(turn: str, part: str) -> str:
    """No turn id holds a slash, so a client can tell which turn a message belongs to."""
    return f"{turn}/{part}"


def may_see(actor: Actor, turn: StoredTurn) -> bool:
    """A guest token left behind in a browser must not show what was said there after signing in."""
    return actor.owns(TURNS.decode(turn.request.encode()).actor.person) and is_for_the_owner(turn)


def is_for_the_owner(turn: StoredTurn) -> bool:
    """An action of staff is theirs alone until it has been taken."""
    is_answered = turn.ending is not None and turn.ending.outcome == "answered"
    return is_answered or not isinstance(TURNS.decode(turn.request.encode()), StaffActed)


def question(turn: StoredTurn) -> list[Json]:
    """What the person wrote. A turn that a button or a change began has no such message."""
    request = TURNS.decode(turn.request.encode())
    return (
        [{"id": turn.id, "role": "user", "content": request.text}] if isinstance(request, MessageSent) else []
    )


def reply(turn: str, parts: Mapping[str, Content]) -> list[Json]:
    return [
        {"id": message_id(turn, part), "content": content}
        | ({"role": "assistant"} if isinstance(content, str) else {"role": "activity", "activityType": CARD})
        for part, content in parts.items()
    ]


def messages(turn: StoredTurn) -> list[Json]:
    return question(turn) + reply(turn.id, contents(turn.parts))
