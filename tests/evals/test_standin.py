"""The stand-in's replies, faults and drivers, as the real SDK sees them."""

import asyncio
import json

import anthropic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shophand_evals.standin import (
    ByRound,
    Call,
    Cut,
    EarlyEnd,
    HttpError,
    Prompt,
    Reply,
    Scripted,
    StandIn,
    StreamError,
    Text,
    Thinking,
    Wait,
)
from shophand_evals.standin.rendering import Rendering

ASK = {"model": "claude-sonnet-5-6", "max_tokens": 500, "messages": [{"role": "user", "content": "Hi"}]}
PLATFORMS = {
    "claude": (anthropic.AsyncAnthropic, {"api_key": "none"}),
    "foundry": (anthropic.AsyncAnthropicFoundry, {"api_key": "none"}),
    "vertex": (
        anthropic.AsyncAnthropicVertex,
        {"region": "eu", "project_id": "shop", "access_token": "none"},
    ),
    "bedrock": (anthropic.AsyncAnthropicBedrock, {"aws_region": "eu-west-1", "api_key": "none"}),
}


def client_of(model, platform="claude"):
    kind, options = PLATFORMS[platform]
    return kind(base_url=model.url, max_retries=0, **options)


@pytest.fixture
async def model():
    async with StandIn(Scripted()) as model:
        yield model


@pytest.fixture
async def client(model):
    async with client_of(model) as client:
        yield client


async def events_of(client):
    return [event async for event in await client.messages.create(**ASK, stream=True)]


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_every_platform_gets_the_same_message_streamed_or_whole(model, platform):
    model.driver = ByRound(Reply(Thinking("hm"), "Сейчас поищу перчатки.", Call("find", {"q": 1}, id="t1")))
    async with client_of(model, platform) as client:
        whole = await client.messages.create(**ASK)
        async with client.messages.stream(**ASK) as stream:
            streamed = await stream.get_final_message()

    for message in (whole, streamed):
        thinking, text, call = message.content
        assert (thinking.thinking, text.text, call.input) == ("", "Сейчас поищу перчатки.", {"q": 1})
        assert (message.stop_reason, message.model) == ("tool_use", "claude-sonnet-5-6")
        assert message.usage.output_tokens == model.accounts.output / 2 > 0


@pytest.mark.parametrize("platform", ["claude", "bedrock"])
async def test_a_stream_error_arrives_under_status_200(model, platform):
    model.driver = Scripted(Reply("Half", StreamError(), "never"))
    async with client_of(model, platform) as client:
        with pytest.raises(anthropic.APIStatusError) as raised:
            await events_of(client)
    assert raised.value.status_code == 200
    assert (
        raised.value.type
        == {"claude": "overloaded_error", "bedrock": "serviceUnavailableException"}[platform]
    )


async def test_a_cut_breaks_the_connection(model, client):
    model.driver = Scripted(Reply("Half", Cut()))
    with pytest.raises(anthropic.APIConnectionError):
        await events_of(client)


async def test_an_early_end_raises_nothing_and_lacks_message_stop(model, client):
    model.driver = Scripted(Reply("Half", EarlyEnd(), "never"))
    assert [event.type for event in await events_of(client)] == [
        "message_start",
        "content_block_start",
        "content_block_delta",
        "content_block_stop",
    ]


async def test_an_http_error_carries_its_headers_and_code_and_costs_nothing(model, client):
    model.driver = Scripted(HttpError(429, "rate_limit_error", "Slow", {"retry-after": "7"}, "spent"))
    with pytest.raises(anthropic.RateLimitError) as raised:
        await client.messages.create(**ASK)
    assert (raised.value.error_code, raised.value.response.headers["retry-after"]) == ("spent", "7")
    assert (model.accounts.input, model.rejections) == (0, [])


async def test_a_held_call_stops_inside_its_arguments_which_may_be_invalid(model, client):
    gate = asyncio.Event()
    model.driver = Scripted(Reply(Call("add", '{"quantity": 1,,', hold=(5, gate))))
    received = ""
    async for event in await client.messages.create(**ASK, stream=True):
        if event.type == "content_block_delta":
            received += event.delta.partial_json
            if received == '{"qua':
                gate.set()
    assert received == '{"quantity": 1,,'


async def test_a_wait_sends_what_precedes_it_and_does_not_keep_the_server_from_stopping():
    async with StandIn(Scripted(Reply("First", Wait(asyncio.Event())))) as model:
        client = client_of(model)
        stream = await client.messages.create(**ASK, stream=True)
        before = [await anext(stream) for _ in range(4)]
    assert before[2].delta.text == "First"
    with pytest.raises(anthropic.APIConnectionError):
        await anext(stream)
    await client.close()


async def test_a_paced_stream_is_never_early(model, client):
    model.driver = Scripted(Reply(Text("abcd", deltas=4), first_token_delay=0.02, delta_delay=0.01))
    now = asyncio.get_running_loop().time
    start = now()
    stream = await client.messages.create(**ASK, stream=True)
    arrivals = [now() - start async for event in stream if event.type == "content_block_delta"]
    assert len(arrivals) == 4
    assert all(arrival >= 0.019 + 0.01 * n for n, arrival in enumerate(arrivals))


async def test_tool_choice_none_leaves_calls_out(model, client):
    model.driver = Scripted(Reply("Sorry.", Call("find", {})))
    message = await client.messages.create(**ASK, tool_choice={"type": "none"})
    assert ([block.type for block in message.content], message.stop_reason) == (["text"], "end_turn")


async def test_a_driver_sees_the_schema_of_structured_output(model, client):
    schema = {"type": "object", "properties": {"size": {"type": "string"}}, "additionalProperties": False}
    model.driver = lambda prompt: json.dumps(dict.fromkeys(prompt.schema["properties"], "M"))
    output = {"format": {"type": "json_schema", "schema": schema}}
    message = await client.messages.create(**ASK, output_config=output)
    assert json.loads(message.content[0].text) == {"size": "M"}


async def test_a_script_that_runs_out_says_so(model, client):
    model.driver = Scripted("Only this")
    await client.messages.create(**ASK)
    with pytest.raises(anthropic.BadRequestError, match="run out"):
        await client.messages.create(**ASK)


async def test_a_failing_driver_fails_its_test():
    with pytest.raises(ZeroDivisionError):
        async with StandIn(lambda prompt: 1 / 0) as model, client_of(model) as client:
            with pytest.raises(anthropic.InternalServerError, match="driver failed"):
                await client.messages.create(**ASK)


async def test_a_prompt_tells_this_turn_from_the_last_and_preloads_from_replies(model, client):
    def exchange(id, name, result):
        return [
            {"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": result}]},
        ]

    model.driver = ByRound("round 0", "round 1")
    messages = [
        {"role": "user", "content": "Gloves"},
        *exchange("toolu_1", "search", '<data>{"refs": ["p_aaaaa", "p_bbbbb"]}</data> Two found.'),
        {"role": "user", "content": "Add one"},
        {"role": "user", "content": "<context>Saturday</context>"},
        *exchange("pre_1", "cart", "Empty"),
        *exchange("toolu_2", "detail", '<data>["p_bbbbb", "v_ccccc"]</data>'),
    ]
    message = await client.messages.create(**ASK | {"messages": messages})

    [prompt] = model.prompts
    assert (prompt.text, message.content[0].text) == ("Add one", "round 1")
    assert [(r.name, r.data) for r in prompt.results] == [("cart", None), ("detail", ["p_bbbbb", "v_ccccc"])]
    assert prompt.last("search").data == {"refs": ["p_aaaaa", "p_bbbbb"]}
    assert prompt.refs("p") == prompt.refs("p_") == ["p_aaaaa", "p_bbbbb"]


@settings(derandomize=True, deadline=None)
@given(raw=st.text(), deltas=st.none() | st.integers(1, 40), at=st.integers(0, 40))
def test_arguments_survive_any_split_and_hold(raw, deltas, at):
    reply = Reply(Call("add", raw, deltas, hold=(at, asyncio.Event())))
    sent = ""
    for step in Rendering(reply, Prompt(ASK, []), {}, signer=None).steps:
        if isinstance(step, Wait):
            assert sent == raw[:at]
        elif step["type"] == "content_block_delta":
            sent += step["delta"]["partial_json"]
    assert sent == raw
