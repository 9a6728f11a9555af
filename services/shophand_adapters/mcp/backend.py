"""The `mcp` backend. Every service imports this module, so the SDK is loaded only by `open`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Self

from pydantic import Field, model_validator

from shophand.backend.contract import Backend, Capability
from shophand.backend.shop_tools import AllowList
from shophand.settings.section import Section, Slug
from shophand.store import Store
from shophand_adapters.remote import RemoteOptions, read_options


class _Options(AllowList, Section):
    servers: dict[Slug, RemoteOptions] = Field(min_length=1)

    @model_validator(mode="after")
    def _each_tool_has_a_server(self) -> Self:
        for name, tool in self.tools.items():
            if tool.server not in self.servers and (tool.server or len(self.servers) > 1):
                raise ValueError(f"tools.{name}.server: name one of {', '.join(self.servers)}")
        return self


class McpBackend(Backend):
    @classmethod
    def capabilities(cls, options: Mapping[str, Any]) -> frozenset[str]:
        return frozenset(tool.capability for tool in read_options(AllowList, options, "mcp").tools.values())

    @classmethod
    @asynccontextmanager
    async def open(cls, options: Mapping[str, Any], store: Store) -> AsyncIterator[Sequence[Capability]]:
        given = read_options(_Options, options, "mcp")
        from shophand_adapters.mcp.server import open_server
        from shophand_adapters.mcp.tools import McpTools, Mounted

        async with AsyncExitStack() as stack:
            servers = {
                name: await stack.enter_async_context(open_server(it)) for name, it in given.servers.items()
            }
            only = next(iter(servers))
            yield [
                McpTools(
                    {name: Mounted(name, it, servers[it.server or only]) for name, it in given.tools.items()}
                )
            ]
