"""Stock changes, as additions that happen once, although Vendure takes only an absolute figure.

Vendure records each figure that it is given as an adjustment: the difference from what it held, taken under a
lock. So the adjustments since the preview say whether a write landed, and by how much it really moved the
stock. If units were shipped just ahead of it, it moved too far, and another write takes the excess back.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from shophand.backend.changes import Approved, Facts, Line, Preview, RefusedLine, Written, is_unanswered
from shophand.backend.contract import Caller
from shophand.backend.permissions import require
from shophand.backend.staff_changes import MoveStock, StockChanges
from shophand.errors import Refusal
from shophand_adapters.calls import Unavailable
from shophand_adapters.vendure.changes import BATCH, UPDATE_VARIANTS, refused_line, variants_by_target, what
from shophand_adapters.vendure.channel import Json
from shophand_adapters.vendure.client import Client, chunks
from shophand_adapters.vendure.variants import Stocked, named

MAX_WRITES = 4
"""For one line: the first, and those that correct it."""

_MARK = "adjustments"
_MOST_ADJUSTMENTS = 100_000
_COUNTS = """query($ids: [String!]) {
  productVariants(options: {filter: {id: {in: $ids}}}) {
    items { id stockMovements(options: {type: ADJUSTMENT, take: 1}) { totalItems } }
  }
}"""
_ADJUSTMENTS = """query($id: ID!, $skip: Int, $take: Int) {
  of: productVariant(id: $id) {
    page: stockMovements(options: {type: ADJUSTMENT, skip: $skip, take: $take}) {
      totalItems items { ... on StockAdjustment { createdAt quantity } }
    }
  }
}"""


@dataclass
class _Move:
    line: Line
    owed: int
    """Units still to add."""
    mark: int
    """How many of the variant's adjustments are accounted for."""


class VendureStockChanges(StockChanges):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def preview(self, caller: Caller, request: MoveStock) -> Preview:
        require(caller.actor, "stock")
        variants, lines = await named(self._client, caller.actor, request.items), []
        marks = await self._counts([it.id for it in variants])
        for item, it in zip(request.items, variants, strict=True):
            self._level(it)
            lines.append(
                Line(
                    target=item.target,
                    field="stock",
                    label=it.label,
                    before=it.stock,
                    after=(it.stock or 0) + item.add,
                    delta=item.add,
                    facts=Facts(other={_MARK: marks[it.id]}),
                )
            )
        title = f"Change the stock of {what(lines, 'variants')}"
        return Preview(title=title, lines=lines, batch=BATCH, idempotent=True)

    async def apply(self, caller: Caller, approved: Approved[MoveStock]) -> Written:
        require(caller.actor, "stock")
        moves = [_Move(it, it.delta or 0, int(str(it.facts.other[_MARK]))) for it in approved.lines]
        refused: list[RefusedLine] = []
        for writes in range(MAX_WRITES + 1):
            found, made = await self._look(caller, approved.request, moves)
            faults, updates = list[tuple[_Move, Refusal]](), list[tuple[_Move, Json]]()
            for move in moves:
                try:
                    target = move.line.target
                    if target not in found:
                        raise Refusal("not_found", "Vendure no longer has it.")
                    if update := self._next(move, found[target], made[target], writes):
                        updates.append((move, update))
                except Refusal as fault:
                    faults.append((move, fault))
            moves = [move for move, _ in updates]
            try:
                if updates:
                    await self._client.admin(UPDATE_VARIANTS, input=[update for _, update in updates])
            except Refusal as fault:
                if is_unanswered(fault):
                    raise
                faults, moves = faults + [(move, fault) for move in moves], []
            refused += [refused_line(move.line, _after_a_write(it) if writes else it) for move, it in faults]
            if not moves:
                break
        return Written(refused=refused)

    def _next(self, move: _Move, variant: Stocked, made: Sequence[int], writes: int) -> Json | None:
        """Vendure's input for what is left to do, given the adjustments since the last look."""
        if move.owed in made[:1]:
            return None
        if len(made) > min(writes, 1):
            amounts = ", ".join(f"{it:+}" for it in made[:10])
            raise _in_doubt(f"Vendure shows adjustments of {amounts}, and not all may be this change's.")
        move.owed, move.mark = move.owed - sum(made), move.mark + len(made)
        if writes == MAX_WRITES:
            raise _in_doubt(f"The stock kept moving, and {move.owed:+} is still to be added.")
        level = self._level(variant)
        on_hand = level["stockOnHand"] + move.owed
        if on_hand < 0 and (move.line.delta or 0) < 0:
            raise Refusal("not_enough_stock", f"Only {level['stockOnHand']} are in this location.")
        stocked = {"stockLocationId": level["stockLocationId"], "stockOnHand": on_hand}
        return {"id": variant.id, "stockLevels": [stocked]}

    async def _look(
        self, caller: Caller, request: MoveStock, moves: Sequence[_Move]
    ) -> tuple[dict[str, Stocked], dict[str, list[int]]]:
        """The variants, and their adjustments since each mark, by target."""
        try:
            found = await variants_by_target(self._client, caller, request)
            marks = {it.line.target: it.mark for it in moves if it.line.target in found}
            made = await asyncio.gather(*(self._since(found[it].id, mark) for it, mark in marks.items()))
        except Refusal:
            # A refusal would say that nothing was written, which is not known here.
            raise Unavailable(timed_out=False) from None
        return found, dict(zip(marks, made, strict=True))

    async def _counts(self, ids: Sequence[str]) -> dict[str, int]:
        return {
            it["id"]: it["stockMovements"]["totalItems"]
            for some in chunks(ids)
            for it in (await self._client.admin(_COUNTS, ids=some))["productVariants"]["items"]
        }

    async def _since(self, variant: str, mark: int) -> list[int]:
        # Vendure lists them by id and no other way, which is the order of time only if ids are numbers.
        start = mark if variant.isdigit() else 0
        found, _ = await self._client.every(_ADJUSTMENTS, _MOST_ADJUSTMENTS, start=start, id=variant)
        return [it["quantity"] for it in sorted(found, key=lambda it: it["createdAt"])[mark - start :]]

    def _level(self, variant: Stocked) -> Json:
        """The stock level that a change moves."""
        if variant.stock is None:
            raise Refusal("no_stock_figure", f"Vendure does not track the stock of {variant.label}.")
        location = self._client.options.stock_location
        levels: list[Json] = [
            it for it in variant.raw["stockLevels"] if location in (None, it["stockLocationId"])
        ]
        if len(levels) != 1:
            raise Refusal(
                "which_location",
                f"{variant.label} has no single stock location to change. The operator must name one that "
                "holds it in the option stock_location.",
            )
        return levels[0]


def _in_doubt(why: str) -> Refusal:
    return Refusal("outcome_unknown", f"{why} Check the variant's stock in Vendure.")


def _after_a_write(fault: Refusal) -> Refusal:
    if is_unanswered(fault):
        return fault
    return _in_doubt(f"The stock moved as it was written, and could not be put right. {fault.message}")
