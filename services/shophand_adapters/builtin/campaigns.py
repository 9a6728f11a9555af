"""Stored campaigns."""

from datetime import date
from typing import Any

from pydantic import BaseModel

from shophand.backend.campaigns import CampaignStatus
from shophand.money import Money
from shophand.store import Document, Filter, Table, index
from shophand_adapters.builtin.orders import book_name
from shophand_adapters.builtin.shelf import Shelf

CAMPAIGNS = Table("shop_campaigns", [index("shop", "book", "id")])


class StoredCampaign(BaseModel):
    id: str
    name: str
    channel: str
    status: CampaignStatus = "active"
    starts: date | None = None
    ends: date | None = None
    budget: Money | None = None
    spent: Money | None = None
    """The built-in shop buys no advertising, so only the demo's campaigns have it."""
    seller: str | None = None


async def read_campaigns(shelf: Shelf, where: Filter, **options: Any) -> list[StoredCampaign]:
    stored = shelf.store.of(CAMPAIGNS, shelf.shop)
    found = await stored.find({**where, "book": book_name(demo=shelf.demo)}, **options)
    return [StoredCampaign.model_validate(document) for document in found]


async def save_campaign(shelf: Shelf, campaign: StoredCampaign) -> None:
    book = book_name(demo=shelf.demo)
    fields: Document = campaign.model_dump(mode="json") | {"book": book}
    key = {"_id": f"{shelf.shop}/{book}/{campaign.id}"}
    await shelf.store.of(CAMPAIGNS, shelf.shop).update_one(key, {"$set": fields}, upsert=True)
