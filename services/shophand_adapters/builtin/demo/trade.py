"""Invents the demo shop's orders. A day always gets the same ones, whenever it is asked for."""

import math
import random
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import accumulate

from shophand.backend.address import Address
from shophand_adapters.builtin.campaigns import StoredCampaign
from shophand_adapters.builtin.order import AfterSale, Fulfilment, Order, OrderLine, Payment
from shophand_adapters.builtin.products import Listing

ID_PREFIX = "trade-"

_ORDERS_A_DAY = 3.0
_WEEKDAYS = (1.05, 0.9, 0.85, 0.9, 0.95, 1.1, 1.3)
_MONTHS = (0.8, 0.7, 0.9, 1.1, 1.3, 1.35, 1.25, 1.05, 0.85, 0.8, 1.2, 1.35)
_PEAK_MONTH = {"Camping": 7, "Hiking": 6, "Garden": 4, "Home": 12, "Clothing": 11}
_RETURN_RATES = {"Clothing": 0.16}
_CHANNELS = {"search": 34, "direct": 28, "email": 16, "social": 14, "referral": 8}
_CAMPAIGN_LIFT = 1.4
_PLACES = (
    ("Portland", "OR", "97205", "US"),
    ("Denver", "CO", "80206", "US"),
    ("Asheville", "NC", "28801", "US"),
    ("Madison", "WI", "53703", "US"),
    ("Burlington", "VT", "05401", "US"),
    ("Sacramento", "CA", "95814", "US"),
    ("Calgary", "AB", "T2P 1J9", "CA"),
)
_FIRST_DAY = date(2020, 1, 1)
_MOST_A_DAY = 20


class Trade:
    def __init__(self, listings: Sequence[Listing], campaigns: Sequence[StoredCampaign]) -> None:
        self._listings = sorted((it for it in listings if it.offered), key=lambda it: it.handle)
        self._campaigns = campaigns
        self._appeal = [list(accumulate(_appeal(it, month) for it in self._listings)) for month in range(13)]

    def orders(self, first: date, moment: datetime) -> Iterator[Order]:
        """Those placed from one day up to a moment, as they stand at that moment."""
        for offset in range((moment.date() - first).days + 1):
            day = first + timedelta(days=offset)
            running = {
                it.channel: it.id for it in self._campaigns if (it.starts or day) <= day <= (it.ends or day)
            }
            weights = [n * (_CAMPAIGN_LIFT if name in running else 1) for name, n in _CHANNELS.items()]
            expected = _ORDERS_A_DAY * _WEEKDAYS[day.weekday()] * _MONTHS[day.month - 1] * sum(weights) / 100
            count = round(random.Random(str(day)).gauss(expected, math.sqrt(expected) / 2))
            for n in range(min(max(count, 1), _MOST_A_DAY)):
                number = 100_000 + (day - _FIRST_DAY).days * _MOST_A_DAY + n
                dice = random.Random(number)
                order = self._order(dice, number, day)
                order.channel = dice.choices(list(_CHANNELS), weights)[0]
                order.campaign_id = running.get(order.channel) if dice.random() < 0.6 else None
                if order.placed_at <= moment:
                    advance(order, moment)
                    yield order

    def _order(self, dice: random.Random, number: int, day: date) -> Order:
        picks = dice.choices(
            self._listings, cum_weights=self._appeal[day.month], k=dice.choice((1, 1, 2, 2, 3))
        )
        lines = []
        for listing in {listing.id: listing for listing in picks}.values():
            variant = dice.choice(listing.offered)
            quantity = dice.choice((1, 1, 2, 3)) if variant.price.amount < 25 else 1
            lines.append(OrderLine.of(listing, variant, quantity, variant.price))
        customer = dice.randrange(1, 900)
        city, region, postal_code, country = _PLACES[customer % len(_PLACES)]
        street = f"{customer} Alder Street"
        order = Order(
            id=f"{ID_PREFIX}{number}",
            number=f"#{number}",
            customer_id=f"customer-{customer}",
            status="pending",
            placed_at=datetime.combine(day, time(), UTC)
            + timedelta(minutes=int(dice.triangular(0, 1439, 1100))),
            day=day,
            lines=lines,
            address=Address(line1=street, city=city, region=region, postal_code=postal_code, country=country),
        )
        order.payments = [Payment(kind="charge", amount=order.total, method="card", at=order.placed_at)]
        return order


def _department(category: str | None) -> str:
    return (category or "").partition(" >")[0]


def _appeal(listing: Listing, month: int) -> float:
    """Cheap and well reviewed things sell more, and each department has its season."""
    peak = 7 if "sun-hat" in listing.handle else _PEAK_MONTH.get(_department(listing.category), month)
    season = 1.2 + math.cos((month - peak) * math.pi / 6)
    return season * (1 + len(listing.reviews)) / math.sqrt(max(listing.offered[0].price.amount, Decimal(1)))


def advance(order: Order, moment: datetime) -> None:
    """Move an unfinished order through as much of its life as has passed."""
    dice = random.Random(order.id)
    fate, paid = dice.random(), order.payments[0].amount
    shipped = order.placed_at + timedelta(days=dice.uniform(4, 7) if fate > 0.88 else dice.uniform(0.3, 1.6))
    delivered = shipped + timedelta(days=dice.uniform(6, 8) if 0.8 < fate < 0.88 else dice.uniform(2, 4))
    if fate < 0.03:
        order.status, order.cancel_reason = "cancelled", "ordered by mistake"
        order.payments.append(Payment(kind="refund", amount=paid, method="card", at=order.placed_at))
        return
    if shipped > moment:
        return
    order.status = "shipped" if delivered > moment else "delivered"
    parcel = Fulfilment(
        variant_ids=[line.variant_id for line in order.lines],
        tracking=[str(dice.randrange(10**11, 10**12))],
        shipped_at=shipped,
        expected=(shipped + timedelta(days=4)).date(),
        delivered_at=delivered if delivered <= moment else None,
    )
    order.fulfilments = [parcel]
    line, asked, refunded = order.lines[0], delivered + timedelta(days=2), delivered + timedelta(days=8)
    if dice.random() > _RETURN_RATES.get(_department(line.category), 0.03) or asked > moment:
        return
    if refunded > moment:
        order.status = "return_requested"
        units = [line.variant_id] * line.quantity
        order.after_sale = AfterSale(
            kind="return", variant_ids=units, method="card", amount=-line.total, at=asked
        )
    else:
        order.status, order.after_sale, line.refunded = "returned", None, line.total
        order.payments.append(Payment(kind="refund", amount=line.total, method="card", at=refunded))
