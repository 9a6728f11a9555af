"""The approval service and an adapter on one bus, and the people who use them."""

from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from pydantic import SecretStr

from shophand.changes.client import ApprovalClient
from shophand.changes.decisions import Decision, sign
from shophand.changes.ledger import Ledger
from shophand.clock import new_id, now
from shophand.errors import Refusal
from shophand.events.audit import AUDIT
from shophand.events.changes import PENDING, RESOLVED, ApplyRequested, StageRequested, UndoRequested
from shophand.events.conversation import TURNS
from shophand.identity import Actor
from shophand_approval import service
from shophand_approval.sweeping import Sweeper
from tests.approval.shop import Shop, routes_of, usd
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

KEY = "the key with which these tests sign decisions"


def staff(name, *permissions, **more):
    return Actor(id=name, role="staff", permissions=permissions or ("*",), **more)


ANN, BOB, CAT = staff("ann"), staff("bob"), staff("cat")
SAM = Actor(id="sam")


def prices(**by_variant):
    items = [
        {"product_id": "p", "variant_id": variant, "price": {"amount": str(price), "currency": "USD"}}
        for variant, price in by_variant.items()
    ]
    return "price", {"items": items}


def restock(**by_variant):
    return "stock", {"items": [{"product_id": "p", "variant_id": v, "add": n} for v, n in by_variant.items()]}


def promotion(percent, *variants, starts="2030-01-01T00:00Z", ends="2030-01-08T00:00Z"):
    items = [{"product_id": "p", "variant_id": variant} for variant in variants]
    terms = {"name": "Sale", "percent_off": percent, "starts": starts, "ends": ends, "items": items}
    return "promotion", {"terms": terms}


def campaign(name, budget):
    return "campaign", {"campaign_id": name, "name": name, "budget": usd(budget).model_dump(mode="json")}


def refund(order, amount):
    return "refund", {"order": order, "amount": usd(amount).model_dump(mode="json")}


def with_approval(settings, **approval):
    return settings.changed(shops={"demo": {}, "other": {}}, approval={"keys": {"ui": KEY}} | approval)


class People:
    """What people and agents can send, on any bus."""

    def __init__(self, runtime):
        self.runtime, self.bus = runtime, runtime.bus
        self.shop = Shop(runtime.store)
        self.ask = ApprovalClient(runtime.bus, runtime.settings.approval).ask
        self.ledger = Ledger(runtime.store, runtime.settings.approval)
        self.ahead = timedelta()

    def now(self):
        return now() + self.ahead

    async def stage(self, what, by=ANN, shop="demo", call=None, **more):
        kind, request = what
        origin = {"shop": shop, "actor": by, "conversation": "talk", "call": call or new_id()}
        return await self.ask(StageRequested(kind=kind, request=request, **origin, **more))

    def decision(self, change, verdict="approve", by=BOB, key=KEY, **more):
        about = {"shop": change.shop, "change": change.id, "digest": change.digest, "at": self.now()}
        return sign(Decision(verdict=verdict, by=by, **about | more), "ui", SecretStr(key))

    async def decide(self, change, verdict="approve", **more):
        return await self.ask(self.decision(change, verdict, **more))

    async def apply(self, change, by=ANN, shop=None):
        return await self.ask(ApplyRequested(shop=shop or change.shop, actor=by, change=change.id))

    async def undo(self, change, by=ANN):
        return await self.ask(UndoRequested(shop=change.shop, actor=by, call=new_id(), undoes=change.id))

    async def read(self, change):
        return await self.ledger.record(change.shop, change.id)

    async def outcome(self, change, seconds=30):
        async def settled():
            found = await self.read(change)
            return found.status not in ("approved", "scheduled", "applying") and found

        return await eventually(settled, seconds)

    async def carry_out(self, change, by=BOB):
        await self.decide(change, by=by, apply=True)
        return await self.outcome(change)

    async def do(self, what, **more):
        return await self.carry_out(await self.stage(what, **more))


class Office(People):
    """Time passes, and the sweep runs, only when the test says."""

    async def wire(self):
        self.events, self.reports, self.audit = [], [], []
        for topic in (PENDING, RESOLVED):
            self.bus.listen(topic, self.events.append)
        self.bus.listen(TURNS, self.reports.append)
        self.bus.listen(AUDIT, lambda event: self.audit.extend(event.entries))
        await self.shop.serve(self.runtime)
        self.desk = await service.start(self.runtime, routes_of(self.runtime.settings), clock=self.now)

    async def later(self, **span):
        self.ahead += timedelta(**span)
        await Sweeper(self.desk).sweep()

    def reconfigure(self, **approval):
        """As after a restart with other settings."""
        self.desk.settings = self.runtime.settings.changed(approval=approval).approval


@asynccontextmanager
async def open_office(settings, also=None, **approval):
    async with runtime_for(with_approval(settings, **{"sweep_every": 60} | approval)) as runtime:
        office = Office(runtime)
        await office.wire()
        if also:
            office.also = await also(runtime)
        await runtime.start()
        for name in "abc":
            await office.shop.put(f"variant:{name}", price="100", stock=10, cost="40")
            await office.shop.put(f"order:{name}", status="paid", customer=SAM.person)
        await office.shop.put("product:p", title="Tent")
        yield office


async def refusal(code, asking):
    """The message with which it is refused."""
    with pytest.raises(Refusal) as refused:
        await asking
    assert refused.value.code == code, refused.value.message
    return refused.value.message
