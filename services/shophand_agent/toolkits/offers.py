"""Promotions and coupons, for shoppers."""

from dataclasses import replace

from pydantic import Field

from shophand.backend.contract import Nothing
from shophand.backend.promotions import CouponEditing, Promotions, SetCoupon
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.cart import cart_card, cart_result
from shophand_agent.toolkits.merchant.writing import last_day
from shophand_agent.toolkits.products import PRODUCT
from shophand_agent.tools import SHOPPER, Args, Toolkit, tool
from shophand_agent.words import Line


class Coupon(Args):
    code: str = Field(max_length=100)


@tool(roles=SHOPPER, needs=("promotions",), progress=Line("Looking for offers", "Смотрю акции"))
async def get_promotions(turn: ToolContext, args: Args) -> Result:
    """Current sales and offers."""
    offers = [
        {
            "name": offer.name,
            "percent_off": offer.percent_off,
            "last_day": last_day(turn, offer.ends),
            "product_count": offer.product_count,
            "such_as": [{"ref": PRODUCT(id_), "title": title} for id_, title in offer.products.items()],
        }
        for offer in (await turn.call(Promotions.current, Nothing())).offers
    ]
    return Result({"offers": offers}, "Prices already include these. You have no coupon codes to give out.")


@tool(
    roles=SHOPPER, writes=True, needs=("coupon_editing",), progress=Line("Checking the code", "Проверяю код")
)
async def set_coupon(turn: ToolContext, args: Coupon) -> Result:
    """Apply a code that the shopper gave; never guess one. Empty removes it."""
    cart = await turn.call(CouponEditing.set, SetCoupon(code=args.code.strip() or None))
    idle = bool(cart.coupons) and cart.discount is None
    note = "The code is valid and kept, but it covers nothing that is in the cart now." if idle else None
    return replace(cart_result(cart), note=note, card=cart_card(turn, cart), slot="cart")


OFFERS = Toolkit([get_promotions, set_coupon])
