"""Stored carts, and what they come to at today's prices."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

from pydantic import BaseModel, Field
from pymongo.errors import DuplicateKeyError

from shophand.backend.cart import Cart, CartLine, LineChange
from shophand.backend.contract import Caller
from shophand.backend.listings import VariantKey
from shophand.clock import new_id, now
from shophand.money import Money
from shophand.store import Store, Table, expiry, index
from shophand_adapters.builtin.price_rules import PricedLine, Prices, prices_for
from shophand_adapters.builtin.promotions import running_deals
from shophand_adapters.builtin.shelf import open_shelf
from shophand_adapters.calls import settings_of
from shophand_adapters.writes.cart import cart_key, room_for

CARTS = Table("shop_carts", [index("shop", "person"), expiry()])
KEPT = timedelta(days=60)


class StoredLine(BaseModel):
    """A line as it was when added, which is all that is left if its product goes."""

    product_id: str
    variant_id: str
    quantity: int
    title: str
    variant_title: str
    unit_price: Money


class Basket(BaseModel):
    key: str
    person: str
    version: str = "0"
    lines: list[StoredLine] = Field(default_factory=list)
    coupons: list[str] = Field(default_factory=list)
    """Codes for the price rules to judge."""
    claims: list[str] = Field(default_factory=list)
    """The promotions of whose coupon this cart has taken a use. Entering one again takes no other."""
    notice: str | None = None
    """Shown until the next edit."""

    @property
    def variants(self) -> list[VariantKey]:
        return [(line.product_id, line.variant_id) for line in self.lines]

    def line(self, variant_id: str) -> StoredLine | None:
        return next((line for line in self.lines if line.variant_id == variant_id), None)


async def save_basket(store: Store, shop: str, basket: Basket) -> bool:
    """Store a basket under a new version. Returns false, storing nothing, if it changed since it was read."""
    fields = basket.model_dump(mode="json") | {"version": new_id(), "expires_at": now() + KEPT}
    as_read = {"_id": f"{shop}/{basket.key}", "version": basket.version}
    try:
        return await store.of(CARTS, shop).update_one(as_read, {"$set": fields}, upsert=True)
    except DuplicateKeyError:
        return False


async def open_basket(store: Store, caller: Caller) -> Basket:
    """The caller's basket, into which the one that they had as a guest is first moved."""
    basket, guests = await _read(store, caller)
    if guests is None:
        return basket

    async def merge(within: Store) -> Basket:
        basket, guests = await _read(within, caller)
        if guests is None:
            return basket
        await _move(within, caller, guests, basket)
        await save_basket(within, caller.shop, guests)
        await save_basket(within, caller.shop, basket)
        return await read_basket(within, caller)

    return await store.transaction(merge)


async def read_basket(store: Store, caller: Caller) -> Basket:
    """Like `open_basket`, without moving anything."""
    return (await _read(store, caller))[0]


async def _read(store: Store, caller: Caller) -> tuple[Basket, Basket | None]:
    """The caller's basket, and their former guest's if anything is in it."""
    actor, key = caller.actor, cart_key(caller.actor)
    former = f"guest:{actor.former_guest}"
    keys = {key, former} if actor.former_guest and actor.owns(former) else {key}
    found = await store.of(CARTS, caller.shop).find({"_id": {"$in": [f"{caller.shop}/{k}" for k in keys]}})
    baskets = {document["key"]: Basket.model_validate(document) for document in found}
    basket = baskets.pop(key, None) or Basket(key=key, person=actor.person)
    basket.person = actor.person
    return basket, next((guests for guests in baskets.values() if guests.lines or guests.coupons), None)


async def _move(store: Store, caller: Caller, source: Basket, target: Basket) -> None:
    listings = await (await open_shelf(store, caller.shop)).narrowed(source.variants)
    for line in source.lines:
        held = {other.variant_id: other.quantity for other in target.lines}
        before = held.get(line.variant_id, 0)
        most, _ = room_for(line.variant_id, held, settings_of(caller).cart)
        variant = listings[line.product_id].offer(line.variant_id) if line.product_id in listings else None
        if variant and variant.obtainable is not None:
            # A line that has run short since it was added is kept, for checkout to explain.
            most = min(most, max(variant.obtainable, line.quantity))
        quantity = max(before, min(before + line.quantity, most))
        if quantity < before + line.quantity:
            target.notice = "Some items from before signing in were left out, for lack of stock or of room."
        if existing := target.line(line.variant_id):
            existing.quantity = quantity
        elif quantity:
            target.lines.append(line.model_copy(update={"quantity": quantity}))
    target.coupons = target.coupons or source.coupons
    target.claims = sorted({*target.claims, *source.claims})
    source.lines, source.coupons, source.claims = [], [], []


@dataclass(frozen=True)
class Quote:
    cart: Cart
    changes: list[LineChange]
    lines: list[PricedLine]
    """Those that can be bought."""


async def quote(store: Store, caller: Caller, basket: Basket) -> Quote:
    """A basket at today's prices and stock. A sold-out or withdrawn line stays, and is not in the total."""
    if not basket.lines and not basket.coupons:
        return Quote(Cart(version=basket.version), [], [])
    shelf = await open_shelf(store, caller.shop)
    listings, prices = await asyncio.gather(shelf.narrowed(basket.variants), prices_for(shelf, caller))
    shown, changes, buyable = [], [], []
    for stored in basket.lines:
        line = CartLine(**dict(stored), availability="out_of_stock")
        listing = listings.get(stored.product_id)
        if listing and (variant := listing.offer(stored.variant_id)):
            line.title, line.image, line.availability = listing.title, listing.image, variant.availability
            line.unit_price = prices.unit_price(listing, variant)
            if variant.obtainable != 0:
                buyable.append(PricedLine(listing, variant, line.quantity, line.unit_price))
            changes += _changes(stored, line, variant.obtainable)
        else:
            changes += _changes(stored, line, 0)
        shown.append(line)
    # A later promotion may have the same code, and a cap of its own.
    deals = await running_deals(shelf) if basket.coupons else []
    unclaimed = {deal.code for deal in deals if deal.id not in basket.claims}
    coupons = prices.valid([code for code in basket.coupons if code not in unclaimed])
    return Quote(_totalled(basket, coupons, shown, buyable, prices), changes, buyable)


def _changes(stored: StoredLine, line: CartLine, obtainable: int | None) -> list[LineChange]:
    variant_id, title = line.variant_id, line.title
    if obtainable == 0:
        return [LineChange(variant_id=variant_id, title=title, kind="sold_out", available=0)]
    changes = []
    if line.unit_price != stored.unit_price:
        was, price = stored.unit_price, line.unit_price
        changes.append(LineChange(variant_id=variant_id, title=title, kind="repriced", was=was, now=price))
    if obtainable is not None and obtainable < line.quantity:
        changes.append(
            LineChange(variant_id=variant_id, title=title, kind="short_stock", available=obtainable)
        )
    return changes


def _totalled(
    basket: Basket, coupons: list[str], shown: list[CartLine], buyable: list[PricedLine], prices: Prices
) -> Cart:
    discount = prices.off_cart(buyable, coupons)
    sold_out = "Sold-out items are not in the total." if len(buyable) < len(shown) else None
    lapsed = [f"The code {code} is no longer valid." for code in basket.coupons if code not in coupons]
    return Cart(
        lines=shown,
        discount=discount if discount.amount else None,
        coupons=coupons,
        total=prices.subtotal(buyable) - discount if shown else None,
        note=" ".join(filter(None, [basket.notice, sold_out, *lapsed])) or None,
        version=basket.version,
    )
