"""The catalog and the cart for a page that has no other way to the shop's systems. No model is involved."""

from typing import Annotated

from fastapi import APIRouter, Header, Query
from pydantic import BaseModel, Field

from shophand.backend.cart import Cart, CartEdited, CartEditing, Carts, EditCart, Handoff
from shophand.backend.catalog import (
    Catalog,
    Product,
    ProductId,
    ProductIds,
    Review,
    Reviews,
    SearchQuery,
    SearchResult,
)
from shophand.backend.contract import Caller, In, Method, Nothing, Out
from shophand.clock import Id, derived_id
from shophand.errors import Outage, Refusal
from shophand.events.base import Payload
from shophand.identity import Name
from shophand.tokens import Identity
from shophand_gateway.access import Shopper
from shophand_gateway.context import Context, Wired
from shophand_gateway.errors import not_found

router = APIRouter(prefix="/v1", tags=["Storefront"])

PAGE_SIZE = 24
_REPLY_SECONDS = 10


class ProductPage(Payload):
    product: Product
    reviews: list[Review]


class Addition(BaseModel):
    product_id: Name
    variant_id: Name
    quantity: int = Field(default=1, ge=1, le=100_000, strict=True)


@router.get("/products")
async def list_products(
    context: Wired,
    who: Shopper,
    query: Annotated[str, Query(max_length=200)] = "",
    category: Name | None = None,
    offset: Annotated[int, Query(ge=0, le=1000)] = 0,
) -> SearchResult:
    """Search or browse, 24 products at a time, at the caller's prices."""
    search = SearchQuery(query=query, category=category, limit=PAGE_SIZE, offset=offset)
    return await _call(context, who, Catalog.search, search)


@router.get("/product")
async def read_product(context: Wired, who: Shopper, id: Name) -> ProductPage:
    """One product with its reviews. The id is in the query, because many backends' ids hold slashes."""
    found = (await _call(context, who, Catalog.get, ProductIds(ids=[id]))).products
    if not found:
        raise not_found("product")
    reviews = []
    if Reviews.capability in context.backend.capabilities(who.shop):
        reviews = (await _call(context, who, Reviews.read, ProductId(id=id))).reviews
    return ProductPage(product=found[0], reviews=reviews)


@router.get("/cart")
async def read_cart(context: Wired, who: Shopper) -> Cart:
    """The caller's cart at today's prices."""
    return await _call(context, who, Carts.get, Nothing())


@router.post("/cart/lines")
async def add_cart_line(
    context: Wired, who: Shopper, addition: Addition, key: Annotated[Id, Header(alias="Idempotency-Key")]
) -> CartEdited:
    """Add to the cart under the usual caps, once for each key. The answer is the cart as read back."""
    context.runtime.switches.of(who.shop).check_writes()
    edit = EditCart(mode="add", **dict(addition))
    return await _call(context, who, CartEditing.edit, edit, derived_id(who.shop, who.actor.person, key))


@router.get("/cart/checkout")
async def check_cart(context: Wired, who: Shopper) -> Handoff:
    """The cart with every line checked again, and where to pay. It places no order."""
    return await _call(context, who, Carts.checkout, Nothing())


async def _call(
    context: Context, who: Identity, method: Method[In, Out], request: In, key: str | None = None
) -> Out:
    caller = Caller(shop=who.shop, actor=who.actor, idempotency_key=key)
    lane = "page-" + derived_id(who.shop, who.actor.person)
    try:
        return await context.backend.call(method, caller, request, conversation=lane, timeout=_REPLY_SECONDS)
    except Refusal as refusal:
        if refusal.code == "unavailable":
            raise Outage(refusal.message) from None
        raise
