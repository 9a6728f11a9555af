"""Reads dead letters from either bus, and sends them again."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from pydantic import ValidationError

from shophand import telemetry
from shophand.bus import Bus, Message, Subscription
from shophand.bus.message import encode
from shophand.errors import Refusal, explain
from shophand.events.base import Event
from shophand.events.dead_letters import DEAD_LETTERS, DeadLettered
from shophand.events.topics import topics_of
from shophand.runtime import Runtime, open_runtime
from shophand_cli.access import open_data
from shophand_cli.stack import quiet
from shophand_cli.terminal import note, say


async def read(data_dir: Path | None, topic: str | None) -> list[DeadLettered]:
    async with _connected(data_dir) as runtime:
        return await _letters(runtime.bus, topic)


async def replay(data_dir: Path | None, topic: str | None, ids: Sequence[str]) -> None:
    """Send these letters, or all if `ids` is empty. Raises `Refusal` if any could not be sent."""
    async with _connected(data_dir) as runtime:
        letters = await _letters(runtime.bus, topic)
        if unknown := set(ids) - {letter.id for letter in letters}:
            raise Refusal("not_found", f"There is no dead letter {min(unknown)[:60]}. Nothing was sent.")
        chosen = [letter for letter in letters if not ids or letter.id in ids]
        sent = 0
        for letter in chosen:
            try:
                await _send(runtime, letter)
                sent += 1
            except Refusal as refusal:
                note(f"{letter.id}: {refusal.message}", "yellow")
        say(f"Sent {sent} of {len(chosen)} again.")
        if sent and not runtime.settings.kafka.servers:
            note("The embedded bus takes them up when `shophand dev` next starts.")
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


async def _letters(bus: Bus, topic: str | None) -> list[DeadLettered]:
    letters = {}
    async for message in bus.dead_letters():
        try:
            letter = DEAD_LETTERS.decode(message.value)
        except ValidationError as error:
            note(f"Skipped a record that is not a dead letter: {explain(error)}", "yellow")
        else:
            if topic in (None, letter.topic):
                letters[letter.id] = letter
    return sorted(letters.values(), key=lambda letter: letter.time)


async def _send(runtime: Runtime, letter: DeadLettered) -> None:
    topic = next((topic for topic in topics_of(runtime.settings) if topic.name == letter.topic), None)
    if topic is None:
        raise Refusal("unknown_topic", f"these settings have no topic {letter.topic}")
    try:
        event = topic.decode(letter.value)
    except ValidationError as error:
        raise Refusal("unreadable", f"it is still unreadable ({explain(error)})") from None
    # The original bytes, so that fields which this release does not know survive.
    message = Message(
        topic.name, topic.key(event), letter.value, encode(topic, event, runtime.bus.source).headers
    )
    if runtime.settings.kafka.servers:
        await runtime.bus.send(message)
        return
    # The embedded bus journals an event for each subscriber. This one is never started, so the event stays.
    async with open_runtime(runtime.settings, "cli", kafka=False) as journal:
        journal.bus.subscribe(Subscription(topic, letter.group, _never_called))
        await journal.bus.send(message)


async def _never_called(_event: Event) -> None:
    raise AssertionError("the bus was not started")
