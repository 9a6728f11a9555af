"""The cart, and the hand-off to checkout.

An update replaces the whole cart, so each is built from a read made just before it. UCP has no conditional
write: what the shopper changes elsewhere between those two requests is lost.
"""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ucp_sdk.models.schemas.shopping.cart import Cart as UcpCart
from ucp_sdk.models.schemas.shopping.cart_create_request import CartCreateRequest
from ucp_sdk.models.schemas.shopping.cart_create_request import Checkout as CheckoutRequest
from ucp_sdk.models.schemas.shopping.cart_update_request import CartUpdateRequest
from ucp_sdk.models.schemas.shopping.catalog_lookup import LookupRequest
from ucp_sdk.models.schemas.shopping.checkout import Checkout
from ucp_sdk.models.schemas.shopping.types.line_item import LineItem

from shophand.backend.cart import Cart, CartLine, Carts, Handoff, LineChange, SetLine
from shophand.backend.contract import Caller, Nothing
from shophand.clock import derived_id
from shophand.errors import Refusal
from shophand_adapters.calls import settings_of
from shophand_adapters.guest_carts import raised
from shophand_adapters.ucp.amounts import money
from shophand_adapters.ucp.cart_ids import CartIds, Known
from shophand_adapters.ucp.client import (
    CREATE_CART,
    CREATE_CHECKOUT,
    GET_CART,
    LOOKUP_CATALOG,
    UPDATE_CART,
    UcpClient,
    refusal_from,
)
from shophand_adapters.ucp.options import CHECKOUT
from shophand_adapters.ucp.products import availability_of, options_of

LOOKUP_BATCH = 10
"""The fewest ids that a shop should accept at once."""
_NOTE = "Totals are estimates until checkout."


class UcpCarts(Carts):
    def __init__(self, client: UcpClient, ids: CartIds) -> None:
        self._client = client
        self._ids = ids

    async def get(self, caller: Caller, _: Nothing) -> Cart:
        return await self._view(await self._read(await self._open(caller)))

    async def set_line(self, caller: Caller, line: SetLine) -> Nothing:
        known = await self._open(caller)
        cart = await self._read(known)
        held = _quantities(cart.line_items if cart else ())
        if line.if_version not in (None, _version(held)) or held[line.variant_id] == line.quantity:
            return Nothing()
        key = caller.idempotency_key
        if cart:
            update = CartUpdateRequest.model_validate(_replacement(cart, {line.variant_id: line.quantity}))
            cart = await self._client.call(UPDATE_CART, update, id=cart.id, key=key)
        else:
            first = {"line_items": [_item(line.variant_id, line.quantity)], "context": self._client.context}
            cart = await self._client.call(CREATE_CART, CartCreateRequest.model_validate(first), key=key)
        earlier = {variant: price for variant, price in known.prices.items() if held[variant]}
        prices = {it.item.id: earlier.get(it.item.id, it.item.price) for it in cart.line_items}
        await self._ids.keep(caller, Known(cart.id, prices))
        missed = _quantities(cart.line_items)[line.variant_id] != line.quantity
        if missed and (refusal := refusal_from(cart.messages)):
            raise refusal
        return Nothing()

    async def checkout(self, caller: Caller, _: Nothing) -> Handoff:
        known = await self._open(caller)
        theirs = await self._read(known)
        cart = await self._view(theirs)
        changes, buyable = [], Counter[str]()
        for line in cart.lines:
            about: dict[str, Any] = {"variant_id": line.variant_id, "title": line.title}
            if line.availability == "out_of_stock":
                changes.append(LineChange(**about, kind="sold_out", available=0))
                continue
            buyable[line.variant_id] += line.quantity
            units = known.prices.get(line.variant_id)
            if units is not None and (was := money(units, line.unit_price.currency)) != line.unit_price:
                changes.append(LineChange(**about, kind="repriced", was=was, now=line.unit_price))
        return Handoff(
            cart=cart, changes=changes, url=await self._link(theirs, buyable) if theirs and buyable else None
        )

    async def _open(self, caller: Caller) -> Known:
        """The caller's cart, into which the one that they had as a guest is first moved."""
        for former in caller.actor.people[1:]:
            await self._ids.give_up(caller, former, partial(self._move_in, caller, former))
        return await self._ids.of(caller)

    async def _move_in(self, caller: Caller, former: str) -> None:
        before, known = await self._ids.of(caller, former), await self._ids.of(caller)
        if (guests := await self._read(before)) is None:
            return
        if (cart := await self._read(known)) is None:
            await self._ids.keep(caller, before)
            return
        held, limits = _quantities(cart.line_items), settings_of(caller).cart
        update = _replacement(cart, raised(held, _quantities(guests.line_items), limits))
        with suppress(Refusal):  # What the shop will not take must not keep them from their own cart.
            merged = CartUpdateRequest.model_validate(_discounts(guests) | update)
            await self._client.call(UPDATE_CART, merged, id=cart.id)
        await self._ids.keep(caller, Known(cart.id, before.prices | known.prices))

    async def _link(self, cart: UcpCart, buyable: Counter[str]) -> str | None:
        url = cart.continue_url
        if CHECKOUT in (await self._client.agreement()).capabilities:
            lines = {"context": self._client.context} | _kept(cart)
            lines["line_items"] = [_item(*line) for line in buyable.items()]
            # For a cart's id a shop returns the session that it already has, which may be of an older cart.
            linked = [lines | {"cart_id": cart.id}] if buyable == _quantities(cart.line_items) else []
            for request in (*linked, lines):
                with suppress(Refusal):
                    session = await self._client.call(
                        CREATE_CHECKOUT, CheckoutRequest.model_validate(request)
                    )
                    same = _quantities(session.line_items) == buyable
                    if session.continue_url and same and _folded(cart) <= _folded(session):
                        return str(session.continue_url)
        return str(url) if url else None

    async def _read(self, known: Known) -> UcpCart | None:
        try:
            return await self._client.call(GET_CART, id=known.cart) if known.cart else None
        except Refusal as refusal:
            if refusal.code == "not_found":  # It has expired, or been paid for.
                return None
            raise

    async def _view(self, cart: UcpCart | None) -> Cart:
        if cart is None or not cart.line_items:
            return Cart(version=_version(Counter()))
        held = _quantities(cart.line_items)
        facts = await self._facts(list(held))
        lines = [
            CartLine.model_validate(
                {"product_id": it.item.id, "title": it.item.title, "availability": "out_of_stock"}
                | facts.get(it.item.id, {})
                | {"variant_id": it.item.id, "quantity": it.quantity}
                | {
                    "unit_price": money(it.item.price, cart.currency),
                    "image": it.item.image_url and str(it.item.image_url),
                }
            )
            for it in cart.line_items
        ]
        off = sum(abs(total.amount) for total in cart.totals if total.type in ("discount", "items_discount"))
        total = next(total.amount for total in cart.totals if total.type == "total")
        warnings = [message.content[:300] for message in cart.messages or () if message.type != "info"]
        return Cart(
            lines=lines,
            discount=money(off, cart.currency) if off else None,
            coupons=_codes(cart),
            total=money(total, cart.currency),
            note=" ".join([*warnings[:5], _NOTE]),
            version=_version(held),
        )

    async def _facts(self, ids: list[str]) -> dict[str, dict[str, Any]]:
        """What a cart's lines do not say. A variant that has left the catalog is missing."""
        batches = [ids[start : start + LOOKUP_BATCH] for start in range(0, len(ids), LOOKUP_BATCH)]
        requests = [
            LookupRequest.model_validate({"ids": it, "context": self._client.context}) for it in batches
        ]
        return {
            variant.id: {
                "product_id": product.id,
                "title": product.title,
                "variant_title": " / ".join(options_of(variant).values()),
                "availability": availability_of(variant),
            }
            for found in await asyncio.gather(*(self._client.call(LOOKUP_CATALOG, it) for it in requests))
            for product in found.products
            for variant in product.variants or ()
        }


def _item(variant_id: str, quantity: int) -> dict[str, Any]:
    return {"item": {"id": variant_id}, "quantity": quantity}


def _quantities(lines: Sequence[LineItem]) -> Counter[str]:
    held = Counter[str]()
    for line in lines:
        held[line.item.id] += line.quantity
    return held


def _version(held: Counter[str]) -> str:
    return derived_id(*(f"{variant}={quantity}" for variant, quantity in sorted(held.items())))


def _codes(cart: UcpCart | Checkout) -> list[str]:
    return list(((cart.model_extra or {}).get("discounts") or {}).get("codes") or ())


def _folded(cart: UcpCart | Checkout) -> set[str]:
    return {code.casefold() for code in _codes(cart)}


def _discounts(cart: UcpCart) -> dict[str, Any]:
    return {"discounts": {"codes": _codes(cart)}} if _codes(cart) else {}


def _kept(cart: UcpCart) -> dict[str, Any]:
    """All but its lines that a shopper may have put in a cart."""
    own = cart.model_dump(mode="json", include={"context", "buyer", "attribution"}, exclude_none=True)
    return own | _discounts(cart)


def _replacement(cart: UcpCart, quantities: Mapping[str, int]) -> dict[str, Any]:
    """The whole cart, with these variants' quantities changed."""
    lines, left = [], dict(quantities)
    for line in cart.line_items:
        quantity = left.pop(line.item.id, 0) if line.item.id in quantities else line.quantity
        if quantity:
            lines.append(_item(line.item.id, quantity) | {"id": line.id, "parent_id": line.parent_id})
    return _kept(cart) | {"line_items": lines + [_item(*line) for line in left.items() if line[1]]}
