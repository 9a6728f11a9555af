"""The shopper's own account. Only its key details are preloaded; the rest is read when it is needed."""

from typing import Annotated

from shophand.backend.contract import Nothing
from shophand.backend.customer import Customer
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.tools import SHOPPER, Args, Loaded, Preload, Toolkit, tool

PAYMENT_METHOD = Kind("m", "payment method")
PaymentRef = Annotated[Ref, RefTo(PAYMENT_METHOD)]


@tool(roles=SHOPPER, needs=("customer",), signed_in=True)
async def get_profile(turn: ToolContext, args: Args) -> Result:
    """The shopper's default address, payment methods and loyalty status."""
    profile = await turn.call(Customer.profile, Nothing())
    methods = [
        {
            "ref": PAYMENT_METHOD(method.id),
            "kind": method.kind,
            "label": method.label,
            "balance": method.balance,
        }
        for method in profile.payment_methods
    ]
    return Result(dict(profile) | {"payment_methods": methods})


async def _key_details(turn: ToolContext) -> list[Loaded]:
    if turn.actor.guest:
        return []
    profile = await turn.call(Customer.profile, Nothing())
    address = profile.address
    place = {"city": address.city, "country": address.country} if address else {}
    note = "Key details only. Call get_profile for the address and payment methods."
    result = Result({"name": profile.name, **place, "loyalty": profile.loyalty}, note)
    return [Loaded(get_profile.name, result=result, only_if_new=True)]


CUSTOMER = Toolkit([get_profile], [Preload(_key_details)])
