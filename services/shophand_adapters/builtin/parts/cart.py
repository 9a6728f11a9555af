"""The cart, and the hand-off to checkout."""

from pydantic import TypeAdapter, field_validator

from shophand.backend.cart import Cart, Carts, Handoff, SetLine
from shophand.backend.catalog import Link
from shophand.backend.contract import Caller, Nothing
from shophand.errors import Refusal
from shophand.settings.section import Section
from shophand.store import Store
from shophand_adapters.builtin.baskets import (
    CARTS,
    Basket,
    Quote,
    StoredLine,
    open_basket,
    quote,
    save_basket,
)
from shophand_adapters.builtin.parts import Part, PerShop
from shophand_adapters.builtin.price_rules import prices_for
from shophand_adapters.builtin.shelf import open_shelf


class CartOptions(Section):
    checkout_url: str = "/checkout"
    """Where the shopper pays. The link names no cart: that page finds it by who is signed in."""
    note: str | None = None
    """Shown under the total, such as "Includes VAT"."""

    @field_validator("checkout_url")
    @classmethod
    def _is_link(cls, url: str) -> str:
        if TypeAdapter(Link).validate_python(url) is None:
            raise ValueError("give an http(s) address or a path that starts with /")
        return url


class BuiltinCarts(Carts):
    def __init__(self, store: Store, options: PerShop[CartOptions]) -> None:
        self._store = store
        self._options = options

    async def get(self, caller: Caller, _: Nothing) -> Cart:
        return (await self._quote(caller)).cart

    async def checkout(self, caller: Caller, _: Nothing) -> Handoff:
        quoted = await self._quote(caller)
        url = self._options.of(caller.shop).checkout_url if quoted.lines else None
        return Handoff(cart=quoted.cart, changes=quoted.changes, url=url)

    async def set_line(self, caller: Caller, line: SetLine) -> Nothing:
        while True:
            basket = await open_basket(self._store, caller)
            if line.if_version not in (None, basket.version):
                return Nothing()
            await self._set(caller, basket, line)
            if await save_basket(self._store, caller.shop, basket):
                return Nothing()

    async def _quote(self, caller: Caller) -> Quote:
        quoted = await quote(self._store, caller, await open_basket(self._store, caller))
        if quoted.cart.lines and (note := self._options.of(caller.shop).note):
            quoted.cart.note = " ".join(filter(None, [quoted.cart.note, note]))
        return quoted

    async def _set(self, caller: Caller, basket: Basket, line: SetLine) -> None:
        held = basket.line(line.variant_id)
        if line.quantity > (held.quantity if held else 0):
            offered = await self._on_sale(caller, line)
            if held is None:
                basket.lines.append(offered)
        if held:
            held.quantity = line.quantity
        basket.lines = [kept for kept in basket.lines if kept.quantity]
        basket.notice = None

    async def _on_sale(self, caller: Caller, line: SetLine) -> StoredLine:
        shelf = await open_shelf(self._store, caller.shop)
        listing = (await shelf.narrowed([(line.product_id, line.variant_id)])).get(line.product_id)
        variant = listing.offer(line.variant_id) if listing else None
        if listing is None or variant is None:
            await shelf.on_offer(line.product_id)  # It refuses first if the whole product is gone.
            raise Refusal("not_found", "This variant is not on sale. Look at the product for those that are.")
        if variant.obtainable is not None and line.quantity > variant.obtainable:
            left = f"Only {variant.obtainable} in stock" if variant.obtainable else "Sold out"
            raise Refusal("out_of_stock", f"{left}, so the cart was not changed.")
        return StoredLine(
            product_id=listing.id,
            variant_id=variant.id,
            quantity=line.quantity,
            title=listing.title,
            variant_title=" / ".join(variant.options.values()),
            unit_price=(await prices_for(shelf, caller)).unit_price(listing, variant),
        )


CART = Part(Carts, BuiltinCarts, CartOptions, [CARTS])
