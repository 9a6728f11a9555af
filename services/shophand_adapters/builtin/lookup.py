"""Reads candidates from the two search indexes, entering each by the rarest token that is asked for."""

import asyncio
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bson import Regex
from cachetools import TTLCache

from shophand.store import Document
from shophand_adapters.builtin.indexing import (
    OFFERED,
    delimited,
    document_key,
    in_label,
    in_name,
    is_head,
    spread_token,
)
from shophand_adapters.builtin.shelf import Shelf

Order = Literal["merit", "price_low", "price_high"]

COUNTED = 4000
"""A token's listings are counted up to here."""
FEW = 1500
"""So few listings are quicker to sort than to find in an index that has the right order."""
SAMPLED = 2
"""Listings that are read for each one wanted, to see how often a common token meets the others."""
KEYS_A_LISTING = 6
"""Reading one listing costs about as much as reading this many index entries."""
MAX_KEYS = 100_000
"""So many of the longest ids fit in one document."""
QUERY_MS = 5000

_SORTS = {
    "merit": {"merit": -1, "id": 1},
    "price_low": {"low": 1, "id": 1},
    "price_high": {"low": -1, "id": -1},
}
_PROJECTION = dict.fromkeys(("id", "title", "category", "low", "merit", "tokens", "due"), True)
_counts: TTLCache[tuple[object, ...], int] = TTLCache(20_000, ttl=300)
_to_read: TTLCache[tuple[object, ...], float] = TTLCache(5_000, ttl=300)
"""How many listings a query would read, going by a sample. It chooses the way, and never the result."""


@dataclass(frozen=True)
class Filters:
    tokens: Sequence[str] = ()
    """Of the listing."""
    variant_tokens: Sequence[str] = ()
    """One variant must have all of these, and a listed price within the bounds, in minor units."""
    least: int | None = None
    most: int | None = None


def in_order(candidates: Sequence[Document], order: Order) -> list[Document]:
    """Each candidate once, sorted as the index sorts."""
    key: Callable[[Document], tuple[int, str]] = (
        (lambda c: (-c["merit"], c["id"])) if order == "merit" else (lambda c: (c["low"], c["id"]))
    )
    return sorted({c["id"]: c for c in candidates}.values(), key=key, reverse=order == "price_high")


class Lookup:
    """A candidate has `id`, `title`, `category`, `low`, `merit`, and in `hits` its `noted` tokens.

    With `offers`, it has those too: one for each variant.
    """

    def __init__(
        self, shelf: Shelf, filters: Filters, noted: Sequence[str] = (), *, offers: bool = False
    ) -> None:
        self._projection = _PROJECTION | ({"offers": True} if offers else {})
        self._shelf = shelf
        self._filters = filters
        self._noted = {token: delimited(token) for token in noted}

    async def count(self, token: str, low: Document | None = None, most: int = COUNTED) -> int:
        """How many listings have a token, up to `most`. It may be minutes old, but zero never is."""
        key = (self._shelf.edition, token, repr(low), most)
        if not (count := _counts.get(key)):
            where, hint = _entries(token, low)
            count = _counts[key] = await self._shelf.products.count(where, hint=hint, limit=most)
        return count

    async def find(self, tokens: Sequence[str], order: Order, limit: int) -> list[Document]:
        """The first listings that have every token and pass the filters."""
        filters = self._filters
        tokens = [*tokens, *filters.tokens, *filters.variant_tokens]
        ceiling = {} if filters.most is None else {"$lte": filters.most}
        if not filters.least:
            return await self._find(tokens, ceiling, order, limit)
        # The index knows a listing's lowest price only. Those that start below the range and reach into it
        # are found by their own token, so that the cheap part of the catalog is not read.
        within, reaching = await asyncio.gather(
            self._find(tokens, ceiling | {"$gte": filters.least}, order, limit),
            self._find([spread_token(filters.least), *tokens], {"$lt": filters.least}, order, limit),
        )
        return in_order(within + reaching, order)[:limit]

    async def _find(self, tokens: list[str], low: Document, order: Order, limit: int) -> list[Document]:
        tokens = list(dict.fromkeys([*tokens, OFFERED]))
        counts = dict(zip(tokens, await asyncio.gather(*(self.count(t, low) for t in tokens)), strict=True))
        if not all(counts.values()):
            return []
        rarest = sorted(tokens, key=counts.__getitem__)
        by_price = next(token for token in rarest if not _is_name(token))
        by_merit = next(token for token in rarest if is_head(token))
        if order == "merit" and (
            counts[by_price] > FEW or (counts[by_merit] <= counts[by_price] and not low)
        ):
            field, lead, hint = "heads", by_merit, "by_merit"
        else:
            field, lead, hint = "terms", by_price, "by_price"

        entered: Document = {field: lead} | ({"low": low} if low else {})
        rest: Document = {}
        if others := [token for token in rarest if token not in (lead, OFFERED)]:
            rest["tokens"] = {"$all": [*map(_pattern, others)]}
        if variant := self._one_variant():
            rest["offers"] = {"$elemMatch": variant}

        async def read(hint: str, where: Document, *part: Document) -> list[Document]:
            stages = (
                {"$sort": _SORTS[order]},
                *part,
                {"$match": rest},
                {"$limit": limit},
                {"$project": self._projection},
            )
            return await self._shelf.products.aggregate(
                where, *stages, hint=hint, batchSize=limit + 1, maxTimeMS=QUERY_MS
            )

        plan = (self._shelf.edition, *tokens, repr(low), order, limit)
        found: list[Document] = []
        if others and counts[lead] > FEW and plan not in _to_read:
            found = await read(hint, entered, {"$limit": SAMPLED * limit})
            _to_read[plan] = SAMPLED * limit * limit / len(found) if found else math.inf
        if len(found) < limit:
            ids = await self._shared(tokens, low, _to_read.get(plan, 0))
            if ids is not None:
                hint, entered["_id"] = "_id_", {"$in": [document_key(self._shelf.shop, id_) for id_ in ids]}
            found = await read(hint, entered)
        for candidate in found:
            held = candidate.pop("tokens")
            candidate["hits"] = {token for token, marked in self._noted.items() if marked in held}
        return found

    async def _shared(self, tokens: Sequence[str], low: Document, to_read: float) -> set[str] | None:
        """Ids among which are those of all the listings that have every token, from the indexes alone.

        None if reading so many listings is the quicker way.
        """
        if to_read <= FEW:
            return None
        # A word in the name or a label is among the plain words too, so that narrows nothing further.
        tokens = [
            t for t in tokens if t != OFFERED and in_name(t) not in tokens and in_label(t) not in tokens
        ]
        sizes = await asyncio.gather(*(self.count(token, low, MAX_KEYS) for token in tokens))
        (least, rarest), *others = sorted(zip(sizes, tokens, strict=True))
        allowance, chosen = min(KEYS_A_LISTING * to_read, MAX_KEYS) - least, [rarest]
        for size, token in others:
            # A far commoner token is cheaper to look for in the listings themselves.
            if size < min(allowance, KEYS_A_LISTING * least / len(chosen) ** 2):
                allowance -= size
                chosen.append(token)
        if len(chosen) == 1:
            return None
        ids = set.intersection(*await asyncio.gather(*(self._ids(token, low) for token in chosen)))
        return ids if len(ids) < min(to_read, COUNTED) else None

    async def _ids(self, token: str, low: Document) -> set[str]:
        where, hint = _entries(token, low)
        gathered = {"$group": {"_id": None, "ids": {"$push": "$id"}}}
        groups = await self._shelf.products.aggregate(where, gathered, hint=hint, maxTimeMS=QUERY_MS)
        return set(groups[0]["ids"] if groups else ())

    def _one_variant(self) -> Document:
        filters = self._filters
        bounds = {
            op: bound for op, bound in (("$gte", filters.least), ("$lte", filters.most)) if bound is not None
        }
        variant: Document = {"price": bounds} if bounds else {}
        return variant | ({"has": {"$all": list(filters.variant_tokens)}} if filters.variant_tokens else {})


def _entries(token: str, low: Document | None) -> tuple[Document, str]:
    """A filter that an index answers by itself, and that index."""
    if _is_name(token):
        return {"heads": token}, "by_merit"
    return {"terms": token} | ({"low": low} if low else {}), "by_price"


def _pattern(token: str) -> Regex[str]:
    return Regex(re.escape(delimited(token)).replace("\0", r"\x00"))


def _is_name(token: str) -> bool:
    return token.startswith(in_name(""))
