"""Puts the Vendure backend together."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

import aiohttp

from shophand.backend.contract import Backend, Capability
from shophand.errors import SetupError
from shophand.store import Store
from shophand.telemetry import log
from shophand_adapters.calls import Unavailable
from shophand_adapters.remote import read_options
from shophand_adapters.vendure.cart import VendureCarts
from shophand_adapters.vendure.catalog import VendureCatalog
from shophand_adapters.vendure.changes import VendureListingChanges, VendurePriceChanges
from shophand_adapters.vendure.client import Client, NotAllowed
from shophand_adapters.vendure.listings import VendureListings, VendureStock
from shophand_adapters.vendure.options import Options
from shophand_adapters.vendure.orders import VendureOrders
from shophand_adapters.vendure.promotions import VendurePromotionChanges, VendurePromotions
from shophand_adapters.vendure.sessions import SESSIONS
from shophand_adapters.vendure.stock import VendureStockChanges

_FOR_SHOPPERS = {"catalog", "cart", "coupons", "promotions"}
_FOR_STAFF = {"listings", "inventory", "pricing"}
_CHANGES = {"price_changes", "stock_changes", "listing_changes", "promotion_changes"}
_FIRST_CALL_SECONDS = 10
_IDLE_SECONDS = 3  # Node closes an idle connection after five, and a write sent just then would be in doubt.


class Vendure(Backend):
    @classmethod
    def capabilities(cls, options: Mapping[str, Any]) -> frozenset[str]:
        orders = {"orders"} if options.get("customers") else set()
        return frozenset(_FOR_SHOPPERS | _FOR_STAFF | _CHANGES | orders)

    @classmethod
    @asynccontextmanager
    async def open(cls, options: Mapping[str, Any], store: Store) -> AsyncIterator[Sequence[Capability]]:
        checked = read_options(Options, options, "Vendure")
        await store.prepare(SESSIONS)
        # Vendure prefers a cookie to a bearer token, so a cookie jar would give everyone one session.
        connector, jar = aiohttp.TCPConnector(keepalive_timeout=_IDLE_SECONDS), aiohttp.DummyCookieJar()
        async with aiohttp.ClientSession(connector=connector, cookie_jar=jar) as http:
            client = Client(http, checked)
            await _try_out(client)
            yield [
                VendureCatalog(client),
                VendureCarts(client, store),
                VendureOrders(client),
                VendureListings(client),
                VendureStock(client),
                VendurePromotions(client),
                VendurePriceChanges(client),
                VendureStockChanges(client),
                VendureListingChanges(client),
                VendurePromotionChanges(client),
            ]


async def _try_out(client: Client) -> None:
    """Wrong credentials stop the adapter from starting. A Vendure that is away does not."""
    try:
        async with asyncio.timeout(_FIRST_CALL_SECONDS):
            await client.channel()
    except NotAllowed:
        raise SetupError(
            "Vendure did not let the adapter in. Check the options username, password and channel_token, that "
            "the administrator's role has ReadSettings, and that authOptions.tokenMethod includes 'bearer'."
        ) from None
    except (Unavailable, TimeoutError):
        log.warning("Vendure's Admin API does not answer yet. Check the option admin_api.")
