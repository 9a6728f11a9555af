"""Makes the running promotions and the cart's coupon count in every price that a shopper sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from shophand.backend.contract import Caller
from shophand.money import Money
from shophand_adapters.builtin.price_rules import Discounts, PricedLine, PriceRule
from shophand_adapters.builtin.products import Listing, ListingVariant
from shophand_adapters.builtin.promotions import Deal, automatic_price, running_deals
from shophand_adapters.builtin.shelf import Shelf


@dataclass(frozen=True)
class _Running(Discounts):
    deals: Sequence[Deal]

    def unit_price(self, listing: Listing, variant: ListingVariant, price: Money) -> Money:
        return automatic_price(price, variant.id, self.deals)

    @cached_property
    def _products(self) -> set[str]:
        return {product for deal in self.deals if deal.code is None for product in deal.items.values()}

    def covers(self, listing_id: str) -> bool:
        return listing_id in self._products

    def lowest_price(self, minor: int) -> int:
        for deal in self.deals:
            if deal.code is None:
                minor = minor * int(10_000 - deal.percent_off * 100) // 10_000
        return minor

    def accepts(self, coupon: str) -> bool:
        return any(deal.code == coupon for deal in self.deals)

    def off_cart(self, lines: Sequence[PricedLine], coupons: Sequence[str]) -> Money | None:
        deal = next((deal for deal in self.deals if deal.code and deal.code in coupons), None)
        if deal is None or not lines:
            return None
        covered = [line for line in lines if line.variant.id in deal.items]
        saved = ((line.unit_price - deal.cut(line.unit_price)) * line.quantity for line in covered)
        return Money.total(saved, lines[0].unit_price.currency)


async def _load(shelf: Shelf, _: Caller) -> Discounts | None:
    deals = await running_deals(shelf)
    return _Running(deals) if deals else None


PROMOTIONS = PriceRule(_load)
