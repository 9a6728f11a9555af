"""Daily counts, kept as events are stored, so that a report reads a few documents however many turns it covers.

A count's name is flat, such as `turns` or `refused:tool_call:bad_ref`, and counts only ever add up.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC

from shophand.audit.records import is_empty_search, time_of
from shophand.events.audit import Audited, AuditEntry
from shophand.store import Table, index

TALLIES = Table("audit_tallies", [index("shop", "day", "role", "release", unique=True)])

NANODOLLARS = 10**9
_BINS_PER_DOUBLING = 8
_CODE = re.compile(r"[\w-]{1,64}", re.ASCII)
_NOT_REFUSALS = ("ok", "cancelled")


@dataclass
class Tally:
    """What one event adds."""

    day: str
    role: str = ""
    release: str = ""
    """Empty for what belongs to no release, such as an approval or a memory extraction."""
    counts: Counter[str] = field(default_factory=Counter)
    once: set[str] = field(default_factory=set)
    """Counts that a conversation adds to once on each release, however many of its turns name them."""


def tally_of(event: Audited) -> Tally:
    tally = Tally(time_of(event).astimezone(UTC).date().isoformat())
    counts = tally.counts
    for entry in event.entries:
        if entry.kind == "model_call":
            _count_model_call(counts, entry)
        elif entry.outcome not in _NOT_REFUSALS and (entry.kind, entry.name) != ("memory", "extract"):
            times = entry.details.get("requests")
            counts[f"refused:{entry.kind}:{_code(entry.outcome)}"] += times if isinstance(times, int) else 1
        if entry.kind == "tool_call":
            _count_tool_call(tally, entry)
    if turn := next((entry for entry in event.entries if entry.kind == "turn"), None):
        _count_turn(tally, turn)
    return tally


def percentile(counts: Counter[str], timing: str, share: float) -> int | None:
    """Milliseconds, to within 5%, of `turn_ms` or `first_ms`. None if nothing was timed."""
    prefix = f"{timing}:"
    bins = sorted(
        (int(name.removeprefix(prefix)), n) for name, n in counts.items() if name.startswith(prefix)
    )
    left = share * sum(n for _, n in bins)
    for number, n in bins:
        if (left := left - n) <= 0:
            return round(math.pow(2, number / _BINS_PER_DOUBLING))
    return None


def _count_model_call(counts: Counter[str], entry: AuditEntry) -> None:
    counts["model_calls"] += 1
    counts["cost"] += round((entry.cost or 0) * NANODOLLARS)
    if entry.usage:
        counts["prompt_tokens"] += entry.usage.prompt
        counts["cached_tokens"] += entry.usage.cache_read
        counts["output_tokens"] += entry.usage.output
    if entry.outcome == "ok" and not entry.details.keys() & {"delegate", "purpose"}:
        counts["rounds"] += 1


def _count_tool_call(tally: Tally, entry: AuditEntry) -> None:
    counts, details = tally.counts, entry.details
    counts["tool_calls"] += 1
    if isinstance(added := details.get("added"), int) and added > 0:
        counts["cart_adds"] += 1
    if details.get("handed_off"):
        counts["checkouts"] += 1
    if is_empty_search(entry):
        counts["empty_searches"] += 1
    if "skill" in details:
        counts[f"loads:{_code(details['skill'])}"] += 1
        tally.once.add(f"skill:{_code(details['skill'])}")


def _count_turn(tally: Tally, turn: AuditEntry) -> None:
    counts, details = tally.counts, turn.details
    tally.role = _code(turn.name)
    tally.release = _code(details["release"]) if "release" in details else ""
    tally.once.add("conversations")
    counts["turns"] += 1
    if turn.outcome not in _NOT_REFUSALS:
        counts["failed_turns"] += 1
    # A button is answered in milliseconds, and would flatter the model's figures.
    if counts["model_calls"]:
        counts["model_turns"] += 1
        for timing, ms in (("turn_ms", turn.ms), ("first_ms", details.get("first_ms"))):
            if isinstance(ms, int | float):
                counts[f"{timing}:{round(math.log2(max(ms, 1)) * _BINS_PER_DOUBLING)}"] += 1


def _code(value: object) -> str:
    """It becomes part of a field's name, and a shop's own backend may have chosen it."""
    return str(value) if _CODE.fullmatch(str(value)) else "other"
