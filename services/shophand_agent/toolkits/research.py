"""Research for a shopper, over more text than the conversation should carry."""

from pydantic import Field

from shophand.backend.catalog import ProductId, Reviews
from shophand.fencing import clean
from shophand_agent.context import ToolContext
from shophand_agent.results import MAX_STRING_CHARS, Result
from shophand_agent.toolkits.products import ProductRef, read_product
from shophand_agent.tools import PROMPTS, SHOPPER, Args, Delegate, Toolkit, tool
from shophand_agent.words import Line

_MOST_REVIEWS = 100
_REVIEWS_A_PAGE = 12


class Paged(Args):
    product: ProductRef
    page: int = Field(default=1, ge=1)


class Research(Args):
    question: str = Field(min_length=1, max_length=600)
    """With everything about the shopper that bears on it"""
    products: list[ProductRef] = Field(default_factory=list, max_length=4)


@tool(roles=SHOPPER, progress=Line("Reading reviews, page {page}", "Читаю отзывы, страница {page}"))
async def read_reviews(turn: ToolContext, args: Paged) -> Result:
    """One page of a product's reviews. Ask for several pages at once."""
    found = await turn.call(Reviews.read, ProductId(id=args.product.id, limit=_MOST_REVIEWS))
    start = (args.page - 1) * _REVIEWS_A_PAGE
    reviews = [
        dict(it) | {"text": clean(it.text, 700)} for it in found.reviews[start : start + _REVIEWS_A_PAGE]
    ]
    return Result(
        {"total": found.total, "pages": -(-len(found.reviews) // _REVIEWS_A_PAGE), "reviews": reviews}
    )


@tool(roles=SHOPPER, progress=Line("Reading the description, page {page}", "Читаю описание, страница {page}"))
async def read_description(turn: ToolContext, args: Paged) -> Result:
    """One page of a product's whole description, which may hold a manual or its terms."""
    product = await read_product(turn, args.product)
    text, start = product.description, (args.page - 1) * MAX_STRING_CHARS
    pages = -(-len(text) // MAX_STRING_CHARS)
    return Result({"title": product.title, "pages": pages, "text": text[start : start + MAX_STRING_CHARS]})


RESEARCHER = Delegate(
    "researcher",
    PROMPTS / "researcher.md",
    ("get_product", "search_policies"),
    (read_reviews, read_description),
)


@tool(roles=SHOPPER, needs=("catalog",), progress=Line("Looking into it", "Разбираюсь"))
async def research(turn: ToolContext, args: Research) -> Result:
    """Have many reviews or a long description read for one question. Slow: try the quick tools first."""
    return await turn.ask(RESEARCHER, args.question, args.products)


RESEARCH = Toolkit([research])
