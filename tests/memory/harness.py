"""The real memory service, with or without an agent, and a stand-in whose extractions a test can script."""

import asyncio
import json
from contextlib import asynccontextmanager
from datetime import timedelta

import aiohttp

import shophand_memory.service
from shophand import tokens
from shophand.clock import derived_id, new_id, now
from shophand.erasure import pseudonym
from shophand.erasure.ordering import erasure_progress
from shophand.events.audit import AUDIT
from shophand.events.conversation import FINISHED, TurnFinished
from shophand.events.memory import MEMORY_REQUESTS
from shophand.identity import Actor
from shophand.memory.facts import FACTS, Fact, Source
from shophand.memory.reading import Memory
from shophand_adapters.builtin.listings import load_catalog
from shophand_cli import wiring
from shophand_evals.standin import Demo, Scripted
from shophand_memory.storage import MARKS
from tests.adapters.shop import listing
from tests.support.agent import ANN, open_shop
from tests.support.servers import SECRET, runtime_for
from tests.support.waiting import eventually

BOB = Actor(id="bob")
CATALOG = [listing("Steel trowel", stock=50), listing("Garden gloves", stock=50)]
START = [shophand_memory.service.start]


class Split:
    """Sends extractions to one driver and conversations to another."""

    def __init__(self, extractor=None, agent=lambda _: "Noted."):
        self.extractor, self.agent = extractor or Demo(), agent

    def __call__(self, prompt):
        return (self.extractor if prompt.schema else self.agent)(prompt)


class Held:
    """A driver that answers as `driver` does, once the test lets it."""

    def __init__(self, driver):
        self.driver, self.asked, self.go = driver, asyncio.Event(), asyncio.Event()

    async def __call__(self, prompt):
        self.asked.set()
        await self.go.wait()
        return self.driver(prompt)


def change(quote, key, value, category="preference", action="set", turn=1, cues=()):
    told = {"key": key, "value": value, "category": category, "cues": list(cues)}
    return {"turn": turn, "quote": quote, "action": action, **told}


def answer(*changes):
    return json.dumps({"changes": changes})


def extractions(model):
    return [prompt for prompt in model.prompts if prompt.schema]


def told(model):
    """The facts in the latest request of a conversation."""
    prompt = [prompt for prompt in model.prompts if not prompt.schema][-1]
    return [
        fact for result in prompt.history if result.name == "search_memory" for fact in result.data["facts"]
    ]


def values(facts):
    return sorted(fact["value"] if isinstance(fact, dict) else fact.value for fact in facts)


def finished(text, actor=ANN, ago=0, shop="demo", **fields):
    fields = {"conversation": "c1", "turn": new_id(), "assistant_text": "Noted."} | fields
    return TurnFinished(shop=shop, actor=actor, user_text=text, time=now() - timedelta(seconds=ago), **fields)


def fact(key, value, category="preference", cues=(), ago=0, days=30):
    said = now() - timedelta(seconds=ago)
    fields = {
        "key": key,
        "value": value,
        "category": category,
        "cues": list(cues),
        "source": Source(quote=value),
    }
    return Fact(id=new_id(), said_at=said, expires_at=said + timedelta(days=days), **fields)


async def plant(store, *facts, person="shopper:ann", shop="demo"):
    await store.of(FACTS, shop).insert(*(it.document(person) for it in facts))
    return facts[0]


async def facts_of(store, actor=ANN, shop="demo"):
    return await Memory(store, shop, actor.person).all()


async def learned(store, conversation, turn, actor=ANN, shop="demo"):
    """Wait until the worker has stored what it made of a turn."""
    mark = derived_id(pseudonym(shop, actor.person), derived_id(conversation, turn))
    await eventually(lambda: store.of(MARKS, shop).find_one({"_id": mark}))


async def ask_memory(bus, kind, actor=ANN, **fields):
    return await bus.request(MEMORY_REQUESTS, kind(shop="demo", actor=actor, **fields), 30)


class Alone:
    """The memory service with nothing beside it."""

    def __init__(self, runtime):
        self.runtime, self.bus, self.store = runtime, runtime.bus, runtime.store
        self.audit = []
        self.bus.listen(AUDIT, lambda event: self.audit.extend(event.entries))
        self.bus.expect_replies()

    async def hear(self, turn):
        await self.bus.publish(FINISHED, turn)
        await learned(self.store, turn.conversation, turn.turn, turn.actor, turn.shop)
        return turn

    async def pass_over(self, *turns):
        """Hand turns to the worker as the bus does, and return when it is through with them."""
        [lanes] = [it for it in self.bus._consumers if it.subscription.topic is FINISHED]
        await asyncio.gather(*map(lanes.subscription.handle, turns))

    async def values(self, actor=ANN, shop="demo"):
        return values(await facts_of(self.store, actor, shop))


@asynccontextmanager
async def alone(settings, model, *script):
    model.driver = Scripted(*script) if script else Demo()
    async with runtime_for(settings.changed(model={"base_url": model.url, "api_key": "none"})) as runtime:
        await shophand_memory.service.start(runtime, {})
        memory = Alone(runtime)
        await runtime.start()
        yield memory


def with_agent(settings, model, listings=(), **options):
    model.driver = Split()
    return open_shop(settings, model, services=START, listings=listings, **options)


async def tell(shop, text, actor=ANN, conversation="c1", **fields):
    """A whole turn, and its extraction."""
    request = await shop.send(text, actor, conversation, **fields)
    reply = await shop.answer(request)
    await learned(shop.store, conversation, request.id, actor)
    return reply


class Site:
    """Every service in this process, used over HTTP."""

    def __init__(self, runtime, url, http):
        self.runtime, self.store, self.bus = runtime, runtime.store, runtime.bus
        self.url, self.http = url, http

    def token(self, actor=ANN):
        signed_in = actor.model_copy(update={"former_guest": None})
        return tokens.sign(self.runtime.settings.gateway, "demo", signed_in, timedelta(hours=1))

    def request(self, method, path, who=ANN, **options):
        headers = {"Authorization": f"Bearer {self.token(who)}"}
        if who.former_guest:
            headers["Shophand-Guest"] = self.token(Actor(id=who.former_guest, guest=True))
        return self.http.request(method, path, headers=headers, **options)

    async def call(self, *request, **options):
        async with self.request(*request, **options) as response:
            assert response.status < 300, await response.text()
            return (
                await response.json()
                if response.content_type == "application/json"
                else await response.text()
            )

    async def refusal(self, *request, **options):
        async with self.request(*request, **options) as response:
            return response.status, (await response.json())["error"]["code"]

    async def post(self, text, who=ANN, conversation="c1", turn=None):
        """The turn's stream, once it has ended."""
        message = {"id": new_id(), "role": "user", "content": text}
        run = {"threadId": conversation, "runId": turn or new_id(), "messages": [message]}
        return await self.call("POST", "/v1/turns", who, json=run)

    async def say(self, text, who=ANN, conversation="c1"):
        """The same, once memory is through with it too."""
        stream = await self.post(text, who, conversation, turn := new_id())
        if not who.guest:
            await learned(self.store, conversation, turn, who)
        return stream

    async def erased(self, who=ANN):
        """Wait until the gateway reports that every service is done."""

        async def report():
            progress = await erasure_progress(self.store, "demo", who.person)
            return progress.done and await self.call("GET", "/v1/erasure", who)

        return await eventually(report)

    async def erase(self, who=ANN):
        await self.call("POST", "/v1/erasure", who)
        return await self.erased(who)


@asynccontextmanager
async def whole_stack(settings, model, *, stocked=False, before_start=None):
    model.driver = Demo()
    settings = settings.changed(
        model={"base_url": model.url, "api_key": "none"}, approval={"keys": {"gateway": SECRET[::-1]}}
    )
    async with runtime_for(settings) as runtime:
        if stocked:
            await load_catalog(runtime.store, "demo", CATALOG)
        if before_start:
            await before_start(runtime)
        gateway = await wiring.start(runtime, wiring.services())
        async with aiohttp.ClientSession(gateway.url) as http:
            yield Site(runtime, gateway.url, http)
