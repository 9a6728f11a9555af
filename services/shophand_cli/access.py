"""The two ways in which a command reaches a shop: its database, or its gateway."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from shophand.settings import Settings, load_settings
from shophand_cli.data_dir import DataDir
from shophand_cli.options import DEFAULT_PERSON
from shophand_cli.signing import Signer, actor_named, known_signer, pick_shop

if TYPE_CHECKING:
    from shophand.store import Store
    from shophand_cli.client import GatewayClient


@dataclass(frozen=True)
class Data:
    settings: Settings
    """With the servers in use. `kafka.servers` is None where the bus is the embedded one."""
    store: "Store"
    shop: str


@asynccontextmanager
async def open_data(data_dir: Path | None, shop: str | None = None) -> AsyncIterator[Data]:
    """The database of the folder's `dev`, else `mongodb.url`, else the folder's own, run for the block."""
    from shophand.store import open_store
    from shophand_cli.groundwork import with_mongodb

    settings, folder = load_settings(), DataDir(data_dir)
    running = folder.running()
    async with AsyncExitStack() as stack:
        if not running and settings.mongodb.url is None:
            running = await stack.enter_async_context(folder.claim())
        shop = pick_shop(shop, running.shops if running else list(settings.shops))
        settings = settings.changed(**running.tables) if running else with_mongodb(stack, settings, folder)
        yield Data(settings, await stack.enter_async_context(open_store(settings.mongodb)), shop)


@asynccontextmanager
async def open_gateway(
    url: str | None,
    data_dir: Path | None,
    *,
    person: str = DEFAULT_PERSON,
    permissions: Sequence[str] | None = None,
    shop: str | None = None,
    token: str | None = None,
    lasting: bool = False,
) -> AsyncIterator["GatewayClient"]:
    """A signed-in client of `url`, else of the folder's `dev`, else of a stack embedded for the block.

    Other commands wait for an embedded stack to stop, unless it is `lasting`: then they use it too.
    """
    from shophand_cli.client import connect

    actor, folder = actor_named(person, permissions), DataDir(data_dir)
    async with AsyncExitStack() as stack:
        if url and token:
            yield await stack.enter_async_context(connect(url, lambda: token))
            return
        if url:
            signer = known_signer(url, folder)
        elif running := await stack.enter_async_context(folder.claim()):
            signer = Signer.of(running)
        else:
            signer = await _embed(stack, folder, shop, lasting)
        chosen = pick_shop(shop, signer.shops)
        client = connect(signer.url, lambda: token or signer.sign(chosen, actor), signer.model)
        yield await stack.enter_async_context(client)


async def _embed(stack: AsyncExitStack, folder: DataDir, shop: str | None, lasting: bool) -> Signer:
    from shophand import telemetry
    from shophand_cli.local.processes import LOOPBACK
    from shophand_cli.stack import embedded, quiet

    settings = load_settings().changed(gateway={"host": LOOPBACK, "port": 0})
    pick_shop(shop, list(settings.shops))
    telemetry.configure("embedded", quiet(settings.telemetry))
    ours = await stack.enter_async_context(embedded(settings, folder))
    if lasting:
        stack.enter_context(folder.announce(ours.settings, ours.url, ours.port, ours.model, kafka=False))
    return Signer(ours.url, ours.settings.gateway, list(settings.shops), ours.model)
