"""LangGraph's agent with its MongoDB checkpointer and prompt caching, at its default durability."""

import os

from langchain.agents import AgentState, create_agent
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.mongodb import MongoDBSaver
from pymongo import MongoClient


class Peer:
    state = AgentState

    def __init__(self, shop):
        tools = [
            StructuredTool(
                name=tool["name"],
                description=tool["description"],
                args_schema=tool["input_schema"],
                coroutine=shop.function(tool["name"]),
            )
            for tool in shop.tools
        ]
        self._agent = create_agent(
            ChatAnthropic(model="claude-sonnet-5-6", max_tokens=4096),
            tools,
            system_prompt=shop.system,
            state_schema=self.state,
            middleware=[AnthropicPromptCachingMiddleware()],
            checkpointer=MongoDBSaver(MongoClient(os.environ["PEER_MONGODB"]), db_name="lang_graph"),
        )

    async def turn(self, conversation, text, props, screen):
        config = {"configurable": {"thread_id": conversation}}
        asked = {"messages": [{"role": "user", "content": text}]}
        async for chunk, _ in self._agent.astream(asked, config, stream_mode="messages"):
            if chunk.type == "AIMessageChunk":
                screen.text(str(chunk.text))
                for call in chunk.tool_call_chunks:
                    if call["name"]:
                        screen.call(call["name"])
                    screen.arguments(call["args"])
