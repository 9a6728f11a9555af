"""A small shop on real MongoDB that logs every effect, and can be made to fail at a chosen point."""

import asyncio
from decimal import Decimal

from pymongo.errors import DuplicateKeyError

from shophand.backend.changes import Approved, Facts, Line, Preview, RefusedLine, Written
from shophand.backend.contract import OPERATIONS, Caller, Capability, operation
from shophand.changes import limits
from shophand.changes.kind import Kind, all_kinds
from shophand.errors import Refusal
from shophand.events.base import Payload
from shophand.money import Money
from shophand.store import Table
from shophand_adapters import changes
from shophand_adapters.service import Adapter

THINGS = Table("test_things")
EFFECTS = Table("test_effects")


def usd(amount):
    return Money.of(str(amount), "USD")


class RefundOrder(Payload):
    order: str
    amount: Money


class Refunds(Capability, name="test_refunds"):
    @operation()
    async def preview(self, caller: Caller, request: RefundOrder) -> Preview: ...

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[RefundOrder]) -> Written: ...


REFUND = Kind(
    name="refund",
    preview=Refunds.preview,
    apply=Refunds.apply,
    shoppers=True,
    permission="refunds",
    limits=(limits.REFUNDS,),
)
# Other tests list every operation, and must not see these.
_OPERATIONS = {name: OPERATIONS.pop(name) for name in ("test_refunds.preview", "test_refunds.apply")}


def install_refunds(setitem):
    """What an entry point does for another package's kind."""
    setitem(all_kinds(), REFUND.name, REFUND)
    for name, declared in _OPERATIONS.items():
        setitem(OPERATIONS, name, declared)


CAPABILITIES = {
    "price_changes": "price",
    "stock_changes": "stock",
    "listing_changes": "listing",
    "promotion_changes": "promotion",
    "campaign_changes": "campaign",
    "test_refunds": "refund",
}


def routes_of(settings):
    return {shop: dict.fromkeys(CAPABILITIES, "builtin") for shop in settings.shops}


class Shop:
    def __init__(self, store):
        self.store = store
        self.idempotent = True
        self.batch = 100
        self.previews = 0
        self.calls = 0
        self.refuses = set()
        self.ignores_writes = False
        self.hooks = {}
        """By point, a list of async functions that each run once, in turn."""

    async def serve(self, runtime):
        backend = {name: Offer(self, kind) for name, kind in CAPABILITIES.items()}
        Adapter(runtime, "builtin", backend, routes_of(runtime.settings)).subscribe()
        await changes.start(runtime, "builtin", backend)

    async def put(self, target, shop="demo", **fields):
        await self.store.of(THINGS, shop).update_one({"target": target}, {"$set": fields}, upsert=True)

    async def get(self, target, field, shop="demo"):
        return (await self.store.of(THINGS, shop).find_one({"target": target})).get(field)

    async def effects(self, change=None):
        """The target of each line that was written, once for each time."""
        found = await self.store.across_shops(EFFECTS).find({"change": change} if change else {})
        return [target for effect in found for target in effect["targets"]]

    def at(self, point, *hooks):
        self.hooks.setdefault(point, []).extend(hooks)

    async def reach(self, point, change=None):
        if self.hooks.get(point):
            await self.hooks[point].pop(0)()


class Offer:
    """One kind's two operations."""

    def __init__(self, shop, kind):
        self.shop, self.kind = shop, kind

    async def preview(self, caller, request):
        self.shop.previews += 1
        await self.shop.reach("before_preview")
        things = self.shop.store.of(THINGS, caller.shop)
        lines, customer = await getattr(self, f"_{self.kind}")(things, request), None
        if self.kind == "refund":
            customer = (await things.find_one({"target": lines[0].target}))["customer"]
        await self.shop.reach("after_preview")
        how = {"batch": self.shop.batch, "idempotent": self.shop.idempotent}
        return Preview(title=f"A {self.kind} change", lines=lines, customer=customer, **how)

    async def apply(self, caller, approved):
        shop = self.shop
        shop.calls += 1
        await shop.reach("before_write", approved.change)
        lines = [line for line in approved.lines if line.target not in shop.refuses]

        async def write(store):
            key = {"_id": caller.idempotency_key} if shop.idempotent else {}
            effect = {"change": approved.change, "targets": [line.target for line in lines]}
            await store.of(EFFECTS, caller.shop).insert(key | effect)
            await store.of(THINGS, caller.shop).update_each(list(map(self._update, lines)), upsert=True)

        try:
            if not shop.ignores_writes:
                await shop.store.transaction(write)
        except DuplicateKeyError:
            pass
        await shop.reach("after_write", approved.change)
        refused = [line for line in approved.lines if line.target in shop.refuses]
        return Written(
            refused=[
                RefusedLine(target=x.target, field=x.field, code="locked", message="Locked.") for x in refused
            ]
        )

    def _update(self, line):
        if line.delta and self.shop.idempotent:
            return {"target": line.target}, {"$inc": {line.field: line.delta}}
        value = str(line.after.amount) if isinstance(line.after, Money) else line.after
        if line.field == "sale_price":
            return {"target": line.target}, {
                "$set": {"share": str(line.after.amount / line.facts.list_price.amount)}
            }
        return {"target": line.target}, {"$set": {line.field: value}}

    async def _read(self, things, targets):
        found = {thing["target"]: thing for thing in await things.find({"target": {"$in": targets}})}
        if found.keys() != set(targets):
            raise Refusal("not_found", "No such item.")
        return [found[target] for target in targets]

    async def _items(self, things, request):
        found = await self._read(things, [item.target for item in request.items])
        return zip(request.items, found, strict=True)

    def _line(self, thing, field, before, after, delta=None, **facts):
        known = {name: usd(thing[name]) for name in ("cost", "floor") if name in thing}
        facts = Facts(seller=thing.get("seller"), **known, **facts)
        target = thing["target"]
        return Line(
            target=target, field=field, label=target, before=before, after=after, delta=delta, facts=facts
        )

    async def _price(self, things, request):
        return [
            self._line(
                x, "price", usd(x["price"]), item.price, lowest=item.price * Decimal(x.get("share", 1))
            )
            for item, x in await self._items(things, request)
        ]

    async def _stock(self, things, request):
        return [
            self._line(x, "stock", x["stock"], x["stock"] + item.add, item.add)
            for item, x in await self._items(things, request)
        ]

    async def _listing(self, things, request):
        return [
            self._line(x, item.field, x.get(item.field), item.value)
            for item, x in await self._items(things, request)
        ]

    async def _promotion(self, things, request):
        target, terms = f"promotion:{request.promotion_id}", request.terms
        thing = await things.find_one({"target": target}) or {"target": target}
        lines = [self._line(thing, "terms", thing.get("terms"), terms and terms.name)]
        for _, x in await self._items(things, terms) if terms else ():
            paid = usd(x["price"]) * Decimal(x.get("share", 1))
            after = paid * (1 - terms.percent_off / 100)
            lines.append(self._line(x, "sale_price", paid, after, list_price=usd(x["price"])))
        return lines

    async def _campaign(self, things, request):
        target = f"campaign:{request.campaign_id}"
        thing = await things.find_one({"target": target}) or {"target": target}
        if "budget" in thing:
            thing["budget"] = usd(thing["budget"])
        fields = {name: value for name, value in request if value and name != "campaign_id"}
        return [self._line(thing, name, thing.get(name), value) for name, value in fields.items()]

    async def _refund(self, things, request):
        [order] = await self._read(things, [f"order:{request.order}"])
        if order["status"] != "paid":
            raise Refusal("not_refundable", "The order is refunded already.")
        return [self._line(order, "status", "paid", "refunded").model_copy(update={"refund": request.amount})]


async def lose_connection():
    raise ConnectionResetError


class Hold:
    """A hook that stops the shop at its point until the test lets it go."""

    def __init__(self):
        self.reached, self.go = asyncio.Event(), asyncio.Event()

    async def __call__(self):
        self.reached.set()
        await self.go.wait()
