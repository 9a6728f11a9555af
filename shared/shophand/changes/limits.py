"""Limits on the state that a change would leave behind. They are pure: approval keeps the counters.

A limit is judged at staging, and again in the transaction that starts the write.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fnmatch import fnmatchcase
from fractions import Fraction
from itertools import accumulate
from operator import mul

from shophand.backend.changes import Line, Value, field_key
from shophand.errors import Refusal
from shophand.money import Money, minor_unit
from shophand.settings.approval import Limits


@dataclass(frozen=True)
class Proposal:
    lines: Sequence[Line]
    customer: str | None
    limits: Limits


@dataclass(frozen=True)
class Claim:
    """A demand on one of the shop's counters."""

    counter: str
    check: Callable[[Sequence[Fraction]], None]
    """Given what the window's earlier changes recorded, oldest first, raises `Refusal` if it is too much."""
    amount: Fraction | None = None
    """What to record; nothing if the counter is only read."""
    line: str | None = None
    """The key of the line that makes the claim. It is given back if that line is known to have failed."""


@dataclass(frozen=True)
class Limit:
    name: str
    """Its key in `[approval.limits]`, or in `[approval.limits.other]`."""
    judge: Callable[[Proposal], Iterable[Claim] | None]
    """Raises `Refusal`, or yields claims for what depends on earlier changes."""


def over(limit: str, what: str) -> Refusal:
    return Refusal(f"limit_{limit}", f"{what} (limit {limit}).")


def number(value: Value) -> Fraction | None:
    if isinstance(value, Money):
        return Fraction(value.amount)
    return Fraction(value) if type(value) is int else None


def plain(amount: Fraction | Decimal) -> str:
    return f"{float(amount):,.3f}".rstrip("0").rstrip(".")


def total(
    name: str, counter: str, amount: Fraction, most: Decimal, what: str, line: str | None = None
) -> Claim:
    """A claim that, with the window's earlier ones, must not pass `most`."""

    def check(earlier: Sequence[Fraction]) -> None:
        if (reached := sum(earlier, amount)) > most:
            raise over(name, f"{what} would reach {plain(reached)} in the window; the most is {plain(most)}")

    return Claim(f"{name}|{counter}", check, amount, line)


def adds_up(name: str, default: int, amount: Callable[[Line], int], what: str) -> Limit:
    """For other kinds: a cap on each target's total within the window, set in `[approval.limits.other]`."""

    def judge(proposal: Proposal) -> Iterable[Claim]:
        most = proposal.limits.other.get(name, Decimal(default))
        for line in proposal.lines:
            if (units := amount(line)) > 0:
                yield total(name, line.target, Fraction(units), most, f"{line.label}: {what}", line.key)

    return Limit(name, judge)


def _held_before(now: Fraction, ratios: Sequence[Fraction]) -> list[Fraction]:
    """A value, then what it was before each of our changes. Moves that others made are left out."""
    return list(accumulate(reversed(ratios), mul, initial=now))


def move(name: str, line: Line, percent: Decimal) -> Claim:
    """A claim that keeps an amount near the window's start, and from swinging further than that within it."""
    before, after, most = number(line.before), number(line.after), Fraction(percent) / 100
    if not before or not after or before < 0 or after < 0:
        raise over(name, f"{line.label}: a move from or to nothing cannot be measured in percent")

    def check(ratios: Sequence[Fraction]) -> None:
        *later, start = _held_before(before, ratios)
        too_far = [start] if abs(after - start) > most * start else []
        too_far += [held for held in later if abs(after - held) > most * max(after, held)]
        if too_far:
            raise over(
                name,
                f"{line.label}: {line.after} is {plain(round(abs(after / too_far[0] - 1) * 100, 1))}% from "
                f"{plain(too_far[0])}, where it stood within the window; the most is {plain(percent)}%",
            )

    return Claim(f"{name}|{line.key}", check, before / after, line.key)


def _priced(proposal: Proposal) -> Iterable[tuple[Line, Money]]:
    return ((line, line.after) for line in proposal.lines if isinstance(line.after, Money))


def _lowered(proposal: Proposal) -> Iterable[tuple[Line, Money]]:
    """With the least that would be paid. A rise is never held back, even if it ends under a floor."""
    for line, after in _priced(proposal):
        if not isinstance(line.before, Money) or after < line.before:
            yield line, min(line.facts.lowest or after, after)


def check_line_count(count: int, limits: Limits) -> None:
    if count > (most := limits.max_lines):
        raise over("max_lines", f"The change has {count:,} lines; the most is {most:,}. Split it")


def _lines(proposal: Proposal) -> None:
    check_line_count(len(proposal.lines), proposal.limits)


def _protected(proposal: Proposal) -> None:
    patterns = [pattern.casefold() for pattern in proposal.limits.protected_fields]
    for line in proposal.lines:
        if line.facts.protected or any(fnmatchcase(line.field.casefold(), pattern) for pattern in patterns):
            raise over("protected_fields", f"{line.label}: {line.field} cannot be changed here")


def _price_move(proposal: Proposal) -> Iterable[Claim]:
    for line, _ in _priced(proposal):
        # A first price has nothing to be measured against.
        if number(line.before) and line.before != line.after:
            yield move("price_move_percent", line, proposal.limits.price_move_percent)


def _price_floor(proposal: Proposal) -> None:
    for line, paid in _lowered(proposal):
        floor = max(proposal.limits.price_floor, line.facts.floor.amount if line.facts.floor else 0)
        if paid.amount < floor or paid.amount <= 0:
            raise over("price_floor", f"{line.label} would sell for {paid}, under its floor of {floor}")


def _margin(proposal: Proposal) -> None:
    least = proposal.limits.min_margin_percent
    for line, paid in _lowered(proposal):
        if line.facts.cost and (paid - line.facts.cost).amount * 100 < least * paid.amount:
            raise over(
                "min_margin_percent", f"{line.label} would sell for {paid}, a margin under {plain(least)}%"
            )


def _stacked_discount(proposal: Proposal) -> Iterable[Claim]:
    most = proposal.limits.stacked_discount_percent

    def claim(line: Line, listed: Fraction, paid: Money) -> Claim:
        def check(ratios: Sequence[Fraction]) -> None:
            highest = max(_held_before(listed, ratios))
            # Rounded down to the minor unit, so that a discount of exactly the limit passes.
            if paid.minor < highest * (100 - Fraction(most)) / 100 // Fraction(minor_unit(paid.currency)):
                off = plain(round((1 - Fraction(paid.amount) / highest) * 100, 1))
                raise over(
                    "stacked_discount_percent",
                    f"{line.label} would sell for {paid}, {off}% off in all; the most is {plain(most)}%",
                )

        return Claim(f"price_move_percent|{field_key(line.target, 'price')}", check)

    for line, paid in _lowered(proposal):
        listed = line.before if line.field == "price" else line.facts.list_price or line.before
        if amount := number(listed):
            yield claim(line, amount, paid)


def _restock(proposal: Proposal) -> Iterable[Claim]:
    most = proposal.limits.restock_units

    def claim(line: Line, delta: int) -> Claim:
        def check(earlier: Sequence[Fraction]) -> None:
            moved = max(map(abs, accumulate(reversed(earlier), initial=Fraction(delta))))
            if moved > most:
                what = f"{line.label}: stock would move by {plain(moved)} in the window; the most is {most:,}"
                raise over("restock_units", what)

        return Claim(f"restock_units|{line.key}", check, Fraction(delta), line.key)

    for line in proposal.lines:
        if line.delta:
            if line.delta < 0 and (number(line.after) or 0) < 0:
                raise Refusal("not_enough_stock", f"{line.label} has only {line.before} in stock.")
            yield claim(line, line.delta)


def _campaign_budget(proposal: Proposal) -> Iterable[Claim]:
    limits = proposal.limits
    for line, budget in _priced(proposal):
        if (added := Fraction(budget.amount) - (number(line.before) or 0)) > 0:
            if budget.amount > (most := limits.most("campaign_budget", budget.currency)):
                raise over(
                    "campaign_budget", f"{line.label}: {budget} is over the most for one, {plain(most)}"
                )
            most = limits.most("campaign_budget_added", budget.currency)
            what = f"{budget.currency} added to campaigns"
            yield total("campaign_budget_added", budget.currency, added, most, what, line.key)


def _refunds(proposal: Proposal) -> Iterable[Claim]:
    paid_out = [line.refund for line in proposal.lines if line.refund]
    if not paid_out:
        return
    if proposal.customer is None:
        raise over("refunds_per_customer", "The shop's system did not say whose refund this is")
    # Moving a payment to another card refunds nothing on balance.
    currency = paid_out[0].currency
    net = Money.total([*paid_out, *(-line.charge for line in proposal.lines if line.charge)], currency)
    if net.amount > 0:
        most = proposal.limits.most("refunds_per_customer", currency)
        what = f"{currency} refunded to this customer"
        yield total(
            "refunds_per_customer", f"{proposal.customer}|{currency}", Fraction(net.amount), most, what
        )


ALWAYS = (Limit("max_lines", _lines), Limit("protected_fields", _protected))
"""These bind every kind."""
PRICE_MOVE = Limit("price_move_percent", _price_move)
PRICE_FLOOR = Limit("price_floor", _price_floor)
MARGIN = Limit("min_margin_percent", _margin)
STACKED_DISCOUNT = Limit("stacked_discount_percent", _stacked_discount)
RESTOCK = Limit("restock_units", _restock)
CAMPAIGN_BUDGET = Limit("campaign_budget", _campaign_budget)
REFUNDS = Limit("refunds_per_customer", _refunds)
