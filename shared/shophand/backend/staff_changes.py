"""The changes that a shop's staff ask for. A backend offers each capability that it can."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, AwareDatetime, Field, model_validator

from shophand.backend.changes import Approved, Preview, Written, field_key
from shophand.backend.contract import Caller, Capability, operation
from shophand.clock import new_id
from shophand.events.base import Payload
from shophand.fencing import visible
from shophand.identity import Name
from shophand.money import Money

DEFAULT_COUPON_USES = 100


def _above_zero(money: Money) -> Money:
    if money.amount <= 0:
        raise ValueError(f"{money} is not above zero")
    return money


Positive = Annotated[Money, AfterValidator(_above_zero)]


class Item(Payload):
    """One thing that a request names. Its line has the same `target`."""

    product_id: Name

    @property
    def target(self) -> str:
        return f"product:{self.product_id}"

    @property
    def key(self) -> str:
        return self.target


class VariantItem(Item):
    variant_id: Name

    @property
    def target(self) -> str:
        return f"variant:{self.variant_id}"


def _once_each(items: Sequence[Item]) -> Sequence[Item]:
    if repeated := [key for key, times in Counter(item.key for item in items).items() if times > 1]:
        raise ValueError(f"{len(repeated)} of them are named more than once")
    return items


T = TypeVar("T", bound=Item)
Items = Annotated[list[T], Field(min_length=1), AfterValidator(_once_each)]


class NewPrice(VariantItem):
    price: Positive


class SetPrices(Payload):
    items: Items[NewPrice]


class PriceChanges(Capability, name="price_changes"):
    @operation()
    async def preview(self, caller: Caller, request: SetPrices) -> Preview:
        """A `price` line for each variant: its price before promotions, with cost, floor and lowest."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[SetPrices]) -> Written:
        """Set each price, if it is still the line's `before`."""
        raise NotImplementedError


class StockMove(VariantItem):
    add: int = Field(ge=-(10**9), le=10**9)
    """Units to add; below zero to write off."""

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if not self.add:
            raise ValueError("add must not be zero")
        return self


class MoveStock(Payload):
    items: Items[StockMove]


class StockChanges(Capability, name="stock_changes"):
    @operation()
    async def preview(self, caller: Caller, request: MoveStock) -> Preview:
        """A `stock` line for each variant, with its `delta` and cost. Do not refuse an `after` below zero."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[MoveStock]) -> Written:
        """Add each delta once for the idempotency key, or, where that cannot be done, set `after`."""
        raise NotImplementedError


class ListingEdit(Item):
    field: str = Field(pattern=r"^(title|description|brand|category|status|legal|attributes\.[^|\n]{1,60})$")
    value: str | None = Field(default=None, max_length=10_000)
    """Null clears the field. A status is `active`, `draft` or `archived`."""

    @property
    def key(self) -> str:
        return field_key(self.target, self.field)

    @model_validator(mode="after")
    def _fits_field(self) -> Self:
        if visible(text := (self.value or "").replace("\r", "")) != text:
            raise ValueError("the value holds invisible characters, which an approver could not read")
        if self.field == "status" and self.value not in ("active", "draft", "archived"):
            raise ValueError("a status is active, draft or archived")
        if self.field == "title" and not 0 < len((self.value or "").strip()) <= 300:
            raise ValueError("a title has 1 to 300 characters")
        return self


class EditListings(Payload):
    items: Items[ListingEdit]


class ListingChanges(Capability, name="listing_changes"):
    @operation()
    async def preview(self, caller: Caller, request: EditListings) -> Preview:
        """A line for each product and field."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[EditListings]) -> Written:
        """Set each field, if it is still the line's `before`."""
        raise NotImplementedError


class PromotionTerms(Payload):
    name: Name
    percent_off: Decimal = Field(gt=0, lt=100, decimal_places=2)
    starts: AwareDatetime
    ends: AwareDatetime
    code: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{3,40}$")
    """The coupon that a shopper must enter. Without one, everybody gets the promotion."""
    max_uses: int = Field(default=DEFAULT_COUPON_USES, ge=1, le=10**9)
    """How many shoppers may use the code, so that one that leaks costs a known amount."""
    items: Items[VariantItem]

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.ends <= self.starts:
            raise ValueError("ends must be later than starts")
        return self


class SetPromotion(Payload):
    promotion_id: Name = Field(default_factory=new_id)
    """Leave it out for a new promotion, which the backend then keeps under this id."""
    terms: PromotionTerms | None = None
    """Null ends the promotion. To alter one, end it and start another."""


class PromotionChanges(Capability, name="promotion_changes"):
    @operation()
    async def preview(self, caller: Caller, request: SetPromotion) -> Preview:
        """A `terms` line for `promotion:ID` (in words, or null), and a `sale_price` line for each variant.

        A sale price is the least that a shopper pays during the promotion's dates, with every promotion
        stacked: `before` as they stand now, `after` with this request. Give list_price, cost and floor.
        """
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[SetPromotion]) -> Written:
        """Start or end the promotion."""
        raise NotImplementedError


class SetCampaign(Payload):
    """Fields that are left out stay as they are."""

    campaign_id: Name = Field(default_factory=new_id)
    """Leave it out for a new campaign, which the backend then keeps under this id."""
    name: Name | None = None
    channel: Name | None = None
    budget: Positive | None = None
    """For the whole campaign."""
    status: Literal["active", "paused", "ended"] | None = None
    starts: date | None = None
    ends: date | None = None

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.starts and self.ends and self.ends < self.starts:
            raise ValueError("ends must not be earlier than starts")
        if not self.model_dump(exclude={"campaign_id"}, exclude_none=True):
            raise ValueError("name at least one field to set")
        return self


class CampaignChanges(Capability, name="campaign_changes"):
    @operation()
    async def preview(self, caller: Caller, request: SetCampaign) -> Preview:
        """A line of `campaign:ID` for each field that is set, named as in the request. Dates are ISO text."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[SetCampaign]) -> Written:
        """Create or update the campaign."""
        raise NotImplementedError
