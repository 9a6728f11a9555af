"""Checks a search's filters against the catalog. One that cannot be met is refused, never dropped."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal

from shophand.backend.catalog import SearchQuery
from shophand.errors import Refusal
from shophand.money import minor_unit
from shophand_adapters.builtin.indexing import BUYABLE, brand_token, category_token, option_name, option_token
from shophand_adapters.builtin.lookup import Filters, Lookup
from shophand_adapters.builtin.shelf import MAX_FACET_VALUES, Shelf

MAX_OPTIONS = 10
MAX_FILTER_LENGTH = 300
MAX_PRICE = 10**15


async def checked_filters(shelf: Shelf, query: SearchQuery) -> Filters:
    """Raises `Refusal`: `unknown_filter` with real values to choose from, or `invalid_input`."""
    _check_sizes(query)
    lookup = Lookup(shelf, Filters())

    async def known(token: str, what: str, choices: Sequence[str]) -> str:
        if not await lookup.count(token):
            listed = (
                f"It has: {'; '.join(sorted(choices)[:MAX_FACET_VALUES])}." if choices else "It has none."
            )
            raise Refusal(
                "unknown_filter", f"This shop has no {what}. {listed} Change the filter or leave it out."
            )
        return token

    facets = shelf.facets
    tokens, variant_tokens = [], []
    if query.category:
        tokens.append(
            await known(category_token(query.category), f"category {query.category!r}", facets.categories)
        )
    if query.brand:
        tokens.append(await known(brand_token(query.brand), f"brand {query.brand!r}", facets.brands))
    for name, value in query.options.items():
        names = {option: option.partition(": ")[0] for option in facets.options}
        values = [option for option, its_name in names.items() if option_name(its_name) == option_name(name)]
        choices = values or list(set(names.values()))
        variant_tokens.append(
            await known(option_token(name, value), f"option {name!r} of {value!r}", choices)
        )
    if query.in_stock:
        variant_tokens.append(BUYABLE)

    def minor(price: Decimal | None, rounded: Callable[[Decimal], int]) -> int | None:
        return None if price is None else rounded(price / minor_unit(shelf.currency))

    return Filters(
        tokens, variant_tokens, minor(query.min_price, math.ceil), minor(query.max_price, math.floor)
    )


def _check_sizes(query: SearchQuery) -> None:
    if len(query.options) > MAX_OPTIONS:
        raise Refusal("invalid_input", f"options: give at most {MAX_OPTIONS}")
    options = [("options", text) for pair in query.options.items() for text in pair]
    for field, text in [("category", query.category), ("brand", query.brand), *options]:
        if text and len(text) > MAX_FILTER_LENGTH:
            raise Refusal("invalid_input", f"{field}: use at most {MAX_FILTER_LENGTH} characters")
    for field, price in (("min_price", query.min_price), ("max_price", query.max_price)):
        if price is not None and not 0 <= price < MAX_PRICE:
            raise Refusal("invalid_input", f"{field}: give an amount from 0 to {MAX_PRICE - 1}")
    if query.min_price is not None and query.max_price is not None and query.min_price > query.max_price:
        raise Refusal("invalid_input", "min_price: it is above max_price")
