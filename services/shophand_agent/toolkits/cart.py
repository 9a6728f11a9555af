"""The cart and the hand-off to checkout. Every result is the cart as the shop has it, not as it was asked for."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from shophand.backend.cart import Cart, CartEditing, Carts, EditCart, LineChange
from shophand.backend.contract import Nothing
from shophand.cards import CartCard, CartCardLine, CheckoutCard
from shophand.errors import Refusal
from shophand.fencing import clean
from shophand_agent.context import ToolContext, sent_note
from shophand_agent.preloads import fingerprint
from shophand_agent.refs import Ref
from shophand_agent.results import Result, refused
from shophand_agent.toolkits.products import PRODUCT, VARIANT, ItemRef, on_sale, read_product, variants_of
from shophand_agent.tools import PROMPTS, SHOPPER, Args, Loaded, Preload, Presentation, Toolkit, tool
from shophand_agent.words import Line

_SENT = sent_note("get_cart")
_UPDATING = Line("Updating your cart", "Обновляю корзину")
_CHANGES = {
    "repriced": Line("{title} was {was} and is now {now}.", "{title}: цена была {was}, теперь {now}."),
    "sold_out": Line("{title} is sold out.", "{title}: нет в наличии."),
    "short_stock": Line("{title}: only {available} left.", "{title}: осталось только {available} шт."),
}
_EMPTY = fingerprint(Result({"lines": []}))


class Add(Args):
    item: ItemRef
    """A variant's ref; a product's only if it comes one way"""
    quantity: int = Field(default=1, ge=1, le=100_000, strict=True)


class Update(Args):
    item: ItemRef
    quantity: int = Field(ge=0, le=100_000, strict=True)
    """The new total for this line"""


class Remove(Args):
    item: ItemRef


def cart_card(turn: ToolContext, cart: Cart) -> CartCard:
    lines = [
        CartCardLine(
            ref=turn.refs.issue(VARIANT(line.product_id, line.variant_id)),
            title=clean(line.title, 200),
            variant=clean(line.variant_title, 120),
            quantity=line.quantity,
            unit_price=line.unit_price,
            total=line.unit_price * line.quantity,
            availability=line.availability,
            image=line.image,
        )
        for line in cart.lines
    ]
    coupons = [clean(code, 60) for code in cart.coupons]
    note = cart.note and clean(cart.note, 500)
    return CartCard(lines=lines, discount=cart.discount, coupons=coupons, total=cart.total, note=note)


def cart_result(cart: Cart, **more: Any) -> Result:
    """The cart for the model, noted as sent so that it is not preloaded again until it changes."""
    lines = [
        {
            "ref": VARIANT(line.product_id, line.variant_id),
            "product": PRODUCT(line.product_id),
            "title": line.title,
            "variant": line.variant_title,
            "quantity": line.quantity,
            "each": line.unit_price,
            "stock": line.availability,
        }
        for line in cart.lines
    ]
    totals = {"discount": cart.discount, "coupons": cart.coupons or None, "total": cart.total}
    data = {"lines": lines} | (totals if lines else {})
    return Result(more | data, notes={_SENT: fingerprint(Result(data))})


def _is_news(turn: ToolContext, result: Result) -> bool:
    return bool(result.notes[_SENT] != turn.notes.get(_SENT, _EMPTY))


async def _edit(
    turn: ToolContext, ids: tuple[str, ...], mode: Literal["add", "set"], quantity: int
) -> Result:
    product_id, variant_id = ids
    edit = EditCart(product_id=product_id, variant_id=variant_id, mode=mode, quantity=quantity)
    edited = await turn.call(CartEditing.edit, edit)
    holds = edited.cart.quantity_of(variant_id)
    if holds == edited.wanted:
        result = cart_result(edited.cart)
    else:
        reason = f"The cart holds {holds} of this item, not {edited.wanted}. {edited.problem or ''}".strip()
        code = "not_changed" if holds == edited.before else "partly_changed"
        result = replace(cart_result(edited.cart, refused=code, reason=reason), refused=code)
    audit = {"added": holds - edited.before}
    return replace(result, card=cart_card(turn, edited.cart), slot="cart", audit=audit)


async def _set_line(turn: ToolContext, item: Ref, quantity: int) -> Result:
    if item.kind == VARIANT:
        return await _edit(turn, item.ids, "set", quantity)
    cart = await turn.call(Carts.get, Nothing())
    lines = [line for line in cart.lines if line.product_id == item.id]
    if not lines and not quantity:  # Also when this is the same call again, after a crash.
        return replace(cart_result(cart), card=cart_card(turn, cart), slot="cart")
    if len(lines) != 1:
        raise Refusal("which_line", f"The cart has {len(lines)} lines of this product. Use a line's own ref.")
    return await _edit(turn, (item.id, lines[0].variant_id), "set", quantity)


@tool(
    roles=SHOPPER,
    writes=True,
    needs=("catalog", "cart_editing"),
    button=True,
    progress=Line("Adding to your cart", "Добавляю в корзину"),
)
async def add_to_cart(turn: ToolContext, args: Add) -> Result:
    """Add an item that the shopper asked for. The updated cart is shown to them."""
    if args.item.kind == VARIANT:
        return await _edit(turn, args.item.ids, "add", args.quantity)
    product = await read_product(turn, args.item)
    if len(product.variants) == 1:
        return await _edit(turn, (product.id, product.variants[0].id), "add", args.quantity)
    if variants := variants_of(product, on_sale(product)):
        return refused("choose_variant", "It comes in several variants. Ask which one.", variants=variants)
    return refused("sold_out", "Every variant is sold out. Offer an alternative.")


@tool(roles=SHOPPER, writes=True, needs=("cart_editing",), button=True, progress=_UPDATING)
async def update_cart(turn: ToolContext, args: Update) -> Result:
    """Set the quantity of a cart line."""
    return await _set_line(turn, args.item, args.quantity)


@tool(roles=SHOPPER, writes=True, needs=("cart_editing",), button=True, progress=_UPDATING)
async def remove_from_cart(turn: ToolContext, args: Remove) -> Result:
    """Remove a cart line."""
    return await _set_line(turn, args.item, 0)


@tool(roles=SHOPPER, needs=("cart",))
async def get_cart(turn: ToolContext, args: Args) -> Result:
    """Read the cart without showing it."""
    return cart_result(await turn.call(Carts.get, Nothing()))


@tool(roles=SHOPPER, needs=("cart",), button=True)
async def present_cart(turn: ToolContext, args: Presentation) -> Result:
    """Show the cart."""
    cart = await turn.call(Carts.get, Nothing())
    result = cart_result(cart)
    return replace(result, card=cart_card(turn, cart), slot="cart", settled=not _is_news(turn, result))


@tool(roles=SHOPPER, needs=("cart",), button=True, progress=Line("Checking your cart", "Проверяю корзину"))
async def checkout(turn: ToolContext, args: Presentation) -> Result:
    """Recheck every line and show the link to the shop's checkout. It places no order and takes no payment."""
    handoff = await turn.call(Carts.checkout, Nothing())
    if not handoff.cart.lines:
        raise Refusal("empty_cart", "The cart is empty, so there is nothing to check out.")
    changes = [_describe(change, turn.request.locale) for change in handoff.changes]
    result = cart_result(handoff.cart, link_shown=handoff.url is not None, changes=changes or None)
    return replace(
        result,
        note="Tell the shopper what changed." if changes else None,
        card=CheckoutCard(cart=cart_card(turn, handoff.cart), changes=changes, url=handoff.url),
        settled=bool(handoff.url) and not changes and not _is_news(turn, result),
        audit={"handed_off": handoff.url is not None},
    )


def _describe(change: LineChange, locale: str) -> str:
    return _CHANGES[change.kind].say(locale, **dict(change) | {"title": clean(change.title, 200)})


async def _changed_cart(turn: ToolContext) -> list[Loaded]:
    result = cart_result(await turn.call(Carts.get, Nothing()))
    return [Loaded(get_cart.name, result=result)] if _is_news(turn, result) else []


CART = Toolkit(
    [add_to_cart, update_cart, remove_from_cart, get_cart, present_cart, checkout],
    [Preload(_changed_cart)],
    {"shopper": PROMPTS / "cart.md"},
)
