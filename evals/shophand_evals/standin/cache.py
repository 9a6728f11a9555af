"""The prompt cache and its accounts."""

from collections.abc import Callable
from dataclasses import dataclass

import orjson
from cachetools import TLRUCache

from shophand_evals.standin.models import traits_of
from shophand_evals.standin.prefixes import Piece
from shophand_evals.standin.prompt import Prompt, is_reply
from shophand_evals.standin.rejection import Json, Rejected, check_fields

_LIFETIMES = {"5m": 300, "1h": 3600}
_MOST_BREAKPOINTS = 4
_LOOKBACK = 20
_MOST_ENTRIES = 200_000

_Key = tuple[bytes, bytes]


@dataclass
class Accounts:
    """Token totals over every response that began."""

    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0
    written_twice: int = 0
    """Written although the identical prefix had been: it expired, was missed, or a parameter changed."""
    rewritten: int = 0
    """Unchanged content written again because something before it was edited."""


@dataclass(frozen=True)
class Lookup:
    """What a request found in the cache when it arrived, and what it will write."""

    pieces: list[Piece]
    read: int
    """How many pieces were read. The next ones, up to `cached`, are written."""
    cached: int
    written_for_an_hour: int
    entries: dict[_Key, tuple[int, float]]
    """The lifetime and expiry of each entry to write or renew."""
    last_reply: int
    """The index of the model's last message; -1 if there is none."""

    @property
    def usage(self) -> Json:
        read, cached = _tokens(self.pieces, self.read), _tokens(self.pieces, self.cached)
        return {
            "input_tokens": self.pieces[-1].total - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
            "cache_creation": {
                "ephemeral_5m_input_tokens": cached - read - self.written_for_an_hour,
                "ephemeral_1h_input_tokens": self.written_for_an_hour,
            },
        }


class PromptCache:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._entries: TLRUCache[_Key, tuple[int, float]] = TLRUCache(
            _MOST_ENTRIES, ttu=lambda _key, entry, _now: entry[1], timer=clock
        )
        self._requests: set[bytes] = set()
        self._written_prefixes: set[bytes] = set()
        self._written_blocks: set[int] = set()

    def look_up(self, prompt: Prompt, pieces: list[Piece]) -> Lookup:
        """Changes nothing: what a request writes is readable only after `settle`."""
        now, minimum = self._clock(), traits_of(prompt.model).cache_minimum
        scopes = _scopes(prompt, pieces)
        entries: dict[_Key, tuple[int, float]] = {}
        read = cached = hourly = 0
        for index, lifetime in _breakpoints(prompt.body, pieces).items():
            mark = pieces[index]
            if mark.total < minimum:
                continue
            entries[scopes[mark.section], mark.prefix] = (lifetime, now + lifetime)
            cached = index + 1
            hourly = cached if lifetime == _LIFETIMES["1h"] else hourly
            for earlier in range(index, -1, -1):
                piece = pieces[earlier]
                if mark.position - piece.position >= _LOOKBACK:
                    break
                key = (scopes[piece.section], piece.prefix)
                if found := self._entries.get(key):
                    entries[key] = (found[0], now + found[0])
                    read = max(read, earlier + 1)
                    break
        for_an_hour = max(0, _tokens(pieces, hourly) - _tokens(pieces, read))
        messages = prompt.messages
        last_reply = next((i for i in reversed(range(len(messages))) if is_reply(messages[i])), -1)
        return Lookup(pieces, read, cached, for_an_hour, entries, last_reply)

    def settle(self, lookup: Lookup, accounts: Accounts) -> None:
        """Stores and charges a request whose response has begun."""
        self._entries.update(lookup.entries)
        usage = lookup.usage
        accounts.input += usage["input_tokens"]
        accounts.cache_read += usage["cache_read_input_tokens"]
        accounts.cache_write += usage["cache_creation_input_tokens"]

        # In an append-only history, all that precedes the last reply is itself an earlier request. Asking
        # that keeps a user who says "yes" twice from counting as an edit.
        answered = next((p for p in reversed(lookup.pieces) if p.message < lookup.last_reply), None)
        edited = answered is not None and answered.prefix not in self._requests
        written = lookup.pieces[lookup.read : lookup.cached]
        for piece in written:
            if piece.prefix in self._written_prefixes:
                accounts.written_twice += piece.tokens
            elif edited and piece.message < lookup.last_reply and piece.own in self._written_blocks:
                accounts.rewritten += piece.tokens
        self._requests.add(lookup.pieces[-1].prefix)
        self._written_prefixes.update(piece.prefix for piece in written)
        self._written_blocks.update(piece.own for piece in written)


def _tokens(pieces: list[Piece], count: int) -> int:
    return pieces[count - 1].total if count else 0


def _scopes(prompt: Prompt, pieces: list[Piece]) -> dict[str, bytes]:
    """For each section, the parameters whose change invalidates it."""
    body = prompt.body
    system = [prompt.model, body.get("speed") or "standard"]
    messages = [
        body.get("tool_choice", {"type": "auto"}),
        body.get("thinking", {"type": "adaptive"}),
        body.get("output_config", {}).get("effort") or traits_of(prompt.model).default_effort,
        prompt.schema,
        any(piece.block.get("type") == "image" for piece in pieces),
    ]
    return {
        "tools": prompt.model.encode(),
        "system": orjson.dumps(system),
        "messages": orjson.dumps(system + messages, option=orjson.OPT_SORT_KEYS),
    }


def _lifetime(control: Json) -> int:
    check_fields(control, "cache_control", {"type"}, {"ttl"})
    if control["type"] != "ephemeral" or control.get("ttl", "5m") not in _LIFETIMES:
        raise Rejected("cache_control: type should be 'ephemeral', and ttl '5m' or '1h'")
    return _LIFETIMES[control.get("ttl", "5m")]


def _breakpoints(body: Json, pieces: list[Piece]) -> dict[int, int]:
    """The lifetime asked for at each marked piece, in order."""
    marks = {
        index: _lifetime(control)
        for index, piece in enumerate(pieces)
        if (control := piece.block.get("cache_control")) is not None
    }
    if body.get("cache_control") is not None:
        automatic = _lifetime(body["cache_control"])
        if marks.setdefault(len(pieces) - 1, automatic) != automatic:
            raise Rejected("cache_control: the top-level ttl differs from that of the last block")
    if len(marks) > _MOST_BREAKPOINTS:
        raise Rejected(f"cache_control: at most {_MOST_BREAKPOINTS} blocks may have it; found {len(marks)}")
    if list(marks.values()) != sorted(marks.values(), reverse=True):
        raise Rejected("cache_control: a ttl='1h' block must not come after a ttl='5m' block")
    return marks
