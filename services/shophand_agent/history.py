"""The model's history: entries of content blocks, serialised once and never edited within a segment."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import orjson

from shophand.conversations import Entry
from shophand_agent.releases import Release

Block = dict[str, Any]

_BREAKPOINT = ',"cache_control":{"type":"ephemeral"}}'


def entry(role: Literal["user", "assistant"], blocks: Iterable[Block], *, opens_turn: bool = False) -> Entry:
    return Entry(role=role, blocks=orjson.dumps(list(blocks))[1:-1].decode(), opens_turn=opens_turn)


def blocks_of(stored: Entry) -> list[Block]:
    blocks: list[Block] = orjson.loads(f"[{stored.blocks}]")
    return blocks


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def context_block(text: str) -> Block:
    """The server's own words in a user message. A person cannot forge one: their text is cleaned."""
    return text_block(f"<context>{text}</context>")


def request_body(release: Release, entries: Sequence[Entry], cached: int, options: dict[str, Any]) -> bytes:
    """A request for the history so far, which must end with a user entry.

    `cached` is the length that the history had at the previous request. A breakpoint there finds that
    request's cache however much has been added since.
    """
    breakpoints = (cached - 1, len(entries) - 1)
    pieces = [release.prefix, ',"messages":[']
    role = None
    for position, stored in enumerate(entries):
        if stored.role == role:
            pieces.append(",")
        else:
            pieces.append(f'{"]}," if role else ""}{{"role":"{stored.role}","content":[')
            role = stored.role
        pieces.append(stored.blocks[:-1] + _BREAKPOINT if position in breakpoints else stored.blocks)
    pieces += ["]}],", orjson.dumps(options).decode()[1:]]
    return "".join(pieces).encode()


def estimate_tokens(entries: Iterable[Entry]) -> int:
    """On the high side, for JSON and for scripts other than Latin."""
    return sum(len(stored.blocks.encode()) for stored in entries) // 3
