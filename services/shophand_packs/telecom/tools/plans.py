"""The account, plan comparisons and plan changes."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from shophand.backend.contract import Nothing
from shophand.cards import Button
from shophand.errors import Refusal
from shophand.fencing import clean
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING, stage
from shophand_agent.tools import SHOPPER, Args, Presentation, tool
from shophand_agent.words import Line
from shophand_packs.telecom import contract
from shophand_packs.telecom.cards import AccountCard, LineTile, PlanColumn, PlanComparisonCard, PlanFacts
from shophand_packs.telecom.contract import Account, Bill, Bills, Gigabytes, Minutes, Plan, Telecom

PLAN, LINE = Kind("pl", "plan"), Kind("ln", "phone line")
PlanRef = Annotated[Ref, RefTo(PLAN)]
LineRef = Annotated[Ref, RefTo(LINE)]

_COMPARE = Line("Compare plans", "Сравнить тарифы")
_SWITCH = Line("Switch", "Перейти")


class Compare(Presentation):
    line: LineRef | None = None
    """Bills its recent usage, and adds its own plan"""
    plans: list[PlanRef] = Field(default_factory=list, max_length=contract.MAX_COMPARED)
    """Default: all on sale"""
    data_gb: Gigabytes | None = None
    """A month's use, only if the customer states it"""
    minutes: Minutes | None = None


class ChangePlan(Args):
    line: LineRef
    plan: PlanRef


def _disclosed(line_id: str, plan_id: str) -> str:
    """The name of the note that says which disclosures were on screen beside this plan."""
    return f"disclosed:{line_id}:{plan_id}"


def _told(plan: Plan) -> dict[str, Any]:
    unlimited = {name: "unlimited" for name in ("data_gb", "minutes") if getattr(plan, name) is None}
    return {"ref": PLAN(plan.id, seen=str(plan.price)), **dict(plan), **unlimited, "id": None}


def _facts(plan: Plan) -> dict[str, Any]:
    text = {"name": clean(plan.name, 80), "features": clean(plan.features, 300)}
    return {"price": plan.price, "data_gb": plan.data_gb, "minutes": plan.minutes, **text}


def _account(account: Account) -> Result:
    lines = [{"ref": LINE(it.id), **dict(it), "id": None, "plan": _told(it.plan)} for it in account.lines]
    return Result({"phone_lines": lines}, "The first of each line's months is not over yet.")


@tool(roles=SHOPPER, needs=("telecom",), signed_in=True, progress=Line("Reading the account", "Смотрю счёт"))
async def get_account(turn: ToolContext, args: Args) -> Result:
    """This person's phone lines, each with its plan and its usage by month."""
    return _account(await turn.call(Telecom.account, Nothing()))


@tool(roles=SHOPPER, needs=("telecom",), signed_in=True)
async def present_account(turn: ToolContext, args: Presentation) -> Result:
    """Show each line's plan and usage."""
    account = await turn.call(Telecom.account, Nothing())
    tiles = [
        LineTile(
            label=clean(line.label, 80),
            number=clean(line.number, 40),
            plan=PlanFacts(**_facts(line.plan)),
            contract_ends=line.contract_ends,
            months=line.months,
            button=Button(
                label=_COMPARE.say(turn.request.locale),
                tool="present_plan_comparison",
                input={"line": turn.refs.issue(LINE(line.id))},
            ),
        )
        for line in account.lines
    ]
    return replace(_account(account), card=AccountCard(lines=tiles))


@tool(roles=SHOPPER, needs=("telecom",))
async def list_plans(turn: ToolContext, args: Args) -> Result:
    """The plans on sale. Prices are before fees and tax."""
    return Result({"plans": [_told(plan) for plan in (await turn.call(Telecom.plans, Nothing())).plans]})


def _column(turn: ToolContext, found: Bills, bill: Bill) -> PlanColumn:
    ref, line = turn.refs.issue(PLAN(bill.plan.id)), found.line
    column = PlanColumn(
        **_facts(bill.plan),
        ref=ref,
        current=line is not None and line.plan.id == bill.plan.id,
        charges=[it.model_copy(update={"label": clean(it.label, 80)}) for it in bill.charges],
        total=bill.total,
        switch_fee=bill.switch_fee,
    )
    if line and not column.current:
        column.difference = bill.total - found.bills[0].total
        if bill.plan.on_sale and "change_plan" in turn.tools:
            switch = {"line": turn.refs.issue(LINE(line.id)), "plan": ref}
            column.button = Button(label=_SWITCH.say(turn.request.locale), tool="change_plan", input=switch)
    return column


@tool(roles=SHOPPER, needs=("telecom",), button=True)
async def present_plan_comparison(turn: ToolContext, args: Compare) -> Result:
    """Show plans side by side. The shop computes each monthly bill, and adds its fee disclosures."""
    query = contract.BillQuery(
        plans=[ref.id for ref in args.plans],
        line=args.line.id if args.line else None,
        data_gb=args.data_gb,
        minutes=args.minutes,
    )
    found = await turn.call(Telecom.bills, query)
    is_stated = (args.data_gb, args.minutes) != (None, None)
    card = PlanComparisonCard(
        line=clean(f"{found.line.label} ({found.line.number})", 120) if found.line else None,
        usage=found.usage,
        basis="stated" if is_stated else "average" if found.line else "none",
        plans=[_column(turn, found, bill) for bill in found.bills],
        disclosures=found.disclosures,
    )
    shown = [
        {"position": position, "ref": PLAN(bill.plan.id, seen=str(bill.plan.price))}
        | {
            name: getattr(column, name) or None
            for name in ("name", "current", "total", "difference", "switch_fee")
        }
        for position, (bill, column) in enumerate(zip(found.bills, card.plans, strict=True), start=1)
    ]
    prices = {bill.plan.id: str(bill.plan.price) for bill in found.bills}
    settled = all(turn.seen(ref) in (None, prices.get(ref.id)) for ref in args.plans)
    return Result(
        {"compared": shown, "usage": found.usage, "line": LINE(found.line.id) if found.line else None},
        None if settled else "A price differs from what you saw. The card has today's; say what changed.",
        card,
        settled=settled,
        notes={_disclosed(found.line.id, plan): found.disclosed for plan in prices} if found.line else {},
    )


@tool(
    roles=SHOPPER, writes=True, needs=("telecom_plan_changes",), signed_in=True, button=True, progress=STAGING
)
async def change_plan(turn: ToolContext, args: ChangePlan) -> Result:
    """Stage moving a line to another plan. The customer confirms on the card."""
    disclosed = turn.notes.get(_disclosed(args.line.id, args.plan.id))
    if disclosed is None:
        raise Refusal(
            "not_disclosed",
            "The customer has not seen this plan's bill and fees. "
            "Use present_plan_comparison with this line and plan, then call this again.",
        )
    request = contract.ChangePlan(line=args.line.id, plan=args.plan.id, disclosed=disclosed)
    return await stage(turn, contract.PLAN_CHANGE, request)
