"""The cart, its coupon, and the hand-off to the storefront's checkout."""

from contextlib import suppress
from functools import partial

from yarl import URL

from shophand.backend.cart import Cart, Carts, Handoff, SetLine
from shophand.backend.changes import is_unanswered
from shophand.backend.contract import Caller, Nothing
from shophand.backend.promotions import Coupons, SetCoupon
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.calls import settings_of
from shophand_adapters.guest_carts import raised
from shophand_adapters.vendure.baskets import Basket, OwnBasket, StorefrontBasket, bad_coupon, locked
from shophand_adapters.vendure.client import Client
from shophand_adapters.vendure.deals import is_running_coupon
from shophand_adapters.vendure.quotes import quote
from shophand_adapters.vendure.sessions import Sessions
from shophand_adapters.vendure.variants import by_id
from shophand_adapters.writes.cart import cart_key


class VendureCarts(Carts, Coupons):
    def __init__(self, client: Client, store: Store) -> None:
        self._client = client
        self._store = store

    async def get(self, caller: Caller, _: Nothing) -> Cart:
        return (await quote(self._client, await self._open(caller))).cart

    async def set_line(self, caller: Caller, line: SetLine) -> Nothing:
        basket = await self._open(caller)
        if line.if_version not in (None, basket.version):
            return Nothing()
        if basket.is_locked:
            raise locked()
        if line.quantity > basket.held.get(line.variant_id, 0):
            await self._require_on_sale(line)
        await basket.set_quantity(line.variant_id, line.quantity)
        return Nothing()

    async def set(self, caller: Caller, coupon: SetCoupon) -> Cart:
        code = (coupon.code or "").strip() or None
        # Vendure itself accepts the code of a promotion that has yet to start.
        if code and not await is_running_coupon(self._client, code):
            raise bad_coupon()
        await (await self._open(caller)).set_coupon(code)
        return await self.get(caller, Nothing())

    async def checkout(self, caller: Caller, _: Nothing) -> Handoff:
        """The link lists what to buy. It holds no token and no order code, so it opens nothing of anyone's."""
        basket = await self._open(caller)
        quoted = await quote(self._client, basket)
        url = URL(str(self._client.options.checkout_url))
        if quoted.buyable and isinstance(basket, OwnBasket):
            items = [("item", f"{variant}:{quantity}") for variant, quantity in quoted.buyable.items()]
            url = url.extend_query(items + [("coupon", code) for code in quoted.cart.coupons])
            await self._sessions(caller).note_handoff(cart_key(caller.actor), list(quoted.buyable))
        return Handoff(cart=quoted.cart, changes=quoted.changes, url=str(url) if quoted.buyable else None)

    async def _require_on_sale(self, line: SetLine) -> None:
        found = await by_id(self._client, await self._client.channel(), [line.variant_id])
        variant = found.get(line.variant_id)
        if not (variant and variant.on_sale and variant.product["id"] == line.product_id):
            raise Refusal("not_found", "The product has no such variant on sale. Look at it again.")
        if variant.obtainable == 0:
            raise Refusal("out_of_stock", "It is sold out, so the cart was not changed.")

    def _sessions(self, caller: Caller) -> Sessions:
        return Sessions(self._store, self._client.options, caller.shop)

    async def _open(self, caller: Caller) -> Basket:
        """The caller's basket, into which the one that they had as a guest is first moved."""
        sessions = self._sessions(caller)
        for former in caller.actor.people[1:]:
            if await sessions.token(former) and not (await self._read(caller)).is_locked:
                await sessions.give_up(former, partial(self._move_in, caller, former))
        return await self._read(caller)

    async def _read(self, caller: Caller) -> Basket:
        actor, sessions = caller.actor, self._sessions(caller)
        if actor.cart and (attached := await StorefrontBasket.find(self._client, actor.cart)):
            await sessions.forget_picked_up(list(actor.people), list(attached.held))
            return attached
        return await OwnBasket(self._client, sessions, cart_key(actor), actor.person).read()

    async def _move_in(self, caller: Caller, former: str) -> None:
        sessions, basket = self._sessions(caller), await self._read(caller)
        guests = await OwnBasket(self._client, sessions, former, former).read()
        for variant, quantity in raised(basket.held, guests.held, settings_of(caller).cart).items():
            try:
                await basket.set_quantity(variant, quantity)
            except Refusal as refusal:
                if is_unanswered(refusal):
                    raise
        if guests.order["couponCodes"] and not basket.order["couponCodes"]:
            with suppress(Refusal):
                await basket.set_coupon(guests.order["couponCodes"][0])
