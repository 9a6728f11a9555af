"""The stored form of a listing: its own fields, and those that search reads.

Two multikey indexes do the work. `terms` holds every word and filter token, in order of price. `heads`
leaves out the description's words, and is in order of merit. A listing that is not offered has no terms.
A query enters an index by one token and looks for its others in `tokens`, which has them all as one string:
were they checked in the arrays, the planner would pick its own token to enter by, and not the rarest.
"""

import math
import re
from datetime import datetime
from functools import lru_cache

from shophand.store import Document, index
from shophand.words import fold, stems
from shophand_adapters.builtin.products import Listing, ListingVariant

MAX_TERMS = 300
"""Distinct words of one listing that can be searched for."""

BY_PRICE = index("shop", "terms", "low", "id", name="by_price")
BY_MERIT = index("shop", "heads", "-merit", "id", name="by_merit")
BY_DUE = index("due", name="by_due", sparse=True)
"""`due` is when a sale next starts or ends, after which the stored search fields have the wrong prices."""

OFFERED = "*"
BUYABLE = "+"
SEARCH_FIELDS = ("tokens", "terms", "heads", "offers", "low", "merit", "due")

_PATH_STEP = re.compile(r"\s*>\s*")


def in_name(stem: str) -> str:
    """The token for a word of the title or the keywords."""
    return f"n:{stem}"


def in_label(stem: str) -> str:
    """The token for a word of the name, category, brand, tags or options."""
    return f"l:{stem}"


def spread_token(minor: int) -> str:
    """Held by every listing that has both a variant below this price and one at or above it."""
    return f"s:{_price_band(minor)}"


def _price_band(minor: int) -> int:
    """Each band is about 9% above the last."""
    return int(math.log2(minor) * 8)


def is_head(token: str) -> bool:
    """Whether `heads` has tokens of this kind: all but plain words."""
    return token in (OFFERED, BUYABLE) or ":" in token


def brand_token(brand: str) -> str:
    return f"b:{fold(brand)}"


@lru_cache(maxsize=4096)
def category_token(category: str) -> str:
    """The same for `Tent` and `tents`."""
    return "c:" + ">".join(" ".join(stems(step)) or fold(step) for step in _PATH_STEP.split(category))


@lru_cache(maxsize=4096)
def category_tokens(category: str) -> tuple[str, ...]:
    """A category is found by each step of its path, and by the path down to each step. The whole is last."""
    steps = _PATH_STEP.split(category)
    paths = [">".join(steps[: end + 1]) for end in range(len(steps))]
    return tuple(category_token(name) for name in (*steps, *paths))


@lru_cache(maxsize=4096)
def option_token(name: str, value: str) -> str:
    return f"o:{option_name(name)}={fold(value).replace('gray', 'grey')}"


def option_name(name: str) -> str:
    return fold(name).replace("colour", "color")


def variant_tokens(variant: ListingVariant) -> list[str]:
    tokens = [option_token(name, value) for name, value in variant.options.items()]
    return tokens if variant.availability == "out_of_stock" else [*tokens, BUYABLE]


def delimited(*tokens: str) -> str:
    """No token has a line break, so one delimited token is in delimited others only if it is one of them."""
    return "\n" + "\n".join(tokens) + "\n"


def document_key(shop: str, listing_id: str) -> str:
    return f"{shop}/{listing_id}"


def to_document(shop: str, listing: Listing, moment: datetime) -> Document:
    """Indexed under its prices at this moment."""
    return {
        "_id": document_key(shop, listing.id),
        **_search_fields(listing, moment),
        **listing.model_dump(mode="json", exclude_none=True),
    }


def from_document(document: Document) -> Listing:
    return Listing.model_validate({k: v for k, v in document.items() if k in Listing.__pydantic_fields__})


def _search_fields(listing: Listing, moment: datetime) -> Document:
    variants = listing.offered
    if not variants:
        return {"tokens": "", "terms": [], "heads": [], "offers": [], "low": 0, "merit": 0}
    turns = [at for v in variants if v.sale for at in (v.sale.starts, v.sale.ends) if at and at > moment]
    offers: list[Document] = [{"price": v.price_at(moment).minor, "has": variant_tokens(v)} for v in variants]
    filters = [OFFERED, *(token for offer in offers for token in offer["has"])]
    low, high = min(offer["price"] for offer in offers), max(offer["price"] for offer in offers)
    if low < high:
        filters += [f"s:{band}" for band in range(_price_band(low), _price_band(high) + 1)]
    if listing.category:
        filters += category_tokens(listing.category)
    if listing.brand:
        filters.append(brand_token(listing.brand))

    name = stems(" ".join([listing.title, *listing.keywords]))[:MAX_TERMS]
    values = {value: None for variant in variants for value in variant.options.values()}
    labels = stems(" ".join([listing.category or "", listing.brand or "", *listing.tags, *values]))
    labels = list(dict.fromkeys(name + labels))[:MAX_TERMS]
    details = stems(" ".join([*listing.attributes.values(), listing.description]))
    words = list(dict.fromkeys(labels + details))[:MAX_TERMS]
    skus = stems(" ".join(variant.sku or "" for variant in variants))

    shared = [*dict.fromkeys(filters), *map(in_label, labels)]
    names = [*map(in_name, name)]
    terms = [*shared, *dict.fromkeys(words + skus)]
    return {
        "tokens": delimited(*names, *terms),
        "low": low,
        "merit": _merit(listing),
        "offers": offers,
        "heads": shared + names,
        "terms": terms,
    } | ({"due": min(turns)} if turns else {})


def _merit(listing: Listing) -> int:
    """Orders by rating, then by the number of reviews, then short titles first."""
    stars = round((listing.rating or 0) * 10)
    return (stars * 1000 + min(len(listing.reviews), 999)) * 1001 + 1000 - len(listing.title)
