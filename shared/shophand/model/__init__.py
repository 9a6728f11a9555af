"""The Messages API: one client for every provider, its failures, and what a call costs."""

from shophand.model.client import ModelClient, has_credentials
from shophand.model.failures import ModelFailure
from shophand.model.prices import account, cost_of, usage_of

__all__ = ["ModelClient", "ModelFailure", "account", "cost_of", "has_credentials", "usage_of"]
