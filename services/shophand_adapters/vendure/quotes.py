"""A cart at today's prices. Vendure reprices a line only when it is edited, and a read must not edit."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from shophand.backend.cart import Cart, CartLine, LineChange
from shophand.clock import now
from shophand.errors import Refusal
from shophand.money import Money
from shophand_adapters.vendure.baskets import Basket
from shophand_adapters.vendure.channel import Channel, Json
from shophand_adapters.vendure.client import Client
from shophand_adapters.vendure.variants import Stocked, described, image_of, option_names


@dataclass
class Quote:
    cart: Cart
    changes: list[LineChange] = field(default_factory=list)
    buyable: dict[str, int] = field(default_factory=dict)
    """Quantities by variant."""


async def quote(client: Client, basket: Basket) -> Quote:
    """A sold-out or withdrawn line stays, and is not in the total."""
    order, held = basket.order, basket.held
    quoted = Quote(Cart(coupons=order["couponCodes"], version=basket.version))
    if not held:
        return quoted
    channel = await client.channel()
    if order["currencyCode"] != channel.currency:
        raise Refusal("unsupported", f"The assistant works only on carts in {channel.currency}.")
    keys = [(it["productVariant"]["productId"], it["productVariant"]["id"]) for it in order["lines"]]
    today = {it.id: it for it in await described(client, channel, keys)}
    running = {f"PROMOTION:{it['id']}" for it in order["promotions"] if _still_runs(it)}
    total = discount = channel.money(0)
    for raw in order["lines"]:
        variant = today.get(raw["productVariant"]["id"])
        line = _line(channel, raw, variant, frozen=basket.is_locked)
        obtainable = variant.obtainable if variant else 0
        quoted.cart.lines.append(line)
        quoted.changes += _changes(channel, raw, line, obtainable, held[line.variant_id])
        if obtainable != 0:
            quoted.buyable[line.variant_id] = min(held[line.variant_id], obtainable or held[line.variant_id])
            total += line.unit_price * line.quantity
            discount += _discount(channel, raw, line, running)
    notes = {
        "Prices include tax.": channel.shows_tax,
        "Prices exclude tax.": not channel.shows_tax,
        "Delivery and the final discount are worked out at checkout.": True,
        "Sold-out items are not in the total.": len(quoted.buyable) < len(held),
        "The cart is locked while its payment is being arranged.": basket.is_locked,
    }
    quoted.cart.note = " ".join(note for note, applies in notes.items() if applies)
    quoted.cart.total, quoted.cart.discount = total - discount, discount if discount.amount else None
    return quoted


def _still_runs(promotion: Json) -> bool:
    ends = promotion["endsAt"]
    return bool(promotion["enabled"]) and (ends is None or datetime.fromisoformat(ends) > now())


def _line(channel: Channel, raw: Json, variant: Stocked | None, *, frozen: bool) -> CartLine:
    ordered = raw["productVariant"]
    line = CartLine(
        product_id=ordered["productId"],
        variant_id=ordered["id"],
        title=ordered["name"],
        quantity=raw["quantity"],
        unit_price=channel.shown(raw, "unitPrice"),
        availability="out_of_stock",
    )
    if variant:
        line.title, line.variant_title = variant.product["name"], option_names(variant.raw)
        line.availability, line.image = variant.availability, image_of(variant.raw, variant.product)
        if variant.on_sale and not frozen and variant.price != channel.listed(raw, "unitPrice"):
            line.unit_price = channel.shown(variant.raw)
    return line


def _discount(channel: Channel, raw: Json, line: CartLine, running: set[str]) -> Money:
    """What Vendure last took off the line, in proportion to today's price."""
    taken = [-channel.shown(it, "amount") for it in raw["discounts"] if it["adjustmentSource"] in running]
    then = channel.shown(raw, "unitPrice").amount
    return Money.total(taken, channel.currency) * (line.unit_price.amount / then if then else Decimal(0))


def _changes(
    channel: Channel, raw: Json, line: CartLine, obtainable: int | None, held: int
) -> list[LineChange]:
    def change(**fields: object) -> LineChange:
        return LineChange.model_validate({"variant_id": line.variant_id, "title": line.title, **fields})

    if obtainable == 0:
        return [change(kind="sold_out", available=0)]
    price = channel.shown_field("unitPrice")
    was = channel.money(raw[price] - raw[f"{price}ChangeSinceAdded"])
    repriced = [change(kind="repriced", was=was, now=line.unit_price)] if was != line.unit_price else []
    short = obtainable is not None and obtainable < held
    return repriced + ([change(kind="short_stock", available=obtainable)] if short else [])
