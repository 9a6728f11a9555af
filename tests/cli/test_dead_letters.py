import asyncio

import pytest

from shophand.bus import Message, Subscription
from shophand.errors import Poison
from shophand.events.conversation import TURNS, MessageSent
from shophand.identity import Actor
from shophand_cli.data_dir import DataDir
from shophand_cli.replays import take_replays
from shophand_cli.secret_settings import environment_for
from tests.support.processes import User
from tests.support.servers import runtime_for
from tests.support.waiting import eventually


@pytest.fixture
def operator(either_bus, tmp_path):
    with User(tmp_path, env=environment_for("cli", either_bus)) as user:
        yield user


async def test_a_dead_letter_is_listed_and_handled_by_a_running_service_after_a_replay(either_bus, operator):
    turn = MessageSent(shop="demo", conversation="c", actor=Actor(id="1"), text="hello")
    given_up, handled = [], asyncio.Queue()

    async def refuse(_):
        raise Poison("not today")

    async def note(_message, reason):
        given_up.append(reason)

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "agent", refuse, give_up=note))
        await runtime.start()
        await runtime.bus.publish(TURNS, turn)
        await runtime.bus.send(Message(TURNS.name, "c", b"\xff not JSON"))
        await eventually(lambda: len(given_up) == 2)
        runtime.drain_seconds = 10

    letters = operator.events("dead-letters", "list")
    assert sorted(letter["reason"] for letter in letters) == sorted(given_up)

    async with runtime_for(either_bus) as runtime:
        runtime.bus.subscribe(Subscription(TURNS, "agent", handled.put))
        if not either_bus.kafka.servers:
            take_replays(runtime, DataDir(operator.folder / ".shophand"))
        await runtime.start()
        replayed = await asyncio.to_thread(operator.run, "dead-letters", "replay", "--all", status=1)
        assert "Sent 1 of 2" in replayed.stdout
        assert "still unreadable" in replayed.stderr
        assert await handled.get() == turn
