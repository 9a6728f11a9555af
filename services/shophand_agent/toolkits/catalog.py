"""Finding products and reading about them."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from shophand.backend.catalog import Catalog, ProductId, Reviews, SearchQuery, Substitutes
from shophand.fencing import clean
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.products import (
    PRODUCT,
    ItemRef,
    detail,
    mention,
    read_product,
    read_products,
    summary,
    variants_of,
)
from shophand_agent.tools import SHOPPER, Args, Loaded, Preload, Toolkit, tool
from shophand_agent.words import Line

Word = Annotated[str, Field(max_length=100)]
Amount = Annotated[Decimal, Field(ge=0, lt=10**12)]


class Search(Args):
    query: str = Field(max_length=200)
    """A few words for the product itself. Empty to browse."""
    category: Word | None = None
    """Only one that a result has named"""
    brand: Word | None = None
    min_price: Amount | None = None
    max_price: Amount | None = None
    options: dict[Word, Word] = Field(default_factory=dict, max_length=5)
    """Such as {"Size": "M"}"""
    in_stock: bool = False
    sort: Literal["relevance", "price_low", "price_high", "rating"] = "relevance"
    limit: int = Field(default=6, ge=1, le=20)
    offset: int = Field(default=0, ge=0, le=1000)

    @model_validator(mode="after")
    def _prices_in_order(self) -> Self:
        if self.min_price is not None and self.max_price is not None and self.min_price > self.max_price:
            raise ValueError("min_price is above max_price")
        return self


class OneProduct(Args):
    product: ItemRef


class SeveralProducts(Args):
    products: list[ItemRef] = Field(min_length=1, max_length=12)


@tool(roles=SHOPPER, needs=("catalog",), progress=Line("Searching for “{query}”", "Ищу «{query}»"))
async def search_products(turn: ToolContext, args: Search) -> Result:
    """Search the shop's catalog, in the shop's own ranking. Put budget, size and brand in the filters."""
    found = await turn.call(Catalog.search, SearchQuery(**dict(args)))
    data = {"products": [summary(product) for product in found.products], "total": found.total}
    audit = {"found": len(found.products)}
    if not found.products:
        note = "Nothing matched. Try one or two plainer words, the catalog's language, or fewer filters."
        # By the call's id, a report finds its words in the conversation.
        return Result(
            data | {"categories": found.categories[:40] or None}, note, audit={**audit, "call": turn.call_id}
        )
    note_ = "No product matches every word; check that these really fit." if found.partial else None
    return Result(data, note_, audit=audit)


@tool(roles=SHOPPER, needs=("catalog",), progress=Line("Reading the details", "Читаю описание"))
async def get_product(turn: ToolContext, args: OneProduct) -> Result:
    """A product's description, attributes and every variant, with today's price and stock."""
    return Result(detail(await read_product(turn, args.product)))


@tool(roles=SHOPPER, needs=("catalog",), progress=Line("Checking stock", "Проверяю наличие"))
async def check_availability(turn: ToolContext, args: SeveralProducts) -> Result:
    """Current price and stock of each variant of several products, or of single variants."""
    products = await read_products(turn, [ref.id for ref in args.products])
    told = []
    for ref in args.products:
        product = products.get(ref.id)
        variants = [v for v in product.variants if ref.ids[1:] in ((), (v.id,))] if product else []
        if product and variants:
            told.append(
                {"ref": mention(product), "title": product.title, "variants": variants_of(product, variants)}
            )
        else:
            told.append({"ref": ref.text, "stock": "no longer sold"})
    return Result({"products": told})


@tool(roles=SHOPPER, needs=("reviews",), progress=Line("Reading reviews", "Читаю отзывы"))
async def get_reviews(turn: ToolContext, args: OneProduct) -> Result:
    """What buyers wrote about a product, good and bad."""
    page = await turn.call(Reviews.read, ProductId(id=args.product.id, limit=8))
    reviews = [dict(review) | {"text": clean(review.text, 600)} for review in page.reviews]
    return Result({"average": page.average, "total": page.total, "reviews": reviews})


@tool(roles=SHOPPER, needs=("substitutes",), progress=Line("Looking for alternatives", "Ищу замену"))
async def find_substitutes(turn: ToolContext, args: OneProduct) -> Result:
    """Products that can be bought now in place of this one, closest first."""
    found = await turn.call(Substitutes.find, ProductId(id=args.product.id))
    note = None if found.products else "The shop suggests none. Search for what the product is for."
    return Result({"products": [summary(product) for product in found.products]}, note)


async def _from_page(turn: ToolContext) -> list[Loaded]:
    page = turn.page
    if page.kind == "product" and page.id:
        return [Loaded(get_product.name, {"product": PRODUCT(page.id)}, only_if_new=True)]
    if page.kind == "search":
        return [
            Loaded(search_products.name, {"query": clean(page.query or turn.text, 200)}, only_if_new=True)
        ]
    if page.kind == "category" and page.query:
        return [
            Loaded(search_products.name, {"query": "", "category": clean(page.query, 100)}, only_if_new=True)
        ]
    return []


CATALOG = Toolkit(
    [search_products, get_product, check_availability, get_reviews, find_substitutes], [Preload(_from_page)]
)
