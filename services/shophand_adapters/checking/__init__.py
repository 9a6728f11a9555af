"""Runs the backend contract against a configured adapter. Each file in `checks` declares some `Check`s."""

from shophand_adapters.checking.check import Finding, Report
from shophand_adapters.checking.running import check_backend

__all__ = ["Finding", "Report", "check_backend"]
