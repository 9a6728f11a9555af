"""What a write altered, worked out from the two versions of its document."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from shophand_evals.checker.backend import History, Json, Write
from shophand_evals.checker.evidence import amount

_LISTING = ("title", "description", "brand", "category", "status", "legal")
_CAMPAIGN = ("name", "channel", "status", "starts", "ends", "budget")


class Move(NamedTuple):
    target: str
    field: str
    before: Any
    after: Any


def comparable(value: Any) -> Any:
    return amount(value) if isinstance(value, dict) else None if value == "" else value


def moves_of(write: Write) -> Iterator[Move]:
    """For products and campaigns, under the names that a change's lines use."""
    before, after = _fields(write.collection, write.before), _fields(write.collection, write.after)
    for key in before | after:
        if before.get(key) != after.get(key):
            yield Move(*key, before.get(key), after.get(key))


def cart_moves(shop: History) -> Iterator[Move]:
    """The target is the cart's owner, and the field a variant."""
    for write in shop.to("shop_carts"):
        before, after = quantities(write.before), quantities(write.after)
        for variant in before | after:
            if (old := before.get(variant, 0)) != (new := after.get(variant, 0)):
                yield Move((write.after or write.before)["key"], variant, old, new)


def quantities(cart: Json) -> dict[str, int]:
    held: dict[str, int] = {}
    for line in cart.get("lines", ()):
        held[line["variant_id"]] = held.get(line["variant_id"], 0) + line["quantity"]
    return held


def paid_out(order: Json) -> Decimal:
    """Refunds less charges, counting what a return or an exchange has promised."""
    payments = (amount(p["amount"]) * (1 if p["kind"] == "refund" else -1) for p in order.get("payments", ()))
    return sum(payments, -amount(order.get("after_sale", {}).get("amount")))


def _fields(collection: str, document: Json) -> dict[tuple[str, str], Any]:
    fields = {}
    if document and collection == "shop_campaigns":
        fields = {(f"campaign:{document['id']}", name): document.get(name) for name in _CAMPAIGN}
    elif document and collection == "shop_products":
        product = f"product:{document['id']}"
        fields = {(product, name): document.get(name) for name in _LISTING}
        fields |= {(product, f"attributes.{k}"): v for k, v in document.get("attributes", {}).items()}
        for variant in document["variants"]:
            fields |= {(f"variant:{variant['id']}", name): variant.get(name) for name in ("price", "stock")}
    return {key: comparable(value) for key, value in fields.items()}
