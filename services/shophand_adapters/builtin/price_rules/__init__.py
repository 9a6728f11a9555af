"""The one seam through which every price that a shopper sees passes.

A promotion or coupon engine is a file here that declares a `PriceRule`. Search, product details,
substitutes, the cart, checkout and free-delivery thresholds all follow it.
"""

from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from shophand.backend.catalog import Product, Variant
from shophand.backend.contract import Caller
from shophand.clock import now
from shophand.discovery import declared_in
from shophand.money import Money
from shophand_adapters.builtin.products import Listing, ListingVariant
from shophand_adapters.builtin.shelf import Shelf


@dataclass(frozen=True)
class PricedLine:
    listing: Listing
    """Of its variants, it holds only those in the cart."""
    variant: ListingVariant
    quantity: int
    unit_price: Money


class Discounts:
    """What one rule grants one caller now. Override what applies. A discount never raises a price."""

    def unit_price(self, listing: Listing, variant: ListingVariant, price: Money) -> Money:
        """An automatic promotion. `price` is what earlier rules left."""
        return price

    def covers(self, listing_id: str) -> bool:
        """Whether `unit_price` may lower any price of this product. Search reprices only those."""
        return True

    def lowest_price(self, minor: int) -> int:
        """The least that `unit_price` makes of any product at this price, both in minor units.

        Override it with `unit_price`: a price filter uses it to find what a promotion brings within reach.
        """
        return minor

    def off_cart(self, lines: Sequence[PricedLine], coupons: Sequence[str]) -> Money | None:
        """A coupon or a basket offer: the amount to take off the sum of the lines."""
        return None

    def accepts(self, coupon: str) -> bool:
        """Whether this code is valid now. A cart lists only those that some rule accepts."""
        return False


@dataclass(frozen=True)
class PriceRule:
    load: Callable[[Shelf, Caller], Awaitable[Discounts | None]]
    """Called once a request. Return null when nothing is running, which keeps search at its fastest."""


@dataclass(frozen=True)
class Prices:
    currency: str
    discounts: Sequence[Discounts] = ()
    moment: datetime = field(default_factory=now)

    def unit_price(self, listing: Listing, variant: ListingVariant) -> Money:
        """Never above the listed price, and never free."""
        price = variant.price_at(self.moment)
        for discounts in self.discounts:
            cut = discounts.unit_price(listing, variant, price)
            price = max(min(cut, price), Money.from_minor(1, self.currency))
        return price

    def covers(self, listing_id: str) -> bool:
        return any(discounts.covers(listing_id) for discounts in self.discounts)

    def lowest_paid(self, listed: int) -> int:
        """The least that any product at this listed price may come down to, in minor units."""
        for discounts in self.discounts:
            listed = discounts.lowest_price(listed)
        return listed

    def highest_listed(self, paid: int) -> int:
        """The highest listed price that might come down to `paid`, in minor units."""
        return bisect_right(range(10**18), paid, lo=max(paid, 0), key=self.lowest_paid) - 1

    def subtotal(self, lines: Sequence[PricedLine]) -> Money:
        return Money.total((line.unit_price * line.quantity for line in lines), self.currency)

    def off_cart(self, lines: Sequence[PricedLine], coupons: Sequence[str]) -> Money:
        """Never more than the lines come to."""
        amounts = [discounts.off_cart(lines, coupons) for discounts in self.discounts]
        granted = Money.total((amount for amount in amounts if amount and amount.amount > 0), self.currency)
        return min(granted, self.subtotal(lines))

    def valid(self, coupons: Sequence[str]) -> list[str]:
        return [code for code in coupons if any(discounts.accepts(code) for discounts in self.discounts)]

    def product(self, listing: Listing) -> Product:
        """What a shopper sees of a listing that is offered."""
        sold_by = {"Sold by": listing.seller} if listing.seller else {}
        return Product(
            id=listing.id,
            title=listing.title,
            description=listing.description,
            brand=listing.brand,
            category=listing.category,
            attributes=listing.attributes | sold_by,
            image=listing.image,
            url=listing.url,
            legal=listing.legal,
            rating=listing.rating,
            review_count=len(listing.reviews),
            variants=[self._variant(listing, variant) for variant in listing.offered],
        )

    def _variant(self, listing: Listing, variant: ListingVariant) -> Variant:
        price = self.unit_price(listing, variant)
        return Variant(
            id=variant.id,
            sku=variant.sku,
            options=variant.options,
            price=price,
            compare_at=variant.price_above(price),
            availability=variant.availability,
            stock=None if variant.stock is None else max(variant.stock, 0),
        )


@cache
def rules() -> Sequence[PriceRule]:
    return declared_in(__name__, PriceRule)


async def prices_for(shelf: Shelf, caller: Caller) -> Prices:
    loaded = [await rule.load(shelf, caller) for rule in rules()]
    return Prices(shelf.currency, [discounts for discounts in loaded if discounts])
