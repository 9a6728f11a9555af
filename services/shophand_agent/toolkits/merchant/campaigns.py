"""Campaign results and campaign changes."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from shophand.backend.campaigns import Campaign, CampaignQuery, Campaigns, CampaignStatus
from shophand.backend.permissions import require
from shophand.changes.kinds.staff import CAMPAIGN as CAMPAIGN_CHANGE
from shophand.errors import Refusal
from shophand.fencing import visible
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.catalog import Word
from shophand_agent.toolkits.changes import STAGING
from shophand_agent.toolkits.merchant.listings import STATUS
from shophand_agent.toolkits.merchant.pricing import Number, money
from shophand_agent.toolkits.merchant.promotions import NAME, Day
from shophand_agent.toolkits.merchant.staging import Staged, stage_fields
from shophand_agent.toolkits.merchant.tables import Report
from shophand_agent.toolkits.merchant.writing import METRICS, percent_of, tenths, today
from shophand_agent.tools import STAFF, Args, Loaded, tool
from shophand_agent.words import Line

CAMPAIGN = Kind("ca", "campaign")
CampaignRef = Annotated[Ref, RefTo(CAMPAIGN)]
CAMPAIGNS = Line("Campaigns", "Кампании")
_READING = Line("Reading campaign results", "Смотрю результаты кампаний")
_STATUSES = {
    "active": Line("active", "идёт"),
    "paused": Line("paused", "на паузе"),
    "ended": Line("ended", "завершена"),
}
_COLUMNS = {
    "name": NAME,
    "status": STATUS,
    "budget": Line("Budget", "Бюджет"),
    "spent": Line("Spent", "Потрачено"),
    "orders": METRICS["orders"].label,
    "revenue": METRICS["revenue"].label,
    "revenue_per_spent": Line("Return on spend", "Отдача"),
}


class Which(Args):
    status: CampaignStatus | None = None


class OneCampaign(Args):
    campaign: CampaignRef


class Change(Staged):
    campaign: CampaignRef | None = None
    """Leave out for a new one, which needs a name and a channel"""
    name: Word | None = None
    channel: Word | None = None
    budget: Annotated[Number, Field(gt=0)] | None = None
    """For the whole campaign"""
    budget_percent: Annotated[Number, Field(gt=-100, le=1000)] | None = None
    """Or move the budget: 20 raises it by 20%"""
    status: CampaignStatus | None = None
    starts: Day | None = None
    ends: Day | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.campaign is None and not (self.name and self.channel):
            raise ValueError("a new campaign needs a name and a channel")
        if self.budget_percent is not None and (self.budget is not None or self.campaign is None):
            raise ValueError("budget_percent goes with a campaign, and without budget")
        return self


def results(campaign: Campaign, day: date) -> dict[str, Any]:
    spent, revenue, starts, ends = campaign.spent, campaign.revenue, campaign.starts, campaign.ends
    elapsed = None
    if starts and ends and starts <= day <= ends:
        elapsed = tenths(Decimal((day - starts).days * 100) / ((ends - starts).days + 1))
    returned = percent_of(revenue, spent)
    return {
        "ref": CAMPAIGN(campaign.id),
        **{name: value for name, value in campaign if name != "id"},
        "status": _STATUSES[campaign.status],
        "budget_used_percent": percent_of(spent, campaign.budget),
        "time_used_percent": elapsed,
        "revenue_per_spent": None if returned is None else round(returned / 100, 2),
        "spent_per_order": spent * (1 / Decimal(campaign.orders)) if spent and campaign.orders else None,
    }


async def campaigns_report(turn: ToolContext, query: CampaignQuery) -> Report:
    require(turn.actor, "campaigns")
    found = await turn.call(Campaigns.find, query)
    if query.id and not found.campaigns:
        raise Refusal("not_found", "There is no such campaign.")
    return Report(CAMPAIGNS, _COLUMNS, [results(it, today(turn)) for it in found.campaigns], found.total)


@tool(roles=STAFF, needs=("campaigns",), permission="campaigns", progress=_READING)
async def list_campaigns(turn: ToolContext, args: Which) -> Result:
    """Campaigns with their budget, spend and lifetime results."""
    return (await campaigns_report(turn, CampaignQuery(status=args.status))).result()


@tool(roles=STAFF, needs=("campaigns",), permission="campaigns", progress=_READING)
async def get_campaign(turn: ToolContext, args: OneCampaign) -> Result:
    """One campaign as it stands. For its sales over time or by product, give its ref to get_sales."""
    return (await campaigns_report(turn, CampaignQuery(id=args.campaign.id))).result()


@tool(
    roles=STAFF,
    writes=True,
    needs=("campaigns", CAMPAIGN_CHANGE.capability),
    permission="campaigns",
    progress=STAGING,
)
async def stage_campaign_change(turn: ToolContext, args: Change) -> Result:
    """Stage a new campaign, or new values for some fields of one, and show it for approval."""
    fields: dict[str, Any] = {"status": args.status, "starts": args.starts, "ends": args.ends}
    fields |= {"name": args.name and visible(args.name), "channel": args.channel and visible(args.channel)}
    if args.campaign:
        fields["campaign_id"] = args.campaign.id
    if args.budget is not None or args.budget_percent is not None:
        found = await turn.call(Campaigns.find, CampaignQuery(id=fields.get("campaign_id"), limit=1))
        if args.budget is not None:
            fields["budget"] = money("budget", args.budget, found.currency)
        elif found.campaigns and (budget := found.campaigns[0].budget):
            fields["budget"] = budget * (1 + (args.budget_percent or 0) / Decimal(100))
        else:
            raise Refusal("bad_arguments", "budget_percent: there is no budget to move. Give an amount.")
    return await stage_fields(turn, CAMPAIGN_CHANGE, args, **fields)


async def from_campaign_page(turn: ToolContext) -> list[Loaded]:
    if turn.page.kind == "campaign" and turn.page.id:
        return [Loaded(get_campaign.name, {"campaign": CAMPAIGN(turn.page.id)}, only_if_new=True)]
    return []
