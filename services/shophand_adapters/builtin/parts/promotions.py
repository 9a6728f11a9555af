"""Promotions: listing them, starting and ending them, and the coupon in a cart."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from shophand.backend.cart import Cart
from shophand.backend.changes import Approved, Facts, Line, Preview, Written
from shophand.backend.contract import Caller, Nothing
from shophand.backend.listings import Selection
from shophand.backend.permissions import reaches, require
from shophand.backend.promotions import (
    Coupons,
    Offer,
    Offers,
    Promotion,
    PromotionList,
    Promotions,
    SetCoupon,
)
from shophand.backend.staff_changes import PromotionChanges, SetPromotion
from shophand.clock import new_id, now
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.builtin.baskets import open_basket, quote, read_basket, save_basket
from shophand_adapters.builtin.indexing import document_key
from shophand_adapters.builtin.office.applying import RECEIPTS, once
from shophand_adapters.builtin.office.variants import Held, named, selected
from shophand_adapters.builtin.parts import Part
from shophand_adapters.builtin.promotions import (
    COUPON_USES,
    MAX_UNFINISHED,
    PROMOTIONS,
    Deal,
    lowest_price,
    promotion_document,
    promotion_key,
    running_deals,
    take_use,
    unfinished_deals,
    uses_left,
)
from shophand_adapters.builtin.shelf import CATALOGS, Shelf, open_shelf
from shophand_adapters.calls import settings_of

_EXAMPLES = 4
_NOTE = "A sale price is the least that a shopper can pay on these dates, with other promotions and a coupon."


class BuiltinPromotions(Promotions):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def current(self, caller: Caller, _: Nothing) -> Offers:
        shelf = await open_shelf(self._store, caller.shop)
        public = [deal for deal in await running_deals(shelf) if deal.code is None]
        offers = [Offer(**await _offer(shelf, deal, status="active")) for deal in public]
        return Offers(offers=[offer for offer in offers if offer.product_count])

    async def planned(self, caller: Caller, _: Nothing) -> PromotionList:
        require(caller.actor, "promotions")
        shelf = await open_shelf(self._store, caller.shop)
        deals = [deal for deal in await unfinished_deals(shelf) if reaches(caller.actor, deal.seller)]
        return PromotionList(
            promotions=[
                Promotion(
                    **await _offer(shelf, deal),
                    id=deal.id,
                    starts=deal.starts,
                    code=deal.code,
                    uses_left=await uses_left(shelf, deal) if deal.code else None,
                )
                for deal in sorted(deals, key=lambda deal: deal.starts)
            ]
        )


async def _offer(shelf: Shelf, deal: Deal, **where: str) -> dict[str, Any]:
    keys = [document_key(shelf.shop, product_id) for product_id in set(deal.items.values())]
    found = await shelf.products.find(
        {"_id": {"$in": keys}, **where}, projection=["id", "title"], hint="_id_"
    )
    return {
        "name": deal.name,
        "percent_off": deal.percent_off,
        "ends": deal.ends,
        "products": {listing["id"]: listing["title"] for listing in islice(found, _EXAMPLES)},
        "product_count": len(found),
    }


class BuiltinPromotionChanges(PromotionChanges):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def preview(self, caller: Caller, request: SetPromotion) -> Preview:
        require(caller.actor, "promotions")
        shelf = await open_shelf(self._store, caller.shop)
        deals = await unfinished_deals(shelf)
        deal = await _checked(shelf, caller, request, deals)
        terms = Line(target=f"promotion:{deal.id}", field="terms", label=deal.name)
        terms.facts.seller = deal.seller
        if request.terms:
            found = await named(shelf, caller.actor, request.terms.items)
            terms.after, title, afterwards = _in_words(caller, deal), "Start", [*deals, deal]
        else:
            keys = [(product_id, variant_id) for variant_id, product_id in deal.items.items()]
            found = await selected(shelf, caller.actor, Selection(variants=keys))
            terms.before, title = _in_words(caller, deal), "End"
            afterwards = [other for other in deals if other is not deal]
        start = max(deal.starts, now())
        lines = [_sale_price(held, deals, afterwards, start, deal.ends) for held in found]
        return Preview(
            title=f"{title} the promotion {deal.name}", lines=[terms, *lines], note=_NOTE, idempotent=True
        )

    async def apply(self, caller: Caller, approved: Approved[SetPromotion]) -> Written:
        async def write(shelf: Shelf) -> Written:
            deal = await _checked(shelf, caller, approved.request, await unfinished_deals(shelf))
            stored = shelf.store.of(PROMOTIONS, caller.shop)
            if approved.request.terms:
                # Two transactions that each saw a code as free meet here, and one of them runs again.
                heads = shelf.store.of(CATALOGS, caller.shop)
                await heads.update_one({"_id": caller.shop}, {"$set": {"promotions": new_id()}})
                await stored.insert(promotion_document(shelf, deal))
            else:
                await stored.update_one({"_id": promotion_key(shelf, deal.id)}, {"$set": {"ends": now()}})
            return Written()

        return await once(self._store, caller, write)


async def _checked(shelf: Shelf, caller: Caller, request: SetPromotion, deals: Sequence[Deal]) -> Deal:
    """The promotion that a request starts or ends."""
    if request.terms is None:
        for deal in deals:
            if deal.id == request.promotion_id and reaches(caller.actor, deal.seller):
                return deal
        raise Refusal("not_found", "No such promotion is running or planned.")
    deal = Deal.of(request.promotion_id, request.terms, caller.actor.seller)
    if deal.ends <= now():
        raise Refusal("invalid_input", "ends: it is in the past")
    if await shelf.store.of(PROMOTIONS, shelf.shop).count({"_id": promotion_key(shelf, deal.id)}):
        raise Refusal("invalid_input", "promotion_id: it is taken. To alter a promotion, end it first")
    if deal.code and any(other.code == deal.code for other in deals):
        raise Refusal("code_taken", f"code: another running or planned promotion uses {deal.code}.")
    if len(deals) >= MAX_UNFINISHED:
        raise Refusal("too_many_promotions", f"At most {MAX_UNFINISHED} can be running or planned. End one.")
    return deal


def _in_words(caller: Caller, deal: Deal) -> str:
    zone = settings_of(caller).timezone
    starts, ends = (f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" for moment in (deal.starts, deal.ends))
    who = (
        f"with the code {deal.code}, for at most {deal.max_uses:,} shoppers" if deal.code else "for everyone"
    )
    return f"{deal.percent_off.normalize():f}% off {who}, from {starts} until {ends} ({zone})"


def _sale_price(
    held: Held, now: Sequence[Deal], then: Sequence[Deal], start: datetime, end: datetime
) -> Line:
    price = held.price
    return Line(
        target=f"variant:{held.id}",
        field="sale_price",
        label=held.label,
        before=lowest_price(price, held.sale, held.id, now, start, end),
        after=lowest_price(price, held.sale, held.id, then, start, end),
        facts=Facts(
            seller=held.seller, cost=held.cost, list_price=price, units=held.stock and max(held.stock, 0)
        ),
    )


class BuiltinCoupons(Coupons):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def set(self, caller: Caller, coupon: SetCoupon) -> Cart:
        code = coupon.code.strip().upper() if coupon.code else None
        await open_basket(self._store, caller)  # A guest's cart may bring a claim with it.

        async def enter(within: Store) -> None:
            basket, shelf = await read_basket(within, caller), await open_shelf(within, caller.shop)
            before = basket.coupons, basket.claims
            if code:
                deal = next((deal for deal in await running_deals(shelf) if deal.code == code), None)
                if deal is None or not (deal.id in basket.claims or await take_use(shelf, deal)):
                    raise Refusal("bad_coupon", "This code is not valid now. The cart was not changed.")
                basket.claims = sorted({*basket.claims, deal.id})
            basket.coupons = [code] if code else []
            if (basket.coupons, basket.claims) != before:
                await save_basket(within, caller.shop, basket)

        await self._store.transaction(enter)
        return (await quote(self._store, caller, await read_basket(self._store, caller))).cart


PROMOTION_LIST = Part(Promotions, lambda store, _: BuiltinPromotions(store), tables=[PROMOTIONS])
PROMOTION_CHANGES = Part(PromotionChanges, lambda store, _: BuiltinPromotionChanges(store), tables=[RECEIPTS])
COUPONS = Part(Coupons, lambda store, _: BuiltinCoupons(store), tables=[COUPON_USES])
