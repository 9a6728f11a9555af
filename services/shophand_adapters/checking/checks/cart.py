"""Carts and coupons. Every check uses new guests, and empties their carts afterwards."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from shophand.backend.cart import Cart, Carts, SetLine
from shophand.backend.catalog import Product, Variant
from shophand.backend.contract import Nothing
from shophand.backend.promotions import Coupons, SetCoupon
from shophand.clock import new_id
from shophand.identity import Actor
from shophand.money import Money
from shophand_adapters.checking.check import Failed, Skipped, check, expect
from shophand_adapters.checking.probe import NONSENSE, UNKNOWN_ID, Probe, new_guest


@dataclass(frozen=True)
class _Visit:
    probe: Probe
    guest: Actor
    product: Product
    variant: Variant

    def line(self, quantity: int, version: str | None = None) -> SetLine:
        ids = {"product_id": self.product.id, "variant_id": self.variant.id}
        return SetLine(**ids, quantity=quantity, if_version=version)

    async def cart(self) -> Cart:
        return await self.probe.call(Carts.get, Nothing(), self.guest)

    async def set(self, quantity: int, key: str | None = None) -> Cart:
        await self.probe.call(Carts.set_line, self.line(quantity), self.guest, key=key)
        cart = await self.cart()
        held = cart.quantity_of(self.variant.id)
        expect(held == quantity, f"Variant {self.variant.id} was set to {quantity}, and the cart has {held}.")
        return cart


@asynccontextmanager
async def _visit(probe: Probe, guest: Actor | None = None, nth: int = 0) -> AsyncIterator[_Visit]:
    on_sale = await probe.on_sale()
    if nth >= len(on_sale):
        raise Skipped("It needs two products that are in stock.")
    visit = _Visit(probe, guest or new_guest(), *on_sale[nth])
    try:
        yield visit
    finally:
        with suppress(Failed):
            await probe.call(Carts.set_line, visit.line(0), visit.guest)


@check(Carts)
async def a_new_visitor_has_an_empty_cart(probe: Probe) -> None:
    """Keep a cart for each person, and answer with an empty one when there is none yet."""
    cart = await probe.call(Carts.get, Nothing())
    expect(not cart.lines, f"A new guest's cart has {len(cart.lines)} lines.")


@check(Carts)
async def an_empty_cart_has_nowhere_to_pay(probe: Probe) -> None:
    """Answer with a null `url` when nothing in the cart can be bought."""
    expect(not (await probe.call(Carts.checkout, Nothing())).url, "An empty cart was given a checkout link.")


@check(Carts, writes=True)
async def a_quantity_is_absolute_so_a_repeat_is_harmless(probe: Probe) -> None:
    """Set the line to `quantity`, and never add to it. With 0, remove it."""
    async with _visit(probe) as visit:
        key = new_id()
        await visit.set(2, key)
        await visit.set(2, key)
        await visit.set(2)
        await visit.set(1)
        expect(not (await visit.set(0)).lines, "A line that was set to 0 is still in the cart.")


@check(Carts, writes=True)
async def setting_one_line_leaves_the_others(probe: Probe) -> None:
    """Change only the line of `variant_id`."""
    async with _visit(probe) as first, _visit(probe, first.guest, 1) as second:
        await first.set(2)
        held = (await second.set(1)).quantity_of(first.variant.id)
        expect(held == 2, f"After another line was set, a line of 2 holds {held}.")


@check(Carts, writes=True)
async def nobody_sees_the_cart_of_another(probe: Probe) -> None:
    """Key a cart by shop, role, `guest` and id together: a guest and a customer may have the same id."""
    async with _visit(probe) as visit:
        await visit.set(1)
        for who, other in (
            ("Another guest", new_guest()),
            ("A customer with its id", Actor(id=visit.guest.id)),
        ):
            cart = await probe.unless_refused(Carts.get, Nothing(), other)
            expect(not (cart and cart.lines), f"{who} sees a guest's cart.")


@check(Carts, writes=True)
async def the_cart_charges_what_the_catalog_shows(probe: Probe) -> None:
    """Give lines the catalog's ids and the price of one unit, and the cart a `total` that covers them."""
    async with _visit(probe) as visit:
        cart, price = await visit.set(2), visit.variant.price
        line = next(line for line in cart.lines if line.variant_id == visit.variant.id)
        expect(
            line.product_id == visit.product.id,
            f"Product {visit.product.id} is {line.product_id} in the cart.",
        )
        expect(line.unit_price == price, f"The catalog says {price}, and the cart {line.unit_price}.")
        least = price.amount * 2 - (cart.discount or Money.of(0, price.currency)).amount
        covered = cart.total and cart.total.currency == price.currency and cart.total.amount >= least
        expect(covered, f"Two at {price} come to {cart.total}.")


@check(Carts, writes=True)
async def an_unknown_variant_is_refused(probe: Probe) -> None:
    """Refuse with `not_found`, and leave the cart as it is."""
    async with _visit(probe) as visit:
        line = SetLine(product_id=visit.product.id, variant_id=UNKNOWN_ID, quantity=1)
        await probe.must_refuse(Carts.set_line, line, visit.guest, "for a variant that does not exist")
        expect(not (await visit.cart()).lines, "It refused, and still put something in the cart.")


@check(Carts, writes=True)
async def a_write_for_an_older_version_does_nothing(probe: Probe) -> None:
    """Change `version` with every edit and compare `if_version` with it, or leave `version` null."""
    async with _visit(probe) as visit:
        older = (await visit.set(1)).version
        if older is None:
            raise Skipped("Its carts have no versions.")
        await visit.set(2)
        await probe.unless_refused(Carts.set_line, visit.line(3, older), visit.guest)
        held = (await visit.cart()).quantity_of(visit.variant.id)
        expect(held == 2, f"A write with an old if_version took the line from 2 to {held}.")


@check(Carts, writes=True)
async def checkout_says_where_to_pay_and_keeps_the_cart(probe: Probe) -> None:
    """Answer with the cart and an http(s) address or a path. Do not place the order: the shopper does."""
    async with _visit(probe) as visit:
        await visit.set(1)
        handoff = await probe.call(Carts.checkout, Nothing(), visit.guest)
        expect(handoff.url, "A cart with something to buy got no usable link.")
        expect(handoff.cart.quantity_of(visit.variant.id) == 1, "The hand-off's cart lacks the line.")
        expect((await visit.cart()).quantity_of(visit.variant.id) == 1, "The cart changed at checkout.")


@check(Coupons, writes=True)
async def an_unknown_coupon_is_refused(probe: Probe) -> None:
    """Refuse a code that is unknown, over or not yet valid with `bad_coupon`."""
    if Carts.capability not in probe.backend:
        raise Skipped("It needs the same adapter to have the cart.")
    async with _visit(probe) as visit:
        await visit.set(1)
        await probe.must_refuse(
            Coupons.set, SetCoupon(code=NONSENSE), visit.guest, "a made-up code", "bad_coupon"
        )
