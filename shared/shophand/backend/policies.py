"""The shop's own terms: policies and delivery."""

from datetime import date

from pydantic import Field

from shophand.backend.catalog import Link
from shophand.backend.contract import Caller, Capability, operation
from shophand.events.base import Payload
from shophand.money import Money


class PolicyQuery(Payload):
    query: str


class Policy(Payload):
    title: str
    text: str
    url: Link = None


class PolicyMatches(Payload):
    policies: list[Policy]
    topics: list[str] = Field(default_factory=list)
    """When nothing matched: the titles of the policies that exist."""


class Policies(Capability, name="policies"):
    @operation()
    async def search(self, caller: Caller, query: PolicyQuery) -> PolicyMatches:
        """The passages that answer a question about returns, warranty, payment and the like."""
        raise NotImplementedError


class Destination(Payload):
    country: str | None = None
    """ISO 3166 code; the shop's own country if null."""
    postcode: str | None = None


class DeliveryOption(Payload):
    name: str
    price: Money
    earliest: date | None = None
    latest: date | None = None
    note: str | None = None


class DeliveryOptions(Payload):
    options: list[DeliveryOption]


class Delivery(Capability, name="delivery"):
    @operation()
    async def options(self, caller: Caller, destination: Destination) -> DeliveryOptions:
        """Ways to deliver the caller's cart, with what each would cost."""
        raise NotImplementedError
