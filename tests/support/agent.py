"""The real agent, adapters and built-in shop in this process, with the stand-in for a model."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass

import pytest

import shophand_adapters.service
import shophand_agent.service
from shophand.clock import new_id
from shophand.events.audit import AUDIT
from shophand.events.conversation import (
    CONTROL,
    EVENTS,
    TURNS,
    ButtonPressed,
    CancelRequested,
    MessageSent,
    TurnEnded,
)
from shophand.events.tools import TOOL_REQUESTS
from shophand.identity import Actor
from shophand_adapters.backends import routes
from shophand_adapters.builtin.demo import seed
from shophand_adapters.builtin.listings import load_catalog
from shophand_evals.standin import Scripted, StandIn
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

ANN = Actor(id="ann")
BOSS = Actor(id="boss", role="staff", permissions=("*",))


@dataclass
class Answer:
    events: list

    @property
    def ended(self):
        return self.events[-1]

    @property
    def text(self):
        return "\n".join(part.text for part in self.ended.parts if part.text)

    @property
    def cards(self):
        """As JSON, the way a client gets them."""
        return [part.card.model_dump(mode="json") for part in self.ended.parts if part.card]

    def of(self, kind):
        return [event for event in self.events if event.type == kind]


class Shop:
    """Talks to the agent over the topics, as a gateway does."""

    def __init__(self, runtime, model):
        self.runtime, self.model, self.bus, self.store = runtime, model, runtime.bus, runtime.store
        self.id = runtime.settings.default_shop
        self.events, self.audit, self.operations = [], [], []
        self.bus.listen(EVENTS, self.events.append)
        self.bus.listen(AUDIT, self.audit.append)
        for adapter in runtime.settings.adapters:
            self.bus.listen(TOOL_REQUESTS.named(adapter=adapter), self.operations.append)

    def script(self, *steps):
        self.model.driver = Scripted(*steps)

    async def send(self, text, actor=ANN, conversation="c1", **fields):
        """Start a turn without waiting for it."""
        event = MessageSent(shop=self.id, conversation=conversation, actor=actor, text=text, **fields)
        await self.bus.publish(TURNS, event)
        return event

    async def answer(self, request):
        def mine():
            return [e for e in self.events if (e.conversation, e.turn) == (request.conversation, request.id)]

        await eventually(lambda: any(isinstance(event, TurnEnded) for event in mine()), seconds=60)
        return Answer(mine())

    async def ask(self, text, *script, **fields):
        """One whole turn. With a script, the model follows it; without, the driver stays as it is."""
        if script:
            self.script(*script)
        return await self.answer(await self.send(text, **fields))

    async def press(self, tool, actor=ANN, conversation="c1", **arguments):
        event = ButtonPressed(
            shop=self.id, conversation=conversation, actor=actor, tool=tool, input=arguments
        )
        await self.bus.publish(TURNS, event)
        return await self.answer(event)

    async def cancel(self, request, actor=None):
        where = {"shop": self.id, "conversation": request.conversation, "turn": request.id}
        await self.bus.publish(CONTROL, CancelRequested(actor=actor or request.actor, **where))

    def result(self, tool):
        """The latest result of a tool that the model was sent."""
        return self.model.prompts[-1].last(tool)


@asynccontextmanager
async def open_shop(settings, model, *, listings=None, services=(), toolkits=None):
    """`listings` replace the demo shop; `services` are further `start(runtime, routes)` functions."""
    settings = settings.changed(model={"base_url": model.url, "api_key": "none"}, agent={"retry_delay": 0.01})
    async with runtime_for(settings, f"test-{new_id()[:4]}") as runtime:
        await shophand_adapters.service.start(runtime)
        if listings is None:
            await seed(runtime.store, settings.default_shop)
        elif listings:
            await load_catalog(runtime.store, settings.default_shop, listings)
        await shophand_agent.service.start(runtime, routes(settings), toolkits)
        await asyncio.gather(*(start(runtime, routes(settings)) for start in services))
        shop = Shop(runtime, model)
        await runtime.start()
        yield shop


@pytest.fixture
async def model():
    """The stand-in. A test fails if it had to reject a request, unless the test clears `rejections`."""
    async with StandIn(Scripted()) as stand_in:
        yield stand_in
    assert stand_in.rejections == []
