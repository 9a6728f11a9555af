"""Price, stock, listing, promotion and campaign changes."""

from collections.abc import Sequence
from typing import TypeVar

from shophand.backend.changes import Line
from shophand.backend.staff_changes import (
    CampaignChanges,
    EditListings,
    ListingChanges,
    MoveStock,
    PriceChanges,
    PromotionChanges,
    SetCampaign,
    SetPrices,
    SetPromotion,
    StockChanges,
)
from shophand.changes import limits
from shophand.changes.kind import Kind
from shophand.errors import Refusal

Itemised = TypeVar("Itemised", SetPrices, MoveStock, EditListings)


def _only(request: Itemised, lines: Sequence[Line]) -> Itemised:
    wanted = {name for line in lines for name in (line.target, line.key)}
    return request.model_copy(update={"items": [item for item in request.items if item.key in wanted]})


def _former_prices(request: SetPrices, lines: Sequence[Line]) -> SetPrices:
    before = {line.target: line.before for line in lines}
    items = [dict(item, price=before[item.target]) for item in _only(request, lines).items]
    return SetPrices.model_validate({"items": items})


def _opposite_moves(request: MoveStock, lines: Sequence[Line]) -> MoveStock:
    return MoveStock.model_validate({"items": [dict(i, add=-i.add) for i in _only(request, lines).items]})


def _former_listings(request: EditListings, lines: Sequence[Line]) -> EditListings:
    before = {line.key: line.before for line in lines}
    items = [dict(item, value=before[item.key]) for item in _only(request, lines).items]
    return EditListings.model_validate({"items": items})


def _end_promotion(request: SetPromotion, _: Sequence[Line]) -> SetPromotion:
    if request.terms is None:
        raise Refusal("cannot_undo", "An ended promotion cannot be brought back. Stage a new one.")
    return SetPromotion(promotion_id=request.promotion_id)


def _former_campaign(request: SetCampaign, lines: Sequence[Line]) -> SetCampaign:
    if any(line.field == "name" and line.before is None for line in lines):
        return SetCampaign(campaign_id=request.campaign_id, status="ended")
    if unset := [line.field for line in lines if line.before is None]:
        raise Refusal("cannot_undo", f"The campaign had no {unset[0]} before, and it cannot be cleared.")
    former = {line.field: line.before for line in lines}
    return SetCampaign.model_validate({"campaign_id": request.campaign_id, **former})


_SELLING_LIMITS = (limits.PRICE_FLOOR, limits.MARGIN, limits.STACKED_DISCOUNT)

PRICE = Kind(
    name="price",
    preview=PriceChanges.preview,
    apply=PriceChanges.apply,
    permission="prices",
    limits=(limits.PRICE_MOVE, *_SELLING_LIMITS),
    undo=_former_prices,
    narrow=_only,
    reads_back=True,
    safe_to_retry=True,
)
STOCK = Kind(
    name="stock",
    preview=StockChanges.preview,
    apply=StockChanges.apply,
    permission="stock",
    limits=(limits.RESTOCK,),
    undo=_opposite_moves,
    narrow=_only,
    reads_back=True,
    safe_to_retry=True,
)
LISTING = Kind(
    name="listing",
    preview=ListingChanges.preview,
    apply=ListingChanges.apply,
    permission="listings",
    undo=_former_listings,
    narrow=_only,
    reads_back=True,
    safe_to_retry=True,
)
PROMOTION = Kind(
    name="promotion",
    preview=PromotionChanges.preview,
    apply=PromotionChanges.apply,
    permission="promotions",
    limits=_SELLING_LIMITS,
    also_locks=("price",),
    undo=_end_promotion,
)
CAMPAIGN = Kind(
    name="campaign",
    preview=CampaignChanges.preview,
    apply=CampaignChanges.apply,
    permission="campaigns",
    limits=(limits.CAMPAIGN_BUDGET,),
    undo=_former_campaign,
    reads_back=True,
    safe_to_retry=True,
)
