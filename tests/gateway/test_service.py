import asyncio

import aiohttp
import pytest

from shophand.errors import Outage, SetupError
from shophand.identity import Actor
from shophand_gateway import app, service
from tests.gateway.harness import body, running
from tests.support.servers import runtime_for


async def test_a_guest_gets_a_new_identity_that_works(site):
    issued = [await (await site.call("POST", "/v1/guest-tokens", None)).json() for _ in range(2)]
    one, two = [await site.get("/v1/me", guest["token"]) for guest in issued]
    assert one["person"].startswith("guest:")
    assert one["person"] != two["person"]
    assert (one["shop"], one["capabilities"], one["dev"]) == ("demo", ["catalog"], None)
    assert (await site.refusal("POST", "/v1/guest-tokens", None, json={"shop": "nowhere"}))[0] == 404


async def test_turning_guests_off_also_stops_tokens_already_issued(settings):
    async with running(settings, guests=False) as site:
        assert (await site.refusal("POST", "/v1/guest-tokens", None))[:2] == (403, "forbidden")
        assert (await site.refusal("GET", "/v1/me", Actor(id="g", guest=True)))[0] == 401


async def test_development_has_metrics_names_its_model_and_answers_only_as_loopback(settings):
    async with running(settings, dev=service.DevInfo(model="stand-in", demo=True)) as site:
        assert (await site.get("/v1/me"))["dev"] == {"model": "stand-in", "demo": True}
        assert (await site.call("GET", "/metrics", None, {"Host": "localhost:8400"})).status == 200
        for host in ("shop.example", "localhost.shop.example", "127.0.0.1.shop.example"):
            assert (await site.refusal("GET", "/healthz", None, {"Host": host}))[:2] == (
                403,
                "host_not_allowed",
            )


async def test_production_has_no_metrics_on_the_public_port_and_says_when_it_is_not_ready(site, monkeypatch):
    assert (await site.refusal("GET", "/metrics"))[0] == 404
    assert await site.get("/readyz", None, headers={"Host": "chat.shop.example"}) == {"status": "ok"}
    monkeypatch.setattr(site.runtime.bus, "problems", lambda: ["cannot publish to Kafka"])
    assert await site.refusal("GET", "/readyz", None) == (503, "not_ready", "cannot publish to Kafka")
    assert await site.get("/healthz", None) == {"status": "ok"}


async def test_a_turn_that_the_bus_did_not_confirm_is_not_reported_as_accepted(site, monkeypatch):
    async def away(*_, **__):
        raise Outage("away")

    monkeypatch.setattr(site.runtime.bus, "send", away)
    assert (await site.refusal("POST", "/v1/turns", json=body()))[:2] == (503, "unavailable")
    assert site.gateway.context.hub.streams == 0


async def test_a_setup_that_cannot_work_says_what_to_do(site, settings):
    port = int(site.gateway.url.rpartition(":")[2])
    for gateway, says in [
        ({"port": port}, f"Port {port} is taken.*--port"),
        ({"secret": None}, "SHOPHAND_GATEWAY__SECRET"),
        ({"shops": {"typo": {}}}, r"gateway\.shops\.typo"),
        ({"origins": ["https://shop.example/"]}, "no path"),
        ({"origins": ["*"]}, "no wildcard"),
    ]:
        with pytest.raises(SetupError, match=says):
            async with runtime_for(settings.changed(gateway=gateway)) as runtime:
                await service.start(runtime, {})


async def test_static_files_are_open_and_hide_no_error_of_the_api(settings, tmp_path, monkeypatch):
    (tmp_path / "shop.html").write_text("<h1>Shop</h1>")
    monkeypatch.setattr(app, "STATIC", tmp_path)
    async with running(settings) as site:
        assert await (await site.call("GET", "/shop.html", None)).text() == "<h1>Shop</h1>"
        assert (await site.refusal("GET", "/v1/nothing"))[:2] == (404, "not_found")
        assert (await site.refusal("GET", "/v1/turns"))[:2] == (405, "method_not_allowed")


async def test_an_early_request_waits_until_the_gateway_serves(settings):
    async with runtime_for(settings) as runtime, aiohttp.ClientSession() as http:
        gateway = await service.start(runtime, {})
        early = asyncio.ensure_future(http.get(f"{gateway.url}/healthz"))
        await runtime.start()
        await runtime.store.command("ping")
        assert not early.done()
        await gateway.serve()
        assert (await early).status == 200
