"""Product search: the indexes supply the best candidates, and the first of them are ranked closely."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from shophand.backend.catalog import SearchQuery, SearchResult
from shophand.errors import Refusal
from shophand.store import Document
from shophand.words import stems
from shophand_adapters.builtin.filters import checked_filters
from shophand_adapters.builtin.indexing import BUYABLE, in_label, in_name, variant_tokens
from shophand_adapters.builtin.lookup import COUNTED, Filters, Lookup, Order, in_order
from shophand_adapters.builtin.price_rules import Prices
from shophand_adapters.builtin.shelf import Shelf

WINDOW = 100
"""Candidates that are ranked closely, and counted. Later ones keep the index's order."""
MAX_CANDIDATES = 10_000
"""The most that are read to find the page, where what is paid is not the price that the index is sorted by."""
MAX_QUERY_LENGTH = 500
MAX_WORDS = 12
LEADING_WORDS = 4
"""How many of the rarest words are tried alone, where one query cannot serve."""
SUMMARY_LENGTH = 2000


def query_words(text: str) -> list[str]:
    if len(text) > MAX_QUERY_LENGTH:
        raise Refusal("invalid_input", f"query: use at most {MAX_QUERY_LENGTH} characters")
    return stems(text)


async def search(shelf: Shelf, prices: Prices, query: SearchQuery) -> SearchResult:
    finder = _Search(shelf, prices, query, await checked_filters(shelf, query))
    end = query.offset + query.limit
    wanted = max(end, WINDOW + 1)
    while True:
        candidates, partial = await finder.candidates(wanted)
        complete = len(candidates) < wanted
        last = candidates[-1:]
        candidates = finder.ranked(await finder.priced(candidates), exactly=len(candidates) <= WINDOW)
        if (
            complete
            or wanted >= MAX_CANDIDATES
            or (len(candidates) >= end and finder.stays_ahead(candidates[end - 1], *last))
        ):
            break
        wanted = min(wanted * 4, MAX_CANDIDATES)

    page = [candidate["id"] for candidate in candidates[query.offset : end]]
    listings = await shelf.get(page)
    products = [prices.product(listings[id_]) for id_ in page if id_ in listings and listings[id_].offered]
    for product in products:
        product.description = product.description[:SUMMARY_LENGTH]
    return SearchResult(
        products=products,
        total=len(candidates) if complete else None,
        partial=partial and bool(candidates),
        categories=[] if candidates else sorted(shelf.facets.categories),
    )


class _Search:
    def __init__(self, shelf: Shelf, prices: Prices, query: SearchQuery, filters: Filters) -> None:
        self._shelf = shelf
        self._prices = prices
        self._query = query
        self._filters = filters
        self._words = query_words(query.query)
        self._partial = len(self._words) > MAX_WORDS
        del self._words[MAX_WORDS:]
        self._counts: dict[str, int] = {}
        if filters.most is not None:
            filters = replace(filters, most=prices.highest_listed(filters.most))
        noted = [token for word in self._words for token in (word, in_label(word), in_name(word))]
        self._by_price = bool(filters.least) or filters.most is not None or query.sort.startswith("price")
        self._lookup = Lookup(shelf, filters, [*noted, BUYABLE], offers=self._by_price)

    async def candidates(self, wanted: int) -> tuple[list[Document], bool]:
        """Up to `wanted` candidates, and whether they match only some of the words."""
        if self._query.query.strip() and not self._words:
            return [], False
        counts = await asyncio.gather(*map(self._lookup.count, self._words))
        self._counts = {word: count for word, count in zip(self._words, counts, strict=True) if count}
        words = sorted(self._counts, key=self._counts.__getitem__)
        partial = self._partial or len(words) < len(self._words)
        if self._words and not words:
            return [], False
        if (found := await self._matching(words, wanted)) or len(words) < 2:
            return found, partial

        each = await asyncio.gather(*(self._best_named([word], WINDOW + 1) for word in words[:LEADING_WORDS]))
        found = sorted(
            in_order([c for some in each for c in some], "merit"), key=self._relevance, reverse=True
        )
        if found and self._query.sort != "relevance":
            found = await self._matching([word for word in words if word in found[0]["hits"]], wanted)
        return found[:wanted], True

    async def priced(self, candidates: list[Document]) -> list[Document]:
        """Where price matters, keep those with a variant that passes the filters, and note as `paid` its least."""
        if not self._by_price:
            return candidates
        filters, prices = self._filters, self._prices
        least, most = filters.least or 0, math.inf if filters.most is None else filters.most
        moved = [
            c for c in candidates if prices.covers(c["id"]) or ("due" in c and c["due"] <= prices.moment)
        ]
        listings = await self._shelf.get(candidate["id"] for candidate in moved)
        for candidate in moved:
            listing = listings.get(candidate["id"])
            candidate["offers"] = [
                {"price": prices.unit_price(listing, variant).minor, "has": variant_tokens(variant)}
                for variant in (listing.offered if listing else ())
                if listing
            ]
        needed = set(filters.variant_tokens)
        for candidate in candidates:
            fitting = (o["price"] for o in candidate["offers"] if needed.issubset(o["has"]))
            candidate["paid"] = min((price for price in fitting if least <= price <= most), default=None)
        return [candidate for candidate in candidates if candidate["paid"] is not None]

    def ranked(self, candidates: list[Document], *, exactly: bool) -> list[Document]:
        """`exactly` says that these are all the matches, however far the reading goes."""
        match self._query.sort:
            case "relevance":
                return sorted(candidates[:WINDOW], key=self._relevance, reverse=True) + candidates[WINDOW:]
            case "price_low":
                return sorted(candidates, key=itemgetter("paid"))
            case "price_high":
                return sorted(candidates, key=itemgetter("paid") if exactly else _bounded_price, reverse=True)
        return candidates

    def stays_ahead(self, candidate: Document, last_read: Document) -> bool:
        """Whether no listing that is still unread can rank before this one."""
        match self._query.sort:
            case "price_low":
                floor = max(self._prices.lowest_paid(last_read["low"]), self._filters.least or 0)
                return bool(candidate["paid"] <= floor)
            case "price_high":
                return bool(_bounded_price(candidate) >= last_read["low"])
        return True

    async def _matching(self, words: Sequence[str], wanted: int) -> list[Document]:
        sort = self._query.sort
        if sort == "relevance":
            return await self._best_named(words, wanted)
        # The cheapest "tent" is not a torch whose description mentions one: some word must be in a label.
        order: Order = "merit" if sort == "rating" else sort
        anywhere = await self._lookup.find(words, order, wanted)
        labelled = [c for c in anywhere if not c["hits"].isdisjoint(map(in_label, words))]
        if not words or len(anywhere) < wanted or len(labelled) == wanted:
            return labelled or anywhere
        each = await asyncio.gather(
            *(
                self._lookup.find([in_label(lead), *(word for word in words if word != lead)], order, wanted)
                for lead in words
            )
        )
        found = in_order([candidate for some in each for candidate in some], order)[:wanted]
        return found or anywhere

    async def _best_named(self, words: Sequence[str], wanted: int) -> list[Document]:
        """Matches of every word: first those with all in the name, then in the labels, then anywhere."""
        if not words:
            return await self._lookup.find([], "merit", wanted)
        anywhere = await self._lookup.find(words, "price_low", WINDOW + 1)
        if len(anywhere) <= WINDOW:
            return anywhere
        tiers = [[in_name(word) for word in words], [in_label(word) for word in words]]
        if len(words) > 1:
            tiers += [[in_name(lead), *words] for lead in words[:LEADING_WORDS]]
        found: dict[str, Document] = {}
        for tokens in tiers:
            if len(found) < wanted:
                found |= {c["id"]: c for c in await self._lookup.find(tokens, "merit", wanted)}
        if len(found) < wanted and len(anywhere) < wanted:
            anywhere = await self._lookup.find(words, "price_low", wanted)
        return list((found | {candidate["id"]: candidate for candidate in anywhere}).values())[:wanted]

    def _relevance(self, candidate: Document) -> tuple[float, bool, int, str]:
        hits = candidate["hits"]
        # "Ridge tent" in "Tents" is a tent, and "Tent pegs" in "Accessories" is not.
        kind = [*stems(candidate["title"])[-1:], *stems(candidate.get("category", "").rpartition(">")[2])]
        score = 0.0
        for word, count in self._counts.items():
            if word in hits:
                place = 2 + (in_label(word) in hits) + 2 * (in_name(word) in hits) + (word in kind)
                score += place * math.log(2 + COUNTED / count)
        return round(score, 6), BUYABLE in hits, candidate["merit"], candidate["id"]


def _bounded_price(candidate: Document) -> int:
    """The index knows no product's dearer variants, so among many matches they cannot move one up."""
    return int(min(candidate["paid"], candidate["low"]))
