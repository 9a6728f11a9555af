"""Listings as staff read and edit them."""

from shophand.backend.changes import Approved, Facts, Line, Preview, Written
from shophand.backend.contract import Caller
from shophand.backend.listings import (
    MAX_SELECTED,
    ListingDetail,
    ListingId,
    ListingQuery,
    Listings,
    Matches,
    Selection,
    VariantRow,
    VariantRows,
)
from shophand.backend.permissions import SEE_LISTINGS, reaches, require
from shophand.backend.staff_changes import EditListings, ListingChanges, ListingEdit
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.builtin.office.applying import RECEIPTS, edit_listings, require_unmoved
from shophand_adapters.builtin.office.finding import find_variants
from shophand_adapters.builtin.office.variants import selected
from shophand_adapters.builtin.parts import Part
from shophand_adapters.builtin.products import Listing
from shophand_adapters.builtin.shelf import open_shelf


class BuiltinListings(Listings):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def find(self, caller: Caller, query: ListingQuery) -> Matches:
        require(caller.actor, *SEE_LISTINGS)
        found = await find_variants(await open_shelf(self._store, caller.shop), caller.actor, query)
        return Matches(
            rows=[VariantRow(**held.row()) for held in found[: query.limit]],
            keys=[held.key for held in found] if len(found) <= MAX_SELECTED else None,
        )

    async def variants(self, caller: Caller, wanted: Selection) -> VariantRows:
        require(caller.actor, *SEE_LISTINGS)
        found = await selected(await open_shelf(self._store, caller.shop), caller.actor, wanted)
        return VariantRows(rows=[VariantRow(**held.row()) for held in found])

    async def get(self, caller: Caller, wanted: ListingId) -> ListingDetail:
        variants = await self.variants(caller, Selection(products=[wanted.id]))
        listing = (await _owned(self._store, caller, [wanted.id]))[wanted.id]
        return ListingDetail(
            **listing.model_dump(include=set(ListingDetail.model_fields) - {"variants"}),
            has_image=listing.image is not None,
            rating=listing.rating,
            review_count=len(listing.reviews),
            variants=variants.rows,
        )


class BuiltinListingChanges(ListingChanges):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def preview(self, caller: Caller, request: EditListings) -> Preview:
        require(caller.actor, "listings")
        listings = await _owned(self._store, caller, [item.product_id for item in request.items])
        lines = [
            Line(
                target=item.target,
                field=item.field,
                label=listings[item.product_id].title,
                before=listings[item.product_id].value(item.field),
                after=item.value or None,
                facts=Facts(seller=listings[item.product_id].seller),
            )
            for item in request.items
        ]
        title = f"Edit {lines[0].label}" if len(listings) == 1 else f"Edit {len(listings):,} listings"
        return Preview(title=title, lines=lines, idempotent=True)

    async def apply(self, caller: Caller, approved: Approved[EditListings]) -> Written:
        return await edit_listings(self._store, caller, approved.request.items, approved.lines, _edit)


async def _owned(store: Store, caller: Caller, ids: list[str]) -> dict[str, Listing]:
    listings = await (await open_shelf(store, caller.shop)).get(set(ids))
    if not all(id_ in listings and reaches(caller.actor, listings[id_].seller) for id_ in ids):
        raise Refusal("not_found", "There is no such product. Look it up again.")
    return listings


def _edit(listing: Listing, item: ListingEdit, line: Line) -> None:
    require_unmoved(line, listing.value(item.field))
    listing.override(item.field, item.value)


LISTINGS = Part(Listings, lambda store, _: BuiltinListings(store))
LISTING_CHANGES = Part(ListingChanges, lambda store, _: BuiltinListingChanges(store), tables=[RECEIPTS])
