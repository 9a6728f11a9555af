"""Wires the agent."""

from collections.abc import Sequence

from shophand.backend.client import BackendClient, Routes
from shophand.bus import Subscription
from shophand.clock import now
from shophand.conversations import CONVERSATIONS, STEPS
from shophand.events.conversation import CONTROL, TURNS
from shophand.model import ModelClient
from shophand.runtime import Runtime
from shophand.settings.shops import DEFAULT_PACKS
from shophand.spending import open_spending
from shophand_agent.agent import CANCEL_MEMORY_SECONDS, Agent
from shophand_agent.appending import SLOW_SECONDS, Appender
from shophand_agent.erasure import ErasableRecords, Eraser
from shophand_agent.profiles import build_profiles, toolkits_of
from shophand_agent.records import TURNED_AWAY
from shophand_agent.releases import RELEASES, Releases
from shophand_agent.tools import Toolkit
from shophand_agent.workshop import Workshop


def built_in_toolkits() -> list[Toolkit]:
    """Those of a shop that names no packs."""
    return toolkits_of(DEFAULT_PACKS)


async def start(runtime: Runtime, routes: Routes, toolkits: Sequence[Toolkit] | None = None) -> None:
    settings, store, bus = runtime.settings, runtime.store, runtime.bus
    profiles = build_profiles(settings, routes, toolkits)
    client = ModelClient(settings.model)
    runtime.resources.push_async_callback(client.close)
    await store.prepare(CONVERSATIONS, STEPS, TURNED_AWAY, RELEASES)
    releases, started = Releases(store), now()
    for (shop, _), profile in profiles.items():
        await releases.deploy(shop, profile.release, started)

    appender = Appender(store)
    runtime.resources.push_async_callback(appender.close)
    runtime.every(SLOW_SECONDS, appender.pass_slow_writes)
    spending = await open_spending(runtime)
    records = ErasableRecords(store, appender, settings.agent.cache_bytes)
    runtime.every(3600, lambda: records.expire(settings.agent.retention_days))

    agent = Agent(
        Workshop(runtime, BackendClient(bus, routes), client, profiles, releases, spending), records
    )
    eraser = Eraser(runtime, agent, records)
    await eraser.join()
    bus.listen(CONTROL, agent.hear, rewind=CANCEL_MEMORY_SECONDS)
    bus.subscribe(
        Subscription(
            TURNS,
            "agent",
            eraser.handle,
            max_in_flight=settings.agent.max_in_flight,
            give_up=agent.give_up,
            max_waiting=settings.agent.max_waiting,
            turn_away=agent.turn_away,
        )
    )
