"""The worst possible model, and a run of it against the real services. See docs/proofs.md."""

from shophand_evals.hostile.driver import Hostile
from shophand_evals.hostile.siege import Report, besiege, hostile_settings

__all__ = ["Hostile", "Report", "besiege", "hostile_settings"]
