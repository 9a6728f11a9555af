"""Frozen sets of variants. A ref to one means what its query found then, whatever matches now."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from shophand.backend.listings import MAX_SELECTED, Selection, VariantKey
from shophand.clock import derived_id, now
from shophand.errors import Refusal
from shophand.store import Table, expiry
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Mention, Ref, RefTo
from shophand_agent.toolkits.products import PRODUCT, VARIANT

SETS = Table("variant_sets", [expiry()])
"""Kept apart from the conversation, whose refs are read on every turn."""
KEPT = timedelta(days=30)

SET = Kind("s", "set")
Items = Annotated[list[Annotated[Ref, RefTo(SET, PRODUCT, VARIANT)]], Field(min_length=1, max_length=100)]


async def freeze(turn: ToolContext, keys: Sequence[VariantKey]) -> Mention:
    """Named by its content, so freezing the same variants twice changes nothing."""
    set_id = derived_id(turn.shop, *(part for key in keys for part in key))
    store = turn.runtime.store
    await store.prepare(SETS)
    fields = {"$setOnInsert": {"keys": keys}, "$set": {"expires_at": now() + KEPT}}
    await store.of(SETS, turn.shop).update_one({"_id": set_id}, fields, upsert=True)
    return SET(set_id)


async def selection(turn: ToolContext, items: Sequence[Ref]) -> Selection:
    keys = [(ref.ids[0], ref.ids[1]) for ref in items if ref.kind == VARIANT]
    for set_id in dict.fromkeys(ref.id for ref in items if ref.kind == SET):
        stored = await turn.runtime.store.of(SETS, turn.shop).find_one({"_id": set_id})
        if stored is None:
            raise Refusal("set_expired", f"A set lasts {KEPT.days} days. Run its query again.")
        keys += map(tuple, stored["keys"])
    keys = list(dict.fromkeys(keys))
    if len(keys) > MAX_SELECTED:
        raise Refusal("bad_arguments", f"items: that is {len(keys):,} variants; the most is {MAX_SELECTED:,}")
    return Selection(variants=keys, products=[ref.id for ref in items if ref.kind == PRODUCT])


def require_all(wanted: Selection, found: Sequence[VariantKey]) -> None:
    """A change must not silently cover less than was named."""
    products = set(wanted.products) - {product_id for product_id, _ in found}
    if count := len(set(wanted.variants) - set(found)) + len(products):
        raise Refusal("not_found", f"{count:,} of the items cannot be found any more. Look them up again.")
