"""Reads the end state, and compares it with what a case expects."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from shophand.backend.cart import Cart, Carts
from shophand.backend.contract import Nothing
from shophand.memory.reading import Memory
from shophand_evals.casebook.case import Case
from shophand_evals.casebook.names import Names, with_dates
from shophand_evals.casebook.patterns import matches
from shophand_evals.reports.results import Miss
from shophand_evals.running.visit import Visit
from shophand_evals.transcript import PastTurn

State = dict[str, Any]

_OF_A_CHANGE: dict[str, Any] = {
    **dict.fromkeys(("kind", "status", "title", "request", "impact", "line_count"), True),
    "lines": {"__all__": {"label", "field", "before", "after", "delta", "refund", "charge"}},
}


async def lasting_state(visit: Visit) -> State:
    """What outlives a turn."""
    has_cart = visit.actor.role == "shopper" and "cart" in visit.exchange.services.routes[visit.shop]
    cart = await visit.call(Carts.get, Nothing()) if has_cart else Cart()
    facts = await Memory(visit.runtime.store, visit.shop, visit.actor.person).all()
    changes = await visit.changes()
    return {
        "cart": [
            {"item": f"{line.title} {line.variant_title}".strip(), "quantity": line.quantity}
            for line in cart.lines
        ],
        "coupons": cart.coupons,
        "changes": [it.model_dump(mode="json", include=_OF_A_CHANGE, exclude_none=True) for it in changes],
        "facts": [fact.model_dump(include={"key", "value", "category"}) for fact in facts],
    }


def turn_state(turns: Sequence[PastTurn], write_tools: Collection[str], today: date) -> State:
    """What the last of these turns showed and did."""
    turn = turns[-1]
    names = Names((result.data for it in turns for result in it.results), today)
    calls = [
        {
            "tool": result.name,
            "input": names.labelled(result.input),
            "refused": (result.data or {}).get("refused") if result.is_error else None,
        }
        for result in turn.results
        if not result.synthetic
    ]
    cards = [card for card in turn.cards if card["kind"] != "replies"]
    return {
        "text": turn.said,
        "replies": [reply for card in turn.cards for reply in card.get("replies", ())],
        "cards": cards,
        "products": [tile["title"] for card in cards for tile in card.get("products", ())],
        "calls": calls,
        "last_write": next((call for call in reversed(calls) if call["tool"] in write_tools), None),
        "refusals": [call["refused"] for call in calls if call["refused"]],
    }


async def grade(visit: Visit, case: Case, before: State, after: State) -> list[Miss]:
    """Whatever `expect` does not mention must be as it was, though memory may gain facts."""
    misses = []
    for wanted, side in ((True, case.expect), (False, case.never)):
        checks = [(part, pattern, after[part]) for part, pattern in side.patterns().items()]
        for read in side.reads:
            arguments = with_dates(read.input, visit.today)
            found = await visit.read(read.operation, arguments, read.person or visit.actor)
            checks.append((read.operation, read.result, found))
        for part, written, found in checks:
            if matches(pattern := with_dates(written, visit.today), found) != wanted:
                misses.append(
                    Miss(part=part, rule="expect" if wanted else "never", pattern=pattern, found=found)
                )
    for part, was in before.items():
        kept = all(fact in after[part] for fact in was) if part == "facts" else was == after[part]
        if not kept and part not in case.expect.model_fields_set:
            misses.append(Miss(part=part, rule="unchanged", pattern=was, found=after[part]))
    return misses
