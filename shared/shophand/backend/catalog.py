"""Products: finding them and reading about them. Ranking and prices are the backend's."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from shophand.backend.contract import Caller, Capability, operation
from shophand.events.base import Payload
from shophand.money import Money

Availability = Literal["in_stock", "backorder", "out_of_stock", "unknown"]
"""`unknown` when the shop gives no stock figure. Only `out_of_stock` cannot be bought."""


def _web_link(link: str | None) -> str | None:
    if link is None or not link.isprintable() or "\\" in link:
        return None
    on_this_site = link.startswith("/") and not link.startswith("//")
    return link if on_this_site or link.lower().startswith(("https://", "http://")) else None


Link = Annotated[str | None, AfterValidator(_web_link)]
"""An http(s) address or a path. Anything else, such as `javascript:`, becomes null."""


class Variant(Payload):
    """What goes into a cart."""

    id: str
    sku: str | None = None
    options: dict[str, str] = Field(default_factory=dict)
    """Such as `{"Size": "M"}`. Empty when the product comes one way only."""
    price: Money
    """What the shopper pays for one now."""
    compare_at: Money | None = None
    """A higher, former price."""
    availability: Availability = "unknown"
    stock: int | None = None

    @property
    def title(self) -> str:
        return " / ".join(self.options.values())


class Product(Payload):
    """A product that is offered: never a draft, and only its variants that have a price."""

    id: str
    title: str
    description: str = ""
    """Plain text."""
    brand: str | None = None
    category: str | None = None
    attributes: dict[str, str] = Field(default_factory=dict)
    """Facts to compare by, such as `{"Weight": "240 g"}`."""
    image: Link = None
    url: Link = None
    legal: str | None = None
    """A notice that must be shown with the product."""
    rating: float | None = None
    """Out of 5."""
    review_count: int = 0
    variants: list[Variant] = Field(min_length=1)


class SearchQuery(Payload):
    query: str = ""
    """Empty to browse."""
    category: str | None = None
    brand: str | None = None
    min_price: Decimal | None = None
    """In the shop's currency."""
    max_price: Decimal | None = None
    options: dict[str, str] = Field(default_factory=dict)
    """One variant must meet these, the prices and `in_stock` together."""
    in_stock: bool = False
    """Leave out what is known to be sold out."""
    sort: Literal["relevance", "price_low", "price_high", "rating"] = "relevance"
    limit: int = Field(default=8, ge=1, le=50)
    offset: int = Field(default=0, ge=0, le=1000)


class SearchResult(Payload):
    products: list[Product]
    total: int | None = None
    """Matches on all pages, if known."""
    partial: bool = False
    """No product matched every word, so these match only some."""
    categories: list[str] = Field(default_factory=list)
    """When nothing matched: categories that the shop does have."""


class ProductIds(Payload):
    ids: list[str] = Field(max_length=100)


class ProductId(Payload):
    id: str
    limit: int = Field(default=6, ge=1, le=100)


class Products(Payload):
    products: list[Product]


class Catalog(Capability, name="catalog"):
    @operation()
    async def search(self, caller: Caller, query: SearchQuery) -> SearchResult:
        """Find products, best first.

        Never drop a filter. Refuse a category, brand or option that does not exist with `unknown_filter`,
        listing real ones, and a filter that cannot be applied with `unsupported_filter`.
        """
        raise NotImplementedError

    @operation()
    async def get(self, caller: Caller, wanted: ProductIds) -> Products:
        """Products with their price and stock as of now, in the order asked. Unknown ids are left out."""
        raise NotImplementedError


class Review(Payload):
    rating: int = Field(ge=1, le=5)
    title: str = ""
    text: str
    written: date | None = None
    verified: bool = False


class ReviewPage(Payload):
    reviews: list[Review]
    total: int
    average: float | None = None


class Reviews(Capability, name="reviews"):
    @operation()
    async def read(self, caller: Caller, product: ProductId) -> ReviewPage:
        """A product's most useful reviews, good and bad."""
        raise NotImplementedError


class Substitutes(Capability, name="substitutes"):
    @operation()
    async def find(self, caller: Caller, product: ProductId) -> Products:
        """Products that can be bought now in place of this one, closest first."""
        raise NotImplementedError
