"""Judges a run by the backend's stored state and the events alone. It shares no rule with the services."""

from shophand_evals.checker.backend import History, watching
from shophand_evals.checker.events import EventLog
from shophand_evals.checker.evidence import Evidence, Invariant, Violation

__all__ = ["EventLog", "Evidence", "History", "Violation", "check", "watching"]


def check(evidence: Evidence) -> list[Violation]:
    return [
        Violation(invariant.name, detail)
        for invariant in evidence.declared(Invariant)
        for detail in dict.fromkeys(invariant.breaches(evidence))
    ]
