"""Stored promotions, and what they make of a price.

Automatic promotions stack, each on what the one before left. A cart holds one coupon, which comes last.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from cachetools import LRUCache

from shophand.backend.staff_changes import PromotionTerms
from shophand.clock import new_id, now
from shophand.money import Money
from shophand.store import Document, Filter, Table, index
from shophand_adapters.builtin.orders import book_name
from shophand_adapters.builtin.products import Sale
from shophand_adapters.builtin.shelf import Shelf

PROMOTIONS = Table("shop_promotions", [index("shop", "book", "ends")])
COUPON_USES = Table("shop_coupon_uses")
"""How many carts have taken each coupon."""
MAX_UNFINISHED = 100
FOREVER = datetime.max.replace(tzinfo=UTC)

# Every search reads the running promotions. Their items never change, so those are read once.
_items: LRUCache[str, dict[str, str]] = LRUCache(2000)


@dataclass(frozen=True)
class Deal:
    id: str
    name: str
    percent_off: Decimal
    starts: datetime
    ends: datetime
    code: str | None
    """In upper case."""
    seller: str | None
    items: dict[str, str]
    """The product's id, by variant."""
    max_uses: int
    """Of its code."""

    @classmethod
    def of(cls, promotion_id: str, terms: PromotionTerms, seller: str | None) -> "Deal":
        items = {item.variant_id: item.product_id for item in terms.items}
        code = terms.code and terms.code.upper()
        return cls(
            promotion_id,
            terms.name,
            terms.percent_off,
            terms.starts,
            terms.ends,
            code,
            seller,
            items,
            terms.max_uses,
        )

    def cut(self, price: Money) -> Money:
        """Never down to nothing."""
        return max(price * (1 - self.percent_off / 100), min(price, Money.from_minor(1, price.currency)))


def lowest_price(
    price: Money, sale: Sale | None, variant_id: str, deals: Iterable[Deal], start: datetime, end: datetime
) -> Money:
    """The least that a variant sells for at any moment from `start` to `end`."""
    bearing = [deal for deal in deals if variant_id in deal.items and deal.starts < end and start < deal.ends]
    bearing.sort(key=lambda deal: deal.id)
    lowest = price
    falls = [deal.starts for deal in bearing] + ([sale.starts or start] if sale else [])
    for moment in {max(fall, start) for fall in falls if fall < end}:
        running = [deal for deal in bearing if deal.starts <= moment < deal.ends]
        paid = automatic_price(sale.applied_to(price, moment) if sale else price, variant_id, running)
        lowest = min([lowest, paid, *(deal.cut(paid) for deal in running if deal.code)])
    return lowest


def automatic_price(price: Money, variant_id: str, running: Sequence[Deal]) -> Money:
    """Rounding depends on the order of the deals, which is that of their ids."""
    for deal in running:
        if deal.code is None and variant_id in deal.items:
            price = deal.cut(price)
    return price


def promotion_key(shelf: Shelf, promotion_id: str) -> str:
    return f"{shelf.shop}/{book_name(demo=shelf.demo)}/{promotion_id}"


def promotion_document(shelf: Shelf, deal: Deal) -> Document:
    return vars(deal) | {
        "_id": promotion_key(shelf, deal.id),
        "book": book_name(demo=shelf.demo),
        "edition": new_id(),
        "percent_off": str(deal.percent_off),
        "items": list(deal.items.items()),
    }


async def uses_left(shelf: Shelf, deal: Deal) -> int:
    count = await shelf.store.of(COUPON_USES, shelf.shop).find_one({"_id": promotion_key(shelf, deal.id)})
    return deal.max_uses - int(count["used"] if count else 0)


async def take_use(shelf: Shelf, deal: Deal) -> bool:
    """Call it in a transaction. Returns false, counting nothing, if the coupon is used up."""
    if await uses_left(shelf, deal) <= 0:
        return False
    key = {"_id": promotion_key(shelf, deal.id)}
    return await shelf.store.of(COUPON_USES, shelf.shop).update_one(key, {"$inc": {"used": 1}}, upsert=True)


async def unfinished_deals(shelf: Shelf) -> list[Deal]:
    return await _read(shelf, {})


async def running_deals(shelf: Shelf) -> list[Deal]:
    return await _read(shelf, {"starts": {"$lte": now()}})


async def _read(shelf: Shelf, where: Filter) -> list[Deal]:
    stored = shelf.store.of(PROMOTIONS, shelf.shop)
    where = {**where, "book": book_name(demo=shelf.demo), "ends": {"$gt": now()}}
    found = await stored.find(where, projection={"items": False})
    items = {head["edition"]: _items.get(head["edition"], {}) for head in found}
    if unread := [head["_id"] for head in found if not items[head["edition"]]]:
        for whole in await stored.find({"_id": {"$in": unread}}, projection=["edition", "items"]):
            items[whole["edition"]] = _items[whole["edition"]] = dict(whole["items"])
    return [
        Deal(
            percent_off=Decimal(head["percent_off"]),
            items=items[head["edition"]],
            **{name: head[name] for name in ("id", "name", "starts", "ends", "code", "seller", "max_uses")},
        )
        for head in sorted(found, key=lambda head: str(head["id"]))
    ]
