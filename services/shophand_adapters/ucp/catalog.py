"""Search and product details. A shop may ignore a filter, so each is applied here as well."""

import asyncio
import math
from decimal import Decimal
from itertools import islice
from itertools import product as combinations

from ucp_sdk.models.schemas.shopping.catalog_lookup import DetailProduct, GetProductRequest
from ucp_sdk.models.schemas.shopping.catalog_search import SearchRequest, SearchResponse
from ucp_sdk.models.schemas.shopping.types.product import Product as UcpProduct

from shophand.backend.catalog import Catalog, Product, ProductIds, Products, SearchQuery, SearchResult
from shophand.backend.contract import Caller
from shophand.errors import Refusal
from shophand_adapters.ucp.amounts import minor_units
from shophand_adapters.ucp.client import GET_PRODUCT, SEARCH_CATALOG, UcpClient
from shophand_adapters.ucp.products import options_of, product_of

PAGE = 50
MAX_PAGES = 5
MAX_SELECTIONS = 24
"""Further requests for one product, to find the variants that its first answer left out."""


class UcpCatalog(Catalog):
    def __init__(self, client: UcpClient) -> None:
        self._client = client

    async def search(self, caller: Caller, query: SearchQuery) -> SearchResult:
        if query.brand or query.options or query.sort != "relevance":
            raise Refusal(
                "unsupported_filter",
                "This shop cannot filter by brand or option, or sort. Put the brand or option in the query.",
            )
        end, found, cursor = query.offset + query.limit, dict[str, Product](), None
        for _ in range(MAX_PAGES):
            page = await self._page(query, PAGE if cursor else min(end, PAGE), cursor)
            found |= {it.id: kept for it in page.products if (kept := _matching(it, query))}
            cursor = page.pagination.cursor if page.pagination and page.pagination.has_next_page else None
            if len(found) >= end or not cursor:
                break
        products = list(found.values())[query.offset : end]
        if not products and cursor:
            raise Refusal(
                "unsupported_filter", "This shop cannot be searched that deep. Use a narrower query."
            )
        if not found and query.category:
            await self._require_category(query.category)
        return SearchResult(products=products, total=None if cursor else len(found))

    async def get(self, caller: Caller, wanted: ProductIds) -> Products:
        found = await asyncio.gather(*(self._whole(id_) for id_ in dict.fromkeys(wanted.ids)))
        return Products(products=[product for product in found if product])

    async def _page(self, query: SearchQuery, limit: int, cursor: str | None = None) -> SearchResponse:
        def units(amount: Decimal) -> Decimal:
            return max(minor_units(min(amount, Decimal(10**11)), self._client.currency), Decimal(0))

        price = {} if query.min_price is None else {"min": math.ceil(units(query.min_price))}
        price |= {} if query.max_price is None else {"max": math.floor(units(query.max_price))}
        if not (query.query.strip() or query.category or price):
            price = {"min": 0}  # A request needs words or a filter.
        filters = {"price": price or None, "categories": [query.category] if query.category else None}
        request = {
            "query": query.query.strip() or None,
            "filters": filters if any(filters.values()) else None,
            "pagination": {"limit": limit, "cursor": cursor},
            "context": self._client.context,
        }
        return await self._client.call(SEARCH_CATALOG, SearchRequest.model_validate(request))

    async def _require_category(self, category: str) -> None:
        """UCP lists no categories, so one exists if some product is in it."""
        within, sample = await asyncio.gather(
            self._page(SearchQuery(category=category), PAGE), self._page(SearchQuery(), PAGE)
        )
        if not any(_is_in(product, category) for product in within.products):
            real = sorted({it.value for product in sample.products for it in product.categories or ()})
            raise Refusal("unknown_filter", f"There is no such category. Some are: {', '.join(real[:20])}.")

    async def _detail(self, product_id: str, selected: dict[str, str] | None = None) -> DetailProduct | None:
        chosen = [{"name": name, "label": label} for name, label in selected.items()] if selected else None
        request = {"id": product_id, "selected": chosen, "context": self._client.context}
        try:
            return (await self._client.call(GET_PRODUCT, GetProductRequest.model_validate(request))).product
        except Refusal as refusal:
            if refusal.code == "not_found":
                return None
            raise

    async def _whole(self, product_id: str) -> Product | None:
        """With every variant: one that seemed to be the only one would be put in a cart without asking."""
        product = await self._detail(product_id)
        if product is None or product.id != product_id:
            return None
        variants = {variant.id: variant for variant in product.variants}
        axes = {option.name: [value.label for value in option.values] for option in product.options or ()}

        def missing() -> list[dict[str, str]]:
            have = [options_of(variant) for variant in variants.values()]
            every = (dict(zip(axes, labels, strict=True)) for labels in combinations(*axes.values()))
            return [it for it in islice(every, 500) if it and it not in have]

        async def ask(selections: list[dict[str, str]]) -> None:
            for more in await asyncio.gather(*(self._detail(product_id, it) for it in selections)):
                variants.update({variant.id: variant for variant in more.variants} if more else {})

        budget = MAX_SELECTIONS
        if len(axes) > 1:
            shortest = min(axes, key=lambda name: len(axes[name]))
            labels = list(dict.fromkeys(it[shortest] for it in missing()))[:budget]
            await ask([{shortest: label} for label in labels])
            budget -= len(labels)
        left = missing()
        await ask(left[:budget])
        whole = product_of(product, list(variants.values()))
        if whole and len(left) > budget:
            whole.attributes["Variants"] = "Some may be missing here. The product's page has them all."
        return whole


def _is_in(product: UcpProduct, category: str) -> bool:
    paths = [it.value.casefold() for it in product.categories or ()]
    return any(category.casefold() in (path, *map(str.strip, path.split(">"))) for path in paths)


def _matching(found: UcpProduct, query: SearchQuery) -> Product | None:
    product = product_of(found, found.variants)
    if product is None or (query.category and not _is_in(found, query.category)):
        return None
    fits = (
        (query.min_price is None or variant.price.amount >= query.min_price)
        and (query.max_price is None or variant.price.amount <= query.max_price)
        and not (query.in_stock and variant.availability == "out_of_stock")
        for variant in product.variants
    )
    return product if any(fits) else None
