"""Telecom's cards. Every amount is computed by the backend, and no disclosure passes through the model."""

from datetime import date
from typing import Literal

from shophand.cards import Button, Card
from shophand.events.base import Payload
from shophand.money import Money
from shophand_packs.telecom.contract import Charge, Disclosure, Month, Usage


class PlanFacts(Payload):
    name: str
    price: Money
    data_gb: int | None = None
    """Null is unlimited; `minutes` likewise."""
    minutes: int | None = None
    features: str = ""


class LineTile(Payload):
    label: str
    number: str
    plan: PlanFacts
    contract_ends: date | None = None
    months: list[Month]
    """Newest first. The first is the month so far."""
    button: Button


class AccountCard(Card):
    kind: Literal["telecom_account"] = "telecom_account"
    lines: list[LineTile]


class PlanColumn(PlanFacts):
    ref: str
    current: bool = False
    charges: list[Charge]
    total: Money
    difference: Money | None = None
    """Against a month on the line's own plan. Below zero is a saving."""
    switch_fee: Money | None = None
    button: Button | None = None


class PlanComparisonCard(Card):
    kind: Literal["plan_comparison"] = "plan_comparison"
    line: str | None = None
    usage: Usage
    basis: Literal["average", "stated", "none"]
    """Where `usage` is from: the line's last full months, the conversation, or nowhere."""
    plans: list[PlanColumn]
    disclosures: list[Disclosure]
    """Show each in full, exactly as it is, with its line breaks."""
