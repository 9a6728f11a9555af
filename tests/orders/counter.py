"""The whole path of a shopper's change in this process: agent, approval, adapters, and the gateway's buttons."""

import uuid
from contextlib import asynccontextmanager

import aiohttp

import shophand_approval.service
import shophand_gateway.service
from shophand import tokens
from shophand.events.changes import RESOLVED
from shophand.settings import Settings
from shophand_adapters.builtin.customers import read_profile, save_profile
from shophand_adapters.builtin.orders import open_orders, write_orders
from shophand_evals.standin import Scripted, StandIn
from tests.support.agent import open_shop
from tests.support.servers import SECRET
from tests.support.waiting import eventually


class Counter:
    def __init__(self, shop, http, url, resolved):
        self.shop, self.http, self.url, self.resolved = shop, http, url, resolved

    def token(self, actor):
        return tokens.sign(self.shop.runtime.settings.gateway, self.shop.id, actor)

    async def press(self, card, action, actor):
        """A button of a change's card."""
        headers = {"Authorization": f"Bearer {self.token(actor)}"}
        path = f"{self.url}/v1/changes/{card['change']}/{action}"
        async with self.http.post(path, json={"digest": card["digest"]}, headers=headers) as response:
            await response.read()
            return response

    async def outcome(self, card):
        await eventually(lambda: card["change"] in self.resolved, seconds=60)
        return self.resolved[card["change"]]

    async def confirm(self, card, actor):
        (await self.press(card, "confirm", actor)).raise_for_status()
        return await self.outcome(card)

    async def stored(self, customer):
        return await stored(self.shop.store, self.shop.id, customer)


async def enrol(store, shop, customer, profile, orders):
    async def write(book):
        await save_profile(book, customer, profile)
        await book.add(orders)

    await write_orders(store, shop, write)


async def stored(store, shop, customer):
    """A customer's profile, and their orders by number."""
    book = await open_orders(store, shop)
    orders = await book.find({"customer_id": customer})
    return await read_profile(book, customer), {order.number: order for order in orders}


@asynccontextmanager
async def open_counter(mongodb, mongodb_url, listings=None, *, record=True, **tables):
    """On a database of its own, for a whole module: each test brings its own customer."""
    database, gateways, resolved = f"test_{uuid.uuid4().hex[:12]}", [], {}
    settings = Settings().changed(
        mongodb={"url": mongodb_url, "database": database},
        gateway={"secret": SECRET, "port": 0},
        approval={"keys": {"gateway": SECRET[::-1]}},
    )

    async def start(runtime, routes):
        await shophand_approval.service.start(runtime, routes)
        gateways.append(await shophand_gateway.service.start(runtime, routes))
        runtime.bus.listen(RESOLVED, note)

    def note(event):
        if event.change.status not in ("approved", "applying"):
            resolved[event.change.id] = event.change

    try:
        async with (
            StandIn(Scripted(), record=record) as model,
            open_shop(settings.changed(**tables), model, listings=listings, services=[start]) as shop,
        ):
            await gateways[0].serve()
            async with aiohttp.ClientSession() as http:
                yield Counter(shop, http, gateways[0].url, resolved)
        assert model.rejections == []
    finally:
        mongodb.drop_database(database)
