"""Price and listing changes.

Vendure has no versions and no idempotency keys. So each value is read once more just ahead of the write, and
written as an absolute value, which the adapter service journals and reads back.
"""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import TypeVar

from shophand.backend.changes import Approved, Facts, Line, Preview, RefusedLine, Value, Written
from shophand.backend.contract import Caller
from shophand.backend.permissions import require
from shophand.backend.staff_changes import (
    EditListings,
    Item,
    ListingChanges,
    ListingEdit,
    MoveStock,
    NewPrice,
    PriceChanges,
    SetPrices,
)
from shophand.changes.wording import spell
from shophand.clock import now
from shophand.errors import Refusal
from shophand_adapters.imports.values import prose
from shophand_adapters.vendure.channel import Json
from shophand_adapters.vendure.client import Client
from shophand_adapters.vendure.deals import FOREVER, caveats, go_by_facets, lowest, unfinished_deals
from shophand_adapters.vendure.listings import read_listings
from shophand_adapters.vendure.variants import Stocked, named, selected, selection_of

T = TypeVar("T", bound=Item)
Thing = TypeVar("Thing")

BATCH = 25
"""Vendure saves a batch one item at a time. A short one keeps the check close to the write."""

UPDATE_VARIANTS = (
    "mutation($input: [UpdateProductVariantInput!]!) { updateProductVariants(input: $input) { id } }"
)
_PRODUCTS = "mutation($input: [UpdateProductInput!]!) { updateProducts(input: $input) { id } }"


async def _write(
    client: Client,
    mutation: str,
    items: Sequence[T],
    lines: Sequence[Line],
    things: Mapping[str, Thing],
    update: Callable[[T, Thing], tuple[Value, Json]],
) -> Written:
    """`things` are by target. `update` gives an item's present value and Vendure's input for the new one.

    One bad item would roll back the whole batch, so each is checked first.
    """
    line_of = {name: line for line in lines for name in (line.target, line.key)}
    inputs, refused = [], []
    for item in (it for it in items if it.key in line_of):
        line = line_of[item.key]
        try:
            if item.target not in things:
                raise Refusal("not_found", "Vendure no longer has it.")
            current, fields = update(item, things[item.target])
            if current == line.after:
                continue
            if current != line.before:
                raise Refusal("stale", f"It is now {spell(current)}, not {spell(line.before)}.")
            inputs.append(fields)
        except Refusal as fault:
            refused.append(refused_line(line, fault))
    if inputs:
        await client.admin(mutation, input=inputs)
    return Written(refused=refused)


def refused_line(line: Line, fault: Refusal) -> RefusedLine:
    return RefusedLine(target=line.target, field=line.field, code=fault.code, message=fault.message)


async def variants_by_target(
    client: Client, caller: Caller, request: SetPrices | MoveStock
) -> dict[str, Stocked]:
    return {
        f"variant:{it.id}": it for it in await selected(client, caller.actor, selection_of(request.items))
    }


def what(lines: Sequence[Line], things: str) -> str:
    targets = {line.target for line in lines}
    return lines[0].label if len(targets) == 1 else f"{len(targets):,} {things}"


class VendurePriceChanges(PriceChanges):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def preview(self, caller: Caller, request: SetPrices) -> Preview:
        require(caller.actor, "prices")
        deals, lines = await unfinished_deals(self._client), []
        variants = await named(self._client, caller.actor, request.items, facets=go_by_facets(deals))
        for item, it in zip(request.items, variants, strict=True):
            it.channel.units(item.price)
            least = lowest(item.price, it, deals, now(), FOREVER)
            facts = Facts(lowest=least if least < item.price else None, units=it.stock and max(it.stock, 0))
            lines.append(
                Line(
                    target=item.target,
                    field="price",
                    label=it.label,
                    before=it.price,
                    after=item.price,
                    facts=facts,
                )
            )
        note = caveats(variants[0].channel.lists_with_tax, deals)
        return Preview(title=f"Reprice {what(lines, 'variants')}", lines=lines, note=note, batch=BATCH)

    async def apply(self, caller: Caller, approved: Approved[SetPrices]) -> Written:
        def update(item: NewPrice, it: Stocked) -> tuple[Value, Json]:
            return it.price, {"id": it.id, "price": it.channel.units(item.price)}

        require(caller.actor, "prices")
        found = await variants_by_target(self._client, caller, approved.request)
        return await _write(
            self._client, UPDATE_VARIANTS, approved.request.items, approved.lines, found, update
        )


class VendureListingChanges(ListingChanges):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def preview(self, caller: Caller, request: EditListings) -> Preview:
        listings, lines = await self._read(caller, request), []
        for item in request.items:
            if item.target not in listings:
                raise Refusal("not_found", "There is no such product.")
            listing, after = listings[item.target], _as_read_back(item)
            before = listing[item.field] or None
            lines.append(
                Line(target=item.target, field=item.field, label=listing["title"], before=before, after=after)
            )
        rewrites = any(item.field == "description" for item in request.items)
        note = "The old description's formatting, links and images are lost, also after an undo."
        return Preview(
            title=f"Edit {what(lines, 'listings')}",
            lines=lines,
            note=note if rewrites else None,
            batch=BATCH,
        )

    async def apply(self, caller: Caller, approved: Approved[EditListings]) -> Written:
        language = (await self._client.channel(fresh=True)).language

        def update(item: ListingEdit, listing: Json) -> tuple[Value, Json]:
            value = _as_read_back(item)
            if item.field == "status":
                fields: Json = {"enabled": value == "active"}
            else:
                text = {"name": value} if item.field == "title" else {"description": _html(item.value)}
                fields = {"translations": [{"languageCode": language, **text}]}
            return listing[item.field] or None, {"id": item.product_id, **fields}

        found = await self._read(caller, approved.request)
        return await _write(self._client, _PRODUCTS, approved.request.items, approved.lines, found, update)

    async def _read(self, caller: Caller, request: EditListings) -> dict[str, Json]:
        require(caller.actor, "listings")
        found = await read_listings(self._client, caller.actor, [item.product_id for item in request.items])
        return {f"product:{id}": listing for id, listing in found.items()}


def _html(text: str | None) -> str:
    """Storefronts show a description as HTML, so text is escaped."""
    return "".join(f"<p>{escape(line)}</p>" for line in (text or "").splitlines() if line.strip())


def _as_read_back(item: ListingEdit) -> str | None:
    if item.field == "description":
        return prose(_html(item.value)) or None
    if item.field == "title" or (item.field == "status" and item.value != "archived"):
        if len(value := (item.value or "").strip()) > 255:
            raise Refusal("invalid_input", "title: Vendure keeps at most 255 characters")
        return value
    raise Refusal(
        "unsupported", "Only the title, the description and a status of active or draft can be set."
    )
