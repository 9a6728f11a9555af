"""Finding listings for staff.

The result may be repriced in bulk, so it is stricter than a shopper's search: every word must match, and a
mention in the description does not count.
"""

from decimal import Decimal

from shophand.backend.catalog import SearchQuery
from shophand.backend.listings import MAX_SELECTED, ListingQuery
from shophand.identity import Actor
from shophand.store import Document
from shophand.words import fold, stems
from shophand_adapters.builtin.filters import checked_filters
from shophand_adapters.builtin.indexing import brand_token, category_token, category_tokens
from shophand_adapters.builtin.office.variants import LEAN, Held, own, scan_all, variants_in
from shophand_adapters.builtin.shelf import Shelf

_READ = LEAN | dict.fromkeys(("keywords", "tags", "brand"), True)


async def find_variants(shelf: Shelf, actor: Actor, query: ListingQuery) -> list[Held]:
    """By title. It stops once it has more than `MAX_SELECTED`."""
    words = stems(query.query)
    if query.query.strip() and not words:
        return []
    found: list[Held] = []
    by_sku: list[Held] = []
    where = _candidates(actor, query, words)
    listings = (
        shelf.products.scan(where, projection=_READ) if "$or" in where else scan_all(shelf, where, _READ)
    )
    async for listing in listings:
        if not _is_filed(listing, query):
            continue
        names = [listing["title"], listing.get("category", ""), listing.get("brand", "")]
        rest = set(words).difference(stems(" ".join(names + listing["keywords"] + listing["tags"])))
        for held in variants_in([listing]):
            if _is_in_range(held, query):
                if words and fold(held.variant.get("sku", "")) == fold(query.query):
                    by_sku.append(held)
                elif not rest or rest.issubset(stems(held.options)):
                    found.append(held)
        if len(found) > MAX_SELECTED:
            break
    if not (by_sku or found):
        await checked_filters(shelf, SearchQuery(category=query.category, brand=query.brand))
    return sorted(by_sku or found, key=lambda held: (held.listing["title"].casefold(), held.listing["id"]))


def _candidates(actor: Actor, query: ListingQuery, words: list[str]) -> Document:
    where = own(actor)
    tokens = list(words)
    if query.category:
        tokens.append(category_token(query.category))
    if query.brand:
        tokens.append(brand_token(query.brand))
    if tokens:
        # A listing that is not on sale has no search terms.
        where["$or"] = [{"terms": {"$all": tokens}}, {"terms": []}]
    if query.status:
        where["status"] = query.status
    if query.lacking:
        where[query.lacking] = {"$in": [None, ""]}
    if stock := _bounds(query.min_stock, query.max_stock):
        where["variants"] = {"$elemMatch": {"stock": stock}}
    # Rounding to floats can only let a few more through, and each variant is checked again exactly.
    if price := _bounds(query.min_price, query.max_price):
        fits = [{test: [{"$toDouble": "$$this.price.amount"}, bound]} for test, bound in price.items()]
        where["$expr"] = {"$anyElementTrue": {"$map": {"input": "$variants", "in": {"$and": fits}}}}
    return where


def _bounds(least: Decimal | int | None, most: Decimal | int | None) -> dict[str, float]:
    return {test: float(bound) for test, bound in (("$gte", least), ("$lte", most)) if bound is not None}


def _is_filed(listing: Document, query: ListingQuery) -> bool:
    if query.brand and fold(listing.get("brand", "")) != fold(query.brand):
        return False
    return not query.category or category_token(query.category) in category_tokens(
        listing.get("category", "")
    )


def _is_in_range(held: Held, query: ListingQuery) -> bool:
    price = Decimal(held.variant["price"]["amount"])
    return _between(query.min_price, price, query.max_price) and _between(
        query.min_stock, held.stock, query.max_stock
    )


def _between(least: Decimal | int | None, value: Decimal | int | None, most: Decimal | int | None) -> bool:
    if value is None:
        return least is None and most is None
    return (least is None or least <= value) and (most is None or value <= most)
