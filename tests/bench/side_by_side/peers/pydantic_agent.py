"""Pydantic AI with prompt caching, on the SDK's aiohttp transport. History is in memory."""

from anthropic import AsyncAnthropic, DefaultAioHttpClient
from pydantic_ai import Agent, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta, Tool, ToolCallPart
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider


class Peer:
    def __init__(self, shop):
        provider = AnthropicProvider(anthropic_client=AsyncAnthropic(http_client=DefaultAioHttpClient()))
        self._histories = {}
        self._agent = Agent(
            AnthropicModel("claude-sonnet-5-6", provider=provider),
            instructions=shop.system,
            tools=[
                Tool.from_schema(
                    shop.function(tool["name"]), tool["name"], tool["description"], tool["input_schema"]
                )
                for tool in shop.tools
            ],
            model_settings={
                "max_tokens": 4096,
                "anthropic_cache": True,
                "anthropic_cache_instructions": True,
            },
        )

    async def turn(self, conversation, text, props, screen):
        async def show(_, events):
            async for event in events:
                if isinstance(event, PartDeltaEvent):
                    if isinstance(event.delta, TextPartDelta):
                        screen.text(event.delta.content_delta)
                    else:
                        screen.arguments(event.delta.args_delta)
                elif isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                    screen.text(event.part.content)
                elif isinstance(event, PartStartEvent) and isinstance(event.part, ToolCallPart):
                    screen.call(event.part.tool_name)

        history = self._histories.get(conversation)
        result = await self._agent.run(text, message_history=history, event_stream_handler=show)
        self._histories[conversation] = result.all_messages()
