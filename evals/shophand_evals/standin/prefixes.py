"""A request as one run of blocks (tools, system, messages), each hashed together with all before it."""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

import orjson

from shophand_evals.standin.messages import THINKING
from shophand_evals.standin.rejection import Json

BYTES_PER_TOKEN = 4


def tokens_in(content: bytes) -> int:
    return -(-len(content) // BYTES_PER_TOKEN)


class Piece(NamedTuple):
    block: Json
    section: str
    """`tools`, `system` or `messages`."""
    message: int
    """The index of its message; -1 before the messages."""
    position: int
    """Its place for the cache's lookback, where a run of calls, or of results, is one place."""
    tokens: int
    total: int
    """The tokens up to and including this block."""
    own: int
    """A hash of this block alone."""
    prefix: bytes
    """What the cache sees up to and including this block."""
    binding: bytes
    """The same for a signature, which ignores thinking blocks and the order of keys."""


def pieces_of(tools: list[Json], system: list[Json], messages: list[Json]) -> list[Piece]:
    pieces = []
    prefix, binding = sha256(), sha256()
    position = total = 0
    previous = None
    for section, index, role, block in _blocks(tools, system, messages):
        kind = block.get("type")
        bare = {k: v for k, v in block.items() if k != "cache_control"} if "cache_control" in block else block
        content = orjson.dumps(bare, option=orjson.OPT_SORT_KEYS)
        tagged = role + content
        prefix.update(tagged)
        # Arguments and schemas reach the model as written, so for the cache their order counts.
        if ordered := block.get("input") or block.get("input_schema"):
            prefix.update(orjson.dumps(ordered))
        if kind in THINKING:
            tokens = tokens_in(block.get("thinking", "").encode())
        else:
            binding.update(tagged)
            tokens = tokens_in(content)
        position += kind != previous or kind not in ("tool_use", "tool_result")
        total += tokens
        previous = kind
        pieces.append(
            Piece(
                block,
                section,
                index,
                position,
                tokens,
                total,
                hash(tagged),
                prefix.digest(),
                binding.digest(),
            )
        )
    return pieces


def _blocks(
    tools: list[Json], system: list[Json], messages: list[Json]
) -> Iterator[tuple[str, int, bytes, Json]]:
    for tool in tools:
        yield "tools", -1, b"", tool
    for block in system:
        yield "system", -1, b"", block
    for index, message in enumerate(messages):
        role = message["role"].encode()
        for block in message["content"]:
            yield "messages", index, role, block
