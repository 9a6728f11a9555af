"""Promotions as staff and shoppers see them, and the coupon in a shopper's cart."""

from decimal import Decimal

from pydantic import AwareDatetime, Field

from shophand.backend.cart import Cart
from shophand.backend.contract import Caller, Capability, Nothing, operation
from shophand.events.base import Payload


class Offer(Payload):
    name: str
    percent_off: Decimal
    ends: AwareDatetime
    products: dict[str, str]
    """The titles of a few of its products, by id."""
    product_count: int


class Offers(Payload):
    offers: list[Offer]


class Promotion(Offer):
    id: str
    starts: AwareDatetime
    code: str | None = None
    uses_left: int | None = None
    """Of a coupon, where the backend counts them."""


class PromotionList(Payload):
    promotions: list[Promotion]


class Promotions(Capability, name="promotions"):
    @operation()
    async def current(self, caller: Caller, _: Nothing) -> Offers:
        """For anyone: the running promotions that need no coupon. Codes are never given out."""
        raise NotImplementedError

    @operation()
    async def planned(self, caller: Caller, _: Nothing) -> PromotionList:
        """For staff: every running or future promotion. A seller's staff get that seller's own."""
        raise NotImplementedError


class SetCoupon(Payload):
    code: str | None = Field(default=None, max_length=100)
    """It replaces the cart's coupon. Null removes that."""


class Coupons(Capability, name="coupons"):
    @operation("write")
    async def set(self, caller: Caller, coupon: SetCoupon) -> Cart:
        """Make this the cart's coupon, so that a repeat is harmless, and return the cart as read back.

        Refuse a code that is unknown, over, used up or not yet valid with `bad_coupon`, all in the same words.
        """
        raise NotImplementedError


class CouponEditing(Capability, name="coupon_editing"):
    """The adapter service offers this on top of any `Coupons`, adding the journal."""

    @operation("write")
    async def set(self, caller: Caller, coupon: SetCoupon) -> Cart:
        """Set the coupon once for each idempotency key, in turn with the cart's other edits."""
        raise NotImplementedError
