"""The reading of the Messages API's event stream, on bytes that the stand-in would never send."""

import asyncio

import orjson
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from shophand.model import ModelClient, ModelFailure
from shophand.settings.agent import ModelSettings

TEXT = {"type": "content_block_delta", "delta": {"text": "да\u2028\x85\r\ndata: {}"}}
STOP = {"type": "message_stop"}
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}


def frame(event, end=b"\n"):
    return b"event: " + event["type"].encode() + end + b"data: " + orjson.dumps(event) + end + end


async def heard_from(answer, idle_timeout=45):
    """The events that were handed over, and the failure if there was one."""
    events = []
    async with RawTestServer(answer, host="127.0.0.1") as server:
        settings = ModelSettings(base_url=str(server.make_url("")), api_key="none", idle_timeout=idle_timeout)
        client = ModelClient(settings)
        [failure] = await asyncio.gather(client.stream(b"{}", events.append), return_exceptions=True)
        await client.close()
    assert failure is None or isinstance(failure, ModelFailure), failure
    return events, failure


def sending(*chunks, pause=0.0, then=None):
    async def answer(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for chunk in chunks:
            await response.write(chunk)
            await asyncio.sleep(pause)
        if then:
            await then(request)
        return response

    return answer


async def silence(_request):
    await asyncio.Event().wait()


async def cut(request):
    request.transport.close()


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
async def test_events_are_whole_wherever_the_bytes_are_split_and_pings_and_comments_are_skipped(end):
    sent = b": hello" + end + frame({"type": "ping"}, end) + frame(TEXT, end) + frame(STOP, end)
    assert await heard_from(sending(sent)) == ([TEXT, STOP], None)
    assert await heard_from(sending(*(bytes([byte]) for byte in sent))) == ([TEXT, STOP], None)


@pytest.mark.parametrize(
    ("answer", "code", "remedy"),
    [
        (sending(frame(TEXT), frame(OVERLOADED), frame(STOP)), "overloaded_error", "retry_or_fall_back"),
        (sending(frame(TEXT), b"event: error\ndata: upstream closed\n\n"), "stream_cut", "retry"),
        (sending(frame(TEXT), frame(STOP)[:-5]), "stream_cut", "retry"),
        (sending(frame(TEXT), b'data: {"type": "\xff"}\n\n'), "stream_garbled", "retry"),
        (sending(frame(TEXT), pause=0.02, then=cut), "connection", "retry"),
    ],
)
async def test_a_stream_that_breaks_midway_fails_after_what_it_did_send(answer, code, remedy):
    events, failure = await heard_from(answer)
    assert (events, failure.code, failure.remedy) == ([TEXT], code, remedy)


@pytest.mark.parametrize("answer", [silence, sending(then=silence), sending(frame(TEXT), then=silence)])
async def test_silence_is_a_failure_before_the_headers_after_them_and_midway(answer):
    _, failure = await heard_from(answer, idle_timeout=0.1)
    assert (failure.code, failure.remedy) == ("connection", "retry")


async def test_pings_keep_a_stream_alive_past_the_idle_timeout():
    pings = [frame({"type": "ping"})] * 30
    assert await heard_from(sending(*pings, frame(STOP), pause=0.05), idle_timeout=1) == ([STOP], None)


@pytest.mark.parametrize(
    ("headers", "remedy", "wait"),
    [
        ({"retry-after": "2"}, "retry", 2),
        ({"retry-after": "2", "retry-after-ms": "1500"}, "retry", 1.5),
        ({"x-should-retry": "false"}, "none", 0),
    ],
)
async def test_an_errors_headers_say_whether_and_when_to_try_again(headers, remedy, wait):
    async def answer(_request):
        return web.Response(status=502, text="<h1>Bad gateway</h1>", headers=headers)

    _, failure = await heard_from(answer)
    assert (failure.code, failure.remedy, failure.retry_after) == ("http_502", remedy, wait)
