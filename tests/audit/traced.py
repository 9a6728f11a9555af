"""Plays turns with traces on. A process can set its tracer only once, so test_trace.py runs this in its own."""

import asyncio

from shophand import telemetry
from shophand.settings import load_settings
from shophand_evals.standin import Call, Demo, Reply, Scripted, StandIn
from tests.audit.harness import BOSS, say, whole_shop
from tests.memory.harness import Split
from tests.support.waiting import eventually


async def main():
    settings = load_settings()
    telemetry.configure("traced", settings.telemetry)
    async with StandIn(Demo()) as model, whole_shop(settings, model) as site:
        await say(site, BOSS, "cut the price of the trowel by 10%", "t1", "secret-thread")
        await eventually(lambda: any("purpose" in it.details for event in site.heard for it in event.entries))
        model.driver = Split(
            agent=Scripted(Reply(Call("load_skill", {"name": "secret-skill"})), "A secret answer.")
        )
        await say(site, BOSS, "a secret question", "t2", "secret-thread")
        await site.get("/v1/transcripts?person=shopper:secret", BOSS)
        site.runtime.drain_seconds = 10  # A span is exported when it ends.


asyncio.run(main())
