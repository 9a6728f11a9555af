"""A small marketplace behind the real agent, approval service and built-in shop."""

from contextlib import asynccontextmanager
from datetime import timedelta

from pydantic import SecretStr

import shophand_approval.service
from shophand.backend.address import Address
from shophand.backend.contract import Caller
from shophand.changes.client import ApprovalClient
from shophand.changes.decisions import Decision, sign
from shophand.changes.ledger import Ledger
from shophand.clock import new_id, now
from shophand.identity import Actor
from shophand_adapters.builtin.order import Order, OrderLine
from shophand_adapters.builtin.orders import write_orders
from shophand_adapters.builtin.shelf import open_shelf
from shophand_evals.standin import Call, Reply
from tests.adapters.shop import listing, usd, variant
from tests.support.agent import BOSS, open_shop
from tests.support.waiting import eventually

KEY = "the key with which these tests sign decisions"
HOME = Address(line1="1 Alder Street", city="Denver", country="US")


def staff(*permissions, **more):
    return Actor(id=new_id(), role="staff", permissions=permissions, **more)


OAK = staff("*", seller="oak")


def caller(actor=BOSS, key=None):
    return Caller(shop="demo", actor=actor, idempotency_key=key)


def goods():
    def one(name, title, price, cost, stock, **fields):
        return listing(
            name, title=title, variants=[variant(price, id=name, cost=usd(cost), stock=stock)], **fields
        )

    sizes = [
        variant(20, id=f"gloves-{s}", sku=f"G-{s}", options={"Size": s}, stock=n)
        for s, n in (("M", 2), ("L", 40))
    ]
    return [
        one("tent", "Dome tent", 100, 40, 10, category="Camping > Tents", brand="Fell.gate"),
        one("tarp", "Tarp", 50, 45, 30, category="Camping > Tents", description="Goes over a dome tent."),
        one("pegs", "Tent pegs", 10, 2, 100, category="Camping > Accessories"),
        one("knife", "Pocket knife", 40, 20, 1, category="Tools", seller="oak"),
        one("oven", "Pizza oven", 300, 100, 0, category="Garden > Patio", status="draft"),
        listing("gloves", title="Gloves", category="Garden > Accessories", variants=sizes),
    ]


def day(ago):
    return now().date() - timedelta(days=ago)


def order(ago, *items, **fields):
    """Each item is a variant's id, with a quantity if it is not one."""
    known = {v.id: (it, v) for it in goods() for v in it.variants}
    pairs = [(item, 1) if isinstance(item, str) else item for item in items]
    lines = [OrderLine.of(*known[name], quantity, known[name][1].price) for name, quantity in pairs]
    plain = {"id": new_id(), "number": "#1", "customer_id": "ann", "status": "delivered", "address": HOME}
    return Order(placed_at=now() - timedelta(days=ago), day=day(ago), lines=lines, **plain | fields)


async def sell(store, *orders):
    await write_orders(store, "demo", lambda book: book.add(orders))


class Office:
    def __init__(self, shop):
        self.shop, self.store = shop, shop.store
        self.approval = ApprovalClient(shop.bus, shop.runtime.settings.approval)
        self.ledger = Ledger(shop.store, shop.runtime.settings.approval)

    async def use(self, tool, by=BOSS, /, **arguments):
        """The model calls one tool in this person's conversation. Returns the data that it gets back."""
        script = Reply(Call(tool, arguments)), "Done."
        self.cards = (await self.shop.ask("Go on.", *script, actor=by, conversation=by.id)).cards
        return self.shop.result(tool).data

    async def find(self, query="", by=BOSS, **filters):
        return [(await self.use("find_listings", by, query=query, **filters))["set"]]

    async def stage(self, tool, by=BOSS, **arguments):
        told = await self.use(tool, by, **arguments)
        assert "refused" not in told, told
        return await self.ledger.record("demo", self.cards[0]["change"])

    async def reprice(self, query, by=BOSS, **rule):
        return await self.stage(
            "stage_price_change", by, rules=[{"items": await self.find(query, by), **rule}]
        )

    async def promote(self, query, percent, **terms):
        terms = {"name": "Sale", "ends": str(day(-7))} | terms
        return await self.stage("stage_promotion", items=await self.find(query), percent_off=percent, **terms)

    def approve(self, change, by=None):
        about = {"shop": "demo", "change": change.id, "digest": change.digest}
        decision = Decision(verdict="approve", by=by or staff("*"), apply=True, **about)
        return self.approval.ask(sign(decision, "ui", SecretStr(KEY)))

    async def carry_out(self, change):
        await self.approve(change)
        return await self.settled(change)

    async def settled(self, change):
        async def ended():
            found = await self.ledger.record("demo", change.id)
            return found.status not in ("pending", "approved", "applying") and found

        return await eventually(ended, 30)

    async def listing(self, name):
        return (await (await open_shelf(self.store, "demo")).get([name]))[name]

    async def alter(self, name, **fields):
        """As the shop's own systems would, behind our back."""

        def change(stored):
            stored.variants[0] = stored.variants[0].model_copy(update=fields)

        await (await open_shelf(self.store, "demo")).edit(name, change)


@asynccontextmanager
async def open_office(settings, model, listings):
    settings = settings.changed(approval={"keys": {"ui": KEY}})
    async with open_shop(
        settings, model, listings=listings, services=[shophand_approval.service.start]
    ) as shop:
        yield Office(shop)
