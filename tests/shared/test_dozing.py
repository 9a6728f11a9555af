"""A stream that nobody waits for is read a few deltas at a time, and nothing of it is ever left waiting."""

import asyncio
import socket
import sys

import pytest
from aiohttp.test_utils import RawTestServer

from shophand.model import ModelClient, ModelFailure, dozing
from shophand.settings.agent import ModelSettings
from tests.shared.test_model_stream import STOP, cut, frame, sending

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux dozes")

DELTA = {"type": "content_block_delta", "delta": {"text": "word "}}


@pytest.fixture
def sockets(monkeypatch):
    found, under = [], dozing._socket_under
    monkeypatch.setattr(dozing, "_socket_under", lambda response: found.append(under(response)) or found[-1])
    return found


@pytest.fixture
def no_beat(monkeypatch):
    monkeypatch.setattr(dozing, "until_beat", lambda _: 3600)


def mark_of(connection):
    return connection.getsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT)


async def stream_after_a_first_delta(go_on):
    """`go_on` writes the rest, once the client is dozing. Returns what was heard."""
    heard = asyncio.Queue()

    async def then(request):
        await heard.get()
        await go_on(request, heard)

    async with RawTestServer(sending(frame(DELTA), then=then), host="127.0.0.1") as server:
        client, events = ModelClient(ModelSettings(base_url=str(server.make_url("")), api_key="none")), []
        try:
            await client.stream(b"{}", lambda it: (events.append(it), heard.put_nowait(it)), lambda: True)
        finally:
            await client.close()
    return events


async def test_a_slow_stream_is_still_read_delta_by_delta(sockets):
    marks = []

    async def one_at_a_time(request, heard):
        for event in (DELTA, DELTA, STOP):
            marks.append(mark_of(sockets[0]))
            await request.writer.write(frame(event))
            await heard.get()

    assert await stream_after_a_first_delta(one_at_a_time) == [DELTA, DELTA, DELTA, STOP]
    assert marks == [240] * 3


async def test_a_connection_that_breaks_while_dozing_is_noticed_at_once(no_beat):
    with pytest.raises(ModelFailure) as failure:
        await stream_after_a_first_delta(lambda request, _: cut(request))
    assert failure.value.code == "connection"


@pytest.mark.parametrize(
    "more", [[], ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]]
)
async def test_the_end_of_a_message_wakes_its_socket_and_leaves_it_awake(sockets, no_beat, more):
    usage, marks, heard = dict.fromkeys([*more, "output_tokens"], 1), [], asyncio.Queue()
    reason = {"stop_reason": "end_turn", "stop_sequence": None}
    events = [
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": reason, "usage": usage},
    ]
    ending = b"".join(map(frame, [*events, STOP]))

    async def end(request):
        while await heard.get() != DELTA:
            pass
        marks.append(mark_of(sockets[-1]))
        await request.writer.write(ending)

    async with RawTestServer(sending(frame(DELTA), then=end), host="127.0.0.1") as server:
        client = ModelClient(ModelSettings(base_url=str(server.make_url("")), api_key="none"))
        for _ in range(2):
            await client.stream(b"{}", heard.put_nowait, lambda: True)
        marks.append(mark_of(sockets[-1]))
        await client.close()
    assert marks == [240, len(ending) - 22, 1]
