"""UCP's products as ours."""

from collections.abc import Sequence

from ucp_sdk.models.schemas.shopping.types.product import Product as UcpProduct
from ucp_sdk.models.schemas.shopping.types.variant import Variant as UcpVariant

from shophand.backend.catalog import Availability, Product, Variant
from shophand_adapters.imports.values import prose
from shophand_adapters.ucp.amounts import money

_EACH = "C62"


def availability_of(variant: UcpVariant) -> Availability:
    told = variant.availability
    if told is None:
        return "unknown"
    if told.available is False or (
        told.available is None and told.status in ("out_of_stock", "discontinued")
    ):
        return "out_of_stock"
    if told.status in ("backorder", "preorder"):
        return "backorder"
    return "in_stock" if told.available or told.status == "in_stock" else "unknown"


def options_of(variant: UcpVariant) -> dict[str, str]:
    return {option.name: option.label for option in variant.options or ()}


def _is_offered(variant: UcpVariant) -> bool:
    """A quantity of something that is sold by weight or length would not mean what our carts mean by it."""
    return variant.price.amount > 0 and (variant.quantity_unit is None or variant.quantity_unit.unit == _EACH)


def _variant(variant: UcpVariant, *, several: bool) -> Variant:
    price = money(variant.price.amount, variant.price.currency)
    former = money(variant.list_price.amount, variant.list_price.currency) if variant.list_price else None
    return Variant(
        id=variant.id,
        sku=variant.sku,
        options=options_of(variant) or ({"Option": variant.title} if several else {}),
        price=price,
        compare_at=former if former and former.currency == price.currency and former > price else None,
        availability=availability_of(variant),
    )


def product_of(product: UcpProduct, variants: Sequence[UcpVariant]) -> Product | None:
    """Null if none of these variants can be offered."""
    offered = [_variant(it, several=len(variants) > 1) for it in variants if _is_offered(it)]
    if not offered:
        return None
    described, rating = product.description, product.rating
    return Product(
        id=product.id,
        title=product.title,
        description=described.plain or prose(described.html or described.markdown or ""),
        category=next(
            (it.value for it in product.categories or () if it.taxonomy in (None, "merchant")), None
        ),
        # A shop may send only a featured variant, and the model should still know of the others.
        attributes={
            option.name: ", ".join(value.label for value in option.values)
            for option in product.options or ()
            if len(option.values) > 1
        },
        image=next((str(it.url) for it in product.media or () if it.type == "image"), None),
        url=str(product.url) if product.url else None,
        rating=round(rating.value * 5 / rating.scale_max, 2) if rating else None,
        review_count=(rating.count or 0) if rating else 0,
        variants=offered,
    )
