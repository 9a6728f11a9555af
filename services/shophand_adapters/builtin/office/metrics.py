"""The built-in shop's metrics, each as a formula over the tallied measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from shophand.backend.analytics import Figures
from shophand.errors import Refusal
from shophand.money import minor_unit
from shophand_adapters.builtin.office.sums import Sums


@dataclass(frozen=True)
class Metric:
    measures: tuple[str, ...]
    formula: Callable[..., float | Decimal | None]
    """Of those measures, in their order."""
    is_money: bool = False


def _ratio(part: int, whole: int) -> Decimal | None:
    return Decimal(part) / whole if whole else None


def _profit(revenue: int, costed: int, cost: int) -> int | None:
    """Not known unless every line that was sold has a cost."""
    return revenue - cost if costed == revenue else None


def _margin(revenue: int, costed: int, cost: int) -> Decimal | None:
    profit = _profit(revenue, costed, cost)
    return None if profit is None else _ratio(100 * profit, revenue)


METRICS = {
    "revenue": Metric(("revenue",), int, is_money=True),
    "net_revenue": Metric(("revenue", "refunds"), lambda revenue, refunds: revenue - refunds, is_money=True),
    "orders": Metric(("orders",), int),
    "units": Metric(("units",), int),
    "average_order": Metric(("revenue", "orders"), _ratio, is_money=True),
    "refunds": Metric(("refunds",), int, is_money=True),
    "refund_rate": Metric(("refunds", "revenue"), lambda refunds, revenue: _ratio(100 * refunds, revenue)),
    "cancelled_orders": Metric(("cancelled",), int),
    "gross_profit": Metric(("revenue", "costed", "cost"), _profit, is_money=True),
    "margin": Metric(("revenue", "costed", "cost"), _margin),
}


def measures_of(metrics: Sequence[str]) -> set[str]:
    if unknown := [name for name in metrics if name not in METRICS]:
        raise Refusal(
            "unknown_metric",
            f"This shop does not record {unknown[0][:60]!r}. It has: {', '.join(METRICS)}. "
            "Say so, and do not give another figure in its place.",
        )
    return {measure for name in metrics for measure in METRICS[name].measures}


def exact(metric: str, sums: Sums, value: str) -> float | Decimal | None:
    """Unrounded, with money in minor units."""
    return METRICS[metric].formula(*[sums[measure].get(value, 0) for measure in METRICS[metric].measures])


def figures(metrics: Sequence[str], sums: Sums, value: str, currency: str) -> Figures:
    found: Figures = dict.fromkeys(metrics)
    for name in metrics:
        if (amount := exact(name, sums, value)) is None:
            continue
        if METRICS[name].is_money:
            found[name] = Decimal(amount).quantize(Decimal(1), ROUND_HALF_UP) * minor_unit(currency)
        else:
            found[name] = Decimal(amount).quantize(
                Decimal(1 if type(amount) is int else "0.1"), ROUND_HALF_UP
            )
    return found
