"""Stock: what there is, how fast it sells, and moving it."""

import asyncio
from collections import Counter

from pydantic import Field

from shophand.backend.changes import Approved, Facts, Line, Preview, Written
from shophand.backend.contract import Caller
from shophand.backend.listings import SALES_DAYS, Inventory, Limit, Selection, StockLevel, StockLevels
from shophand.backend.permissions import require
from shophand.backend.staff_changes import MoveStock, StockChanges, StockMove
from shophand.errors import Refusal
from shophand.settings.section import Section
from shophand.store import Document, Store
from shophand_adapters.builtin.office.applying import RECEIPTS, edit_listings, variant_of
from shophand_adapters.builtin.office.sums import SalesBook, today
from shophand_adapters.builtin.office.variants import (
    LEAN,
    Held,
    named,
    own,
    scan_all,
    selected,
    variants_in,
    whole,
)
from shophand_adapters.builtin.parts import Part, PerShop
from shophand_adapters.builtin.products import Listing
from shophand_adapters.builtin.shelf import Shelf, open_shelf


class InventoryOptions(Section):
    low_units: int = Field(default=3, ge=0)
    """Stock is low at this many units or fewer."""
    low_cover_days: int = Field(default=14, ge=0, le=365)
    """Or when it would last fewer days than this at the recent rate of sale."""


class BuiltinInventory(Inventory):
    def __init__(self, store: Store, options: PerShop[InventoryOptions]) -> None:
        self._store = store
        self._options = options

    async def levels(self, caller: Caller, wanted: Selection) -> StockLevels:
        require(caller.actor, "stock")
        shelf = await open_shelf(self._store, caller.shop)
        sold = await SalesBook(shelf, caller.actor.seller).recent_units(today(caller))
        rows = [_level(held, sold) for held in await selected(shelf, caller.actor, wanted)]
        return StockLevels(rows=rows, total=len(rows))

    async def low(self, caller: Caller, wanted: Limit) -> StockLevels:
        require(caller.actor, "stock")
        shelf, options = await open_shelf(self._store, caller.shop), self._options.of(caller.shop)
        recent = await SalesBook(shelf, caller.actor.seller).recent_units(today(caller))
        sold = recent or Counter()

        def low_at(units: int) -> int:
            return max(options.low_units, (units * options.low_cover_days - 1) // SALES_DAYS)

        async def low_sellers() -> list[Held]:
            fast = [variant_id for variant_id, units in sold.items() if low_at(units) > options.low_units]
            few = {"id": {"$in": selling}, **_at_most(options.low_units)}
            among = {"variants": {"$elemMatch": {"$or": [few, {"id": {"$in": fast}}]}}}
            return [
                held
                for held in variants_in([listing async for listing in scan_all(shelf, where | among, LEAN)])
                if sold[held.id] and held.variant["enabled"]
                if (left := _left(held)) is not None and left <= low_at(sold[held.id])
            ]

        where, selling = own(caller.actor) | {"status": "active"}, [it for it, units in sold.items() if units]
        low, (unsold, count) = await asyncio.gather(
            low_sellers(), _low_and_unsold(shelf, where, selling, options.low_units, wanted.limit)
        )
        total, low = len(low) + count, low + unsold
        # What runs out first comes first, and of what has run out, the best seller.
        low.sort(key=lambda it: ((_left(it) or 0) / (sold[it.id] or 0.01), -sold[it.id], it.label))
        return StockLevels(rows=[_level(held, recent) for held in low[: wanted.limit]], total=total)


def _at_most(units: int, path: str = "") -> Document:
    """A filter for a variant that has so few left, or is sold out and gives no figure."""
    return {"$or": [{f"{path}stock": {"$lte": units}}, {f"{path}stock": None, f"{path}in_stock": False}]}


async def _low_and_unsold(
    shelf: Shelf, where: Document, selling: list[str], units: int, limit: int
) -> tuple[list[Held], int]:
    """The lowest of them, and how many there are. It may be half of a large catalog, so MongoDB sorts it."""
    left = {"$max": [0, "$variants.stock"]}
    lowest = [
        {"$set": {"left": left}},
        {"$sort": {"left": 1, "title": 1, "variants.id": 1}},
        {"$limit": limit},
    ]
    [found] = await shelf.products.aggregate(
        where | whole(shelf) | {"variants": {"$elemMatch": _at_most(units)}},
        {"$project": LEAN},
        {"$unwind": "$variants"},
        {
            "$match": {
                "variants.enabled": True,
                "variants.id": {"$nin": selling},
                **_at_most(units, "variants."),
            }
        },
        {"$facet": {"lowest": lowest, "all": [{"$count": "n"}]}},
        hint="_id_",
    )
    return [Held(it, it["variants"]) for it in found["lowest"]], sum(it["n"] for it in found["all"])


def _left(held: Held) -> int | None:
    if held.stock is None:
        return 0 if held.variant.get("in_stock") is False else None
    return max(held.stock, 0)


def _level(held: Held, sold: Counter[str] | None) -> StockLevel:
    units = None if sold is None else sold[held.id]
    return StockLevel(**held.row(), sold=units, backorder=held.variant["backorder"])


class BuiltinStockChanges(StockChanges):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def preview(self, caller: Caller, request: MoveStock) -> Preview:
        require(caller.actor, "stock")
        found = await named(await open_shelf(self._store, caller.shop), caller.actor, request.items)
        lines = [
            Line(
                target=item.target,
                field="stock",
                label=held.label,
                before=held.stock,
                after=_counted(held.label, held.stock) + item.add,
                delta=item.add,
                facts=Facts(seller=held.seller, cost=held.cost),
            )
            for item, held in zip(request.items, found, strict=True)
        ]
        verb = "Restock" if all(item.add > 0 for item in request.items) else "Adjust the stock of"
        what = lines[0].label if len(lines) == 1 else f"{len(lines):,} variants"
        return Preview(title=f"{verb} {what}", lines=lines, idempotent=True)

    async def apply(self, caller: Caller, approved: Approved[MoveStock]) -> Written:
        return await edit_listings(self._store, caller, approved.request.items, approved.lines, _move)


def _counted(label: str, stock: int | None) -> int:
    if stock is None:
        raise Refusal("no_stock_figure", f"{label} has no stock figure to add to. Import one first.")
    return stock


def _move(listing: Listing, item: StockMove, line: Line) -> None:
    variant = variant_of(listing, item)
    after = _counted(line.label, variant.stock) + item.add
    if item.add < 0 and after < 0:
        raise Refusal("not_enough_stock", f"Only {variant.stock} are left.")
    variant.stock = after


INVENTORY = Part(Inventory, BuiltinInventory, InventoryOptions)
STOCK_CHANGES = Part(StockChanges, lambda store, _: BuiltinStockChanges(store), tables=[RECEIPTS])
