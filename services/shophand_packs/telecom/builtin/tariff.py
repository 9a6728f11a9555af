"""A carrier's plans, fees and legal text, and the bill that follows from them."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from math import ceil

from pydantic import BaseModel

from shophand.errors import Refusal
from shophand.money import Money
from shophand.store import Store, Table, index
from shophand_packs.telecom.contract import Bill, Charge, Disclosure, Month, PhoneLine, Plan, Usage

TARIFFS = Table("telecom_tariffs")
"""One document for each shop."""
LINES = Table("telecom_lines", [index("shop", "person"), index("shop", "plan")])


class Fee(BaseModel):
    id: str
    name: str
    price: Money
    """For each line and month."""
    regulated: bool = False
    """It is not taxed, and staff cannot change it here."""


class Tariff(BaseModel):
    plans: list[Plan]
    fees: list[Fee]
    tax_percent: Decimal
    downgrade_fee: Money
    """For moving to a cheaper plan while a contract runs."""
    disclosures: list[Disclosure]

    def plan(self, plan_id: str) -> Plan:
        for plan in self.plans:
            if plan.id == plan_id:
                return plan
        raise Refusal("not_found", "There is no such plan. List the plans again.")

    def on_sale(self) -> list[Plan]:
        return sorted((plan for plan in self.plans if plan.on_sale), key=lambda plan: plan.price)

    def bill(self, plan: Plan, usage: Usage) -> Bill:
        charges = [Charge(kind="plan", label="Plan", amount=plan.price)]
        if plan.extra_gb and plan.data_gb is not None and (over := ceil(usage.data_gb - plan.data_gb)) > 0:
            charges.append(Charge(kind="data", label=f"{over:,} GB extra", amount=plan.extra_gb * over))
        if plan.extra_minute and plan.minutes is not None and (over := usage.minutes - plan.minutes) > 0:
            charges.append(
                Charge(kind="minutes", label=f"{over:,} min extra", amount=plan.extra_minute * over)
            )
        currency = plan.price.currency
        taxed = [*(it.amount for it in charges), *(fee.price for fee in self.fees if not fee.regulated)]
        tax = Money.total(taxed, currency) * (self.tax_percent / 100)
        charges += [Charge(kind="fee", label=fee.name, amount=fee.price) for fee in self.fees]
        charges.append(Charge(kind="tax", label=f"Tax, {self.tax_percent}%", amount=tax))
        return Bill(plan=plan, charges=charges, total=Money.total((it.amount for it in charges), currency))

    def switch_fee(self, line: PhoneLine, plan: Plan, today: date) -> Money | None:
        is_bound = line.contract_ends is not None and today < line.contract_ends
        return self.downgrade_fee if is_bound and plan.price < line.plan.price else None


def average(months: Sequence[Month]) -> Usage:
    """Of the last three full months; for a new line, the month so far."""
    counted = months[1:4] or months[:1]
    count = len(counted) or 1
    data = sum((it.data_gb for it in counted), Decimal()) / count
    return Usage(data_gb=round(data, 1), minutes=round(sum(it.minutes for it in counted) / count))


async def read_tariff(store: Store, shop: str) -> Tariff:
    if found := await store.of(TARIFFS, shop).find_one({"_id": shop}):
        return Tariff.model_validate(found)
    raise Refusal("not_published", "The shop has published no plans yet. Say so.")
