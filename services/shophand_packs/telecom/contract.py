"""What a telecom backend offers, and the changes that may be asked of it."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from shophand.backend.changes import Approved, Key, Preview, Written
from shophand.backend.contract import Caller, Capability, Nothing, operation
from shophand.changes.kind import Kind
from shophand.changes.limits import adds_up
from shophand.clock import derived_id
from shophand.events.base import Payload
from shophand.money import Money
from shophand_packs.repricing import SetAmounts, repricing

MAX_COMPARED = 4

Gigabytes = Annotated[Decimal, Field(ge=0, le=100_000, decimal_places=3)]
Minutes = Annotated[int, Field(ge=0, le=44_640)]


class Plan(Payload):
    id: Key
    name: str
    price: Money
    """For one line and month, before fees and tax."""
    data_gb: int | None = None
    """Null is unlimited; `minutes` likewise."""
    minutes: int | None = None
    extra_gb: Money | None = None
    """For each gigabyte begun beyond the allowance."""
    extra_minute: Money | None = None
    features: str = ""
    on_sale: bool = True
    """Lines may stay on a plan that is not, but none can move to it."""


class Plans(Payload):
    plans: list[Plan]


class Usage(Payload):
    data_gb: Gigabytes
    minutes: Minutes


class Month(Usage):
    month: str
    """Such as `2027-01`."""


class PhoneLine(Payload):
    id: Key
    label: str
    number: str
    plan: Plan
    contract_ends: date | None = None
    months: list[Month]
    """Newest first. The first is the month so far."""


class Account(Payload):
    lines: list[PhoneLine]


class Disclosure(Payload):
    """Legal text. It reaches the screen byte for byte."""

    title: str
    text: str = Field(max_length=20_000)


class Charge(Payload):
    kind: Literal["plan", "data", "minutes", "fee", "tax"]
    label: str
    amount: Money


class Bill(Payload):
    plan: Plan
    charges: list[Charge]
    total: Money
    """For one month: the sum of the charges."""
    switch_fee: Money | None = None
    """Charged once for moving the line to this plan."""


class BillQuery(Payload):
    plans: list[Key] = Field(default_factory=list, max_length=MAX_COMPARED)
    """The default is every plan on sale. A line's own plan is always added, and comes first."""
    line: Key | None = None
    data_gb: Gigabytes | None = None
    """In place of the line's average over its last three full months; `minutes` likewise."""
    minutes: Minutes | None = None


class Bills(Payload):
    line: PhoneLine | None = None
    usage: Usage
    bills: list[Bill]
    disclosures: list[Disclosure]

    @property
    def disclosed(self) -> str:
        """A digest of the disclosures, which a plan change must quote."""
        return derived_id(*(part for it in self.disclosures for part in (it.title, it.text)))


class Telecom(Capability, name="telecom"):
    @operation()
    async def plans(self, caller: Caller, request: Nothing) -> Plans:
        """Those on sale, cheapest first."""
        raise NotImplementedError

    @operation()
    async def account(self, caller: Caller, request: Nothing) -> Account:
        """The caller's own. Refuse with `no_account` if they have none."""
        raise NotImplementedError

    @operation()
    async def bills(self, caller: Caller, request: BillQuery) -> Bills:
        """What a month would cost on each plan. Refuse another's line with `not_found`."""
        raise NotImplementedError


class ChangePlan(Payload):
    line: Key
    plan: Key
    disclosed: Key
    """`Bills.disclosed` of what the customer was shown."""


class PlanChanges(Capability, name="telecom_plan_changes"):
    @operation()
    async def preview(self, caller: Caller, request: ChangePlan) -> Preview:
        """A `plan` line with any switch fee as its charge. Refuse with `terms_changed` if `disclosed` is old."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[ChangePlan]) -> Written:
        """Move the line to the plan."""
        raise NotImplementedError


class Priced(Payload):
    """A plan or a monthly fee."""

    target: Key
    """What a price change calls it."""
    name: str
    price: Money
    lines: int
    """How many lines pay it."""
    regulated: bool = False


class PriceList(Payload):
    plans: list[Priced]
    fees: list[Priced]


class Tariffs(Capability, name="telecom_prices"):
    @operation()
    async def mix(self, caller: Caller, request: Nothing) -> PriceList:
        """For staff with `sales` or `prices`."""
        raise NotImplementedError

    @operation()
    async def preview(self, caller: Caller, request: SetAmounts) -> Preview:
        """A `price` line each, with the lines affected as `units`. A regulated fee is `protected`."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[SetAmounts]) -> Written:
        """Set the prices."""
        raise NotImplementedError


PLAN_CHANGE = Kind(
    name="telecom_plan",
    preview=PlanChanges.preview,
    apply=PlanChanges.apply,
    shoppers=True,
    limits=(adds_up("telecom_plan_changes", 2, lambda line: int(line.field == "plan"), "plan changes"),),
)
PRICE = repricing("telecom_price", Tariffs.preview, Tariffs.apply)
