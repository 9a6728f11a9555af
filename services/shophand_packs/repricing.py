"""A staff change that sets amounts, such as nightly rates or monthly prices."""

from collections.abc import Sequence
from decimal import Decimal

from pydantic import Field

from shophand.backend.changes import Approved, Key, Line, Preview, Written
from shophand.backend.contract import Caller, Method
from shophand.backend.permissions import reaches, require
from shophand.changes import limits
from shophand.changes.kind import Kind
from shophand.errors import Refusal
from shophand.events.base import Payload
from shophand.money import Money


class NewAmount(Payload):
    target: Key
    """As a read of the backend gave it. It is also the target of the change's line."""
    amount: Money


class SetAmounts(Payload):
    items: list[NewAmount] = Field(min_length=1, max_length=5000)


def _only(request: SetAmounts, lines: Sequence[Line]) -> SetAmounts:
    targets = {line.target for line in lines}
    return SetAmounts(items=[item for item in request.items if item.target in targets])


def _former(_: SetAmounts, lines: Sequence[Line]) -> SetAmounts:
    return SetAmounts.model_validate({"items": [{"target": it.target, "amount": it.before} for it in lines]})


def repricing(
    name: str, preview: Method[SetAmounts, Preview], apply: Method[Approved[SetAmounts], Written]
) -> Kind[SetAmounts]:
    """It needs the `prices` permission, is bound by the limits on moves and floors, and can be undone."""
    return Kind(
        name=name,
        preview=preview,
        apply=apply,
        permission="prices",
        limits=(limits.PRICE_MOVE, limits.PRICE_FLOOR),
        undo=_former,
        narrow=_only,
        reads_back=True,
        safe_to_retry=True,
    )


def moved(current: Money, percent: Decimal | None, amount: Decimal | None) -> Money:
    """The amount if one is given, else `current` changed by the percentage. Raises `Refusal`."""
    if amount is None:
        return current * (1 + (percent or 0) / Decimal(100))
    try:
        return Money.of(amount, current.currency)
    except ValueError:
        raise Refusal("bad_arguments", f"price: {amount} is not an amount of {current.currency}") from None


def require_own_staff(caller: Caller, *any_of: str) -> None:
    """These packs have no marketplace, so nothing in them belongs to a seller."""
    require(caller.actor, *any_of)
    if not reaches(caller.actor, None):
        raise Refusal("forbidden", "This is for the shop's own staff, not a seller's. Tell them so.")
