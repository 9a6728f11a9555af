"""What an import takes over from the catalog that it replaces: spared variants, and the edits of staff."""

from collections.abc import AsyncIterator, Callable

from shophand.clock import now
from shophand.store import Document
from shophand_adapters.builtin.indexing import document_key, from_document, to_document
from shophand_adapters.builtin.office.variants import scan_all
from shophand_adapters.builtin.products import MAX_VARIANTS, Listing
from shophand_adapters.builtin.shelf import Shelf

Spared = Callable[[Shelf], AsyncIterator[Listing]]
"""Gives listings of the old catalog, each with only those variants that must not be lost."""

_BATCH = 200
_EDITED: Document = {"imported": {"$gt": {}}}


async def leftovers(old: Shelf, spared: Spared) -> AsyncIterator[Listing]:
    """The old listings that have something to hand on. Only those that are spared have variants."""
    async for listing in spared(old):
        yield listing
    async for document in scan_all(old, _EDITED, {"variants": False}):
        yield from_document(document)


async def carry_over(listings: AsyncIterator[Listing], new: Shelf) -> int:
    """Returns how many variants the new shelf lacked and now has."""
    kept, batch = 0, []
    async for listing in listings:
        batch.append(listing)
        if len(batch) == _BATCH:
            kept, batch = kept + await _merge(batch, new), []
    return kept + await _merge(batch, new)


async def _merge(old: list[Listing], new: Shelf) -> int:
    current, kept = await new.get(listing.id for listing in old), 0
    for earlier in old:
        if earlier.id not in current and not earlier.variants:
            continue
        listing = current.setdefault(earlier.id, earlier.model_copy(update={"variants": []}))
        ids = {variant.id for variant in listing.variants}
        lacking = [variant for variant in earlier.variants if variant.id not in ids][
            : MAX_VARIANTS - len(ids)
        ]
        listing.variants += lacking
        kept += len(lacking)
        for field, imported in list(earlier.imported.items()):
            if listing.value(field) == imported:
                listing.override(field, earlier.value(field))
        new.facets.note(listing)
    await new.products.delete({"_id": {"$in": [document_key(new.shop, id_) for id_ in current]}})
    await new.products.insert(*(to_document(new.shop, listing, now()) for listing in current.values()))
    return kept
