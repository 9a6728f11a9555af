import asyncio
import json
import re
import subprocess
import sys
import tomllib
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import EmbeddedResource, ImageContent, TextResourceContents

import shophand_approval.service
from shophand.backend.changes import Approved
from shophand.backend.contract import Caller
from shophand.backend.shop_tools import ToolCall
from shophand.errors import Refusal, SetupError
from shophand.identity import Actor
from shophand.settings import Settings
from shophand_adapters.backends import routes
from shophand_adapters.builtin.shelf import open_shelf
from shophand_adapters.checking import check_backend
from shophand_adapters.mcp.backend import McpBackend
from shophand_adapters.remote import MAX_ANSWER_BYTES, BadAnswer
from shophand_agent.profiles import build_profiles
from shophand_cli.secret_settings import environment_for
from shophand_evals.standin import Call, Reply
from tests.adapters.shop import refusal, usd
from tests.approval.office import KEY, People
from tests.backends.example import TOKEN, using
from tests.backends.mcp_desk import ORDERS_FROM_OUTSIDE, open_desk
from tests.support.agent import ANN, BOSS, open_shop
from tests.support.servers import runtime_for

TOOLS = {
    "points": {
        "description": "The shopper's loyalty points.",
        "roles": ["shopper"],
        "read_only": True,
        "person_argument": "customer_id",
    },
    "hours": {
        "description": "A branch's opening hours.",
        "roles": ["shopper", "staff"],
        "read_only": True,
        "remote_name": "branch.hours",
        "arguments": {"city": {"description": "Where the branch is"}},
    },
    "redeem": {
        "description": "Turn points into a voucher.",
        "roles": ["shopper"],
        "person_argument": "customer_id",
        "money": False,
        "arguments": {"points": {"type": "integer", "min": 1, "max": 500}},
    },
    "recall": {
        "description": "Recall a product.",
        "roles": ["staff"],
        "permission": "listings",
        "money": False,
        "arguments": {"product": {"type": "product"}},
    },
}
VOUCHER = TOOLS["redeem"] | {"money": {"currency": "USD", "pays": "0.125", "per": "points"}}


def adapter(url, tools=TOOLS, **server):
    desk = {"url": url, "token": TOKEN, "timeout": 60} | server
    return {"backend": "mcp", "options": {"servers": {"desk": desk}, "tools": tools}}


@pytest.fixture
async def desk():
    async with open_desk() as opened:
        yield opened


@asynccontextmanager
async def mounted(url, tools=TOOLS, **server):
    async with McpBackend.open(adapter(url, tools, **server)["options"], None) as (backend,):
        yield backend


def as_(actor):
    return Caller(shop="demo", actor=actor)


def call(tool, **arguments):
    return ToolCall(tool=tool, arguments=arguments)


def approved(request):
    return Approved[ToolCall](change="1", request=request, lines=[])


@asynccontextmanager
async def shop_with(settings, model, url, **server):
    settings = using(settings, builtin={"capabilities": ["catalog"]}, desk=adapter(url, **server))
    settings = settings.changed(approval={"keys": {"ui": KEY}})
    people = []

    async def approval(runtime, routing):
        await shophand_approval.service.start(runtime, routing)
        people.append(People(runtime))

    async with open_shop(settings, model, services=[approval]) as shop:
        yield shop, people[0]


async def staged(people, answer):
    return await people.ledger.record("demo", answer.cards[-1]["change"])


def test_the_tool_list_comes_from_the_settings_alone(settings, dead_url):
    settings = using(settings, desk=adapter(dead_url))
    public = json.loads(environment_for("agent", settings)["SHOPHAND_ADAPTERS"])
    assert list(public["desk"]["options"]) == ["tools"]
    settings = Settings.model_validate({"adapters": public, "shops": {"demo": {"adapters": ["desk"]}}})
    profiles = build_profiles(settings, routes(settings))
    shopper, staff = profiles["demo", "shopper"].tools, profiles["demo", "staff"].tools
    assert shopper.keys() & TOOLS.keys() == {"points", "hours", "redeem"}
    assert staff.keys() & TOOLS.keys() == {"hours", "recall"}
    assert shopper["redeem"].definition()["input_schema"] == {
        "properties": {"points": {"type": "integer", "minimum": 1, "maximum": 500}},
        "required": ["points"],
        "type": "object",
    }


def test_the_sdks_are_not_loaded_to_learn_the_capabilities():
    code = (
        "import sys, shophand_adapters.mcp.backend, shophand_adapters.ucp.backend;"
        "sys.exit(bool({'mcp', 'ucp_sdk'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_a_read_runs_for_the_person_who_asks_and_comes_back_fenced(settings, model, desk):
    async with shop_with(settings, model, desk.url) as (shop, _):
        await shop.ask("Bob's points", Reply(Call("points", {"customer_id": "bob"})), "No.")
        assert shop.result("points").data["refused"] == "bad_arguments"
        await shop.ask("Mine, then", Reply(Call("points", {})), "120.")
        result = shop.result("points")
    assert desk.calls == [("points", "ann", "ann")]
    assert result.data["result"]["points"] == 120
    assert result.text.count("</data>") == 1
    told = repr([vars(prompt) for prompt in model.prompts])
    assert [text for text in (ORDERS_FROM_OUTSIDE, TOKEN, "drop_database") if text in told] == []


async def test_a_tool_not_marked_read_only_runs_only_once_approved_and_is_never_retried(
    settings, model, desk
):
    async with shop_with(settings, model, desk.url) as (shop, people):
        # The server's own read-only hint on this tool counts for nothing.
        change = await staged(
            people, await shop.ask("Redeem", Reply(Call("redeem", {"points": 100})), "Confirm?")
        )
        assert (change.status, [(it.field, it.after) for it in change.lines]) == (
            "pending",
            [("points", 100)],
        )
        assert desk.calls == []
        await people.decide(change, by=ANN, apply=True)
        assert (await people.outcome(change)).status == "applied"

        async def crash():
            raise RuntimeError

        desk.after_redeeming = crash
        change = await people.stage(("shopper_tool", {"tool": "redeem", "arguments": {"points": 7}}), by=ANN)
        await people.decide(change, by=ANN, apply=True)
        assert (await people.outcome(change)).status == "outcome_unknown"

        again = await people.stage(("shopper_tool", {"tool": "redeem", "arguments": {"points": 7}}), by=ANN)
        assert again.conflicts == [change.id]
        with suppress(Refusal):
            await people.decide(again, by=ANN, apply=True)
        assert (await people.read(again)).status not in ("applying", "applied", "outcome_unknown")
    assert desk.calls == [("redeem", "ann", 100), ("redeem", "ann", 7)]


async def test_by_default_a_tool_pays_only_with_staffs_approval_and_within_a_limit(settings, model, desk):
    money = {"money": {"currency": "USD", "pays": 2, "per": "points"}}
    tools = {
        "redeem": TOOLS["redeem"] | money,
        "recall": TOOLS["recall"] | {"money": {"currency": "USD", "pays": 1001}},
    }

    def redeem(points):
        return people.stage(("shopper_tool", {"tool": "redeem", "arguments": {"points": points}}), by=ANN)

    async with shop_with(settings, model, desk.url, tools=tools) as (_, people):
        change = await redeem(300)
        assert (await people.decide(change, by=ANN)).status == "pending"
        assert (await people.carry_out(change)).status == "applied"
        recall = people.stage(("staff_tool", {"tool": "recall", "arguments": {"product": "1"}}), by=BOSS)
        for staging in (redeem(201), recall):
            assert (await refusal(staging)).code == "limit_shop_tool_money"
    assert desk.calls == [("redeem", "ann", 300)]


async def test_a_product_argument_takes_only_a_ref_and_the_tool_gets_its_id(settings, model, desk):
    tools = {"like": TOOLS["recall"] | {"roles": ["shopper"], "remote_name": "recall"}}
    async with shop_with(settings, model, desk.url, tools=tools) as (shop, people):
        await shop.ask("x", Reply(Call("like", {"product": "42"})), "No.")
        assert shop.result("like").data["refused"] == "bad_ref"

        def like_the_first(prompt):
            return Reply(Call("like", {"product": prompt.last("search_products").data["products"][0]["ref"]}))

        answer = await shop.ask(
            "x", Reply(Call("search_products", {"query": "tent"})), like_the_first, "Confirm?"
        )
        product = (await staged(people, answer)).request["arguments"]["product"]
        assert await (await open_shelf(shop.store, "demo")).get([product])


async def test_the_adapter_keeps_the_gates_whatever_the_agent_asks(desk):
    clerk = Actor(id="cy", role="staff", permissions=("shop_tools",))
    async with mounted(desk.url) as backend:
        for actor, request, code in [
            (BOSS, call("drop_database"), "not_found"),
            (ANN, call("redeem", points=1), "needs_approval"),
            (BOSS, call("points"), "forbidden"),
            (Actor(id="ann", guest=True), call("points"), "sign_in"),
            (ANN, call("points", customer_id="bob"), "invalid_input"),
            (Actor(id="cy", role="staff"), call("hours", city="Oslo"), "forbidden"),
            (ANN, call("hours", city="Atlantis"), "tool_error"),
        ]:
            assert (await refusal(backend.read(as_(actor), request))).code == code
        for actor, request, code in [
            (ANN, call("recall", product="1"), "forbidden"),
            (clerk, call("recall", product="1"), "forbidden"),
            (BOSS.model_copy(update={"seller": "acme"}), call("recall", product="1"), "forbidden"),
            (ANN, call("redeem", points=501), "invalid_input"),
            (ANN, call("redeem", points="5"), "invalid_input"),
        ]:
            assert (await refusal(backend.preview(as_(actor), request))).code == code
            assert (await refusal(backend.apply(as_(actor), approved(request)))).code == code
        ann, bob = [
            await backend.preview(as_(Actor(id=it)), call("redeem", points=5)) for it in ("ann", "bob")
        ]
    assert ann.lines[0].target != bob.lines[0].target
    assert desk.calls == []


async def test_a_write_has_failed_only_when_that_is_certain(desk, dead_url):
    async def no():
        raise ToolError("Not enough points.")

    request, desk.after_redeeming = approved(call("redeem", points=5)), no
    sure = {"redeem": TOOLS["redeem"] | {"errors_change_nothing": True}}
    for url, tools, server, code in [
        (dead_url, TOOLS, {}, "not_sent"),
        (desk.url, TOOLS, {"token": "another-token"}, "not_sent"),
        (desk.url, TOOLS, {}, "outcome_unknown"),
        (desk.url, sure, {}, "tool_error"),
    ]:
        async with mounted(url, tools, **server) as backend:
            assert (await refusal(backend.apply(as_(ANN), request))).code == code
    async with mounted(desk.url) as backend:
        await backend.read(as_(ANN), call("hours", city="Oslo"))
        desk.away = True
        assert (await refusal(backend.apply(as_(ANN), request))).code == "not_sent"
    assert len(desk.calls) == 2


async def test_the_preview_carries_the_money_that_the_settings_declare_rounded_up():
    fee = TOOLS["recall"] | {"money": {"currency": "JPY", "charges": 300}}
    async with mounted("https://shop.example/mcp", {"redeem": VOUCHER, "recall": fee}) as backend:
        [paid] = (await backend.preview(as_(ANN), call("redeem", points=1))).lines
        [charged] = (await backend.preview(as_(BOSS), call("recall", product="1"))).lines
    assert (paid.refund, paid.charge) == (usd("0.13"), None)
    assert (charged.refund, str(charged.charge)) == (None, "300 JPY")


async def test_a_call_that_is_cut_short_is_not_sent_again(desk):
    reached = asyncio.Event()

    async def hang():
        reached.set()
        await asyncio.Event().wait()

    desk.after_redeeming = hang
    async with mounted(desk.url) as backend:
        writing = asyncio.create_task(backend.apply(as_(ANN), approved(call("redeem", points=5))))
        await reached.wait()
        writing.cancel()
        await asyncio.wait([writing])
        assert (await backend.read(as_(ANN), call("hours", city="Oslo"))).result == "9 to 5"
    assert writing.cancelled()
    assert desk.calls == [("redeem", "ann", 5)]


async def test_a_server_of_an_older_revision_works(desk):
    desk.old_revision = True
    async with mounted(desk.url) as backend:
        for _ in range(2):
            assert (await backend.read(as_(ANN), call("hours", city="Oslo"))).result == "9 to 5"


async def test_an_awkward_or_oversized_result_stays_text_or_is_refused(desk):
    async with mounted(desk.url) as backend:

        def hours(text):
            desk.hours = text
            return backend.read(as_(ANN), call("hours", city="Oslo"))

        for text in ("[" * 5000 + "]" * 5000, "[" * 20 + "]" * 20, f"[{'9' * 40}]", r'["\ud800"]'):
            assert (await hours(text)).result == text
        sign = TextResourceContents(uri="shop://sign", text="9 to 5")
        blocks = [EmbeddedResource(resource=sign), ImageContent(data="", mime_type="image/png")]
        assert (await hours(blocks)).result == "9 to 5\n[image left out]"
        assert (await refusal(hours("x" * 100_001))).code == "too_large"
        with pytest.raises(BadAnswer):
            await hours("x" * (MAX_ANSWER_BYTES + 1))


async def test_each_type_of_argument_is_checked_and_shown_to_the_approver():
    arguments = {
        "json": {},
        "size": {"choices": ["S", "M"]},
        "share": {"type": "number", "max": 0.5},
        "urgent": {"type": "boolean", "required": False},
        "count": {"type": "integer", "required": False},
    }
    good = {"json": "ёлка", "size": "S", "share": 0.25}
    async with mounted(
        "https://shop.example/mcp", {"recall": TOOLS["recall"] | {"arguments": arguments}}
    ) as backend:
        preview = await backend.preview(as_(BOSS), call("recall", **good, urgent=False))
        assert {it.field: it.after for it in preview.lines} == good | {"share": "0.25", "urgent": False}
        for name, value in [
            ("json", "a\u202eb"),
            ("json", "x" * 501),
            ("size", "L"),
            ("share", 1),
            ("urgent", "no"),
            ("count", 10**20),
        ]:
            refused = await refusal(backend.preview(as_(BOSS), call("recall", **good | {name: value})))
            assert refused.message.startswith(f"{name}: ")


def test_the_settings_in_the_manual_load():
    mounted_tools = set()
    for block in re.findall(
        r"```toml\n(.*?) *```", (Path(__file__).parents[2] / "docs/ucp-and-mcp.md").read_text(), re.S
    ):
        settings = Settings.model_validate(tomllib.loads(block))
        profiles = build_profiles(settings, routes(settings))
        assert {"search_products", "add_to_cart"} <= profiles[settings.default_shop, "shopper"].tools.keys()
        mounted_tools |= profiles[settings.default_shop, "shopper"].tools.keys()
    assert {"points", "redeem"} <= mounted_tools


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        *(
            ({"arguments": {name: {}}}, "name a person")
            for name in ("email", "userId", "to_customer", "customer_id")
        ),
        ({"roles": ["shopper", "staff"]}, "one role"),
        ({"server": "other"}, "name one of desk"),
        ({"readonly": True}, "unknown key"),
        ({"read_only": False}, "or money = false"),
        ({"money": {"currency": "USD", "pays": 1}}, "not read_only"),
        (VOUCHER | {"read_only": False, "arguments": {"points": {"type": "integer"}}}, "money.per"),
    ],
)
async def test_a_bad_tool_table_stops_the_start(fields, fault):
    with pytest.raises(SetupError, match=fault):
        async with mounted("https://shop.example/mcp", {"points": TOOLS["points"] | fields}):
            pass


async def test_the_check_compares_the_settings_with_the_server_and_calls_no_tool(settings, desk):
    async def failures(tools):
        async with runtime_for(using(settings, desk=adapter(desk.url, tools))) as runtime:
            return [it.seen for it in (await check_backend(runtime, "desk", test_shop=True)).failures]

    assert await failures(TOOLS) == []
    assert await failures({"recall": TOOLS["recall"] | {"read_only": True}, "gone": TOOLS["redeem"]}) == [
        "The server has no tool gone.",
        "recall is marked read_only, and the server says that it writes.",
    ]
    assert await failures({"redeem": TOOLS["redeem"] | {"arguments": {}}}) == [
        "redeem: the server requires points."
    ]
    assert desk.calls == []
