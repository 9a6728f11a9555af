import asyncio
import socket
from datetime import UTC, datetime, timedelta

import pytest

from shophand.identity import Actor
from shophand.settings.gateway import RateLimits
from shophand.tokens import Identity
from shophand_gateway.errors import ComeBackLater
from shophand_gateway.rates import COUNTERS, Rates
from tests.gateway.harness import ANN, BOB, body, running
from tests.support.servers import SECRET
from tests.support.waiting import eventually

NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)
ONE_WINDOW = {"window": 10**9}
GUEST = Actor(id="g", guest=True)
SHOP = "https://shop.example"


async def let_in(counts):
    outcomes = await asyncio.gather(*counts, return_exceptions=True)
    assert all(outcome is None or isinstance(outcome, ComeBackLater) for outcome in outcomes)
    return outcomes.count(None)


async def test_rate_limits_hold_exactly_across_processes_and_lapse_with_the_window(store):
    time, limits = NOON, RateLimits(visitor_turns=7, address_turns=10)
    processes = [Rates(store, limits, SECRET, lambda: time) for _ in range(3)]
    ann = Identity("demo", ANN, 0)
    assert await let_in(processes[n % 3].turn(ann, f"place{n}") for n in range(30)) == 7
    crowd = [Identity("demo", Actor(id=str(n)), 0) for n in range(30)]
    assert await let_in(processes[n % 3].turn(who, "cafe") for n, who in enumerate(crowd)) == 10
    assert await let_in([processes[0].turn(Identity("other", ANN, 0), "cafe")]) == 1
    time += timedelta(seconds=70)
    assert await let_in([processes[0].turn(ann, "cafe")]) == 1
    assert "shopper" not in str(await store.of(COUNTERS, "demo").find({}))


async def test_no_stretch_of_a_window_holds_more_than_the_limit_and_retry_after_is_true(store):
    time, ann, taken = NOON + timedelta(seconds=55), Identity("demo", ANN, 0), []
    rates = Rates(store, RateLimits(visitor_turns=4), SECRET, lambda: time)
    for pause in [1, 1, 3, 1, 1, 9, 30, 1, 200, 2, 17, 1, 25, 1, 1, 1]:
        time += timedelta(seconds=pause)
        try:
            await rates.turn(ann, "cafe")
        except ComeBackLater as refusal:
            time += timedelta(seconds=refusal.seconds - 1)
            with pytest.raises(ComeBackLater):
                await Rates(store, RateLimits(visitor_turns=4), SECRET, lambda: time).turn(ann, "cafe")  # noqa: B023
            time += timedelta(seconds=1)
            await rates.turn(ann, "cafe")
            assert (time - taken[-4]).total_seconds() <= 70
        taken.append(time)
    assert min((fifth - first).total_seconds() for first, fifth in zip(taken, taken[4:], strict=False)) >= 60
    assert max(map(len, await store.of(COUNTERS, "demo").find({}))) <= 12


async def test_one_ipv6_subscriber_is_one_address(store):
    address = Rates(store, RateLimits(), SECRET).address
    assert address("2001:db8::1") == address("2001:db8::ffff:2") != address("2001:db8:0:1::1")
    assert address("::ffff:192.0.2.1") == address("192.0.2.1") != address("::ffff:192.0.2.2")
    assert address("192.0.2.1") != Rates(store, RateLimits(), SECRET + "!").address("192.0.2.1")


async def test_past_a_rate_limit_nothing_is_posted_and_the_answer_says_when_to_return(settings):
    rate = ONE_WINDOW | {"visitor_turns": 1, "visitor_requests": 1, "address_guests": 1}
    async with running(settings, rate=rate) as site:
        await site.post()
        response = await site.call("POST", "/v1/turns", json=body(turn="t2"))
        assert (response.status, site.posted.qsize()) == (429, 1)
        assert int(response.headers["Retry-After"]) > 0
        await site.post(who=BOB)
        await site.get("/v1/me")
        assert "limit is 1 requests" in (await site.refusal("GET", "/v1/me"))[2]
        assert (await site.call("POST", "/v1/guest-tokens", None)).status == 201
        assert (await site.refusal("POST", "/v1/guest-tokens", None))[:2] == (429, "rate_limited")


async def test_a_forwarded_address_is_believed_only_from_a_listed_proxy(settings):
    async def addresses(**gateway):
        async with running(settings, **gateway) as site:
            for forwarded in ("192.0.2.1", "192.0.2.2", "192.0.2.9, 192.0.2.2"):
                await site.post(who=GUEST, headers={"X-Forwarded-For": forwarded})
            return {site.posted.get_nowait().address for _ in range(3)}

    assert len(await addresses() - {None}) == 1
    assert len(await addresses(proxies=["127.0.0.0/8"])) == 2


async def test_a_body_past_the_limit_is_refused_whether_or_not_it_states_its_length(settings):
    async def chunks():
        for _ in range(3):
            yield b" " * 500

    async with running(settings, max_body_bytes=1000) as site:
        for data in (b" " * 1001, chunks()):
            status, _, said = await site.refusal("POST", "/v1/turns", data=data)
            assert (status, said) == (413, "The body is larger than the limit of 1,000 bytes.")


async def connect(site, request):
    plain = socket.socket()
    plain.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    plain.connect(("127.0.0.1", int(site.gateway.url.rpartition(":")[2])))
    reader, writer = await asyncio.open_connection(sock=plain)
    writer.write(f"{request}\r\nHost: localhost\r\nAuthorization: Bearer {site.token()}\r\n\r\n".encode())
    return reader, writer


async def test_a_body_that_never_arrives_is_given_up_on(settings):
    async with running(settings, client_timeout=0.2) as site:
        reader, writer = await connect(site, "POST /v1/turns HTTP/1.1\r\nContent-Length: 10")
        assert b" 408 " in await reader.readline()
        writer.close()


async def test_a_reader_that_stalls_is_dropped_and_holds_up_nobody(settings):
    async with running(settings, client_timeout=0.3) as site:
        run, hub = await site.begin(), site.gateway.context.hub
        _, stalled = await connect(site, "GET /v1/conversations/c1/turns/t1/events HTTP/1.1")
        await eventually(lambda: hub.streams == 1)
        for n in range(120):
            run.say("x" * 100_000, part=str(n))
            await asyncio.sleep(0)
            await site.get("/healthz")
        await eventually(lambda: hub.streams == 0)
        stalled.close()


async def test_open_streams_are_capped_for_a_person_and_for_the_process(settings):
    async with running(settings, max_visitor_streams=1, max_streams=2) as site:
        first = await site.post()
        assert (await site.refusal("POST", "/v1/turns", json=body(turn="t2")))[:2] == (
            429,
            "too_many_streams",
        )
        bobs = await site.post(body(conversation="c2"), BOB)
        assert "full" in (await site.refusal("POST", "/v1/turns", GUEST, json=body(conversation="c3")))[2]
        assert site.posted.qsize() == 2
        first.response.close()
        await eventually(lambda: site.gateway.context.hub.streams == 1)
        await site.post(body(turn="t2"))
        bobs.response.close()


async def test_only_listed_pages_may_call_and_each_only_for_its_own_shop(settings):
    two_shops = settings.changed(shops={"demo": {}, "other": {}})
    async with running(two_shops, shops={"demo": {"origins": [SHOP]}}) as site:
        asks = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization,content-type,last-event-id,shophand-guest",
        }
        preflight = await site.call("OPTIONS", "/v1/turns", None, {"Origin": SHOP} | asks)
        assert (preflight.status, preflight.headers["Access-Control-Allow-Origin"]) == (200, SHOP)
        refusal = await site.call("GET", "/v1/me", None, {"Origin": SHOP})
        assert (refusal.status, refusal.headers["Access-Control-Allow-Origin"]) == (401, SHOP)
        for origin in (SHOP, site.gateway.url):
            await site.get("/v1/me", headers={"Origin": origin})
        denied = (403, "origin_not_allowed")
        for origin in ("https://shop.example.evil.example", "http://shop.example", "null"):
            assert (await site.refusal("POST", "/v1/turns", ANN, {"Origin": origin}, json=body()))[
                :2
            ] == denied
        assert (await site.refusal("GET", "/v1/me", site.token(ANN, "other"), {"Origin": SHOP}))[:2] == denied
        guest = await site.refusal("POST", "/v1/guest-tokens", None, {"Origin": SHOP}, json={"shop": "other"})
        assert guest[:2] == denied
        assert site.posted.empty()
