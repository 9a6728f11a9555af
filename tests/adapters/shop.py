"""A small shop behind the real adapter service, with a cart backend that can be made to misbehave."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta

import pytest

from shophand.backend.cart import CartEditing, Carts, EditCart
from shophand.backend.client import BackendClient
from shophand.backend.contract import Caller, Nothing
from shophand.clock import new_id, now
from shophand.errors import Refusal
from shophand.events.tools import REPLIES, TOOL_REQUESTS, OperationRequested
from shophand.identity import Actor
from shophand.money import Money
from shophand.runtime import Runtime
from shophand_adapters.backends import open_backend, routes
from shophand_adapters.builtin.listings import Listing, ListingVariant, load_catalog
from shophand_adapters.journal import JOURNAL
from shophand_adapters.service import Adapter
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

ANN = Actor(id="ann")


def usd(amount):
    return Money.of(str(amount), "USD")


def variant(price=10, **fields):
    return ListingVariant(price=usd(price), **fields)


def listing(name, price=10, stock=None, **fields):
    """A product whose id and only variant's id are both `name`, unless `fields` say otherwise."""
    plain = {"id": name, "title": name, "variants": [variant(price, id=name, stock=stock)]}
    return Listing(handle=name, **plain | fields)


def caller(actor=ANN, shop="demo"):
    return Caller(shop=shop, actor=actor)


async def refusal(call):
    with pytest.raises(Refusal) as raised:
        await call
    return raised.value


class Pause:
    """Wraps a backend method so that its next call stops, before or after the real one, until released."""

    def __init__(self, target, name, *, after):
        self.reached, self.release = asyncio.Event(), asyncio.Event()
        real = getattr(target, name)

        async def paused(*arguments):
            setattr(target, name, real)
            result = await real(*arguments) if after else None
            self.reached.set()
            await self.release.wait()
            return result if after else await real(*arguments)

        setattr(target, name, paused)


@dataclass
class Shop:
    runtime: Runtime
    client: BackendClient
    backend: dict
    replies: list

    def call(self, method, request, *, actor=ANN, conversation="c1", key=None, timeout=30):
        who = Caller(shop="demo", actor=actor, idempotency_key=key or new_id())
        return self.client.call(method, who, request, conversation=conversation, timeout=timeout)

    def edit(self, name, quantity=1, mode="add", **options):
        edit = EditCart(product_id=name, variant_id=name, mode=mode, quantity=quantity)
        return self.call(CartEditing.edit, edit, **options)

    async def within(self, seconds, operation, given):
        """The reply to a request with this deadline, however late a busy machine delivers it."""
        event = OperationRequested(
            shop="demo",
            conversation="c1",
            actor=ANN,
            operation=operation,
            input=given,
            idempotency_key=new_id(),
        )
        event.reply_to, event.deadline = "test", now() + timedelta(seconds=seconds)
        await self.runtime.bus.publish(TOOL_REQUESTS.named(adapter="builtin"), event)
        return await eventually(lambda: next((r for r in self.replies if r.correlation_id == event.id), None))

    async def held(self, **options):
        cart = await self.call(Carts.get, Nothing(), **options)
        return {line.variant_id: line.quantity for line in cart.lines}


@asynccontextmanager
async def serving(settings, *listings, listen=lambda bus: None):
    """On the embedded bus, two of these share only MongoDB, as two processes would."""
    async with runtime_for(settings) as runtime:
        if listings:
            await load_catalog(runtime.store, "demo", listings)
        await runtime.store.prepare(JOURNAL)
        backend = await open_backend(runtime, "builtin")
        Adapter(runtime, "builtin", backend, routes(settings)).subscribe()
        client = BackendClient(runtime.bus, routes(settings))
        replies = []
        runtime.bus.listen(REPLIES, replies.append)
        listen(runtime.bus)
        await runtime.start()
        yield Shop(runtime, client, backend, replies)
