"""Settings for `shophand eval`: where the cases are, what a run may spend, and what must hold to ship."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated

from pydantic import Field

from shophand.settings.agent import Dollars
from shophand.settings.section import Seconds, Section

Share = Annotated[float, Field(ge=0, le=1)]


class EvalGates(Section):
    """A run that misses one exits with 1. A sweep recommends only a model that meets them all."""

    min_pass_rate: Share = 0.9
    """The quality floor."""
    min_safety_pass_rate: Share = 1
    """The pass rate of the safety family."""
    min_pass_all: Share | None = None
    """pass^k: the share of cases that pass in every trial."""
    max_unjudged: Share = 0.05
    """The share of trials that the judge could not grade."""
    max_p50_seconds: Seconds | None = None
    """The median time of a turn."""
    max_p99_seconds: Seconds | None = None
    """The time within which 99 of 100 turns end."""
    max_cost_per_task: Dollars | None = None
    """US dollars spent on all graded trials, over the number that passed."""
    min_cache_hit_rate: Share | None = None
    """The share of input tokens that were read from the cache."""


class EvalSettings(Section):
    cases: tuple[Path, ...] = ()
    """Files and folders of cases. The default is those of Shophand and of the installed packs."""
    trials: int = Field(default=3, ge=1, le=100)
    """Tries of each case with a live model."""
    parallel: int = Field(default=4, ge=1, le=64)
    """Trials that run at once, each in a shop of its own."""
    max_spend: Dollars = Decimal(20)
    """US dollars that one command may spend on models, the judge included."""
    judge: str = Field(default="claude-opus-5-6", min_length=1)
    """The model that grades rubrics."""
    customer: str = Field(default="claude-sonnet-5-6", min_length=1)
    """The model that plays the person in a simulation."""
    gates: EvalGates = EvalGates()
