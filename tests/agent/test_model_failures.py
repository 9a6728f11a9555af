"""Every way in which a model call can go wrong."""

import asyncio
from decimal import Decimal

import pytest

from shophand.identity import Actor
from shophand_cli.local.processes import free_port
from shophand_evals.standin import Cut, EarlyEnd, HttpError, Reply, StreamError, Thinking, Wait
from tests.agent.stall import add, quantities, search, stock
from tests.support.agent import open_shop
from tests.support.waiting import eventually

OVERLOADED = HttpError(529, "overloaded_error")


@pytest.mark.parametrize(
    "failure",
    [
        Reply("Half", Cut()),
        Reply("Half", EarlyEnd()),
        Reply("Half", StreamError()),
        Reply("Half", stop_reason="pause_turn"),
        Reply("Half", stop_reason="server_timeout"),
        Reply("Half", stop_reason="model_context_window_exceeded"),
        Reply("Half", stop_reason="invented_next_year"),
        Reply(Thinking()),
        OVERLOADED,
        HttpError(500, "api_error"),
        HttpError(429, "rate_limit_error", headers={"retry-after": "0.02"}),
        HttpError(400, "invalid_request_error", "thinking block is bound to a different conversation"),
    ],
)
async def test_a_failed_attempt_is_taken_off_the_screen_and_tried_again(shop, failure):
    answer = await shop.ask("hello", failure, "Whole.")
    assert answer.text == "Whole."
    retracted = {part for event in answer.of("parts.retracted") for part in event.parts}
    assert "".join(e.text for e in answer.of("text.streamed") if e.part not in retracted) == "Whole."
    assert "Half" not in str(shop.model.prompts[-1].messages)


@pytest.mark.parametrize("reason", ["max_tokens", "schema_enforcement_failed", "end_turn"])
async def test_a_write_runs_only_from_a_message_that_ended_in_tool_use(shop, reason):
    await shop.ask("add", search(), lambda p: Reply(*add()(p).blocks, stop_reason=reason), "No.")
    assert await quantities(shop) == {}
    assert shop.model.prompts[-1].body["max_tokens"] == (8192 if reason == "max_tokens" else 4096)


@pytest.mark.parametrize(
    "script",
    [
        [OVERLOADED] * 4,
        [HttpError(401, "authentication_error")],
        [HttpError(429, "rate_limit_error", error_code="enforced_spend_limit_reached")],
        [HttpError(429, "rate_limit_error", headers={"retry-after": "3600"})],
    ],
)
async def test_a_model_out_of_reach_gives_a_plain_message_and_the_conversation_goes_on(shop, script):
    ended = (await shop.ask("привет", *script, locale="ru-RU")).ended
    assert (ended.outcome, ended.code) == ("failed", "model_unavailable")
    assert ended.message.startswith("Помощник сейчас недоступен")
    assert len(shop.model.prompts) == len(script)
    assert (await shop.ask("hello", "Hi.")).text == "Hi."


async def test_a_closed_port_is_out_of_reach(settings, model, monkeypatch):
    monkeypatch.setattr(model, "url", f"http://127.0.0.1:{free_port()}")
    async with open_shop(settings, model, listings=stock()) as shop:
        assert (await shop.ask("hello")).ended.code == "model_unavailable"


async def test_a_silent_stream_is_given_up_and_tried_again(settings, model):
    async with open_shop(settings.changed(model={"idle_timeout": 1}), model, listings=stock()) as shop:
        assert (await shop.ask("hello", Reply("Half", Wait(asyncio.Event())), "Whole.")).text == "Whole."


async def test_the_turns_deadline_ends_it(settings, model):
    async with open_shop(settings.changed(agent={"turn_timeout": 0.3}), model, listings=stock()) as shop:
        ended = (await shop.ask("hello", Reply("Half", Wait(asyncio.Event())))).ended
    assert (ended.code, ended.parts) == ("timed_out", [])


async def test_a_refusal_is_discarded_and_does_not_follow_the_conversation(shop):
    await shop.ask("hello", Reply(Thinking(), "Hi."))
    answer = await shop.ask("something awful", Reply("Well", stop_reason="refusal"))
    assert (answer.ended.code, answer.text) == ("refused", "")
    await shop.ask("gloves then", "Sure.")
    assert "awful" not in str(shop.model.prompts[-1].messages)


async def test_the_fallback_model_takes_over_in_a_new_segment(settings, model):
    async with open_shop(
        settings.changed(model={"fallback": "claude-opus-5-6"}), model, listings=stock()
    ) as shop:
        await shop.ask("one", Reply(Thinking(), "First."))
        await shop.ask("two", OVERLOADED, OVERLOADED, Reply(Thinking(), "Second."))
        await shop.ask("three", "Third.")
    assert [prompt.model[7:11] for prompt in model.prompts] == ["sonn"] * 3 + ["opus"] * 2
    assert "thinking" not in str(model.prompts[3].messages)


@pytest.mark.parametrize(
    ("provider", "path", "environment"),
    [
        (
            "bedrock",
            "/invoke-with-response-stream",
            {"AWS_REGION": "us-east-1", "AWS_BEARER_TOKEN_BEDROCK": "none"},
        ),
        ("foundry", "/v1/messages", {}),
    ],
)
async def test_a_cloud_provider_is_a_setting(settings, model, monkeypatch, provider, path, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    settings = settings.changed(model={"provider": provider, "shopper": {"effort": "high"}})
    async with open_shop(settings, model, listings=stock()) as shop:
        assert (await shop.ask("x", search(), "Found.")).text == "Found."
    assert model.prompts[0].path.endswith(path)
    assert model.prompts[0].body["output_config"] == {"effort": "high"}


def spent(*shops):
    return sum(entry.cost or 0 for shop in shops for audited in shop.audit for entry in audited.entries)


async def test_a_visitors_cap_holds_across_conversations_and_processes(settings, model):
    model.driver = lambda _: "An essay. " * 1200
    guest, settings = Actor(id="g", guest=True), settings.changed(agent={"spending": {"guest": "0.3"}})
    async with (
        open_shop(settings, model, listings=stock()) as one,
        open_shop(settings, model, listings=[]) as two,
    ):
        codes = []
        for wave in range(4):
            asks = [
                shop.ask("essay", actor=guest, conversation=f"c{wave}-{n}")
                for n, shop in enumerate([one, two] * 3)
            ]
            codes += [answer.ended.code for answer in await asyncio.gather(*asks)]
        await eventually(lambda: len(one.audit) + len(two.audit) == 24)
        assert set(codes) == {None, "spending_cap"}
        assert Decimal("0.1") < spent(one, two) <= Decimal("0.3")
        assert (
            await one.ask("essay", actor=Actor(id="other", guest=True), conversation="x")
        ).ended.code is None


async def test_guests_share_a_cap_by_address_and_cannot_use_up_a_shoppers(settings, model):
    model.driver = lambda _: "Hi."
    async with open_shop(
        settings.changed(agent={"spending": {"address": 0}}), model, listings=stock()
    ) as shop:
        assert (
            await shop.ask("x", actor=Actor(id="g", guest=True), address="a1")
        ).ended.code == "spending_cap"
        assert (await shop.ask("x", conversation="c2", address="a1")).text == "Hi."


async def test_a_conversation_has_its_own_cap(settings, model):
    model.driver = lambda _: "An essay. " * 1200
    async with open_shop(
        settings.changed(agent={"spending": {"conversation": "0.1"}}), model, listings=stock()
    ) as shop:
        assert [(await shop.ask("essay")).ended.code for _ in range(3)][::2] == [None, "conversation_cap"]


async def test_a_process_that_stops_gives_back_what_it_did_not_spend(settings, model):
    model.driver = lambda _: "Hi."
    for _ in range(3):
        async with open_shop(
            settings.changed(agent={"spending": {"shopper": "0.1"}}), model, listings=[]
        ) as shop:
            assert (await shop.ask("x")).text == "Hi."
