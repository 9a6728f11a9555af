"""Pricing context and price changes. The model gives a rule, and the server works out each price."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from shophand.backend.listings import SALES_DAYS, Pricing, Selection, VariantRow
from shophand.backend.permissions import SEE_COSTS, require
from shophand.changes.kinds.staff import PRICE as PRICE_CHANGE
from shophand.errors import Refusal, explain
from shophand.money import Money
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING
from shophand_agent.toolkits.merchant.listings import ITEM, PRICE, SHOWN, STOCK, item_row, read_variants
from shophand_agent.toolkits.merchant.sets import Items, selection
from shophand_agent.toolkits.merchant.staging import Staged, require_one, stage_fields
from shophand_agent.toolkits.merchant.tables import Report
from shophand_agent.toolkits.merchant.writing import percent_of
from shophand_agent.tools import STAFF, Args, tool
from shophand_agent.words import Line

SOLD = Line(f"Sold in {SALES_DAYS} days", f"Продано за {SALES_DAYS} дней")
_COLUMNS = {
    "item": ITEM,
    "price": PRICE,
    "paid_now": Line("Paid now", "Со скидкой"),
    "cost": Line("Cost", "Себестоимость"),
    "margin_percent": Line("Margin, %", "Маржа, %"),
    "stock": STOCK,
    "sold": SOLD,
}

Number = Annotated[Decimal, Field(gt=-(10**12), lt=10**12, decimal_places=6)]


class Chosen(Args):
    items: Items


class PriceRule(Chosen):
    percent: Annotated[Number, Field(gt=-100, le=1000)] | None = None
    """-10 cuts each price by 10%"""
    add: Number | None = None
    """An amount to add; below zero to take off"""
    to: Annotated[Number, Field(gt=0)] | None = None
    """One new price for all"""
    ending: Annotated[Number, Field(ge=0, lt=1)] | None = None
    """Then round to the nearest price that ends so, such as 0.99"""

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        require_one(self, "percent", "add", "to")
        return self

    def applied_to(self, row: VariantRow) -> Money:
        price = row.price
        if self.percent is not None:
            moved = price * (1 + self.percent / 100)
        elif self.add is not None:
            moved = price + money("add", self.add, price.currency)
        else:
            moved = money("to", self.to or Decimal(0), price.currency)
        if self.ending is not None:
            ending = money("ending", self.ending, price.currency)
            whole = (moved - ending).amount.quantize(Decimal(1), ROUND_HALF_UP)
            rounded = Money.of(whole, price.currency) + ending
            # Rounding must not turn a cut into a rise, or a rise into a cut.
            aim = self.percent or (moved - price).amount
            if not aim or (rounded - price).amount * aim > 0:
                moved = rounded
        if moved.amount <= 0:
            raise Refusal("bad_arguments", f"{row.label} would cost {moved}. A price must be above zero.")
        return moved


class Reprice(Staged):
    rules: list[PriceRule] = Field(min_length=1, max_length=50)


def money(field: str, amount: Decimal, currency: str) -> Money:
    try:
        return Money.of(amount, currency)
    except ValidationError as error:
        raise Refusal("bad_arguments", f"{field}: {explain(error)}") from None


async def pricing_report(turn: ToolContext, wanted: Selection) -> Report:
    require(turn.actor, *SEE_COSTS)
    found = (await turn.call(Pricing.context, wanted)).rows
    rows = [
        item_row(row)
        | {
            "price": row.price,
            "paid_now": row.paid,
            "lowest_with_offers": row.lowest,
            "cost": row.cost,
            "margin_percent": percent_of(row.cost and row.paid - row.cost, row.paid),
            "lowest_margin_percent": percent_of(row.cost and row.lowest - row.cost, row.lowest),
            "stock": row.stock,
            "sold": row.sold,
            "cover_days": row.cover_days,
            "promotions": row.promotions or None,
        }
        for row in found[:SHOWN]
    ]
    margins = [percent_of(row.lowest - row.cost, row.lowest) for row in found if row.cost]
    limits = turn.runtime.settings.approval.rules_of(turn.shop).limits
    facts = {
        "sold_over_days": SALES_DAYS,
        "thinnest_margin_percent": min((margin for margin in margins if margin is not None), default=None),
        "variants_without_cost": len(found) - len(margins) or None,
        "limits": limits.model_dump(
            include={"price_move_percent", "min_margin_percent", "stacked_discount_percent", "max_lines"}
        ),
    }
    return Report(Line("Prices and margins", "Цены и маржа"), _COLUMNS, rows, len(found), facts)


@tool(
    roles=STAFF, needs=("pricing",), progress=Line("Reading prices and costs", "Смотрю цены и себестоимость")
)
async def get_pricing(turn: ToolContext, args: Chosen) -> Result:
    """Price, cost, margin, promotions, stock and recent sales of some variants, and the shop's price limits."""
    return (await pricing_report(turn, await selection(turn, args.items))).result()


@tool(
    roles=STAFF,
    writes=True,
    needs=("listings", PRICE_CHANGE.capability),
    permission="prices",
    progress=STAGING,
)
async def stage_price_change(turn: ToolContext, args: Reprice) -> Result:
    """Stage new list prices as one change, and show it for approval. Give the rule: the server works out each
    price. For a cut that should end, stage a promotion."""
    items = []
    for rule in args.rules:
        for row in await read_variants(turn, rule.items):
            if (price := rule.applied_to(row)) != row.price:
                items.append({"product_id": row.product_id, "variant_id": row.variant_id, "price": price})
    if not items:
        raise Refusal("no_change", "Every price is already what the rule would make it.")
    return await stage_fields(turn, PRICE_CHANGE, args, items=items)
