"""The stand-in refuses what the real API refuses, and keeps its cache accounts by the same rules."""

import asyncio
from types import SimpleNamespace

import anthropic
import pytest

from shophand_evals.standin import ByRound, Reply, StandIn, Thinking

MARK = {"cache_control": {"type": "ephemeral"}}
HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
RULES = "Be brief. " * 300


def text(words, **more):
    return {"type": "text", "text": words, **more}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def call(id="t1", **more):
    return {"type": "tool_use", "id": id, "name": "find", "input": {}, **more}


def result(id="t1", **more):
    return {"type": "tool_result", "tool_use_id": id, "content": "ok", **more}


def schema(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


def tool(name="find", **more):
    return {"name": name, "input_schema": schema(), **more}


def after(*messages):
    return {"messages": [HI, *messages]}


def output(schema):
    return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}


HI = user(text("Hi"))
SYSTEM = {"role": "system", "content": "Note"}
STRING = {"type": "string"}


@pytest.fixture
async def api():
    """`await api.send(**fields)` posts a request through the SDK, without the SDK's own checks."""
    api = SimpleNamespace(now=0.0)
    driver = ByRound(Reply(Thinking("hm"), "Sure."), "Done.")
    async with (
        StandIn(driver, context_window=20_000, clock=lambda: api.now) as api.model,
        anthropic.AsyncAnthropic(base_url=api.model.url, api_key="none", max_retries=0) as client,
    ):

        async def send(beta="", **fields):
            body = {"model": "claude-sonnet-5-6", "max_tokens": 100, "messages": [HI], **fields}
            options = {"headers": {"anthropic-beta": beta}}
            return await client.post("/v1/messages", body=body, cast_to=object, options=options)

        api.send = send
        yield api


REFUSED = [
    ("temperature: Extra", {"temperature": 1}),
    ("max_tokens: Field required", {"max_tokens": None}),
    ("max_tokens: Input", {"max_tokens": 128_001}),
    ("max_tokens: 0", {"max_tokens": 0, "stream": True}),
    ("prompt is too long", {"system": "word " * 20_000}),
    ("output_config.effort", {"output_config": {"effort": "minimal"}}),
    ("thinking.type", {"thinking": {"type": "disabled"}}),
    ("thinking.budget_tokens", {"thinking": {"type": "adaptive", "budget_tokens": 2000}}),
    ("beta header", {"thinking": {"type": "adaptive", "block_binding": {}}}),
    ("beta header", {"context_management": {"edits": [{"type": "compact_20260112"}]}}),
    ("tool_choice", {"tools": [tool()], "tool_choice": {"type": "any"}}),
    ("prefill", after(assistant(text("Well")))),
    ("non-empty content", after(assistant(), HI)),
    ("non-whitespace", after(assistant(text(" \n")), HI)),
    ("wrong type", after(user(text(5)))),
    ("messages.1.content.0.extra: Extra", after(user(text("a", extra=1)))),
    ("cannot be thinking", after(assistant({"type": "thinking", "thinking": "", "signature": "s"}), HI)),
    (
        "cache_control: Extra",
        after(assistant({"type": "thinking", "thinking": "", "signature": "s", **MARK})),
    ),
    ("without tool_result", after(assistant(call(), call("t2")), user(result()))),
    ("before any other", after(assistant(call()), HI, user(result()))),
    ("unexpected tool_use_id", after(assistant(text("a")), user(result()))),
    ("unexpected tool_use_id", after(assistant(call()), user(result(), result()))),
    ("must be unique", after(assistant(call()), user(result()), assistant(call()), user(result()))),
    ("0.id: String", after(assistant(call("a:b")), user(result("a:b")))),
    ("0.input: Input", after(assistant(call(input="{")), user(result()))),
    ("when is_error", after(assistant(call()), user(result(is_error=True, content="")))),
    ("status and is_error", after(assistant(call()), user(result(is_error=True, status="failed")))),
    (
        "tool_reference",
        after(assistant(call()), user(result(content=[{"type": "tool_reference", "tool_name": "x"}]))),
    ),
    ("system message", {"messages": [SYSTEM, HI]}),
    ("system message", after(SYSTEM, HI)),
    ("beta header", after(SYSTEM | {"clear_at": "next_user_message"})),
    ("at most 4", {"system": [text("a", **MARK)] * 4, **MARK}),
    ("must not come after", {"system": [text("a", **MARK)], **HOUR}),
    ("ttl differs", {"messages": [user(text("a", **HOUR))], **MARK}),
    ("deferred tool", {"tools": [tool("a"), tool(defer_loading=True, **MARK)]}),
    ("defer_loading=false", {"tools": [tool(defer_loading=True)]}),
    ("tools.0.name", {"tools": [tool("find it")]}),
    ("must be unique", {"tools": [tool(), tool()]}),
    ("input_examples.0", {"tools": [tool(input_examples=[{"stray": 1}])]}),
    ("should be 'object'", {"tools": [tool(input_schema=STRING)]}),
    ("top level", {"tools": [tool(input_schema=schema() | {"anyOf": []})]}),
    ("key 'размер'", {"tools": [tool(input_schema=schema(размер=STRING))]}),
    ("Too many strict", {"tools": [tool(f"t{n}", strict=True) for n in range(21)]}),
    ("25 optional", output(schema(**{f"p{n}": STRING for n in range(25)}))),
    ("17 union", output(schema(**{f"p{n}": {"type": ["string", "null"]} for n in range(17)}))),
    ("maxLength", {"tools": [tool(strict=True, input_schema=schema(q=STRING | {"maxLength": 5}))]}),
    ("minItems", output(schema(q={"type": "array", "minItems": 2}))),
    ("lookaround", output(schema(q=STRING | {"pattern": "(?!a)"}))),
    ("additionalProperties", output(schema(q={"type": "object"}))),
    ("external", output(schema(q={"$ref": "other.json"}))),
    ("recursive", output(schema() | {"$defs": {"A": schema(a={"$ref": "#/$defs/A"})}})),
]


async def test_each_request_that_the_real_api_refuses_gets_a_400_naming_the_fault(api):
    for fault, fields in REFUSED:
        with pytest.raises(anthropic.BadRequestError):
            await api.send(**fields)
        assert fault in api.model.rejections[-1]
    assert api.model.prompts == []


async def test_their_legal_neighbours_are_accepted(api):
    legal = [
        {"model": "claude-haiku-5-5", "thinking": {"type": "disabled"}},
        {"tools": [tool(input_schema=schema(q=STRING | {"maxLength": 5}))]},
        {"system": [text("a", **HOUR)] * 3, **MARK},
        output(schema(maximum={"$ref": "#/$defs/A"}) | {"$defs": {"A": schema()}}),
        after(SYSTEM),
        after(assistant(call()), assistant(call("t2")), user(result("t2")), user(result()), HI),
    ]
    for fields in legal:
        await api.send(**fields)
    assert [len(message["content"]) for message in api.model.prompts[-1].messages] == [1, 2, 3]


async def test_a_retired_model_is_not_found(api):
    with pytest.raises(anthropic.NotFoundError):
        await api.send(model="claude-sonnet-4-5")


async def converse(api, turns, **fields):
    """A conversation of several turns, ending with a user message that has not been sent."""
    messages = [HI]
    for _ in range(turns):
        reply = await api.send(messages=messages, **fields)
        messages = [*messages, assistant(*reply["content"]), user(text("Yes"))]
    return messages


async def test_thinking_is_bound_to_the_system_prompt_the_tools_and_earlier_messages(api):
    request = {"system": "Rules", "tools": [tool()]}
    request["messages"] = await converse(api, 1, **request)
    edits = [{"system": "Other"}, {"tools": []}, {"messages": [user(text("Yo")), *request["messages"][1:]]}]
    for edit in edits:
        with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
            await api.send(**request | edit)

    await api.send(**request | {"system": [text("Rules", **MARK)], "tools": [dict(reversed(tool().items()))]})
    lenient = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    await api.send("thinking-binding-controls-2026-08-01", **request | edits[0], thinking=lenient)

    request["messages"][1]["content"][0]["thinking"] = "altered"
    with pytest.raises(anthropic.BadRequestError, match="cannot be modified"):
        await api.send(**request)


async def test_the_oldest_the_newest_or_all_thinking_may_go_but_not_a_middle_block(api):
    messages = await converse(api, 3)

    def without(*indexes):
        return [assistant(*m["content"][1:]) if n in indexes else m for n, m in enumerate(messages)]

    for gone in [(1,), (5,), (1, 3, 5)]:
        await api.send(messages=without(*gone))
    with pytest.raises(anthropic.BadRequestError, match="missing"):
        await api.send(messages=without(3))


async def cached(api, **fields):
    """The tokens that a request read and wrote."""
    usage = (await api.send(**{"system": [text(RULES, **MARK)], **MARK, **fields}))["usage"]
    return usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"]


async def test_an_append_only_conversation_writes_each_token_once(api):
    messages = await converse(api, 10, system=RULES, **MARK)
    read, written = await cached(api, messages=messages)
    accounts = api.model.accounts
    assert accounts.cache_write == read + written
    assert (accounts.written_twice, accounts.rewritten, accounts.input) == (0, 0, 0)


async def test_an_edited_prefix_shows_as_rewritten(api):
    api.model.driver = ByRound("Sure.")
    messages = await converse(api, 3, system=RULES, **MARK)
    read, _ = await cached(api, messages=messages, system=RULES + "It is 10:05.")
    assert (read, api.model.accounts.written_twice) == (0, 0)
    assert api.model.accounts.rewritten > 0


async def test_a_short_prefix_is_silently_not_cached(api):
    assert await cached(api, system="Be brief.") == (0, 0)
    assert await cached(api, model="claude-haiku-4-5") == (0, 0)


async def test_effort_invalidates_the_messages_and_the_model_everything(api):
    _, everything = await cached(api)
    assert await cached(api, output_config={"effort": "medium"}) == (everything, 0)
    system, messages = await cached(api, output_config={"effort": "low"})
    assert system > messages == api.model.accounts.written_twice > 0
    assert await cached(api, model="claude-opus-5-6") == (0, everything)


async def test_an_entry_expires_unless_a_read_renews_it(api):
    _, everything = await cached(api)
    for api.now in (299, 598):
        assert await cached(api) == (everything, 0)
    api.now += 301
    assert await cached(api) == (0, everything)


async def test_an_hour_long_entry_is_charged_apart_and_outlives_the_others(api):
    system = [text(RULES, **HOUR)]
    written = (await api.send(system=system, **MARK))["usage"]["cache_creation"]
    api.now = 3599
    assert await cached(api, system=system) == (
        written["ephemeral_1h_input_tokens"],
        written["ephemeral_5m_input_tokens"],
    )


async def test_a_read_looks_back_twenty_positions_and_a_run_of_calls_is_one(api):
    _, first = await cached(api)
    ids = [f"t{n}" for n in range(30)]
    assert (await cached(api, **after(assistant(*map(call, ids)), user(*map(result, ids)))))[0] == first
    assert (await cached(api, **after(user(*[text("a")] * 19))))[0] == first
    assert (await cached(api, **after(user(*[text("b")] * 20))))[0] < first


async def test_concurrent_cold_requests_all_miss(api):
    both_arrived = asyncio.Barrier(2)

    async def driver(prompt):
        await both_arrived.wait()
        return "Sure."

    api.model.driver = driver
    one, other = await asyncio.gather(cached(api), cached(api))
    assert one == other == (0, api.model.accounts.written_twice)


async def test_a_request_for_no_tokens_warms_the_cache(api):
    _, everything = await cached(api, max_tokens=0)
    assert api.model.accounts.output == 0
    assert await cached(api) == (everything, 0)
