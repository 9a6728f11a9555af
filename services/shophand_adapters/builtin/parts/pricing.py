"""Prices: what bears on them, and setting them."""

from shophand.backend.changes import Approved, Facts, Line, Preview, Written
from shophand.backend.contract import Caller
from shophand.backend.listings import PriceFacts, PriceList, Pricing, Selection
from shophand.backend.permissions import SEE_COSTS, reaches, require
from shophand.backend.staff_changes import NewPrice, PriceChanges, SetPrices
from shophand.clock import now
from shophand.store import Store
from shophand_adapters.builtin.office.applying import (
    RECEIPTS,
    edit_listings,
    require_shop_currency,
    require_unmoved,
    variant_of,
)
from shophand_adapters.builtin.office.sums import SalesBook, today
from shophand_adapters.builtin.office.variants import named, selected
from shophand_adapters.builtin.parts import Part
from shophand_adapters.builtin.products import Listing
from shophand_adapters.builtin.promotions import FOREVER, automatic_price, lowest_price, unfinished_deals
from shophand_adapters.builtin.shelf import open_shelf

_SALE_NOTE = (
    "The catalog has a sale for some of these. While it runs, shoppers pay the lower of the two prices."
)


class BuiltinPricing(Pricing):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def context(self, caller: Caller, wanted: Selection) -> PriceList:
        require(caller.actor, *SEE_COSTS)
        shelf, moment = await open_shelf(self._store, caller.shop), now()
        deals = await unfinished_deals(shelf)
        running = [deal for deal in deals if deal.starts <= moment]
        # A seller learns what the shop's own plans do to their prices, and not what those are called.
        told = [deal for deal in deals if reaches(caller.actor, deal.seller)]
        sold = await SalesBook(shelf, caller.actor.seller).recent_units(today(caller))
        return PriceList(
            rows=[
                PriceFacts(
                    **held.row(),
                    sold=None if sold is None else sold[held.id],
                    cost=held.cost,
                    paid=automatic_price(held.price_at(moment), held.id, running),
                    lowest=lowest_price(held.price, held.sale, held.id, deals, moment, FOREVER),
                    promotions=[deal.name for deal in told if held.id in deal.items],
                )
                for held in await selected(shelf, caller.actor, wanted)
            ]
        )


class BuiltinPriceChanges(PriceChanges):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def preview(self, caller: Caller, request: SetPrices) -> Preview:
        require(caller.actor, "prices")
        shelf, moment = await open_shelf(self._store, caller.shop), now()
        found, deals = await named(shelf, caller.actor, request.items), await unfinished_deals(shelf)
        lines = []
        for item, held in zip(request.items, found, strict=True):
            require_shop_currency(shelf, "price", item.price)
            lowest = lowest_price(item.price, held.sale, held.id, deals, moment, FOREVER)
            facts = Facts(
                seller=held.seller,
                cost=held.cost,
                lowest=None if lowest is item.price else lowest,
                units=held.stock and max(held.stock, 0),
            )
            lines.append(
                Line(
                    target=item.target,
                    field="price",
                    label=held.label,
                    before=held.price,
                    after=item.price,
                    facts=facts,
                )
            )
        one_product = len({item.product_id for item in request.items}) == 1
        title = f"Reprice {found[0].listing['title']}" if one_product else f"Reprice {len(lines):,} variants"
        on_sale = any(
            sale and (sale.ends is None or moment < sale.ends) for sale in (it.sale for it in found)
        )
        return Preview(title=title, lines=lines, note=_SALE_NOTE if on_sale else None, idempotent=True)

    async def apply(self, caller: Caller, approved: Approved[SetPrices]) -> Written:
        return await edit_listings(self._store, caller, approved.request.items, approved.lines, _reprice)


def _reprice(listing: Listing, item: NewPrice, line: Line) -> None:
    variant = variant_of(listing, item)
    require_unmoved(line, variant.price)
    variant.price = item.price


PRICING = Part(Pricing, lambda store, _: BuiltinPricing(store))
PRICE_CHANGES = Part(PriceChanges, lambda store, _: BuiltinPriceChanges(store), tables=[RECEIPTS])
