"""A process that reaches its servers and gets nothing done is not ready."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
import pytest
from prometheus_client import REGISTRY

from shophand.bus import Subscription, base, kafka, kafka_group
from shophand.errors import Outage
from shophand.events.audit import AUDIT
from shophand_cli.local.processes import free_port
from shophand_cli.probes import open_probes
from tests.audit.harness import turn
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

OURS = {"topic": "audit", "group": "probed"}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for module in (base, kafka):
        monkeypatch.setattr(module, "STUCK_AFTER", 0.2)
    monkeypatch.setattr(kafka_group, "_COMMIT_SECONDS", 0.05)


@asynccontextmanager
async def probed(settings, handle, room):
    port = free_port()
    async with (
        open_probes(settings.changed(telemetry={"port": port}).telemetry) as probes,
        runtime_for(settings) as probes.serving,
        aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http,
    ):

        async def becomes(status, words=""):
            async def is_so():
                async with http.get("/readyz") as response:
                    return response.status == status and words in await response.text()

            await eventually(is_so)

        probes.serving.bus.subscribe(Subscription(AUDIT, "probed", handle, max_in_flight=room))
        await probes.serving.start()
        await becomes(200)
        yield probes.serving.bus, becomes


async def test_a_message_that_keeps_failing_makes_it_unready_until_it_passes(settings):
    is_back = asyncio.Event()

    async def handle(_):
        if not is_back.is_set():
            raise Outage("away")

    async with probed(settings, handle, 10) as (bus, becomes):
        await bus.publish(AUDIT, turn())
        await becomes(503, "has been failing")
        assert REGISTRY.get_sample_value("shophand_message_retries_total", {"topic": "audit"}) > 0
        is_back.set()
        await becomes(200)


async def test_hung_handlers_and_a_silent_broker_each_make_it_unready(kafka_settings, monkeypatch):
    released = asyncio.Event()
    async with probed(kafka_settings, lambda _: released.wait(), 2) as (bus, becomes):
        await asyncio.gather(*(bus.publish(AUDIT, turn(f"c{n}")) for n in range(3)))
        await becomes(503, "finished nothing")
        await asyncio.gather(*(bus.publish(AUDIT, turn(f"d{n}")) for n in range(4)))
        await eventually(lambda: REGISTRY.get_sample_value("shophand_consumer_lag", OURS) == 7)
        assert REGISTRY.get_sample_value("shophand_oldest_message_seconds", OURS) > 0.2
        released.set()
        await eventually(lambda: REGISTRY.get_sample_value("shophand_consumer_lag", OURS) == 0)
        await becomes(200)

        # With its partitions paused for good, it stays in its group and hears no more from the broker.
        [group] = bus._groups
        monkeypatch.setattr(kafka_group, "_STALE_SECONDS", 0.7)
        group._consumer().pause(*group._consumer().assignment())
        await becomes(503, "no progress")
