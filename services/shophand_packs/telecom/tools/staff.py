"""The plan mix, and price changes that say how many lines they reach."""

from dataclasses import replace
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from shophand.backend.contract import Nothing
from shophand.errors import Refusal
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING
from shophand_agent.toolkits.merchant.staging import stage_fields
from shophand_agent.toolkits.merchant.tables import Report
from shophand_agent.toolkits.merchant.writing import Pen, tenths
from shophand_agent.tools import STAFF, Args, Presentation, tool
from shophand_agent.words import Line
from shophand_packs.amounts import Repricing
from shophand_packs.repricing import NewAmount, moved
from shophand_packs.telecom.contract import PRICE, Tariffs
from shophand_packs.telecom.tools.plans import PLAN

FEE = Kind("fe", "fee")

_COLUMNS = {
    "name": Line("Plan", "Тариф"),
    "price": Line("Price", "Цена"),
    "lines": Line("Lines", "Линии"),
    "share_percent": Line("Share, %", "Доля, %"),
    "monthly_revenue": Line("A month, at list price", "В месяц по прайсу"),
}


class PriceChange(Repricing):
    items: list[Annotated[Ref, RefTo(PLAN, FEE)]] = Field(min_length=1, max_length=50)


async def _report(turn: ToolContext) -> Report:
    listed = await turn.call(Tariffs.mix, Nothing())
    every = sum(plan.lines for plan in listed.plans)
    rows = [
        {"ref": PLAN(it.target), "name": it.name, "price": it.price, "lines": it.lines}
        | {"share_percent": tenths(Decimal(it.lines * 100) / every) if every else None}
        | {"monthly_revenue": it.price * it.lines}
        for it in sorted(listed.plans, key=lambda plan: -plan.lines)
    ]
    fees = [{"ref": FEE(it.target), **dict(it), "target": None} for it in listed.fees]
    facts = {"lines_in_all": every, "fees": fees}
    return Report(Line("Plan mix", "Тарифы абонентов"), _COLUMNS, rows, len(rows), facts)


@tool(roles=STAFF, needs=("telecom_prices",), progress=Line("Counting lines", "Считаю линии"))
async def get_plan_mix(turn: ToolContext, args: Args) -> Result:
    """Each plan's price, lines and share, and the monthly fees."""
    return (await _report(turn)).result()


@tool(roles=STAFF, needs=("telecom_prices",))
async def present_plan_mix(turn: ToolContext, args: Presentation) -> Result:
    """Show the plan mix as a table."""
    report = await _report(turn)
    return replace(report.result(), card=report.card(Pen(turn)))


@tool(roles=STAFF, writes=True, needs=("telecom_prices",), permission="prices", progress=STAGING)
async def stage_plan_prices(turn: ToolContext, args: PriceChange) -> Result:
    """Stage new monthly prices for plans or fees. Tell them the lines affected. A regulated fee is refused."""
    listed, wanted = await turn.call(Tariffs.mix, Nothing()), {ref.id for ref in args.items}
    named = [it for it in (*listed.plans, *listed.fees) if it.target in wanted]
    if len(named) < len(wanted):
        raise Refusal("not_found", "One of these is no longer offered. Look at the plan mix again.")
    items = [
        NewAmount(target=it.target, amount=price)
        for it in named
        if (price := moved(it.price, args.percent, args.price)) != it.price
    ]
    if not items:
        raise Refusal("no_change", "No price would change. Check the amount.")
    return await stage_fields(turn, PRICE, args, items=items)
