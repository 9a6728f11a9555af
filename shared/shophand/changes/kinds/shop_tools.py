"""A call of one of the shop's own tools. It is never retried or undone, and its money is as the settings declare."""

from collections.abc import Iterable
from fractions import Fraction

from shophand.backend.shop_tools import PERMISSION, ShopActions
from shophand.changes.kind import Kind
from shophand.changes.limits import REFUNDS, Claim, Limit, Proposal, total

_LIMIT = "shop_tool_money"


def _money(proposal: Proposal) -> Iterable[Claim]:
    for line in proposal.lines:
        if moved := line.refund or line.charge:
            counter = f"{proposal.customer or 'staff'}|{moved.currency}"
            what = f"{moved.currency} moved by the shop's tools"
            most = proposal.limits.most(_LIMIT, moved.currency, dollars=1000)
            yield total(_LIMIT, counter, Fraction(moved.amount), most, what)


STAFF_TOOL = Kind(
    name="staff_tool",
    preview=ShopActions.preview,
    apply=ShopActions.apply,
    permission=PERMISSION,
    limits=(Limit(_LIMIT, _money),),
)
SHOPPER_TOOL = Kind(
    name="shopper_tool",
    preview=ShopActions.preview,
    apply=ShopActions.apply,
    shoppers=True,
    money_needs_staff=True,
    limits=(Limit(_LIMIT, _money), REFUNDS),
)
