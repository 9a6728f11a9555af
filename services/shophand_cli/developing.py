"""`shophand dev`: claims the data folder, starts one of the two shapes, and watches over it."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from typer import Exit

from shophand import telemetry
from shophand.errors import SetupError
from shophand.packs import require
from shophand.settings import load_settings
from shophand_cli.data_dir import DataDir
from shophand_cli.groundwork import Catalog
from shophand_cli.lifetime import settle_in
from shophand_cli.local.processes import LOOPBACK, accepts, check_children
from shophand_cli.stack import Stack, embedded, quiet
from shophand_cli.terminal import note, say


async def develop(
    data_dir: Path | None,
    port: int | None,
    catalog: Catalog | None,
    *,
    kafka: bool,
    packs: Sequence[str] = (),
    staffed: bool = False,
) -> None:
    """Runs until it is cancelled or a child process dies. Raises `SetupError` if it cannot start."""
    settings, folder = load_settings(), DataDir(data_dir)
    if packs:
        settings = settings.changed(shops={settings.default_shop: {"packs": packs}})
    require(settings)  # Before any server starts.
    if staffed:
        settings = settings.changed(shops={settings.default_shop: {"handoff": {"staffed": True}}})
    if catalog and "retail" not in settings.shops[settings.default_shop].packs:
        raise SetupError("--catalog is for a shop with the retail pack. Add --pack retail.")
    if settings.gateway.host != LOOPBACK:
        note(f"dev listens on {LOOPBACK} only. gateway.host is for `shophand serve gateway`.")
    port = settings.gateway.port if port is None else port
    settings = settings.changed(gateway={"host": LOOPBACK, "port": port})
    telemetry.configure("dev", quiet(settings.telemetry))
    async with AsyncExitStack() as resources:
        if other := await resources.enter_async_context(folder.claim()):
            raise SetupError(
                f"Shophand is already running on {folder.path}, at {other.url} (process {other.pid}). "
                "Use that one, stop it, or give this one its own --data-dir and --port."
            )
        # The gateway would say so too, but only after the servers had started and a catalog was replaced.
        if port and accepts(port):
            raise SetupError(f"Port {port} is taken. Stop what is using it, or choose another with --port.")
        note(f"Starting Shophand, with its data in {folder.path}")
        stack: Stack
        if kafka:
            from shophand_cli.cluster import on_kafka

            stack = await resources.enter_async_context(on_kafka(settings, folder, catalog))
        else:
            stack = await resources.enter_async_context(embedded(settings, folder, catalog))
        resources.enter_context(
            folder.announce(stack.settings, stack.url, stack.port, stack.model, kafka=kafka)
        )
        settle_in()
        _greet(stack, kafka)
        resources.callback(note, "Stopping")
        try:
            while True:
                check_children()
                await asyncio.sleep(0.25)
        except SetupError as death:
            # Said at once: without its database, the rest takes a while to stop.
            note(f"Error: {death}", "red")
            raise Exit(1) from None


def _greet(stack: Stack, kafka: bool) -> None:
    say(f"Shophand is ready at {stack.url}", "bold green")
    say(f"  Model: {stack.model}")
    if kafka:
        say(f"  Kafka: {stack.settings.kafka.servers}")
    # After `make dev` the command is in a virtual environment that is not on PATH.
    program = (
        "shophand"
        if shutil.which("shophand")
        else os.path.relpath(Path(sys.executable).with_name("shophand"))
    )
    say(f"  Try:   {shlex.quote(program)} chat --url {stack.url}")
    say("Press Ctrl-C to stop.", "dim")
