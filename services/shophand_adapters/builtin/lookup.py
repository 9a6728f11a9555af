"""Reads candidates from the two search indexes, entering each by the rarest token that is asked for."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bson import Regex
from cachetools import TTLCache

from shophand.store import Document
from shophand_adapters.builtin.indexing import OFFERED, delimited, in_name, is_head, spread_token
from shophand_adapters.builtin.shelf import Shelf

Order = Literal["merit", "price_low", "price_high"]

COUNTED = 4000
"""A token's listings are counted up to here."""
FEW = 1500
"""So few listings are quicker to sort than to find in an index that has the right order."""
QUERY_MS = 5000

_SORTS = {
    "merit": [("merit", -1), ("id", 1)],
    "price_low": [("low", 1), ("id", 1)],
    "price_high": [("low", -1), ("id", -1)],
}
_PROJECTION = ["id", "title", "category", "low", "merit", "offers", "tokens"]
_counts: TTLCache[tuple[str, ...], int] = TTLCache(20_000, ttl=300)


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
    """A candidate has `id`, `title`, `category`, `low`, `merit`, `offers`, and in `hits` its `noted` tokens."""

    def __init__(self, shelf: Shelf, filters: Filters, noted: Sequence[str] = ()) -> None:
        self._shelf = shelf
        self._filters = filters
        self._noted = {token: delimited(token) for token in noted}

    async def count(self, token: str, low: Document | None = None) -> int:
        """How many listings have a token, up to `COUNTED`. It may be minutes old, but zero never is."""
        key = (self._shelf.edition, token, repr(low))
        if not (count := _counts.get(key)):
            field, hint = ("heads", "by_merit") if _is_name(token) else ("terms", "by_price")
            where = {field: token} | ({"low": low} if low and field == "terms" else {})
            count = _counts[key] = await self._shelf.products.count(where, hint=hint, limit=COUNTED)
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

        where: Document = {field: lead} | ({"low": low} if low else {})
        if others := [_pattern(token) for token in rarest if token not in (lead, OFFERED)]:
            where["tokens"] = {"$all": others}
        if variant := self._one_variant():
            where["offers"] = {"$elemMatch": variant}
        found = await self._shelf.products.find(
            where,
            projection=_PROJECTION,
            sort=_SORTS[order],
            hint=hint,
            limit=limit,
            batch_size=limit,
            max_time_ms=QUERY_MS,
        )
        for candidate in found:
            held = candidate.pop("tokens")
            candidate["hits"] = {token for token, marked in self._noted.items() if marked in held}
        return found

    def _one_variant(self) -> Document:
        filters = self._filters
        bounds = {
            op: bound for op, bound in (("$gte", filters.least), ("$lte", filters.most)) if bound is not None
        }
        variant: Document = {"price": bounds} if bounds else {}
        return variant | ({"has": {"$all": list(filters.variant_tokens)}} if filters.variant_tokens else {})


def _pattern(token: str) -> Regex[str]:
    return Regex(re.escape(delimited(token)).replace("\0", r"\x00"))


def _is_name(token: str) -> bool:
    return token.startswith(in_name(""))
