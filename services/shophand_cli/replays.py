"""Sends dead letters again.

The embedded bus lives inside `dev`, so a command cannot publish to it. It leaves each letter's id in the data
folder instead, and `dev` sends the letter: within a second, or when it next starts.
"""

from contextlib import suppress

from pydantic import ValidationError

from shophand.bus import Bus, Message
from shophand.bus.message import encode
from shophand.errors import Refusal, explain
from shophand.events.dead_letters import DEAD_LETTERS, DeadLettered
from shophand.events.topics import topics_of
from shophand.runtime import Runtime
from shophand_cli.data_dir import DataDir
from shophand_cli.terminal import note

_FOLDER = "replays"


async def letters_on(bus: Bus, topic: str | None = None) -> list[DeadLettered]:
    """Oldest first."""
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


async def replay(runtime: Runtime, folder: DataDir, letter: DeadLettered) -> None:
    """Raises `Refusal` if the letter still cannot be read."""
    message = _original(runtime, letter)
    if runtime.settings.kafka.servers:
        await runtime.bus.send(message)
    else:
        (folder.part(_FOLDER) / letter.id).touch()


def take_replays(runtime: Runtime, folder: DataDir) -> None:
    """Have an embedded runtime send what `replay` leaves in this folder."""
    waiting = folder.part(_FOLDER)

    async def send_waiting() -> None:
        if not (asked := {file.name for file in waiting.glob("*")}):
            return
        for letter in await letters_on(runtime.bus):
            if letter.id in asked:
                with suppress(Refusal):  # It stays in the list, where a further replay says why.
                    await runtime.bus.send(_original(runtime, letter))
        for name in asked:
            (waiting / name).unlink(missing_ok=True)

    runtime.every(1, send_waiting)


def _original(runtime: Runtime, letter: DeadLettered) -> Message:
    topic = next((topic for topic in topics_of(runtime.settings) if topic.name == letter.topic), None)
    if topic is None:
        raise Refusal("unknown_topic", f"these settings have no topic {letter.topic}")
    try:
        event = topic.decode(letter.value)
    except ValidationError as error:
        raise Refusal("unreadable", f"it is still unreadable ({explain(error)})") from None
    # The original bytes, so that fields which this release does not know survive.
    headers = encode(topic, event, runtime.bus.source).headers
    return Message(topic.name, topic.key(event), letter.value, headers)
