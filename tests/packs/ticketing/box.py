"""Box offices to test against: the adapters service alone, or the whole shop."""

from contextlib import asynccontextmanager
from datetime import timedelta

import shophand_adapters.service
from shophand.backend.client import BackendClient
from shophand.backend.contract import Caller
from shophand.clock import new_id, now
from shophand.errors import Refusal
from shophand.identity import Actor
from shophand.money import Money
from shophand_adapters.backends import routes
from shophand_packs.ticketing.backend.house import House
from shophand_packs.ticketing.contract import HoldSeats, Price, Row, SeatHolding, Section
from tests.support.servers import runtime_for

SHOPS = {"demo": {"packs": ["ticketing"]}}


def house(*plans, cap=4, id="gig"):
    rows = [Row(label=chr(ord("A") + n), plan=plan) for n, plan in enumerate(plans)]
    floor = Section(id="floor", name="Floor", price=Price(face=Money.of(20, "USD")), rows=rows)
    starts = now() + timedelta(days=1)
    return House(id=id, title="Gig", venue="Hall", starts=starts, cap=cap, sections=[floor])


def caller(person, key=None, **claims):
    return Caller(shop="demo", actor=Actor(id=person, **claims), idempotency_key=key or new_id())


def wish(quantity=None, seats=()):
    return HoldSeats(show="gig", section="floor", quantity=quantity, seats=list(seats))


async def outcome(call):
    """The result, or the code of the refusal."""
    try:
        return await call
    except Refusal as refusal:
        return refusal.code


@asynccontextmanager
async def adapters(settings):
    """Gives `hold(caller, wish, conversation)`, which goes over the bus."""
    settings = settings.changed(shops=SHOPS)
    async with runtime_for(settings, f"test-{new_id()[:4]}") as runtime:
        await shophand_adapters.service.start(runtime)
        client = BackendClient(runtime.bus, routes(settings))
        await runtime.start()
        yield lambda who, wanted, conversation=None: outcome(
            client.call(SeatHolding.hold, who, wanted, conversation=conversation or new_id(), timeout=100)
        )
