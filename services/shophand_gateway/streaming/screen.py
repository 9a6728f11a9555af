"""The AG-UI events that bring a client from what it shows to what the answer is."""

from typing import Any

import orjson

from shophand.conversations import Ending
from shophand_gateway.streaming.answer import NO_CURSOR, Answer, Content, Notice
from shophand_gateway.transcript import CARD, Json, message_id

PING = b": ping\n\n"


class Screen:
    """One client's view of one turn. A slow reader gets fewer and larger events, not a backlog."""

    def __init__(self, answer: Answer, *, blank: bool) -> None:
        self._answer = answer
        self._shown: dict[str, Content] | None = {} if blank else None
        self._open: str | None = None

    def assume_current(self) -> None:
        """The client already has the answer as it now is."""
        self._shown = dict(self._answer.parts)
        self._answer.notices.clear()

    def needs_snapshot(self) -> bool:
        """Whether the client may show something that adding to it cannot put right."""
        parts = self._answer.parts
        if self._shown is None or len(self._shown) > len(parts):
            return True
        return not all(
            was == name and _grows_into(old, new)
            for (was, old), (name, new) in zip(self._shown.items(), parts.items(), strict=False)
        )

    def snapshot(self, messages: list[Json]) -> list[Json]:
        """`messages` must hold the answer as it now is."""
        answer = self._answer
        self._shown = dict(answer.parts)
        due = [n for n in answer.notices if n.name != "progress" or n.after_parts >= len(answer.parts)]
        answer.notices.clear()
        return [*self._close(), *snapshot(messages), *map(_custom, due)]

    def additions(self) -> list[Json]:
        """What is new, if `needs_snapshot` is false."""
        assert self._shown is not None
        events: list[Json] = []
        notices = self._answer.notices
        for position, (part, content) in enumerate(self._answer.parts.items()):
            old = self._shown.get(part, "")
            if content is old or content == old:
                continue
            while notices and notices[0].after_parts <= position:
                events.append(_custom(notices.popleft()))
            self._shown[part] = content
            name = message_id(self._answer.turn, part)
            if self._open != name:
                events += self._close()
            if isinstance(content, dict):
                events.append(
                    {"type": "ACTIVITY_SNAPSHOT", "messageId": name, "activityType": CARD, "content": content}
                )
                continue
            if self._open is None:
                self._open = name
                events.append({"type": "TEXT_MESSAGE_START", "messageId": name, "role": "assistant"})
            events.append({"type": "TEXT_MESSAGE_CONTENT", "messageId": name, "delta": content[len(old) :]})
        events += map(_custom, notices)
        notices.clear()
        return events

    def finish(self, conversation: str, ending: Ending) -> list[Json]:
        return [*self._close(), run_ended(conversation, self._answer.turn, ending)]

    def _close(self) -> list[Json]:
        name, self._open = self._open, None
        return [{"type": "TEXT_MESSAGE_END", "messageId": name}] if name else []


def run_started(conversation: str, turn: str) -> Json:
    return {"type": "RUN_STARTED", "threadId": conversation, "runId": turn, "protocolVersion": "1.0"}


def run_ended(conversation: str, turn: str, ending: Ending) -> Json:
    if ending.outcome == "failed":
        return {
            "type": "RUN_ERROR",
            "code": ending.code or "failed",
            "message": ending.message or "The turn failed.",
        }
    outcome = "success" if ending.outcome == "answered" else "cancelled"
    return {"type": "RUN_FINISHED", "threadId": conversation, "runId": turn, "outcome": {"type": outcome}}


def snapshot(messages: list[Json]) -> list[Json]:
    # The official client leaves the messages that it knows where they are and appends the rest, and it keeps
    # cards unless told that they are ours. Emptying it first gives our order, and drops a retracted card.
    ours = {"@ag-ui/client": {"authoritativeActivityTypes": [CARD]}}
    return [{"type": "MESSAGES_SNAPSHOT", "messages": shown, "metadata": ours} for shown in ([], messages)]


def said(message: Json) -> list[Json]:
    """A whole message of the person's."""
    name = {"messageId": message["id"]}
    return [
        {"type": "TEXT_MESSAGE_START", **name, "role": message["role"]},
        {"type": "TEXT_MESSAGE_CONTENT", **name, "delta": message["content"]},
        {"type": "TEXT_MESSAGE_END", **name},
    ]


def frames(events: list[Json], cursor: str = NO_CURSOR) -> bytes:
    """Server-sent events. Only the last has the cursor: a client cut off before it is between two states."""
    cursors = [NO_CURSOR] * (len(events) - 1) + [cursor]
    return b"".join(
        b"id: %s\ndata: %s\n\n" % (at.encode(), orjson.dumps(event))
        for at, event in zip(cursors, events, strict=False)
    )


def _grows_into(old: Content, new: Content) -> bool:
    if isinstance(old, str):
        return isinstance(new, str) and new.startswith(old)
    return isinstance(new, dict)


def _custom(notice: Notice) -> dict[str, Any]:
    return {"type": "CUSTOM", "name": notice.name, "value": notice.value}
