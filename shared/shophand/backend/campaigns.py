"""Marketing campaigns and what they brought in."""

from datetime import date
from typing import Literal

from pydantic import Field

from shophand.backend.contract import Caller, Capability, operation
from shophand.events.base import Payload
from shophand.money import Money

CampaignStatus = Literal["active", "paused", "ended"]


class Campaign(Payload):
    """Figures cover its whole life. Null is "not known", never zero."""

    id: str
    name: str
    channel: str
    status: CampaignStatus
    starts: date | None = None
    ends: date | None = None
    budget: Money | None = None
    spent: Money | None = None
    orders: int | None = None
    revenue: Money | None = None
    """Of the orders that are credited to it."""


class CampaignQuery(Payload):
    id: str | None = None
    status: CampaignStatus | None = None
    limit: int = Field(default=30, ge=1, le=100)


class CampaignList(Payload):
    campaigns: list[Campaign]
    currency: str
    """Of budgets."""
    total: int


class Campaigns(Capability, name="campaigns"):
    @operation()
    async def find(self, caller: Caller, query: CampaignQuery) -> CampaignList:
        """Campaigns with their results, active ones first. A seller's staff get that seller's own."""
        raise NotImplementedError
