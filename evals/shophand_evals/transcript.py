"""A stored conversation, read back turn by turn as the model saw it."""

from typing import Any, Literal

import orjson
from pydantic import Field

from shophand.conversations import STEPS, Entry, Step, StoredTurn, turns_of
from shophand.events.base import Payload
from shophand.events.conversation import TURNS, TurnRequest
from shophand.store import Store
from shophand_evals.standin import ToolResult

Json = dict[str, Any]


class Line(Payload):
    speaker: Literal["user", "assistant", "call", "result"]
    text: str


class PastTurn(Payload):
    stored: StoredTurn
    messages: list[Json] = Field(default_factory=list)
    """What it added to the history."""
    release: str | None = None

    @property
    def request(self) -> TurnRequest:
        return TURNS.decode(self.stored.request.encode())

    @property
    def said(self) -> str:
        return "\n".join(part.text for part in self.stored.parts if part.text)

    @property
    def cards(self) -> list[Json]:
        return [part.card.model_dump(mode="json") for part in self.stored.parts if part.card]

    @property
    def results(self) -> list[ToolResult]:
        blocks = [block for message in self.messages for block in message["content"]]
        calls = {block["id"]: block for block in blocks if block["type"] == "tool_use"}
        return [
            ToolResult(call["name"], call["input"], block["content"], "is_error" in block, call["id"])
            for block in blocks
            if block["type"] == "tool_result" and (call := calls.get(block["tool_use_id"]))
        ]

    def lines(self) -> list[Line]:
        results = {result.id: result for result in self.results}
        lines = []
        for message in self.messages:
            for block in message["content"]:
                if block["type"] == "text":
                    lines.append(Line(speaker=message["role"], text=block["text"]))
                elif block["type"] == "tool_use":
                    result = results.get(block["id"])
                    by = " (by the server)" if result and result.synthetic else ""
                    call = f"{block['name']}{by} {orjson.dumps(block['input']).decode()}"
                    lines.append(Line(speaker="call", text=call))
                    lines += [Line(speaker="result", text=result.text)] if result else []
        return lines


async def read_turns(store: Store, shop: str, conversation: str) -> list[PastTurn]:
    """Oldest first."""
    found = await store.of(STEPS, shop).find({"conversation": conversation}, sort=[("n", 1)])
    steps = [Step.stored(document) for document in found]
    entries: dict[str, list[Entry]] = {}
    releases: dict[str, str | None] = {}
    release = None
    for step in steps:
        own = entries.setdefault(step.turn, [])
        if step.segment:
            # It repeats the whole history. A refused turn has left that, and one before it now comes last.
            release = step.segment.release
            opened = [at for at, entry in enumerate(step.entries) if entry.opens_turn]
            if opened and step.segment.reason != "refusal":
                own[:] = step.entries[opened[-1] :]
        else:
            own += step.entries
        releases[step.turn] = release
    return [
        PastTurn(stored=turn, messages=[*map(_message, entries[turn.id])], release=releases[turn.id])
        for turn in turns_of(steps)
    ]


def _message(entry: Entry) -> Json:
    return {"role": entry.role, "content": orjson.loads(f"[{entry.blocks}]")}
