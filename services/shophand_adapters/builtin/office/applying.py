"""Writing an approved change in one transaction, once for its idempotency key."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from typing import TypeVar

from shophand.backend.changes import Line, RefusedLine, Value, Written
from shophand.backend.contract import Caller
from shophand.backend.permissions import reaches
from shophand.backend.staff_changes import Item, VariantItem
from shophand.changes.wording import spell
from shophand.clock import now
from shophand.errors import Refusal
from shophand.money import Money
from shophand.store import Store, Table, expiry
from shophand_adapters.builtin.products import Listing, ListingVariant
from shophand_adapters.builtin.shelf import Shelf, open_shelf

RECEIPTS = Table("shop_receipts", [expiry()])
KEPT = timedelta(days=400)

T = TypeVar("T", bound=Item)


async def once(store: Store, caller: Caller, write: Callable[[Shelf], Awaitable[Written]]) -> Written:
    """`once_within`, for a change to the catalog: `write` is given a shelf inside the transaction."""

    async def on_shelf(within: Store) -> Written:
        return await write(await open_shelf(within, caller.shop))

    return await once_within(store, caller, on_shelf)


async def once_within(store: Store, caller: Caller, write: Callable[[Store], Awaitable[Written]]) -> Written:
    """A repeat gets the first answer. `write` is given the transaction's store, and may run again."""
    if not caller.idempotency_key:
        raise Refusal("invalid_input", "idempotency_key: a change needs one")
    key = {"_id": f"{caller.shop}/{caller.idempotency_key}"}

    async def run(within: Store) -> Written:
        receipts = within.of(RECEIPTS, caller.shop)
        if receipt := await receipts.find_one(key):
            return Written.model_validate(receipt)
        written = await write(within)
        await receipts.insert(key | written.model_dump(mode="json") | {"expires_at": now() + KEPT})
        return written

    return await store.transaction(run)


def require_unmoved(line: Line, current: Value) -> None:
    if current != line.before:
        raise Refusal("stale", f"It is now {spell(current)}, not {spell(line.before)}.")


async def edit_listings(
    store: Store,
    caller: Caller,
    items: Sequence[T],
    lines: Sequence[Line],
    edit: Callable[[Listing, T, Line], None],
) -> Written:
    """Run `edit` for each item with its line. If it raises `Refusal`, that line alone is not written."""
    line_of = {name: line for line in lines for name in (line.target, line.key)}
    by_product: defaultdict[str, list[tuple[T, Line]]] = defaultdict(list)
    for item in items:
        if item.key in line_of:
            by_product[item.product_id].append((item, line_of[item.key]))

    async def write(shelf: Shelf) -> Written:
        refusals: dict[str, Refusal] = {}

        def change(listing: Listing) -> None:
            if not reaches(caller.actor, listing.seller):
                raise Refusal("not_found", "There is no such product.")
            for item, line in by_product[listing.id]:
                try:
                    edit(listing, item, line)
                except Refusal as refusal:
                    refusals[line.key] = refusal

        of_products = await shelf.edit_each(dict.fromkeys(by_product, change))
        refused = [
            _refused(line, refusal)
            for product, edits in by_product.items()
            for _, line in edits
            if (refusal := of_products.get(product) or refusals.get(line.key))
        ]
        return Written(refused=refused)

    return await once(store, caller, write)


def _refused(line: Line, refusal: Refusal) -> RefusedLine:
    return RefusedLine(target=line.target, field=line.field, code=refusal.code, message=refusal.message)


def variant_of(listing: Listing, item: VariantItem) -> ListingVariant:
    for variant in listing.variants:
        if variant.id == item.variant_id:
            return variant
    raise Refusal("not_found", "The product no longer has this variant.")


def require_shop_currency(shelf: Shelf, field: str, money: Money | None) -> None:
    if money and money.currency != shelf.currency:
        raise Refusal("invalid_input", f"{field}: this shop's currency is {shelf.currency}")
