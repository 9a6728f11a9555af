"""What staff must hold to read the shop's own data. The agent checks it, and so should a backend."""

from shophand.errors import Refusal
from shophand.identity import Actor

SEE_LISTINGS = ("listings", "prices", "stock", "promotions")
"""Any one of them. Whoever may change something about a product may look it up."""
SEE_COSTS = ("prices", "promotions")


def holds(actor: Actor, *any_of: str) -> bool:
    return any(actor.may(permission) for permission in any_of)


def require(actor: Actor, *any_of: str) -> None:
    if not holds(actor, *any_of):
        raise Refusal("forbidden", f"This person lacks the {' or '.join(any_of)} permission. Tell them so.")


def reaches(actor: Actor, seller: str | None) -> bool:
    """The shop's own staff reach everything, and a seller's staff only what is that seller's."""
    return actor.seller in (None, seller)
