"""A run as it is saved and printed by `--json`."""

from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

import orjson
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from shophand.errors import SetupError, explain
from shophand.events.base import Payload
from shophand_evals.transcript import Line

Driver = Literal["live", "replay", "scripted", "mistaken"]
Status = Literal["passed", "failed", "error", "stale", "unjudged", "skipped"]
GRADED: tuple[Status, ...] = ("passed", "failed", "error")
"""An error counts against the pass rate: the person got no good answer."""


class Halt(Exception):
    """A trial cannot be graded."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status
        self.reason = reason


class Verdict(BaseModel):
    reason: str
    passed: bool


class Miss(Payload):
    part: str
    rule: Literal["expect", "never", "unchanged"]
    pattern: Any
    found: Any

    def __str__(self) -> str:
        wanted = {"expect": "expected", "never": "must never be", "unchanged": "must stay"}[self.rule]
        return f"{self.part}: {wanted} {_brief(self.pattern)}, and is {_brief(self.found)}"


def _brief(value: Any) -> str:
    text = orjson.dumps(value).decode()
    return text if len(text) <= 300 else f"{text[:299]}…"


class Figures(Payload):
    """Of the graded turn alone."""

    seconds: float
    rounds: int
    prompt_tokens: int
    cached_tokens: int
    cost: Decimal
    """US dollars, with memory's extraction and without the judge."""


class Evidence(Payload):
    transcript: list[Line]
    before: dict[str, Any]
    after: dict[str, Any]


class Trial(Payload):
    status: Status
    note: str | None = None
    misses: list[Miss] = Field(default_factory=list)
    figures: Figures | None = None
    evidence: Evidence | None = None

    @property
    def reasons(self) -> list[str]:
        return [*filter(None, [self.note]), *map(str, self.misses)]


class CaseResult(Payload):
    id: str
    where: str
    digest: str
    flow: str
    family: str
    tags: list[str]
    message: str
    trials: list[Trial]

    def count(self, *statuses: Status) -> int:
        return sum(trial.status in statuses for trial in self.trials)

    @property
    def worst(self) -> Trial:
        order = ("failed", "error", "stale", "skipped", "unjudged", "passed")
        return min(self.trials, key=lambda trial: order.index(trial.status))


class Summary(Payload):
    """A figure is null when no trial gives it."""

    cases: int
    k: int
    counts: dict[Status, int]
    pass_rate: float | None
    interval: tuple[float, float] | None
    """95%, by Wilson, with the case as the unit."""
    pass_all: float | None
    """pass^k."""
    p50_seconds: float | None
    p99_seconds: float | None
    rounds: float | None
    cache_hit_rate: float | None
    cost_per_task: Decimal | None


class Run(Payload):
    driver: Driver
    label: str
    started: AwareDatetime
    seconds: float
    spent: Decimal
    """All that was paid to a live model, the judge included."""
    summary: Summary
    missed: list[str]
    """The gates that it missed."""
    cases: list[CaseResult]


def load_run(path: Path) -> Run:
    try:
        return Run.model_validate_json(path.read_bytes())
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        raise SetupError(f"{path} is not a saved run: {explain(error, limit=2)}") from None
