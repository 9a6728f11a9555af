"""What staff read."""

from datetime import timedelta
from typing import Any

from pydantic import BaseModel

from shophand.backend.analytics import Analytics, OrderAlerts, Period, SalesQuery
from shophand.backend.campaigns import CampaignQuery, Campaigns
from shophand.backend.contract import Method, Nothing, operation_of
from shophand.backend.listings import Inventory, Limit, ListingId, ListingQuery, Listings, Pricing, Selection
from shophand.backend.promotions import Promotions
from shophand.clock import now
from shophand_adapters.checking.check import Check, check, expect
from shophand_adapters.checking.probe import NONSENSE, STAFF, UNKNOWN_ID, Probe, new_shopper


def _last_week(metric: str) -> SalesQuery:
    today = now().date()
    return SalesQuery(metrics=[metric], period=Period(first=today - timedelta(days=6), last=today))


async def _selects_what_is_asked(probe: Probe, method: Method[Selection, Any]) -> None:
    product, variant = (await probe.on_sale())[0]
    wanted = Selection(variants=[(product.id, variant.id), (UNKNOWN_ID, UNKNOWN_ID)])
    keys = [row.key for row in (await probe.call(method, wanted, STAFF)).rows]
    expect(keys == wanted.variants[:1], f"Asked for {wanted.variants}, it returned {keys}.")


@check(Listings)
async def listings_use_the_ids_of_the_catalog(probe: Probe) -> None:
    """Take the ids that the catalog gives, and leave unknown ones out."""
    await _selects_what_is_asked(probe, Listings.variants)
    product, variant = (await probe.on_sale())[0]
    detail = await probe.call(Listings.get, ListingId(id=product.id), STAFF)
    expect(
        variant.id in {row.variant_id for row in detail.variants}, f"Listing {product.id} lacks {variant.id}."
    )


@check(Listings)
async def a_listing_search_keeps_its_limit_and_its_filters(probe: Probe) -> None:
    """Return at most `limit` rows with the `keys` of every match, and refuse an unknown category."""
    found = await probe.call(Listings.find, ListingQuery(limit=1), STAFF)
    expect(len(found.rows) == 1, f"With limit 1 it returned {len(found.rows)} rows.")
    expect(found.keys is None or found.rows[0].key in found.keys, "A row is missing from keys.")
    unknown, codes = ListingQuery(category=NONSENSE), ("unknown_filter", "unsupported_filter")
    await probe.must_refuse(Listings.find, unknown, STAFF, "for a category that does not exist", *codes)


@check(Inventory)
async def stock_levels_are_those_asked_for(probe: Probe) -> None:
    """Take the ids that the catalog gives, leave unknown ones out, and keep to `limit`."""
    await _selects_what_is_asked(probe, Inventory.levels)
    low = await probe.call(Inventory.low, Limit(limit=1), STAFF)
    expect(len(low.rows) <= min(1, low.total), f"With limit 1 it returned {len(low.rows)} of {low.total}.")


@check(Pricing)
async def price_facts_are_those_asked_for(probe: Probe) -> None:
    """Take the ids that the catalog gives, and leave unknown ones out."""
    await _selects_what_is_asked(probe, Pricing.context)


@check(Analytics)
async def an_unknown_metric_is_refused(probe: Probe) -> None:
    """Refuse with `unknown_metric`, listing real ones. Never answer with zero or with other figures."""
    await probe.must_refuse(
        Analytics.sales, _last_week(NONSENSE), STAFF, "a made-up metric", "unknown_metric"
    )


@check(Analytics)
async def a_report_has_the_metric_asked_for(probe: Probe) -> None:
    """Put each metric in `total.figures`, with null for "not known"."""
    codes = ("no_data", "unknown_metric")
    report = await probe.unless_refused(Analytics.sales, _last_week("orders"), STAFF, codes=codes)
    expect(
        report is None or "orders" in report.total.figures, "Asked for orders, the total has no such figure."
    )


@check(OrderAlerts)
async def alerts_are_counted(probe: Probe) -> None:
    """Count every alert of a kind in `counts`, also those past the limit."""
    found = await probe.call(OrderAlerts.open, Limit(limit=1), STAFF)
    for alert in found.alerts:
        expect(found.counts.get(alert.kind), f"A {alert.kind} alert is listed and not counted.")


@check(Campaigns)
async def campaigns_are_filtered_by_status(probe: Probe) -> None:
    """Apply `status`."""
    for campaign in (await probe.call(Campaigns.find, CampaignQuery(status="paused"), STAFF)).campaigns:
        expect(
            campaign.status == "paused", f"Asked for paused campaigns, it gave one that is {campaign.status}."
        )


def _staff_only(method: Method[Any, Any], request: BaseModel) -> Check:
    async def run(probe: Probe) -> None:
        await probe.must_refuse(method, request, new_shopper(), "a shopper")

    operation = operation_of(method)
    fix = "Refuse with `forbidden` unless the actor is staff with the permission. The agent checks it too."
    return Check(operation.capability, f"a shopper cannot call {operation.name}", fix, run, advisory=True)


LISTINGS = _staff_only(Listings.find, ListingQuery(limit=1))
INVENTORY = _staff_only(Inventory.low, Limit(limit=1))
PRICING = _staff_only(Pricing.context, Selection())
ANALYTICS = _staff_only(Analytics.sales, _last_week("orders"))
ALERTS = _staff_only(OrderAlerts.open, Limit(limit=1))
CAMPAIGNS = _staff_only(Campaigns.find, CampaignQuery())
PROMOTIONS = _staff_only(Promotions.planned, Nothing())
