"""Delivery prices and dates, from the shop's options, or the demo's while the demo catalog is loaded."""

import tomllib
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from typing import Annotated

from babel import Locale
from pydantic import AfterValidator, Field

from shophand.backend.contract import Caller
from shophand.backend.policies import Delivery, DeliveryOption, DeliveryOptions, Destination
from shophand.clock import Clock, now
from shophand.errors import Refusal
from shophand.money import Money
from shophand.settings.section import Section
from shophand.store import Store
from shophand_adapters.builtin.baskets import open_basket, quote
from shophand_adapters.builtin.demo import DEMO_DATA
from shophand_adapters.builtin.parts import Part, PerShop
from shophand_adapters.builtin.shelf import open_shelf
from shophand_adapters.calls import settings_of

FRIDAY = 4


def _country(code: str) -> str:
    if len(code) != 2 or code.upper() not in Locale("en").territories:
        raise ValueError("give a two-letter ISO 3166 code, such as US")
    return code.upper()


def _ordered(days: tuple[int, int]) -> tuple[int, int]:
    if not 0 <= days[0] <= days[1] <= 365:
        raise ValueError("give the fewest and the most working days, from 0 to 365")
    return days


Country = Annotated[str, AfterValidator(_country)]
Amount = Annotated[Decimal, Field(ge=0, lt=10**12)]


class Method(Section):
    name: str
    price: Amount
    """In the catalog's currency."""
    free_from: Amount | None = None
    """It is free for a cart of this total or more."""
    days: Annotated[tuple[int, int], AfterValidator(_ordered)] | None = None
    """The fewest and the most working days, Monday to Friday."""
    countries: tuple[Country, ...] = ()
    """The default is the shop's own country."""
    note: str | None = None


class DeliveryTerms(Section):
    country: Country | None = None
    """The shop's own."""
    methods: tuple[Method, ...] = ()


class BuiltinDelivery(Delivery):
    def __init__(self, store: Store, options: PerShop[DeliveryTerms], clock: Clock = now) -> None:
        self._store = store
        self._options = options
        self._clock = clock

    async def options(self, caller: Caller, destination: Destination) -> DeliveryOptions:
        shelf = await open_shelf(self._store, caller.shop)
        terms = self._options.of(caller.shop)
        if not terms.methods and shelf.demo:
            terms = _demo_terms()
        methods = _serving(terms, destination)
        quoted = await quote(self._store, caller, await open_basket(self._store, caller))
        total = quoted.cart.total or Money.of(0, shelf.currency)
        waiting = any(line.variant.backorders(line.quantity) for line in quoted.lines)
        today = None if waiting else self._clock().astimezone(settings_of(caller).timezone).date()
        return DeliveryOptions(options=[_option(method, total, today) for method in methods])


@cache
def _demo_terms() -> DeliveryTerms:
    return DeliveryTerms.model_validate(
        tomllib.loads((DEMO_DATA / "delivery.toml").read_text(encoding="utf-8"))
    )


def _serving(terms: DeliveryTerms, destination: Destination) -> list[Method]:
    if not terms.methods:
        raise Refusal(
            "not_published", "This shop has published no delivery options here. Say so; do not guess."
        )
    try:
        country = _country(destination.country) if destination.country else terms.country
    except ValueError as error:
        raise Refusal("invalid_input", f"country: {error}") from None
    if methods := [method for method in terms.methods if country in (method.countries or (terms.country,))]:
        return methods
    served = {
        code or "its own country" for method in terms.methods for code in method.countries or (terms.country,)
    }
    raise Refusal("not_delivered", f"This shop lists delivery only to: {', '.join(sorted(served))}.")


def _option(method: Method, total: Money, today: date | None) -> DeliveryOption:
    """`today` is null when the parcel waits for a backordered item."""
    one = Money.of(1, total.currency)
    option = DeliveryOption(name=method.name, price=one * method.price)
    notes = [method.note]
    if method.free_from is not None:
        threshold = one * method.free_from
        notes.append(f"Free for orders of {threshold} or more.")
        if total >= threshold:
            option.price = one * 0
    if today is None:
        notes.append("An item in the cart is on backorder, so there is no date yet.")
    elif method.days:
        option.earliest, option.latest = (working_days_after(today, days) for days in method.days)
    option.note = " ".join(filter(None, notes)) or None
    return option


def working_days_after(day: date, days: int) -> date:
    while days or day.weekday() > FRIDAY:
        day += timedelta(days=1)
        if days and day.weekday() <= FRIDAY:
            days -= 1
    return day


DELIVERY = Part(Delivery, BuiltinDelivery, DeliveryTerms)
