"""What a model call costs, in US dollars."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from shophand import metrics
from shophand.events.audit import Usage
from shophand.settings.agent import ModelSettings, Price

_FIELDS = {
    "input": "input_tokens",
    "cache_write": "cache_creation_input_tokens",
    "cache_read": "cache_read_input_tokens",
    "output": "output_tokens",
}


def _price(*dollars: str) -> Price:
    return Price.model_validate(dict(zip(_FIELDS, dollars, strict=True)))


# By family, which every provider's spelling of a model id contains. `model.prices` overrides these.
_LIST_PRICES = {
    "haiku-5": _price("0.10", "0.125", "0.01", "0.50"),
    "sonnet-5": _price("2", "2.5", "0.10", "10"),
    "opus-5": _price("4", "5", "0.20", "20"),
    "fable-5": _price("8", "10", "0.20", "40"),
}


def usage_of(reported: Mapping[str, Any], earlier: Usage | None = None) -> Usage:
    """The API's `usage` object. In a stream its counts are cumulative, and later ones may be missing."""
    known = earlier or Usage()
    return Usage(**{ours: reported.get(theirs) or getattr(known, ours) for ours, theirs in _FIELDS.items()})


def cost_of(settings: ModelSettings, model: str, usage: Usage) -> Decimal:
    """An unknown model is priced as the dearest, so that spending caps err on the safe side."""
    listed = (price for family, price in _LIST_PRICES.items() if family in model)
    price = settings.prices.get(model) or next(listed, _LIST_PRICES["fable-5"])
    return sum((getattr(price, kind) * getattr(usage, kind) for kind in _FIELDS), Decimal(0)) / 1_000_000


def account(settings: ModelSettings, model: str, usage: Usage) -> Decimal:
    """Count a finished call in the metrics, and return its cost."""
    cost = cost_of(settings, model, usage)
    metrics.COST.labels(model).inc(float(cost))
    for kind in _FIELDS:
        metrics.TOKENS.labels(model, kind).inc(getattr(usage, kind))
    return cost
