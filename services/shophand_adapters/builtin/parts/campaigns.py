"""Campaigns: their results, and setting them up."""

from datetime import date

from pydantic import ValidationError

from shophand.backend.campaigns import Campaign, CampaignList, CampaignQuery, Campaigns, CampaignStatus
from shophand.backend.changes import Approved, Facts, Line, Preview, Value, Written
from shophand.backend.contract import Caller
from shophand.backend.permissions import reaches, require
from shophand.backend.staff_changes import CampaignChanges, SetCampaign
from shophand.errors import Refusal, explain
from shophand.money import Money
from shophand.store import Store
from shophand_adapters.builtin.campaigns import CAMPAIGNS, StoredCampaign, read_campaigns, save_campaign
from shophand_adapters.builtin.office.applying import RECEIPTS, once, require_shop_currency, require_unmoved
from shophand_adapters.builtin.office.sums import SalesBook, today
from shophand_adapters.builtin.office.variants import own
from shophand_adapters.builtin.parts import Part
from shophand_adapters.builtin.shelf import Shelf, open_shelf

_FIRST: tuple[CampaignStatus, ...] = ("active", "paused", "ended")


class BuiltinCampaigns(Campaigns):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def find(self, caller: Caller, query: CampaignQuery) -> CampaignList:
        require(caller.actor, "campaigns")
        shelf, day = await open_shelf(self._store, caller.shop), today(caller)
        stored = await read_campaigns(shelf, own(caller.actor) | ({"id": query.id} if query.id else {}))
        book = SalesBook(shelf, caller.actor.seller)
        sums = await book.ever("campaign", ["orders", "revenue"]) if await book.since() else None
        found = []
        for it in stored:
            campaign = Campaign(**dict(it))
            if it.ends and it.ends < day:
                campaign.status = "ended"
            if sums is not None:
                campaign.orders = sums["orders"][it.id]
                campaign.revenue = Money.from_minor(sums["revenue"][it.id], shelf.currency)
            if query.status in (None, campaign.status):
                found.append(campaign)
        found.sort(key=lambda it: (_FIRST.index(it.status), -(it.starts or day).toordinal(), it.name))
        return CampaignList(campaigns=found[: query.limit], total=len(found), currency=shelf.currency)


class BuiltinCampaignChanges(CampaignChanges):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def preview(self, caller: Caller, request: SetCampaign) -> Preview:
        require(caller.actor, "campaigns")
        before, after = await _states(await open_shelf(self._store, caller.shop), caller, request)
        lines = [
            Line(
                target=f"campaign:{after.id}",
                field=field,
                label=(before or after).name,
                before=_value(before, field),
                after=_value(after, field),
                facts=Facts(seller=after.seller),
            )
            for field, value in request
            if field != "campaign_id" and value is not None
        ]
        title = f"{'Change' if before else 'Create'} the campaign {(before or after).name}"
        return Preview(title=title, lines=lines, idempotent=True)

    async def apply(self, caller: Caller, approved: Approved[SetCampaign]) -> Written:
        async def write(shelf: Shelf) -> Written:
            before, after = await _states(shelf, caller, approved.request)
            for line in approved.lines:
                require_unmoved(line, _value(before, line.field))
            await save_campaign(shelf, after)
            return Written()

        return await once(self._store, caller, write)


async def _states(
    shelf: Shelf, caller: Caller, request: SetCampaign
) -> tuple[StoredCampaign | None, StoredCampaign]:
    """The campaign as it is, and as the request would leave it."""
    before = next(iter(await read_campaigns(shelf, {"id": request.campaign_id})), None)
    if (before and not reaches(caller.actor, before.seller)) or not (before or request.name):
        raise Refusal("not_found", "There is no such campaign. A new one needs a name and a channel.")
    require_shop_currency(shelf, "budget", request.budget)
    fields = dict(before) if before else {"id": request.campaign_id, "seller": caller.actor.seller}
    try:
        after = StoredCampaign.model_validate(fields | request.model_dump(exclude_none=True))
    except ValidationError as error:
        raise Refusal("invalid_input", explain(error)) from None
    if after.starts and after.ends and after.ends < after.starts:
        raise Refusal("invalid_input", f"ends: it would be earlier than the start, {after.starts}")
    if request.budget and after.spent and request.budget < after.spent:
        raise Refusal("invalid_input", f"budget: {after.spent} has been spent already")
    if request.status == "active" and after.ends and after.ends < today(caller):
        raise Refusal("invalid_input", f"ends: it ended on {after.ends}. Give a later day to run it again")
    return before, after


def _value(campaign: StoredCampaign | None, field: str) -> Value:
    value: Value | date = getattr(campaign, field, None)
    return value.isoformat() if isinstance(value, date) else value


CAMPAIGN_LIST = Part(Campaigns, lambda store, _: BuiltinCampaigns(store), tables=[CAMPAIGNS])
CAMPAIGN_CHANGES = Part(CampaignChanges, lambda store, _: BuiltinCampaignChanges(store), tables=[RECEIPTS])
