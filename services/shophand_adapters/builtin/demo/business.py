"""The demo shop's campaigns, promotions and thirteen months of orders, brought up to today on each start."""

from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from shophand.clock import now
from shophand.money import Money
from shophand.store import Document, Store
from shophand_adapters.builtin.campaigns import CAMPAIGNS, StoredCampaign, read_campaigns, save_campaign
from shophand_adapters.builtin.demo import DemoData
from shophand_adapters.builtin.demo.trade import ID_PREFIX, Trade, advance
from shophand_adapters.builtin.orders import ORDER_TABLES, OrderWriter, open_orders, write_orders
from shophand_adapters.builtin.products import Listing
from shophand_adapters.builtin.promotions import PROMOTIONS, Deal, promotion_document
from shophand_adapters.builtin.shelf import Shelf

HISTORY = timedelta(days=396)
"""Enough to compare the last thirty days with the same ones a year before."""

_OURS: Document = {"id": {"$regex": f"^{ID_PREFIX}"}}
_UNFINISHED = ["pending", "shipped", "return_requested"]
_CAMPAIGNS = (
    # Id, name, channel, first and last day from today, budget, spent.
    ("brand-search", "Brand search ads", "search", -150, 60, 4000, 2710),
    ("newsletter", "Weekly newsletter", "email", -90, 90, 600, 295),
    ("retargeting", "Social retargeting", "social", -24, 12, 1500, 1320),
    ("gear-guides", "Gear guide partners", "referral", -230, -140, 900, 900),
    ("outdoor-video", "Outdoor video series", "social", -330, -250, 1200, 1185),
)


async def _load(shelf: Shelf) -> None:
    await shelf.store.prepare(*ORDER_TABLES, CAMPAIGNS, PROMOTIONS)
    moment, listings = now(), await shelf.find({})

    async def market(within: Store) -> list[StoredCampaign]:
        await _promote(replace(shelf, store=within), listings)
        return await _campaigns(replace(shelf, store=within), moment.date())

    trade = Trade(listings, await shelf.store.transaction(market))
    book = await open_orders(shelf.store, shelf.shop)
    latest = await book.find(_OURS, sort=[("day", -1)], limit=1)
    first = max([moment.date() - HISTORY, *(order.day for order in latest)])
    orders = list(trade.orders(first, moment))

    async def write(writer: OrderWriter) -> None:
        for order in await writer.find(_OURS | {"status": {"$in": _UNFINISHED}}):
            advance(order, moment)
            await writer.save(order)
        await writer.add(orders)

    await write_orders(shelf.store, shelf.shop, write)


async def _campaigns(shelf: Shelf, today: date) -> list[StoredCampaign]:
    stored = {campaign.id: campaign for campaign in await read_campaigns(shelf, {})}
    for id_, name, channel, starts, ends, budget, spent in _CAMPAIGNS:
        if id_ not in stored:
            stored[id_] = StoredCampaign(
                id=id_,
                name=name,
                channel=channel,
                status="active" if ends >= 0 else "ended",
                starts=today + timedelta(days=starts),
                ends=today + timedelta(days=ends),
                budget=Money.of(budget, shelf.currency),
                spent=Money.of(spent, shelf.currency),
            )
            await save_campaign(shelf, stored[id_])
    return [stored[id_] for id_, *_ in _CAMPAIGNS]


async def _promote(shelf: Shelf, listings: list[Listing]) -> None:
    starts = now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=1)
    doorstep = [it for it in listings if it.handle in ("bird-feeder", "coir-doormat")]
    shops_own = [it for it in listings if it.seller is None]
    for id_, name, percent, days, code, covered in (
        ("doorstep", "Doorstep sale", 15, 30, None, doorstep),
        ("welcome", "Welcome offer", 10, 365, "WELCOME10", shops_own),
    ):
        items = {variant.id: listing.id for listing in covered for variant in listing.offered}
        deal = Deal(
            id_, name, Decimal(percent), starts, starts + timedelta(days=days), code, None, items, 100_000
        )
        document = promotion_document(shelf, deal)
        key = {"_id": document.pop("_id")}
        await shelf.store.of(PROMOTIONS, shelf.shop).update_one(key, {"$setOnInsert": document}, upsert=True)


BUSINESS = DemoData(f"business-{now():%Y-%m-%d}", _load)
