"""The catalog as staff see it: drafts too, with stock and costs. A seller's staff get only their own."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from shophand.backend.contract import Caller, Capability, operation
from shophand.events.base import Payload
from shophand.money import Money

MAX_SELECTED = 5000
SALES_DAYS = 28
"""`sold` counts this many whole days, up to yesterday."""

ListingStatus = Literal["active", "draft", "archived"]
Gap = Literal["description", "category", "brand", "image"]
VariantKey = tuple[str, str]
"""The product's id and the variant's."""


class VariantRow(Payload):
    product_id: str
    variant_id: str
    title: str
    variant: str = ""
    """Its options, such as `M / Blue`."""
    sku: str | None = None
    status: ListingStatus = "active"
    category: str | None = None
    price: Money
    """Before promotions."""
    stock: int | None = None
    """Null when the shop gives no figure."""

    @property
    def key(self) -> VariantKey:
        return self.product_id, self.variant_id

    @property
    def label(self) -> str:
        return f"{self.title} ({self.variant})" if self.variant else self.title


class ListingQuery(Payload):
    query: str = Field(default="", max_length=200)
    """A SKU, or words that must all be in the name, category, brand, tags or options."""
    category: str | None = Field(default=None, max_length=300)
    brand: str | None = Field(default=None, max_length=300)
    status: ListingStatus | None = None
    min_price: Decimal | None = None
    max_price: Decimal | None = None
    min_stock: int | None = None
    max_stock: int | None = None
    lacking: Gap | None = None
    limit: int = Field(default=20, ge=1, le=100)


class Matches(Payload):
    rows: list[VariantRow]
    """The first few."""
    keys: list[VariantKey] | None = None
    """Of every match. Null when there are more than `MAX_SELECTED`."""


class Selection(Payload):
    """What is unknown, or another seller's, is left out of the answer."""

    variants: list[VariantKey] = Field(default_factory=list, max_length=MAX_SELECTED)
    products: list[str] = Field(default_factory=list, max_length=100)
    """Each stands for all of its variants."""


class VariantRows(Payload):
    rows: list[VariantRow]


class ListingId(Payload):
    id: str


class ListingDetail(Payload):
    title: str
    status: ListingStatus
    description: str = ""
    brand: str | None = None
    category: str | None = None
    attributes: dict[str, str] = Field(default_factory=dict)
    legal: str | None = None
    seller: str | None = None
    has_image: bool = False
    rating: float | None = None
    review_count: int = 0
    variants: list[VariantRow]


class Listings(Capability, name="listings"):
    @operation()
    async def find(self, caller: Caller, query: ListingQuery) -> Matches:
        """The variants that meet every filter. Refuse an unknown category or brand with `unknown_filter`."""
        raise NotImplementedError

    @operation()
    async def variants(self, caller: Caller, wanted: Selection) -> VariantRows:
        """These variants as they are now."""
        raise NotImplementedError

    @operation()
    async def get(self, caller: Caller, wanted: ListingId) -> ListingDetail:
        """One listing. Refuse another seller's with `not_found`."""
        raise NotImplementedError


class StockLevel(VariantRow):
    sold: int | None = None
    """Units in the last `SALES_DAYS`. Null when the shop has no record of sales."""
    backorder: bool = False

    @property
    def cover_days(self) -> int | None:
        """How long the stock lasts at the recent rate of sale."""
        return max(self.stock, 0) * SALES_DAYS // self.sold if self.sold and self.stock is not None else None


class StockLevels(Payload):
    rows: list[StockLevel]
    total: int


class Limit(Payload):
    limit: int = Field(default=20, ge=1, le=1000)


class Inventory(Capability, name="inventory"):
    @operation()
    async def levels(self, caller: Caller, wanted: Selection) -> StockLevels:
        """Stock and recent sales of these variants."""
        raise NotImplementedError

    @operation()
    async def low(self, caller: Caller, wanted: Limit) -> StockLevels:
        """What is on sale and sold out or running low, most urgent first."""
        raise NotImplementedError


class PriceFacts(StockLevel):
    cost: Money | None = None
    paid: Money
    """What a shopper without a coupon pays now."""
    lowest: Money
    """The least that one will pay, with every running or planned promotion and the best coupon."""
    promotions: list[str] = Field(default_factory=list)
    """The names of those that are running or planned."""


class PriceList(Payload):
    rows: list[PriceFacts]


class Pricing(Capability, name="pricing"):
    @operation()
    async def context(self, caller: Caller, wanted: Selection) -> PriceList:
        """What bears on the price of these variants."""
        raise NotImplementedError
