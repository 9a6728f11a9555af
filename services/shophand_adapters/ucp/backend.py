"""The `ucp` backend. Every service imports this module, so the SDKs are loaded only by `open`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from shophand.backend.cart import Carts
from shophand.backend.catalog import Catalog
from shophand.backend.contract import Backend, Capability
from shophand.store import Store
from shophand_adapters.remote import open_remote, read_options
from shophand_adapters.ucp.cart_ids import UCP_CARTS, CartIds
from shophand_adapters.ucp.options import UcpOptions


class UcpBackend(Backend):
    @classmethod
    def capabilities(cls, options: Mapping[str, Any]) -> frozenset[str]:
        return frozenset({Catalog.capability, Carts.capability})

    @classmethod
    @asynccontextmanager
    async def open(cls, options: Mapping[str, Any], store: Store) -> AsyncIterator[Sequence[Capability]]:
        given = read_options(UcpOptions, options, "ucp")
        from shophand_adapters.mcp.server import open_server
        from shophand_adapters.ucp.cart import UcpCarts
        from shophand_adapters.ucp.catalog import UcpCatalog
        from shophand_adapters.ucp.client import UcpClient

        await store.prepare(UCP_CARTS)
        async with open_remote(given) as remote, open_server(given) as server:
            client = UcpClient(remote, server, given)
            yield [UcpCatalog(client), UcpCarts(client, CartIds(store, str(given.url)))]
