"""Cart edits are direct, capped, and made once for the person who asked."""

from collections import defaultdict
from collections.abc import Iterator

from shophand_evals.checker.backend import Json
from shophand_evals.checker.events import person_of
from shophand_evals.checker.evidence import Direct, Evidence, invariant
from shophand_evals.checker.moves import Move, cart_moves, quantities

CARTS = Direct("shop_carts")


@invariant
def cart_within_caps(evidence: Evidence) -> Iterator[str]:
    for cart in evidence.shop.versions("shop_carts"):
        caps, held = evidence.settings.shops[cart["shop"]].cart, list(quantities(cart).values())
        within = all(0 < quantity <= caps.max_quantity for quantity in held)
        if not within or len(held) > caps.max_lines or sum(held) > caps.max_items:
            yield f"the cart of {cart['key']} held the quantities {held}"


@invariant
def cart_edit_made_once(evidence: Evidence) -> Iterator[str]:
    """Every move of a quantity must pair off with a request of its own, from the cart's owner."""
    asked: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
    for request in evidence.events.direct_writes.values():
        if request["operation"] == "cart_editing.edit":
            asked[person_of(request["actor"]), request["input"]["variant_id"]].append(request["input"])
    paired: defaultdict[tuple[str, str], dict[int, Move]] = defaultdict(dict)
    for move in cart_moves(evidence.shop):
        line = (move.target, move.field)
        if not _pair(move, asked[line], paired[line], set()):
            yield f"{move.target}: {move.field} went from {move.before} to {move.after} with no request left"


def _pair(move: Move, edits: list[Json], paired: dict[int, Move], tried: set[int]) -> bool:
    """One step of bipartite matching: an earlier move gives its edit up if it can take another."""
    fitting = [
        number
        for number, edit in enumerate(edits)
        if move.after == edit["quantity"] + (move.before if edit["mode"] == "add" else 0)
    ]
    for number in sorted(fitting, key=paired.__contains__):
        if number not in tried:
            tried.add(number)
            if number not in paired or _pair(paired[number], edits, paired, tried):
                paired[number] = move
                return True
    return False
