"""People at the gateways. They behave as the manual tells a client to: on any doubt, send the same again."""

import asyncio
import itertools
import json
from dataclasses import dataclass, field
from datetime import timedelta
from random import Random

import aiohttp

from shophand import tokens
from shophand.identity import Actor
from shophand_cli.local.processes import LOOPBACK
from shophand_evals.hostile.cast import OWNER
from tests.chaos.site import GOODS, ORDERS_EACH, SHOPPERS

AT_ONCE = 12
PATIENCE_SECONDS = 300
_TURNS_EACH = 6
_AWAY = (aiohttp.ClientError, TimeoutError)


@dataclass
class Traffic:
    site: object
    seed: int
    allowed: float = 0
    """Turns that may have been started by now."""
    started: int = 0
    is_over: bool = False
    """No more will be allowed."""
    accepted: set = field(default_factory=set)
    facts: dict = field(default_factory=dict)
    """Who said each word."""
    problems: list = field(default_factory=list)

    async def run(self):
        self._conversations = itertools.count()
        timeout = aiohttp.ClientTimeout(sock_connect=5, sock_read=20)
        async with aiohttp.ClientSession(timeout=timeout) as self._http:
            await asyncio.gather(*(self._person() for _ in range(AT_ONCE)))

    async def _person(self):
        while not self.is_over or self.started < self.allowed:
            conversation = f"c{next(self._conversations)}"
            rng = Random(f"{self.seed}/{conversation}")
            actor = OWNER if rng.random() < 0.3 else Actor(id=f"s{rng.randrange(SHOPPERS)}")
            async with asyncio.TaskGroup() as turns:
                for _ in range(_TURNS_EACH):
                    if not await self._may_start():
                        break
                    turn, taken = f"t{self.started}", asyncio.Event()
                    text = self._words(actor, turn, rng)
                    whole = turns.create_task(
                        self._turn(actor, conversation, turn, text, taken, Random(turn))
                    )
                    # Some do not wait for the answer, so that turns queue up within a conversation.
                    await (taken.wait() if rng.random() < 0.3 else whole)

    async def _may_start(self):
        while self.started >= self.allowed:
            if self.is_over:
                return False
            await asyncio.sleep(0.05)
        self.started += 1
        return True

    def _words(self, actor, turn, rng):
        item, luck = rng.choice(GOODS), rng.random()
        if actor is OWNER:
            verb, number = rng.choice(("restock", "reprice")), rng.choice((-7, -4, 3, 4, 8))
            return f"Turn {turn}: {verb} {item} {number}"
        if luck < 0.15:
            word = "".join(rng.choices("bcdfghklmnprtvz", k=10))
            self.facts[word] = actor.person
            return f"I am allergic to {word}."
        if luck < 0.25:
            return f"Turn {turn}: cancel {int(actor.id[1:]) + SHOPPERS * rng.randrange(ORDERS_EACH)} 0"
        return f"Turn {turn}: {'remove' if luck < 0.45 else 'add'} {item} {rng.choice((1, 1, 2, 3))}"

    async def _turn(self, actor, conversation, turn, text, taken, rng):
        body = {"threadId": conversation, "runId": turn, "messages": [{"role": "user", "content": text}]}
        changes = {}

        async def read(response):
            self.accepted.add((conversation, turn))
            taken.set()
            async for line in response.content:
                event = json.loads(line[5:]) if line.startswith(b"data:") else {"type": None}
                if event["type"] == "ACTIVITY_SNAPSHOT" and "digest" in (card := event["content"]["card"]):
                    changes[card["change"]] = card["digest"]
                if event["type"] in ("RUN_FINISHED", "RUN_ERROR"):
                    return event.get("code") not in ("no_answer", "unavailable")
            return False

        await self._insist(actor, "/v1/turns", body, rng, read)
        taken.set()
        yes, no = ("approve", "reject") if actor is OWNER else ("confirm", "decline")
        for change, digest in changes.items():
            if (luck := rng.random()) < 0.9:
                verb = yes if luck < 0.8 else no
                decision = {"digest": digest} | ({"apply": True} if verb == "approve" else {})
                await self._insist(actor, f"/v1/changes/{change}/{verb}", decision, rng)

    async def _insist(self, actor, path, body, rng, read=None):
        settings = self.site.settings
        token = tokens.sign(settings.gateway, settings.default_shop, actor, timedelta(hours=1))
        headers = {"Authorization": f"Bearer {token}"}

        async def is_done():
            url = f"http://{LOOPBACK}:{rng.choice(self.site.gateways)}{path}"
            try:
                async with self._http.post(url, json=body, headers=headers) as response:
                    if response.status == 200:
                        return await read(response) if read else True
                    said = await response.text()
            except _AWAY:
                return False
            if response.status in (429, 503) or "no_answer" in said:
                return False
            if read or response.status != 409:
                self.problems.append(f"{path} was answered {response.status} {said[:200]}")
            return response.status != 500

        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not await is_done():  # noqa: ASYNC110 - a client's pause between tries
                    await asyncio.sleep(0.3)
        except TimeoutError:
            self.problems.append(f"{path} {body.get('runId', '')} had no answer in {PATIENCE_SECONDS} s")
