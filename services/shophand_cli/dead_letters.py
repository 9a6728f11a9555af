"""The work of `shophand dead-letters`, on either bus."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from shophand import telemetry
from shophand.errors import Refusal
from shophand.events.dead_letters import DeadLettered
from shophand.runtime import Runtime, open_runtime
from shophand_cli import replays
from shophand_cli.access import open_data
from shophand_cli.data_dir import DataDir
from shophand_cli.stack import quiet
from shophand_cli.terminal import note, say


async def read(data_dir: Path | None, topic: str | None) -> list[DeadLettered]:
    async with _connected(data_dir) as runtime:
        return await replays.letters_on(runtime.bus, topic)


async def replay(data_dir: Path | None, topic: str | None, ids: Sequence[str]) -> None:
    """Send these letters, or all if `ids` is empty. Raises `Refusal` if any could not be sent."""
    folder = DataDir(data_dir)
    async with _connected(data_dir) as runtime:
        letters = await replays.letters_on(runtime.bus, topic)
        if unknown := set(ids) - {letter.id for letter in letters}:
            raise Refusal("not_found", f"There is no dead letter {min(unknown)[:60]}. Nothing was sent.")
        chosen = [letter for letter in letters if not ids or letter.id in ids]
        sent = 0
        for letter in chosen:
            try:
                await replays.replay(runtime, folder, letter)
                sent += 1
            except Refusal as refusal:
                note(f"{letter.id}: {refusal.message}", "yellow")
        say(f"Sent {sent} of {len(chosen)} again.")
        if sent and not runtime.settings.kafka.servers and not folder.running():
            note(f"No `shophand dev` is running on {folder.path}. They run when one starts there.")
        if sent < len(chosen):
            raise Refusal("not_sent", f"{len(chosen) - sent} could not be sent.")


@asynccontextmanager
async def _connected(data_dir: Path | None) -> AsyncIterator[Runtime]:
    async with AsyncExitStack() as stack:
        settings = (await stack.enter_async_context(open_data(data_dir))).settings
        telemetry.configure("cli", quiet(settings.telemetry))
        yield await stack.enter_async_context(
            open_runtime(settings, "cli", kafka=bool(settings.kafka.servers))
        )
