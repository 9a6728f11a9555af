"""The pure rules: what a change moves, what it must keep within, and whose approval it needs."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from shophand.backend.changes import Line
from shophand.changes import limits
from shophand.changes.change import Change, Needs
from shophand.changes.kind import Kind, all_kinds
from shophand.changes.limits import Claim, Proposal
from shophand.errors import Refusal, SetupError
from shophand.identity import Actor
from shophand.money import Money
from shophand.settings.approval import ApprovalSettings, Limits, Rules


def money_moved(lines: Sequence[Line]) -> tuple[Money | None, Money | None]:
    """The net impact, and the exposure. The exposure is unknown if any line's amount is."""
    amounts = [_moved_by(line) for line in lines]
    known = [amount for amount in amounts if amount is not None]
    if not known:
        return None, None
    currency = known[0].currency
    impact = Money.total(known, currency)
    if any(line.delta and amount is None for line, amount in zip(lines, amounts, strict=True)):
        return impact, None
    return impact, Money.total((-amount if amount.amount < 0 else amount for amount in known), currency)


def _moved_by(line: Line) -> Money | None:
    if paid := line.charge or line.refund:
        nothing = paid * 0
        return (line.charge or nothing) - (line.refund or nothing)
    if line.delta is not None:
        return line.facts.cost * line.delta if line.facts.cost else None
    if isinstance(line.after, Money):
        step = line.after - line.before if isinstance(line.before, Money) else line.after
        return step * max(line.facts.units or 1, 1)
    return None


def check_allowed(kind: Kind[Any], rules: Rules) -> None:
    if rules.policy_of(kind.name).action == "refuse":
        raise Refusal("refused_by_policy", f"This shop does not allow {kind.name} changes through the agent.")


def claims_of(kind: Kind[Any], rules: Rules, lines: Sequence[Line], customer: str | None) -> list[Claim]:
    """Raises `Refusal` for a limit that is broken whatever came before."""
    proposal = Proposal(lines, customer, rules.limits)
    return [claim for limit in (*limits.ALWAYS, *kind.limits) for claim in limit.judge(proposal) or ()]


def automatic_claims(change: Change, rules: Rules, lines: Sequence[Line]) -> list[Claim] | None:
    """The claims that keep a run of automatic changes within policy's bounds; None if it needs a person."""
    policy, claims = rules.policy_of(change.kind), list[Claim]()
    if policy.action != "auto" or len(lines) > (policy.auto_max_lines or len(lines)):
        return None
    if policy.auto_max_percent is not None:
        try:
            claims += [limits.move("auto_max_percent", line, policy.auto_max_percent) for line in lines]
        except Refusal:  # A line that has no percentage is not within one.
            return None
    if policy.auto_max_impact is not None:
        _, exposure = money_moved(lines)
        if exposure is None:
            return None
        whose = change.asker.person if change.asker.role == "shopper" else "staff"
        counter, amount = f"{change.kind}|{whose}|{exposure.currency}", Fraction(exposure.amount)
        claims.append(
            limits.total("auto_max_impact", counter, amount, policy.auto_max_impact, "Automatic changes")
        )
    return claims


def needs_of(
    kind: Kind[Any], rules: Rules, asker: Actor, exposure: Money | None, *, automatic: bool
) -> Needs:
    """`automatic` says that the change is within the bounds of an `auto` policy."""
    policy, by_shopper = rules.policy_of(kind.name), asker.role == "shopper"
    threshold = policy.second_approver_above
    if threshold is not None and (exposure is None or exposure.amount > threshold):
        approvers = 2
    else:
        self_service = by_shopper and policy.action is None and not (kind.money_needs_staff and exposure)
        approvers = 0 if automatic or self_service else 1
    return Needs(
        confirmation=by_shopper,
        approvers=approvers,
        role=kind.approver_under(rules),
        automatic=automatic and not approvers,
    )


def check_settings(settings: ApprovalSettings, shops: Sequence[str]) -> None:
    """A misspelt name would leave a kind without the policy or limit that was meant for it."""
    kinds = all_kinds()
    own_limits = {limit.name for kind in kinds.values() for limit in kind.limits} - set(Limits.model_fields)
    named = [("shops", list(settings.shops), set(shops))]
    for path, rules in [("", settings), *((f"shops.{shop}.", r) for shop, r in settings.shops.items())]:
        named.append((f"{path}uis", list(rules.uis or ()), set(settings.keys)))
        named.append((f"{path}policy", list(rules.policy), set(kinds)))
        named.append((f"{path}limits.other", list(rules.limits.other), own_limits))
    for table, given, known in named:
        if unknown := [name for name in given if name not in known]:
            choices = ", ".join(sorted(known)) or "none"
            raise SetupError(f"Bad setting: approval.{table}.{unknown[0]} is unknown. There are: {choices}.")
