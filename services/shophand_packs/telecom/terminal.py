"""Telecom's cards in a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding

from shophand_cli.cards import draws
from shophand_cli.terminal import plain, table
from shophand_packs.telecom.cards import AccountCard, PlanColumn, PlanComparisonCard, PlanFacts

_BASIS = {"average": "your recent average", "stated": "as stated", "none": "no usage given"}


def _allowance(plan: PlanFacts) -> str:
    data, minutes = ("unlimited" if it is None else f"{it:,}" for it in (plan.data_gb, plan.minutes))
    return f"{data} GB, {minutes} min"


@draws(AccountCard)
def account(card: AccountCard) -> Iterator[RenderableType]:
    for line in card.lines:
        yield plain(f"{line.label} ({line.number})", "bold")
        contract = f" · contract until {line.contract_ends}" if line.contract_ends else ""
        yield plain(f"{line.plan.name}: {_allowance(line.plan)}{contract}")
        rows = [(it.month + " so far" * (not n), it.data_gb, it.minutes) for n, it in enumerate(line.months)]
        yield table(["Month", "GB", "Minutes"], rows, right=["GB", "Minutes"])


@draws(PlanComparisonCard)
def comparison(card: PlanComparisonCard) -> Iterator[RenderableType]:
    usage = f"{card.usage.data_gb} GB and {card.usage.minutes} min a month ({_BASIS[card.basis]})"
    yield plain(f"{card.line or 'Plans'}: {usage}", "bold")
    for position, plan in enumerate(card.plans, start=1):
        yield plain(
            f"{position}. {plan.name}, {_allowance(plan)}: {plan.total.format()} a month{_against(plan)}"
        )
        charges = " + ".join(f"{it.label} {it.amount.format()}" for it in plan.charges)
        yield Padding.indent(plain(charges, "dim"), 3)
    for disclosure in card.disclosures:
        yield plain(disclosure.title, "bold")
        yield plain(disclosure.text)


def _against(plan: PlanColumn) -> str:
    if plan.difference is None:
        return " (your plan)" * plan.current
    fee = f", {plan.switch_fee.format()} to switch" if plan.switch_fee else ""
    return f" ({'+' * (plan.difference.amount > 0)}{plan.difference.format()}{fee})"
