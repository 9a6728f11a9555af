"""How a check is declared, and what comes of one."""

import inspect
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from shophand.backend.contract import Capability

if TYPE_CHECKING:
    from shophand_adapters.checking.probe import Probe

Status = Literal["passed", "failed", "warned", "skipped"]
Run = Callable[["Probe"], Awaitable[None]]


class Failed(Exception):
    """What the backend did. `fix` replaces the check's own advice when the fault is of another sort."""

    def __init__(self, seen: str, fix: str | None = None) -> None:
        super().__init__(seen)
        self.fix = fix


class Skipped(Exception):
    """Why the rule could not be tried."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


@dataclass(frozen=True)
class Check:
    capability: str
    rule: str
    fix: str
    run: Run
    writes: bool = False
    advisory: bool = False
    """Shophand guards against the fault too, so it is a warning."""


def check(of: type[Capability], *, writes: bool = False, advisory: bool = False) -> Callable[[Run], Check]:
    """Declare `async def the_rule_in_words(probe)`. Its docstring says how to mend a backend that fails."""

    def declare(run: Run) -> Check:
        fix = " ".join((inspect.getdoc(run) or "").split())
        return Check(of.capability, run.__name__.replace("_", " "), fix, run, writes, advisory)

    return declare


@dataclass(frozen=True)
class Finding:
    adapter: str
    capability: str
    rule: str
    status: Status
    seen: str = ""
    """What the backend did, or why the check was skipped."""
    fix: str = ""


@dataclass(frozen=True)
class Report:
    findings: Sequence[Finding]

    def having(self, status: Status) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == status]

    @property
    def failures(self) -> list[Finding]:
        return self.having("failed")

    def __str__(self) -> str:
        counts = Counter(finding.status for finding in self.findings)
        return ", ".join(f"{counts[status]} {status}" for status in ("passed", "failed", "warned", "skipped"))
