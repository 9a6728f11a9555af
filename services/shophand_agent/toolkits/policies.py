"""The shop's terms: policies and delivery."""

from pydantic import Field

from shophand.backend.policies import Delivery, Destination, Policies, PolicyQuery
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.tools import EVERYONE, SHOPPER, Args, Toolkit, tool
from shophand_agent.words import Line


class Question(Args):
    query: str = Field(min_length=1, max_length=200)


class Where(Args):
    country: str | None = Field(default=None, pattern="^[A-Za-z]{2}$")
    """ISO code, if the shopper named a country"""
    postcode: str | None = Field(default=None, max_length=16)


@tool(
    roles=EVERYONE, needs=("policies",), progress=Line("Checking the shop's terms", "Смотрю условия магазина")
)
async def search_policies(turn: ToolContext, args: Question) -> Result:
    """The shop's own words on returns, warranty, payment, privacy and the like."""
    found = await turn.call(Policies.search, PolicyQuery(query=args.query))
    note = (
        None if found.policies else "No policy matched. Try one of the topics, or say that you do not know."
    )
    return Result({"policies": found.policies, "topics": found.topics or None}, note)


@tool(roles=SHOPPER, needs=("delivery",), progress=Line("Checking delivery", "Уточняю доставку"))
async def get_delivery_options(turn: ToolContext, args: Where) -> Result:
    """Ways to deliver the current cart, with price and estimated dates."""
    destination = Destination(country=args.country and args.country.upper(), postcode=args.postcode)
    found = await turn.call(Delivery.options, destination)
    note = None if found.options else "The shop lists no delivery option for this. Say so; do not guess."
    return Result({"options": found.options}, note)


POLICIES = Toolkit([search_policies, get_delivery_options])
