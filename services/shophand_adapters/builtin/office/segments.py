"""Which segments of the sales exist, and what they are called."""

from collections.abc import Iterable, Mapping, Sequence

from shophand.backend.permissions import reaches
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.words import fold
from shophand_adapters.builtin.campaigns import read_campaigns
from shophand_adapters.builtin.indexing import category_token, category_tokens
from shophand_adapters.builtin.office.sums import SalesBook
from shophand_adapters.builtin.office.variants import own
from shophand_adapters.builtin.tallies import DIMENSIONS

_LISTED = 40


def unknown_segment(what: str, choices: Iterable[str]) -> Refusal:
    listed = "; ".join(sorted(filter(None, choices))[:_LISTED])
    real = f" There are: {listed}." if listed else ""
    return Refusal("unknown_segment", f"There is no {what}.{real} Say so; it does not mean zero sales.")


async def resolve(book: SalesBook, actor: Actor, where: Mapping[str, str]) -> dict[str, str]:
    """The stored value of each segment. Refuses one that does not exist for this person."""
    resolved: dict[str, str] = {}
    for dimension, name in where.items():
        if dimension not in DIMENSIONS:
            raise unknown_segment(f"dimension {dimension[:60]!r}", DIMENSIONS)
        if dimension == "product":
            listing = (await book.shelf.get([name])).get(name)
            if listing is None or not reaches(actor, listing.seller):
                raise unknown_segment("such product", [])
        elif dimension == "campaign":
            if not await read_campaigns(book.shelf, {"id": name} | own(actor)):
                raise unknown_segment("such campaign", [])
        else:
            dimension, name = await _by_name(book, dimension, name)
        if resolved.setdefault(dimension, name) != name:
            raise Refusal("invalid_input", f"where: give one {dimension} at a time")
    return resolved


async def _by_name(book: SalesBook, dimension: str, name: str) -> tuple[str, str]:
    known = await _values(book, dimension)
    matches = [value for value in known if value == name] or [v for v in known if fold(v) == fold(name)]
    if not matches and dimension == "category":
        token = category_token(name[:300])
        for department in await _values(book, "department"):
            if category_token(department) == token:
                return "department", department
        matches = [value for value in known if token in category_tokens(value)]
    if len(matches) > 1:
        listed = "; ".join(sorted(matches)[:_LISTED])
        raise Refusal("ambiguous_segment", f"{name[:60]!r} could be any of these: {listed}. Name one.")
    if not matches:
        raise unknown_segment(f"{dimension} {name[:60]!r}", known)
    return dimension, matches[0]


async def _values(book: SalesBook, dimension: str) -> set[str]:
    """Those that have sold, and those of the catalog, whose sales really are zero."""
    sold = await book.ever(dimension, ["orders", "cancelled"])
    facets = book.shelf.facets
    listed = {"category": facets.categories, "brand": facets.brands} if book.seller is None else {}
    return {*sold["orders"], *sold["cancelled"], *listed.get(dimension, ())} - {""}


async def labels(book: SalesBook, dimension: str, values: Sequence[str]) -> dict[str, str]:
    if dimension == "product":
        listings = await book.shelf.get(values)
        return {id_: listings[id_].title if id_ in listings else "(no longer listed)" for id_ in values}
    campaigns = await read_campaigns(book.shelf, {"id": {"$in": values}}) if dimension == "campaign" else []
    return {value: value or "(none)" for value in values} | {it.id: it.name for it in campaigns}
