"""Made-up audit events, the audit service alone, and a whole shop behind its gateway."""

import json
from contextlib import asynccontextmanager
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import aiohttp
import yaml

from shophand.audit.records import RECORDS, key_of, trail
from shophand.audit.summing import Period, summed
from shophand.audit.tallies import TALLIES
from shophand.clock import now
from shophand.events.audit import AUDIT, Audited, AuditEntry, Usage
from shophand.identity import Actor
from shophand_adapters.builtin.listings import load_catalog
from shophand_audit import service
from shophand_audit.keeping import COUNTED, keep
from shophand_cli import wiring
from tests.adapters.shop import listing
from tests.gateway.harness import Site, body
from tests.support.servers import SECRET, runtime_for
from tests.support.waiting import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"
BOSS = Actor(id="boss", role="staff", permissions=("*",))


def turn(conversation="c1", person="shopper:ann", release="r1", ago=0, ms=1000, tools=(), shop="demo"):
    """Two model calls, for $0.02 in all. Each of `tools` is a name, an outcome and details."""
    at = now() - timedelta(days=ago)
    usage = Usage(input=50, cache_write=150, cache_read=800, output=100)
    call = AuditEntry(kind="model_call", name="m", outcome="ok", at=at, usage=usage, cost=Decimal("0.01"))
    called = [AuditEntry(kind="tool_call", name=n, outcome=o, at=at, details=d) for n, o, d in tools]
    details = {"release": release, "first_ms": ms // 2}
    end = AuditEntry(kind="turn", name="shopper", outcome="ok", at=at, ms=ms, details=details)
    entries = [call, *called, call, end]
    return Audited(shop=shop, conversation=conversation, turn="t", person=person, entries=entries)


def skill(name):
    return ("load_skill", "ok", {"skill": name})


async def load(store, *events):
    await store.prepare(RECORDS, TALLIES, COUNTED)
    for shop in {event.shop for event in events}:
        await keep(store, shop, {key_of(shop, it.id): it for it in events if it.shop == shop})


def change(name, status, revision, **details):
    details |= {"change": name, "kind": "price", "revision": revision}
    entry = AuditEntry(kind="change", name=status, outcome="ok", details=details)
    return Audited(shop="demo", person="staff:sam", entries=[entry])


def last(days):
    return Period(now().date() - timedelta(days=days - 1), now().date())


async def report_of(store, days=7, shop="demo"):
    return await summed(store, shop, last(days))


async def stored(store, shop="demo"):
    return [event async for event in trail(store, shop)]


async def until_stored(store, count):
    async def is_there():
        return await store.across_shops(RECORDS).count({}) >= count

    await eventually(is_there)


@asynccontextmanager
async def auditing(settings, **audit):
    async with runtime_for(settings.changed(audit={"gather_seconds": 0} | audit)) as runtime:
        await service.start(runtime)
        await runtime.start()
        yield runtime


@asynccontextmanager
async def whole_shop(settings, model):
    settings = settings.changed(
        model={"base_url": model.url, "api_key": "none"},
        approval={"keys": {"gateway": SECRET[::-1]}},
        audit={"gather_seconds": 0},
    )
    async with runtime_for(settings) as runtime:
        await load_catalog(runtime.store, "demo", [listing("Steel trowel", stock=50)])
        heard = []
        runtime.bus.listen(AUDIT, heard.append)
        site = Site(runtime, await wiring.start(runtime, wiring.services()))
        site.heard = heard
        async with aiohttp.ClientSession(site.gateway.url) as site.http:
            yield site


async def say(site, who, text, turn, conversation="c1", **props):
    """The cards of the answer."""
    reader = await site.post(body(text, conversation, turn, **props), who)
    await reader.end()
    return [content["card"] for content in reader.shown if isinstance(content, dict)]


def expressions():
    """Every query of the dashboard and of the alerts."""
    panels = json.loads((DEPLOY / "grafana/dashboards/shophand.json").read_text())["panels"]
    [alerts] = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
    queries = [target for panel in panels for target in panel["targets"]] + alerts["rules"]
    return [query["expr"].replace("$__rate_interval", "1m") for query in queries]
