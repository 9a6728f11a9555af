"""The CPU time that the stand-in spends on a streamed request, at the usual size and at ten times that."""

import asyncio
import time
import urllib.request

import orjson
import uvloop

from shophand_evals.standin import ByRound, Call, Reply, StandIn, Thinking

REQUESTS = 300


def request_body(turns: int) -> bytes:
    schema = {"type": "object", "properties": {"query": {"type": "string", "description": "Words. " * 30}}}
    tools = [
        {"name": f"tool_{n}", "description": "Does it. " * 30, "input_schema": schema} for n in range(25)
    ]
    messages: list[dict[str, object]] = []
    for turn in range(turns):
        call = {"type": "tool_use", "id": f"toolu_{turn}", "name": "tool_0", "input": {"query": "gloves"}}
        result = {"type": "tool_result", "tool_use_id": f"toolu_{turn}", "content": "A product. " * 150}
        messages += [
            {"role": "user", "content": "Show me gardening gloves"},
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
            {"role": "assistant", "content": "Here are three pairs."},
        ]
    return orjson.dumps(
        {
            "model": "claude-sonnet-5-6",
            "max_tokens": 4096,
            "stream": True,
            "cache_control": {"type": "ephemeral"},
            "system": "A rule. " * 600,
            "tools": tools,
            "messages": [*messages, {"role": "user", "content": "And a trowel"}],
        }
    )


def post_all(url: str, body: bytes) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(REQUESTS):
        with direct.open(f"{url}/v1/messages", body) as response:
            response.read()


async def main() -> None:
    reply = Reply(Thinking(), "Let me look. " * 20, Call("tool_0", {"query": "trowel"}))
    async with StandIn(ByRound(reply), record=False) as model:
        for turns in (10, 100):
            body = request_body(turns)
            # The client has a thread of its own, so this thread's time is the server's.
            start = time.thread_time()
            await asyncio.to_thread(post_all, model.url, body)
            each = (time.thread_time() - start) / REQUESTS
            print(f"{turns} turns, {len(body) // 1000} kB: {each * 1000:.2f} ms of CPU a request")


if __name__ == "__main__":
    uvloop.run(main())
