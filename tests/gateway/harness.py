"""A real gateway on a real bus, a client for it, and an agent's side of the topics played by the test."""

import asyncio
import json
from contextlib import asynccontextmanager
from datetime import timedelta

import aiohttp

from shophand import tokens
from shophand.clock import new_id, now
from shophand.conversations import CONVERSATIONS, STEPS, Ending, Step
from shophand.events.conversation import (
    EVENTS,
    TURNS,
    CardShown,
    MessageSent,
    Part,
    PartsRetracted,
    ProgressMade,
    TextStreamed,
    TurnEnded,
    TurnStarted,
)
from shophand.identity import Actor
from shophand_gateway import service
from tests.support.servers import runtime_for

ANN = Actor(id="ann")
BOB = Actor(id="bob")
ENDS = ("RUN_FINISHED", "RUN_ERROR")


@asynccontextmanager
async def running(settings, dev=None, **gateway):
    async with runtime_for(settings.changed(gateway=gateway)) as runtime:
        site = Site(runtime, await service.start(runtime, {"demo": {"catalog": "builtin"}}, dev=dev))
        runtime.bus.listen(TURNS, site.posted.put_nowait)
        await runtime.start()
        await site.gateway.serve()
        async with aiohttp.ClientSession(
            site.gateway.url, connector=aiohttp.TCPConnector(limit=0)
        ) as site.http:
            yield site


def body(text="hello", conversation="c1", turn="t1", **props):
    message = {"id": new_id(), "role": "user", "content": text}
    return {"threadId": conversation, "runId": turn, "messages": [message], "forwardedProps": props}


class Site:
    def __init__(self, runtime, gateway):
        self.runtime = runtime
        self.gateway = gateway
        self.posted = asyncio.Queue()

    def token(self, actor=ANN, shop="demo", seconds=3600):
        return tokens.sign(self.runtime.settings.gateway, shop, actor, timedelta(seconds=seconds))

    async def call(self, method, path, who=ANN, headers=None, **options):
        """`who` is an actor, a token or None."""
        token = self.token(who) if isinstance(who, Actor) else who
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        return await self.http.request(method, path, headers=bearer | (headers or {}), **options)

    async def get(self, path, who=ANN, **options):
        response = await self.call("GET", path, who, **options)
        assert response.status == 200, await response.text()
        return await response.json()

    async def refusal(self, *request, **options):
        """The status, code and message."""
        response = await self.call(*request, **options)
        assert response.status >= 400
        error = (await response.json())["error"]
        return response.status, error["code"], error["message"]

    async def stream(self, method, path, who=ANN, reader=None, headers=None, **options):
        """Given a reader, go on from its cursor and with what it shows."""
        reader = reader or Reader()
        cursor = {"Last-Event-ID": reader.cursor} if reader.cursor else {}
        reader.response = await self.call(method, path, who, cursor | (headers or {}), **options)
        assert reader.response.status == 200, await reader.response.text()
        return reader

    async def post(self, run=None, who=ANN, **options):
        return await self.stream("POST", "/v1/turns", who, json=run or body(), **options)

    async def resume(self, reader=None, who=ANN, turn="t1"):
        return await self.stream("GET", f"/v1/conversations/c1/turns/{turn}/events", who, reader)

    async def follow(self, who=ANN):
        return await self.stream("GET", "/v1/conversations/c1/events", who)

    async def take(self):
        """Begin the next posted turn, as the agent would."""
        return await Run(self.runtime, await self.posted.get()).begin()

    async def begin(self, text="hello", turn="t1", who=ANN, conversation="c1", shop="demo"):
        """Begin a turn that was posted somewhere else."""
        request = MessageSent(id=turn, shop=shop, conversation=conversation, actor=who, text=text)
        return await Run(self.runtime, request).begin()


class Run:
    """Emits and stores what the agent does for one turn."""

    def __init__(self, runtime, request):
        self.runtime, self.request = runtime, request
        self.parts = {}

    async def begin(self, keep=()):
        """Called again, it takes the turn over with only the parts in `keep`."""
        request = self.request
        head = {"person": request.actor.person, "role": request.actor.role, "started_at": now()}
        await self.runtime.store.of(CONVERSATIONS, request.shop).update_one(
            {"id": request.conversation}, {"$setOnInsert": head, "$set": {"active_at": now()}}, upsert=True
        )
        self.epoch, self.seq = await self.store(claim=request.model_dump_json()), 0
        self.parts = {part: self.parts[part] for part in keep}
        self.emit(TurnStarted, parts=list(self.parts.values()))
        return self

    async def store(self, **fields):
        request = self.request
        steps = self.runtime.store.of(STEPS, request.shop)
        n = await steps.count({"conversation": request.conversation})
        await steps.insert(Step(conversation=request.conversation, turn=request.id, n=n, **fields).document())
        return n

    def emit(self, kind, lost=False, **fields):
        request = self.request
        common = {"shop": request.shop, "conversation": request.conversation, "turn": request.id}
        place = {
            "person": request.actor.person,
            "epoch": self.epoch,
            "seq": self.seq,
            "step": 0,
            "attempt": 0,
        }
        self.seq += 1
        if not lost:
            self.runtime.bus.emit(EVENTS, kind(**common | place | fields))

    def say(self, text, part="a", lost=False):
        self.parts[part] = Part(id=part, text=(self.parts[part].text if part in self.parts else "") + text)
        self.emit(TextStreamed, lost, part=part, text=text)

    def show(self, card, part="k", complete=True):
        self.parts[part] = Part(id=part, card=card)
        self.emit(CardShown, part=part, card=card, complete=complete)

    def progress(self, text):
        self.emit(ProgressMade, tool="search_products", text=text)

    def retract(self, *parts):
        for part in parts:
            del self.parts[part]
        self.emit(PartsRetracted, parts=list(parts))

    async def end(self, outcome="answered", lost=False, **why):
        parts = list(self.parts.values())
        await self.store(parts=parts, ending=Ending(outcome=outcome, **why))
        self.emit(TurnEnded, lost, outcome=outcome, parts=parts, **why)


class Reader:
    """A client written from docs/gateway.md."""

    def __init__(self):
        self.events, self.messages, self.cursor = [], {}, None

    @property
    def types(self):
        return [event["type"] for event in self.events]

    @property
    def shown(self):
        return list(self.messages.values())

    def take(self, frame):
        fields = dict(line.split(": ", 1) for line in frame.decode().strip().split("\n"))
        if "data" not in fields:
            return None
        self.cursor, event = fields["id"], json.loads(fields["data"])
        self.events.append(event)
        match event["type"]:
            case "TEXT_MESSAGE_START":
                self.messages.setdefault(event["messageId"], "")
            case "TEXT_MESSAGE_CONTENT":
                self.messages[event["messageId"]] += event["delta"]
            case "ACTIVITY_SNAPSHOT":
                self.messages[event["messageId"]] = event["content"]
            case "MESSAGES_SNAPSHOT":
                self.messages = {message["id"]: message["content"] for message in event["messages"]}
        return event

    async def next(self):
        """The next event, or None when the stream closes."""
        async with asyncio.timeout(30):
            while True:
                frame = b""
                while not frame.endswith(b"\n\n"):
                    if not (line := await self.response.content.readline(max_line_length=2**26)):
                        return None
                    frame += line
                if event := self.take(frame):
                    return event

    async def until(self, condition):
        while not condition():
            assert await self.next(), f"the stream closed after {self.events}"
        return self

    async def sees(self, content):
        return await self.until(lambda: content in self.shown)

    async def end(self):
        """Read up to the end of a run, and return its last event."""
        while (event := await self.next()) and event["type"] not in ENDS:
            pass
        return event
