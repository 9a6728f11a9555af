"""The cart's coupon over any backend: set once, and in turn with the cart's other edits."""

from datetime import datetime

from shophand.backend.cart import Cart
from shophand.backend.contract import Caller, operation_of
from shophand.backend.promotions import CouponEditing, Coupons, SetCoupon
from shophand.store import Document
from shophand_adapters.calls import guarded, outcome_unknown
from shophand_adapters.writes import Attempt, DirectWrite, Layer
from shophand_adapters.writes.cart import cart_key


class CouponEdit(DirectWrite[SetCoupon]):
    operation = operation_of(CouponEditing.set)

    def __init__(self, coupons: Coupons) -> None:
        self._coupons = coupons

    def resource(self, caller: Caller, request: SetCoupon) -> str:
        return f"cart/{cart_key(caller.actor)}"

    async def plan(self, caller: Caller, request: SetCoupon, deadline: datetime) -> Document:
        return {}

    async def apply(
        self, caller: Caller, request: SetCoupon, intent: Document, attempt: Attempt, deadline: datetime
    ) -> Cart:
        if attempt == "look":
            raise outcome_unknown()
        # The write is absolute, so after a crash it can simply be made again.
        return Cart.model_validate(await guarded(self._coupons.set(caller, request), deadline))


COUPON_EDITING = Layer(over=Coupons, offers=CouponEditing, writes=lambda coupons: [CouponEdit(coupons)])
