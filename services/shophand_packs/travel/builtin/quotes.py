"""Prices, cancellation terms and quotes.

A quote is not stored: its id holds its offer, total and expiry. It grants nothing, as it can be booked only
while that total is still the price.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice

from shophand.clock import now
from shophand.errors import Refusal
from shophand.money import Money
from shophand_packs.travel.builtin.inventory import Inventory, Offer
from shophand_packs.travel.contract import Item, Status

_NEXT: dict[Status, tuple[str, str]] = {
    "offered": ("no_quote", "has no quote yet. Get one first."),
    "expired": ("quote_expired", "has a quote that expired. Get a new quote; the price now is {total}."),
    "repriced": ("quote_changed", "now costs {total}, not {quoted}. Get a new quote if that is acceptable."),
    "sold_out": ("sold_out", "is no longer available. Search again."),
}


@dataclass(frozen=True)
class Priced:
    offer: Offer
    item: Item
    free_until: datetime | None
    late_fee: Money
    """What a cancellation after `free_until` costs."""


async def price(inventory: Inventory, offers: Sequence[Offer]) -> list[Priced]:
    slots = iter(await inventory.slots((offer.service, day) for offer in offers for day in offer.days))
    priced = []
    for offer in offers:
        service, own = offer.service, list(islice(slots, len(offer.days)))
        total = Money.total((slot.rate * offer.units for slot in own), service.rate.currency)
        free_until, late_fee = None, total
        if service.free_hours is not None:
            free_until = offer.shifted(-timedelta(hours=service.free_hours), service.origin.zone)
            late_fee = own[0].rate * offer.units
        route = dict.fromkeys((service.origin.name, service.destination.name))
        is_free = not offer.is_past and all(slot.left >= offer.units for slot in own)
        item = Item(
            id=offer.id,
            kind=service.kind,
            title=service.title,
            place=" → ".join(route),
            detail=service.detail + (f" · {offer.units} rooms" if offer.nights and offer.units > 1 else ""),
            starts=offer.starts,
            ends=offer.ends,
            travellers=offer.travellers,
            total=total,
            terms=_terms(free_until, late_fee, total),
            status="offered" if is_free else "sold_out",
        )
        priced.append(Priced(offer, item, free_until, late_fee))
    return priced


def _terms(free_until: datetime | None, late_fee: Money, total: Money) -> str:
    late = "nothing is refunded" if late_fee == total else f"the first night ({late_fee}) is charged"
    if free_until and free_until > now():
        return f"Free cancellation until {free_until:%Y-%m-%d %H:%M} local time. After that, {late}."
    return "Non-refundable." if late_fee == total else f"If you cancel, {late}."


async def recheck(inventory: Inventory, item_id: str) -> Priced:
    """An offer or a quote as it stands now. Raises `Refusal`."""
    offer_id, _, quote = item_id.partition("@")
    [priced] = await price(inventory, [await inventory.offer(offer_id)])
    if quote:
        item = priced.item
        try:
            minor, expiry = map(int, quote.split("@"))
            item.quoted = Money.from_minor(minor, item.total.currency)
            item.expires_at = datetime.fromtimestamp(expiry, UTC)
        except (ValueError, ArithmeticError, OSError):
            raise Refusal("not_found", "There is no such quote. Get a new one.") from None
        item.id = item_id
        if item.status == "offered":
            lapsed = item.expires_at <= now()
            item.status = "repriced" if item.quoted != item.total else "expired" if lapsed else "quoted"
    return priced


async def new_quote(inventory: Inventory, item_id: str, lasts: timedelta) -> Item:
    offer = (await recheck(inventory, item_id.partition("@")[0])).item
    if offer.status == "sold_out":
        raise unbookable(offer)
    quote_id = f"{offer.id}@{offer.total.minor}@{int((now() + lasts).timestamp())}"
    return (await recheck(inventory, quote_id)).item


def unbookable(item: Item) -> Refusal:
    code, words = _NEXT[item.status]
    return Refusal(code, f"{item.title} {words.format(total=item.total, quoted=item.quoted)}")
