"""The Anthropic SDK's tool runner with eager tools. History is in memory."""

from collections import defaultdict

from anthropic import AsyncAnthropic, DefaultAioHttpClient, beta_async_tool


class Peer:
    def __init__(self, shop):
        self._shop, self._histories = shop, defaultdict(list)
        self._client = AsyncAnthropic(http_client=DefaultAioHttpClient())
        self._tools = [
            beta_async_tool(
                shop.function(tool["name"]),
                description=tool["description"],
                input_schema=tool["input_schema"],
                eager_input_streaming=True,
            )
            for tool in shop.tools
        ]

    async def turn(self, conversation, text, props, screen):
        history = self._histories[conversation]
        history.append({"role": "user", "content": text})
        if query := props.get("page", {}).get("query"):
            found = await self._shop.function("search_products")(query=query)
            history += _by_hand([(f"pre_{len(history)}", "search_products", {"query": query}, found)])
        if context := props.get("context"):
            history[-1]["content"] = [{"type": "text", "text": it} for it in (text, context)]
            history += _by_hand(props["preloads"])
        runner = self._client.beta.messages.tool_runner(
            model="claude-sonnet-5-6",
            max_tokens=4096,
            system=[{"type": "text", "text": self._shop.system, "cache_control": {"type": "ephemeral"}}],
            cache_control={"type": "ephemeral"},
            tools=self._tools,
            messages=list(history),
            stream=True,
            run_tools_eagerly=True,
            thread=False,  # Server-held threads are a beta that the stand-in does not serve.
        )
        async for stream in runner:
            async for event in stream:
                if event.type == "text":
                    screen.text(event.text)
                elif event.type == "input_json":
                    screen.arguments(event.partial_json)
                elif event.type == "content_block_start" and event.content_block.type == "tool_use":
                    screen.call(event.content_block.name)
            message = await stream.get_final_message()
            history.append(message.to_param())
            if results := await runner.generate_tool_call_response():
                history.append(results)
            if query and any(
                block.type == "tool_use" and block.input.get("final") for block in message.content
            ):
                break


def _by_hand(preloads):
    calls = [
        {"type": "tool_use", "id": id_, "name": name, "input": given} for id_, name, given, _ in preloads
    ]
    results = [{"type": "tool_result", "tool_use_id": id_, "content": text} for id_, *_, text in preloads]
    return [{"role": "assistant", "content": calls}, {"role": "user", "content": results}] if calls else []
