"""A signed-in shopper's account, from the shop's CRM. Refuse a guest with `sign_in`."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from shophand.backend.address import Address
from shophand.backend.changes import Approved, Preview, Written
from shophand.backend.contract import Caller, Capability, Nothing, operation
from shophand.events.base import Payload
from shophand.fencing import visible
from shophand.money import Money

_ACCOUNT_NUMBER = re.compile(r"\d(?:[ .-]?\d){7,}")


def _last_four_only(label: str) -> str:
    return _ACCOUNT_NUMBER.sub(lambda number: "••" + re.sub(r"\D", "", number[0])[-4:], label)


PaymentLabel = Annotated[str, AfterValidator(_last_four_only)]
"""Such as `Visa ••4242`. A run of eight or more digits is cut to its last four before it leaves the adapter."""


def _fit_for_a_label(address: Address) -> Address:
    for field, text in address:
        if text != " ".join(visible(text).split()):
            raise ValueError(f"{field} must be one line of visible text, with single spaces")
    return address


NewAddress = Annotated[Address, AfterValidator(_fit_for_a_label)]
"""One that a shopper gives. What they see on the card is all that is written."""

BackendId = Annotated[str, StringConstraints(min_length=1, max_length=200)]


class PaymentMethod(Payload):
    """A saved way to pay. It has no field for a number, an expiry date or a token."""

    id: str
    kind: Literal["card", "wallet", "gift_card", "other"]
    label: PaymentLabel
    balance: Money | None = None
    """What is left on a gift card."""


class Loyalty(Payload):
    tier: str | None = None
    points: int | None = None
    benefits: list[str] = Field(default_factory=list)
    """In the shop's own words."""


class Profile(Payload):
    name: str = ""
    email: str | None = None
    address: Address | None = None
    """The default for new orders."""
    payment_methods: list[PaymentMethod] = Field(default_factory=list)
    loyalty: Loyalty | None = None


class Customer(Capability, name="customer"):
    @operation()
    async def profile(self, caller: Caller, _: Nothing) -> Profile:
        """The caller's own account. Refuse with `not_found` if the shop has none for them."""
        raise NotImplementedError


class SetDefaultAddress(Payload):
    address: NewAddress


class CustomerChanges(Capability, name="customer_changes"):
    @operation()
    async def preview_address(self, caller: Caller, request: SetDefaultAddress) -> Preview:
        """One line, `address` of `customer:ID`. Existing orders keep theirs."""
        raise NotImplementedError

    @operation("change")
    async def change_address(self, caller: Caller, approved: Approved[SetDefaultAddress]) -> Written:
        """Set the caller's default address."""
        raise NotImplementedError
