"""`@ag-ui/client` checks every event and their order, and must end up showing what the agent said."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from shophand.cards import CartCard, RepliesCard
from shophand.events.conversation import CartChanged
from tests.gateway.harness import running
from tests.support.node import npm_install

FOLDER = Path(__file__).with_name("agui")
CARD = RepliesCard(replies=["More"])
SHOWN_CARD = {"card": {"kind": "replies", "replies": ["More"]}, "complete": True}


@pytest.fixture(scope="session")
def installed():
    npm_install(FOLDER)


class Official:
    def __init__(self, process):
        self.process = process

    def run(self, site, path="/v1/turns", cursor=None, **run):
        headers = {"Authorization": f"Bearer {site.token()}"} | ({"Last-Event-ID": cursor} if cursor else {})
        request = {"url": site.gateway.url + path, "headers": headers} | run
        self.process.stdin.write(json.dumps(request).encode() + b"\n")

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition(said := json.loads(await self.process.stdout.readline())):
                assert said.keys() == {"shown"}, said
        return said

    async def shows(self, *contents):
        await self.until(lambda said: said.get("shown") == list(contents))

    async def result(self):
        return await self.until(lambda said: "ends" in said)


@pytest.fixture
async def official(installed):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = await asyncio.create_subprocess_exec("node", FOLDER / "client.mjs", **pipes)
    yield Official(process)
    process.kill()
    assert (await process.communicate())[1] == b"", "the client warned"


async def test_the_official_client_takes_answers_retractions_takeovers_cancels_and_failures(site, official):
    official.run(site, text="one", runId="t1")
    run = await site.take()
    run.progress("Searching")
    run.say("Hello")
    await official.shows("one", "Hello")
    run.emit(CartChanged, cart=CartCard(lines=[]))
    run.show(CARD, "wrong", complete=False)
    await official.shows("one", "Hello", SHOWN_CARD | {"complete": False})
    run.retract("wrong")
    await official.shows("one", "Hello")
    run.say("Unstored", "b")
    await official.shows("one", "Hello", "Unstored")
    await run.begin(keep=["a"])
    run.show(CARD)
    await run.end()
    first = ["one", "Hello", SHOWN_CARD]
    assert await official.result() == {"ends": ["success"], "shown": first}

    official.run(site, text="two", runId="t2")
    run = await site.take()
    assert run.request.text == "two"
    run.say("Half")
    await run.end("cancelled")
    assert await official.result() == {"ends": ["cancelled"], "shown": [*first, "two", "Half"]}

    official.run(site, text="three", runId="t3")
    run = await site.take()
    run.say("Refus")
    await official.shows(*first, "two", "Half", "three", "Refus")
    run.retract("a")
    await run.end("failed", code="model_away", message="Try later.")
    assert await official.result() == {"ends": ["model_away"], "shown": [*first, "two", "Half", "three"]}


@pytest.mark.parametrize("cursor", ["0.1", None])
async def test_the_official_client_resumes_a_stream_that_closed_early(site, official, cursor):
    official.run(site, text="one", runId="t1")
    run = await site.take()
    run.say("One, ")
    await official.shows("one", "One, ")
    site.gateway.context.hub.close()
    assert (await official.result())["ends"] == []
    site.gateway.context.hub.closing = False
    run.say("two, ")
    official.run(site, "/v1/conversations/c1/turns/t1/events", cursor, runId="t1")
    await official.shows("one", "One, two, ")
    run.say("three.")
    await run.end()
    assert await official.result() == {"ends": ["success"], "shown": ["one", "One, two, three."]}


async def test_the_official_client_follows_a_conversation_past_a_failed_turn(settings, official):
    async with running(settings) as site:
        await (await site.begin("one")).end()
        official.run(site, "/v1/conversations/c1/events")
        await official.shows("one")
        await (await site.begin("two", "t2")).end("failed", code="model_away", message="Try later.")
        run = await site.begin("three", "t3")
        run.show(CARD)
        await run.end()
        await official.shows("one", "two", "three", SHOWN_CARD)
    assert (await official.result())["ends"] == ["success", "model_away", "success"]
