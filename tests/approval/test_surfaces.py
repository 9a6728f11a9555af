"""The HTTP API, the command line and the agent's tools, each on the real approval service."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp
import pytest

import shophand_agent.service
import shophand_gateway.service
from shophand.backend.staff_changes import SetPrices
from shophand.changes.kinds.staff import PRICE
from shophand.identity import Actor
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import CHANGES, stage
from shophand_agent.tools import STAFF, Args, Toolkit, tool
from shophand_evals.standin import Call, Reply
from tests.approval.office import ANN, BOB, KEY, SAM, open_office, prices, refund, restock, staff
from tests.approval.shop import lose_connection, routes_of
from tests.gateway.harness import Site
from tests.support.agent import Shop as Chat
from tests.support.processes import User
from tests.support.servers import SECRET
from tests.support.waiting import eventually


@asynccontextmanager
async def behind_gateway(settings, keys):
    async def gateway(runtime):
        return await shophand_gateway.service.start(runtime, routes_of(runtime.settings))

    async with open_office(settings, gateway, keys=keys) as office:
        await office.also.serve()
        office.site = Site(office.runtime, office.also)
        async with aiohttp.ClientSession(office.also.url) as office.site.http:
            yield office


@pytest.fixture
async def served(settings):
    async with behind_gateway(settings, {"ui": KEY, "gateway": KEY[::-1]}) as office:
        yield office


async def post(office, change, action, who=BOB, **body):
    path = f"/v1/changes/{change.id}/{action}"
    response = await office.site.call("POST", path, who, json={"digest": change.digest} | body)
    answer = await response.json()
    return answer if response.ok else (response.status, answer["error"]["code"])


async def test_an_approver_who_was_not_in_the_conversation_approves_and_undoes_over_http(served):
    change = await served.stage(prices(a=90))
    [listed] = (await served.site.get("/v1/changes?status=pending", BOB))["changes"]
    assert listed["lines"][0]["before"] == {"amount": "100.00", "currency": "USD"}
    assert await post(served, change, "approve", digest="0" * 64) == (409, "wrong_digest")
    assert await post(served, change, "approve", applyAt="2040-01-01T00:00Z") == (422, "invalid_input")
    assert await post(served, change, "approve", staff("kim", "prices")) == (403, "forbidden")
    assert (await post(served, change, "approve", apply=True))["status"] == "applying"
    await served.outcome(change)

    assert await post(served, change, "undo", digest="0" * 64) == (409, "wrong_digest")
    undo = await post(served, change, "undo", reason="Wrong item")
    assert (undo["status"], undo["undoes"], undo["reason"]) == ("pending", change.id, "Wrong item")
    first = await served.site.get("/v1/changes?limit=1", BOB)
    second = await served.site.get(f"/v1/changes?limit=1&after={first['next']}", BOB)
    assert [page["changes"][0]["id"] for page in (first, second)] == [undo["id"], change.id]
    for query in ("status=done", "kind=prices", "limit=0"):
        assert (await served.site.refusal("GET", f"/v1/changes?{query}", BOB))[2].startswith(query[:4])


async def test_a_shopper_confirms_or_declines_only_their_own_change(served):
    kept, dropped = await served.stage(refund("a", 5), by=SAM), await served.stage(refund("b", 5), by=SAM)
    eve = Actor(id="eve")
    assert await post(served, kept, "confirm", eve) == (404, "not_found")
    assert await post(served, await served.stage(refund("c", 5)), "confirm", SAM) == (404, "not_found")
    assert (await served.site.refusal("GET", f"/v1/changes/{kept.id}", eve))[0] == 404
    assert await post(served, kept, "confirm", BOB) == (403, "forbidden")
    assert await post(served, kept, "approve", SAM) == (403, "forbidden")
    assert (await post(served, dropped, "decline", SAM))["status"] == "rejected"
    assert (await post(served, kept, "confirm", SAM))["status"] == "applying"
    await served.outcome(kept)
    assert await served.shop.effects() == ["order:a"]


async def test_a_gateway_without_a_key_says_so(settings):
    async with behind_gateway(settings, {}) as office:
        assert await post(office, await office.stage(prices(a=90)), "approve") == (409, "no_signing_key")


async def test_the_feed_carries_only_what_its_reader_may_see(served):
    response = await served.site.call("GET", "/v1/changes/events", staff("kim", "stock"))

    async def next_event():
        while (frame := await response.content.readuntil(b"\n\n")).startswith(b":"):
            pass
        return json.loads(frame.partition(b"data: ")[2])

    assert await next_event() == {}
    await served.shop.put("variant:a", shop="other", stock=1)
    await served.stage(restock(a=1), shop="other")
    await served.stage(prices(a=90))
    change = await served.do(restock(a=1))
    heard = [await next_event() for _ in range(4)]
    assert [(c["id"], c["status"]) for c in heard] == [
        (change.id, status) for status in ("pending", "approved", "applying", "applied")
    ]


async def test_the_command_line_lists_shows_decides_and_settles(served, tmp_path):
    user = User(tmp_path, env={"SHOPHAND_GATEWAY__SECRET": SECRET})

    async def changes(*words, status=0):
        done = await asyncio.to_thread(user.run, "changes", *words, "--url", served.also.url, status=status)
        return done.stdout

    served.shop.idempotent = False
    served.shop.at("before_write", lose_connection)
    in_doubt = await served.do(refund("a", 5))
    good = await served.stage(prices(a=90), reason="[red]\x1b[2Jcheap")
    stale, unwanted = await served.stage(prices(b=90)), await served.stage(prices(c=90))
    own = await served.stage(refund("b", 5), by=SAM)
    await served.shop.put("variant:b", price="101")
    with user:
        listed, shown = await asyncio.gather(changes("list", "--status", "pending"), changes("show", good.id))
        assert all(c.id in listed for c in (good, stale, unwanted, own)) and in_doubt.id not in listed
        assert "100.00 USD" in shown and "[red]" in shown and "\x1b" not in shown
        printed = await asyncio.gather(
            changes("approve", good.id),
            changes("approve", stale.id, status=1),
            changes("reject", unwanted.id, "--reason", "Too deep"),
            changes("confirm", own.id, "--as", "shopper:sam"),
            changes("settle", in_doubt.id, "--failed"),
        )
        for text, words in zip(
            printed, ("Applied.", "101.00 USD", "Too deep", "Applied.", "Failed."), strict=True
        ):
            assert words in text
        assert json.loads(await changes("undo", good.id, "--json"))["undoes"] == good.id


class Cut(Args):
    price: int


@tool(roles=STAFF, writes=True)
async def cut(turn: ToolContext, args: Cut) -> Result:
    """Cut a price."""
    return await stage(turn, PRICE, SetPrices.model_validate(prices(a=args.price)[1]), "To clear it")


@pytest.fixture
async def talking(settings, model):
    async def agent(runtime):
        await shophand_agent.service.start(runtime, routes_of(runtime.settings), [Toolkit([cut]), CHANGES])
        return Chat(runtime, model)

    async with open_office(
        settings.changed(model={"base_url": model.url, "api_key": "none"}), agent
    ) as office:
        yield office, office.also


def on_it(name, source="cut"):
    return lambda prompt: Reply(Call(name, {"change": prompt.last(source).data["ref"]}))


async def test_the_card_shows_the_servers_status_and_the_outcome_reaches_the_conversation(talking):
    office, chat = talking
    script = Reply(Call("cut", {"price": 90})), on_it("apply_change"), "Done, it is applied!"
    [card] = (await chat.ask("Cut it. Yes, I approve.", *script, actor=ANN)).cards
    assert (card["status"], card["actions"]) == ("pending", ["approve", "reject"])
    assert chat.result("apply_change").data["refused"] == "not_approved"
    assert card["change"] not in str(chat.model.prompts[-1].results)
    assert office.shop.calls == 0

    calls = len(chat.model.prompts)
    await office.carry_out(await office.ledger.record("demo", card["change"]))
    [report] = await eventually(lambda: [r for r in office.reports if r.type == "change.reported"])
    news = await chat.answer(report)
    assert [(c["ref"], c["status"], c["actions"]) for c in news.cards] == [(card["ref"], "applied", [])]
    assert len(chat.model.prompts) == calls

    script = (
        on_it("undo_change"),
        on_it("discard_change", "undo_change"),
        Reply(Call("list_changes", {"which": "all"})),
    )
    await chat.ask("Undo it. No, leave it.", *script, "Left.", actor=ANN)
    assert [c["status"] for c in chat.result("list_changes").data["changes"]] == ["rejected", "applied"]


async def test_the_models_apply_meets_the_gate_and_takes_only_a_ref(talking):
    office, chat = talking
    [card] = (await chat.ask("Cut it", Reply(Call("cut", {"price": 90})), "Staged.", actor=ANN)).cards
    change = await office.decide(await office.ledger.record("demo", card["change"]))
    await chat.answer(office.reports[-1])
    await chat.ask("Go", Reply(Call("apply_change", {"change": change.id})), "No.", actor=ANN)
    assert chat.result("apply_change").data["refused"] == "bad_ref"
    await office.shop.put("variant:a", price="101")
    await chat.ask("Go", on_it("apply_change"), "It moved.", actor=ANN)
    assert "101.00 USD" in chat.result("apply_change").data["detail"]
    assert office.shop.calls == 0


async def test_a_shopper_is_not_told_which_staff_decided_or_what_they_may_do(served):
    feed = await served.site.call("GET", "/v1/changes/events", SAM)
    await feed.content.readuntil(b"\n\n")
    change = await served.stage(refund("a", 5), by=SAM)
    await served.decide(change, "reject", by=staff("zebedee", "approve", "payroll"), reason="Worn")
    told = [await served.site.get(path, SAM) for path in (f"/v1/changes/{change.id}", "/v1/changes")]
    told.append(await post(served, change, "decline", SAM))
    while b"rejected" not in (frame := await feed.content.readuntil(b"\n\n")):
        pass
    for answer in map(str, [*told, frame]):
        assert "Worn" in answer and "zebedee" not in answer and "payroll" not in answer
    assert (await served.site.get(f"/v1/changes/{change.id}", BOB))["closed_by"]["id"] == "zebedee"


async def test_a_restock_tells_its_cost_only_to_those_who_may_see_costs_or_approve(served):
    keeper = staff("kim", "stock")
    change = await served.stage(restock(a=1), by=keeper)
    for path in (f"/v1/changes/{change.id}", "/v1/changes"):
        assert '"40.00"' not in json.dumps(await served.site.get(path, keeper))
        for who in (staff("al", "approve"), staff("pat", "stock", "prices")):
            assert '"40.00"' in json.dumps(await served.site.get(path, who))
