"""A person's memory, and their export and erasure."""

import random

from shophand.clock import new_id
from shophand.identity import Actor
from shophand.memory.facts import FACTS
from tests.bench.memory_read import facts_for
from tests.bench.wide.talking import browse, copy_conversation
from tests.support.waiting import eventually


async def measure(site):
    await browse(site, "eve", 4, who=Actor(id="eve"))

    async def regular():
        who, size = Actor(id=new_id()), site.size
        await copy_conversation(site, "eve", [who.id] * size.conversations_of_a_person)
        facts = facts_for(random.Random(1), who.person, size.facts_of_a_person, cues=12)
        await site.store.of(FACTS, "demo").insert(*facts)
        return who

    async def erase(who):
        async def is_done():
            return (await site.json("GET", "/v1/erasure", who))["done"]

        await site.read("POST", "/v1/erasure", who)
        await eventually(is_done, 60)

    async def colleague():
        return Actor(id=new_id(), role="staff")

    who = await regular()
    fact = (await site.json("GET", "/v1/memory", who))["facts"][0]["id"]
    message = site.scripts.message("Certainly.", text="Anything in word1x or word7x?")
    await site.time_get("Memory: read", "/v1/memory", "key_49", who)
    await site.time_command("Memory: read", "memory", "list", "--as", who.person, holds="key_49")
    await site.time(
        "Memory: correct",
        "HTTP",
        lambda: site.read("PATCH", f"/v1/memory/facts/{fact}", who, json={"value": "тёмно-зелёный"}),
    )
    await site.time("Turn: text, with many facts", "HTTP", lambda: site.turn(message, who))
    await site.time_get("A person's conversations", "/v1/conversations", "title", who)
    await site.time_get("Export", "/v1/export", "products", who)
    await site.time_command("Export", "memory", "export", "--as", who.person, holds="products")
    await site.time("Erase a shopper, until done", "HTTP", erase, regular, runs=3)
    await site.time("Erase a member of staff, until done", "HTTP", erase, colleague, runs=3)
