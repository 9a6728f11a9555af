"""What an approver needs to know about each kind of change."""

from decimal import Decimal
from typing import Annotated

from fastapi import APIRouter

from shophand.changes.kind import all_kinds
from shophand.events.base import Payload
from shophand.settings.approval import DEFAULT_DOLLARS
from shophand.settings.currencies import SCALES
from shophand.tokens import Identity
from shophand_gateway.access import staff
from shophand_gateway.context import Wired

router = APIRouter(prefix="/v1", tags=["Changes"])


class KindRules(Payload):
    can_undo: bool
    limits: dict[str, Decimal | None]
    """By the setting's name. Null where the kind's own default holds."""


class ChangeKinds(Payload):
    window_seconds: float
    """The time over which changes add up."""
    kinds: dict[str, KindRules]


@router.get("/change-kinds")
async def read_change_kinds(
    context: Wired, who: Annotated[Identity, staff()], currency: str | None = None
) -> ChangeKinds:
    """The limits that bind each kind of change in this shop, and whether the caller can undo one.

    Default limits on money are given in `currency`.
    """
    limits = context.runtime.settings.approval.rules_of(who.shop).limits
    values = limits.other | dict(limits)
    if currency in SCALES:
        values |= {name: limits.most(name, currency) for name in DEFAULT_DOLLARS}
    kinds = {
        name: KindRules(
            can_undo=kind.undo is not None and kind.may_be_asked_by(who.actor),
            limits={limit.name: values.get(limit.name) for limit in kind.limits}
            | {"max_lines": Decimal(limits.max_lines)},
        )
        for name, kind in all_kinds().items()
    }
    return ChangeKinds(window_seconds=limits.window, kinds=kinds)
