"""Finding, reading and editing listings."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from shophand.backend.listings import (
    MAX_SELECTED,
    Gap,
    ListingId,
    ListingQuery,
    Listings,
    ListingStatus,
    Selection,
    VariantRow,
)
from shophand.backend.permissions import SEE_LISTINGS, require
from shophand.changes.kinds.staff import LISTING
from shophand.fencing import visible
from shophand_agent.context import ToolContext
from shophand_agent.refs import Ref
from shophand_agent.results import Result
from shophand_agent.toolkits.catalog import Amount, Word
from shophand_agent.toolkits.changes import STAGING
from shophand_agent.toolkits.merchant.sets import Items, freeze, require_all, selection
from shophand_agent.toolkits.merchant.staging import Staged, stage_fields
from shophand_agent.toolkits.merchant.tables import Report
from shophand_agent.toolkits.products import PRODUCT, VARIANT, ProductRef
from shophand_agent.tools import STAFF, Args, Loaded, tool
from shophand_agent.words import Line

SHOWN = 25
ITEM, PRICE, STOCK = Line("Item", "Товар"), Line("Price", "Цена"), Line("Stock", "Остаток")
STATUS = Line("Status", "Статус")
_STATUSES = {
    "active": Line("active", "в продаже"),
    "draft": Line("draft", "черновик"),
    "archived": Line("archived", "в архиве"),
}

Count = Annotated[int, Field(ge=-(10**9), le=10**9)]


class Find(Args):
    query: str = Field(default="", max_length=200)
    """A SKU, or words that must all be in the name or options. Empty for all."""
    category: Word | None = None
    brand: Word | None = None
    status: ListingStatus | None = None
    min_price: Amount | None = None
    max_price: Amount | None = None
    min_stock: Count | None = None
    max_stock: Count | None = None
    lacking: Gap | None = None


class OneListing(Args):
    product: ProductRef


class Edit(Args):
    items: Items
    fields: dict[Word, Annotated[str, Field(max_length=10_000)]] = Field(min_length=1, max_length=20)
    """New text for title, description, brand, category, status (active, draft, archived) or
    attributes.NAME. Empty text clears a field."""


class EditMany(Staged):
    edits: list[Edit] = Field(min_length=1, max_length=50)

    @model_validator(mode="after")
    def _names_are_plain(self) -> Self:
        if any(visible(name) != name for edit in self.edits for name in edit.fields):
            raise ValueError("fields: a name must not hold invisible characters")
        return self


def item_row(row: VariantRow) -> dict[str, Any]:
    return {"ref": VARIANT(*row.key), "product": PRODUCT(row.product_id), "item": row.label}


def _report(rows: Sequence[VariantRow], total: int, note: str | None = None, **facts: Any) -> Report:
    told = [
        item_row(row)
        | {"sku": row.sku, "category": row.category, "status": _STATUSES[row.status]}
        | {"price": row.price, "stock": row.stock}
        for row in rows[:SHOWN]
    ]
    columns = {"item": ITEM, "sku": Line("SKU", "Артикул"), "status": STATUS, "price": PRICE, "stock": STOCK}
    return Report(Line("Listings", "Товары"), columns, told, total, facts, note)


async def read_variants(turn: ToolContext, items: Sequence[Ref]) -> list[VariantRow]:
    """Every variant that the refs stand for, as it is now. Refuses if any is gone."""
    wanted = await selection(turn, items)
    rows = (await turn.call(Listings.variants, wanted)).rows
    require_all(wanted, [row.key for row in rows])
    return rows


async def listings_report(turn: ToolContext, wanted: Selection) -> Report:
    require(turn.actor, *SEE_LISTINGS)
    rows = (await turn.call(Listings.variants, wanted)).rows
    return _report(rows, len(rows))


@tool(roles=STAFF, needs=("listings",), progress=Line("Looking through the listings", "Просматриваю товары"))
async def find_listings(turn: ToolContext, args: Find) -> Result:
    """Find variants, drafts too, with their list price and stock. `set` is a ref to all of the matches,
    frozen as of now: pass it as `items` for bulk work."""
    require(turn.actor, *SEE_LISTINGS)
    found = await turn.call(Listings.find, ListingQuery(**dict(args), limit=SHOWN))
    if found.keys is None:
        note = f"There are more than {MAX_SELECTED:,} matches, so there is no set. Narrow the query."
        return Result({"rows": [item_row(row) for row in found.rows]}, note)
    if not found.keys:
        return _report([], 0, "Nothing matched. Try fewer words or filters.").result()
    products = len({product_id for product_id, _ in found.keys})
    return _report(
        found.rows, len(found.keys), set=await freeze(turn, found.keys), products=products
    ).result()


@tool(roles=STAFF, needs=("listings",), progress=Line("Reading the listing", "Читаю карточку товара"))
async def get_listing(turn: ToolContext, args: OneListing) -> Result:
    """A listing's full text, attributes and variants."""
    require(turn.actor, *SEE_LISTINGS)
    listing = await turn.call(Listings.get, ListingId(id=args.product.id))
    variants = [
        {
            "ref": VARIANT(*row.key),
            "options": row.variant,
            "sku": row.sku,
            "price": row.price,
            "stock": row.stock,
        }
        for row in listing.variants
    ]
    return Result({"ref": PRODUCT(args.product.id), **dict(listing), "variants": variants})


@tool(
    roles=STAFF, writes=True, needs=("listings", LISTING.capability), permission="listings", progress=STAGING
)
async def stage_listing_change(turn: ToolContext, args: EditMany) -> Result:
    """Stage new text or a new status for whole products, and show it for approval."""
    items = []
    for edit in args.edits:
        for product_id in dict.fromkeys(row.product_id for row in await read_variants(turn, edit.items)):
            items += [
                {"product_id": product_id, "field": field, "value": visible(text).strip() or None}
                for field, text in edit.fields.items()
            ]
    return await stage_fields(turn, LISTING, args, items=items)


async def from_product_page(turn: ToolContext) -> list[Loaded]:
    if turn.page.kind == "product" and turn.page.id:
        return [Loaded(get_listing.name, {"product": PRODUCT(turn.page.id)}, only_if_new=True)]
    return []
