"""How a product is told to the model and drawn on a card. Every shopping toolkit builds on this."""

from collections.abc import Sequence
from typing import Annotated, Any

from shophand.backend.catalog import Availability, Catalog, Product, ProductIds, Variant
from shophand.cards import ProductTile, VariantChoice
from shophand.errors import Refusal
from shophand.fencing import clean, visible
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Mention, Ref, RefTo

PRODUCT = Kind("p", "product")
VARIANT = Kind("v", "variant")
"""Its ids are the product's and then the variant's."""

ProductRef = Annotated[Ref, RefTo(PRODUCT)]
ItemRef = Annotated[Ref, RefTo(PRODUCT, VARIANT)]

_BEST_FIRST: tuple[Availability, ...] = ("in_stock", "backorder", "unknown", "out_of_stock")
_LOW_STOCK = 5
_VARIANTS_ON_A_TILE = 40
_VARIANTS_IN_A_LIST = 4


async def read_products(turn: ToolContext, ids: Sequence[str]) -> dict[str, Product]:
    """Price and stock as of this call, never as of an earlier result. What is no longer sold is left out."""
    known: dict[str, Product | None] = turn.memo.setdefault(PRODUCT, {})
    if missing := list(dict.fromkeys(id_ for id_ in ids if id_ not in known)):
        found = await turn.call(Catalog.get, ProductIds(ids=missing))
        known |= dict.fromkeys(missing) | {product.id: product for product in found.products}
    return {id_: product for id_ in ids if (product := known[id_])}


async def read_product(turn: ToolContext, ref: Ref) -> Product:
    if product := (await read_products(turn, [ref.id])).get(ref.id):
        return product
    raise Refusal("gone", "The shop no longer sells this. Offer to look for something like it.")


def on_sale(product: Product) -> list[Variant]:
    return [variant for variant in product.variants if variant.availability != "out_of_stock"]


def cheapest(product: Product) -> Variant:
    return min(on_sale(product) or product.variants, key=lambda variant: variant.price.amount)


def availability(product: Product) -> Availability:
    return min((variant.availability for variant in product.variants), key=_BEST_FIRST.index)


def standing(product: Product) -> str:
    """What the model's words about a product may rest on."""
    return f"{cheapest(product).price} {availability(product)}"


def mention(product: Product) -> Mention:
    return PRODUCT(product.id, seen=standing(product))


def offer(product: Product) -> dict[str, Any]:
    lowest = cheapest(product)
    return {
        "ref": mention(product),
        "title": clean(product.title, 200),
        "price_from" if _price_varies(product) else "price": lowest.price,
        "was": lowest.compare_at,
        "stock": availability(product),
    }


def summary(product: Product) -> dict[str, Any]:
    """Enough to choose among products, and to add one that has few variants."""
    told = offer(product) | {
        "brand": product.brand,
        "category": product.category,
        "rating": f"{product.rating:.1f}/5 from {product.review_count}" if product.rating else None,
        "about": clean(" ".join(product.description[:400].split()), 160),
    }
    if len(product.variants) > _VARIANTS_IN_A_LIST:
        return told | {"options_on_sale": _options(on_sale(product))}
    return told | ({"variants": variants_of(product)} if has_choices(product) else {})


def detail(product: Product) -> dict[str, Any]:
    return summary(product) | {
        "about": clean(product.description, 2500),
        "attributes": dict(list(product.attributes.items())[:40]) or None,
        "notice": product.legal,
        "options_on_sale": None,
        "variants": variants_of(product),
    }


def has_choices(product: Product) -> bool:
    return len(product.variants) > 1 or bool(product.variants[0].options)


def variants_of(product: Product, variants: Sequence[Variant] | None = None) -> list[dict[str, Any]]:
    return [
        {
            "ref": VARIANT(product.id, variant.id),
            "options": variant.options or None,
            "price": variant.price,
            "stock": variant.availability,
            "left": variant.stock if variant.stock and 0 < variant.stock <= _LOW_STOCK else None,
        }
        for variant in (product.variants if variants is None else variants)
    ]


def choice(turn: ToolContext, product: Product, variant: Variant) -> VariantChoice:
    return VariantChoice(
        ref=turn.refs.issue(VARIANT(product.id, variant.id)),
        title=clean(variant.title, 120),
        price=variant.price,
        compare_at=variant.compare_at,
        availability=variant.availability,
    )


def tile(turn: ToolContext, product: Product, reason: str | None = None) -> ProductTile:
    lowest = cheapest(product)
    listed = product.variants if len(product.variants) <= _VARIANTS_ON_A_TILE else on_sale(product)
    choices = [choice(turn, product, variant) for variant in listed[:_VARIANTS_ON_A_TILE]]
    return ProductTile(
        ref=turn.refs.issue(PRODUCT(product.id)),
        title=clean(product.title, 200),
        brand=product.brand and clean(product.brand, 80),
        price=lowest.price,
        price_varies=_price_varies(product),
        compare_at=lowest.compare_at,
        availability=availability(product),
        rating=product.rating,
        review_count=product.review_count,
        image=product.image,
        url=product.url,
        legal=product.legal and visible(product.legal),
        variants=choices,
        more_variants=len(product.variants) - len(choices),
        reason=reason and clean(reason, 200),
    )


def _price_varies(product: Product) -> bool:
    return len({variant.price.amount for variant in on_sale(product) or product.variants}) > 1


def _options(variants: Sequence[Variant]) -> dict[str, str]:
    values: dict[str, dict[str, None]] = {}
    for variant in variants:
        for name, value in variant.options.items():
            values.setdefault(name, {})[value] = None
    return {name: clean(", ".join(found), 200) for name, found in values.items()}
