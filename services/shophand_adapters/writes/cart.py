"""Cart edits over any backend's cart: capped, made once, and reported as read back."""

from datetime import datetime

from shophand.backend.cart import Cart, CartEdited, CartEditing, Carts, EditCart, SetLine
from shophand.backend.contract import Caller, Nothing, operation_of
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.settings.shops import CartLimits
from shophand.store import Document
from shophand_adapters.calls import Unavailable, guarded, outcome_unknown, settings_of
from shophand_adapters.writes import Attempt, DirectWrite, Layer

WRITE_SHARE = 0.6
"""Of the time that is left. The rest is kept for reading back."""


def cart_key(actor: Actor) -> str:
    return f"cart:{actor.cart}" if actor.cart else actor.person


def room_for(variant_id: str, held: dict[str, int], limits: CartLimits) -> tuple[int, str]:
    """The most of one variant that fits beside the other quantities held, and the limit that sets it."""
    others = [quantity for other, quantity in held.items() if other != variant_id and quantity]
    if len(others) >= limits.max_lines:
        return 0, f"{limits.max_lines} different items"
    if (left := limits.max_items - sum(others)) < limits.max_quantity:
        return max(left, 0), f"{limits.max_items} items in all"
    return limits.max_quantity, f"{limits.max_quantity} of one item"


class CartEdit(DirectWrite[EditCart]):
    operation = operation_of(CartEditing.edit)

    def __init__(self, carts: Carts) -> None:
        self._carts = carts

    def resource(self, caller: Caller, request: EditCart) -> str:
        return f"cart/{cart_key(caller.actor)}"

    async def plan(self, caller: Caller, request: EditCart, deadline: datetime) -> Document:
        cart = await guarded(self._read(caller), deadline, share=WRITE_SHARE)
        before = cart.quantity_of(request.variant_id)
        wanted = request.quantity + (before if request.mode == "add" else 0)
        held = {line.variant_id: cart.quantity_of(line.variant_id) for line in cart.lines}
        most, limit = room_for(request.variant_id, held, settings_of(caller).cart)
        if wanted > max(before, most):
            raise Refusal(
                "cart_limit",
                f"A cart can hold at most {limit}. It has {before} of this item, with room for "
                f"{max(most - before, 0)} more. Nothing was changed.",
            )
        return {"before": before, "wanted": wanted, "version": cart.version}

    async def apply(
        self, caller: Caller, request: EditCart, intent: Document, attempt: Attempt, deadline: datetime
    ) -> CartEdited:
        before, wanted, version = intent["before"], intent["wanted"], intent["version"]
        if attempt != "first":
            cart = await guarded(self._read(caller), deadline, share=WRITE_SHARE)
            untouched = cart.version == version and cart.quantity_of(request.variant_id) == before
            if attempt == "look" or not untouched:
                return CartEdited(cart=cart, before=before, wanted=wanted)

        complaint: Refusal | None = None
        if wanted != before:
            line = SetLine(
                product_id=request.product_id,
                variant_id=request.variant_id,
                quantity=wanted,
                if_version=version,
            )
            try:
                await guarded(self._carts.set_line(caller, line), deadline, share=WRITE_SHARE)
            except Refusal as refusal:
                complaint = refusal
        try:
            cart = await guarded(self._read(caller), deadline)
        except Refusal:
            raise outcome_unknown() from None
        if cart.quantity_of(request.variant_id) == wanted or complaint is None:
            return CartEdited(cart=cart, before=before, wanted=wanted)
        if complaint.code == "outcome_unknown" or (
            isinstance(complaint, Unavailable) and complaint.timed_out
        ):
            raise outcome_unknown()  # The write may yet land.
        return CartEdited(cart=cart, before=before, wanted=wanted, problem=complaint.message)

    def details(self, request: EditCart, result: CartEdited | None) -> dict[str, str | int | float | bool]:
        ids: dict[str, str | int | float | bool] = {
            "product": request.product_id,
            "variant": request.variant_id,
        }
        if result is None:
            return ids
        after = result.cart.quantity_of(request.variant_id)
        return ids | {"before": result.before, "wanted": result.wanted, "after": after}

    def outcome(self, request: EditCart, result: CartEdited) -> str:
        return "ok" if result.cart.quantity_of(request.variant_id) == result.wanted else "not_applied"

    async def _read(self, caller: Caller) -> Cart:
        return Cart.model_validate(await self._carts.get(caller, Nothing()))


CART_EDITING = Layer(over=Carts, offers=CartEditing, writes=lambda carts: [CartEdit(carts)])
