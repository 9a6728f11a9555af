"""Rewrites of the past. Each makes the history of a new segment; none keeps any thinking."""

from collections.abc import Callable, Collection, Sequence

from shophand.conversations import Entry
from shophand_agent.history import blocks_of, context_block, entry, estimate_tokens

Cut = Callable[[Sequence[Entry]], list[Entry]]

_THINKING = ("thinking", "redacted_thinking")


def keeping(entries: Sequence[Entry], keep: Callable[[str], bool] = lambda _tool: True) -> list[Entry]:
    """Without thinking, and without the calls and results of tools that `keep` says no to."""
    dropped: set[str] = set()
    kept = []
    for stored in entries:
        blocks = blocks_of(stored)
        dropped |= {
            block["id"] for block in blocks if block["type"] == "tool_use" and not keep(block["name"])
        }
        blocks = [
            block
            for block in blocks
            if block["type"] not in _THINKING and block.get("id", block.get("tool_use_id")) not in dropped
        ]
        if blocks:
            kept.append(entry(stored.role, blocks, opens_turn=stored.opens_turn))
    return kept


def without_last_turn(entries: Sequence[Entry]) -> list[Entry]:
    return [stored for turn in _turns(entries)[:-1] for stored in turn]


def compacted(entries: Sequence[Entry], budget: int, lasting: Collection[str]) -> list[Entry]:
    """About `budget` tokens of history, with no model call: nothing is paraphrased, so nothing is made up.

    The newest turns stay whole. Older ones keep what was said and the calls of `lasting` tools (what was
    shown or changed), the oldest keep only what was said, and past the budget they go.
    """
    *earlier, current = _turns(entries)
    kept = [current]
    spent = min(estimate_tokens(kept[0]), budget // 3)
    details: list[tuple[Callable[[str], bool], int]] = [
        (lambda _: True, budget // 3),
        (lambda tool: tool in lasting, budget // 2),
        (lambda _: False, budget),
    ]
    for keep, ceiling in details:
        while earlier and spent + (size := estimate_tokens(turn := keeping(earlier[-1], keep))) <= ceiling:
            earlier.pop()
            kept.append(turn)
            spent += size
    gone = "The start of this conversation" if earlier else "Some earlier tool results"
    notice = context_block(f"{gone} had to be left out. Refs still work; look things up again as needed.")
    return [entry("user", [notice], opens_turn=True), *(stored for turn in reversed(kept) for stored in turn)]


def _turns(entries: Sequence[Entry]) -> list[list[Entry]]:
    turns: list[list[Entry]] = []
    for stored in entries:
        if stored.opens_turn or not turns:
            turns.append([])
        turns[-1].append(stored)
    return turns
