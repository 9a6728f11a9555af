"""Puts a rendered reply on the wire, on schedule."""

import asyncio
import secrets

import orjson
from aiohttp import web

from shophand_evals.standin.platforms import Framing
from shophand_evals.standin.rendering import Rendering
from shophand_evals.standin.replies import Cut, EarlyEnd, HttpError, StreamError, Wait

_STATUSES = {"overloaded_error": 529, "rate_limit_error": 429, "timeout_error": 504}


def _request_id() -> str:
    return f"req_{secrets.token_hex(12)}"


def error_response(error: HttpError) -> web.Response:
    request_id = _request_id()
    detail: dict[str, object] = {"type": error.type, "message": error.message or error.type}
    if error.error_code:
        detail["details"] = {"error_code": error.error_code}
    return web.json_response(
        {"type": "error", "error": detail, "request_id": request_id},
        status=error.status,
        headers={"request-id": request_id, **(error.headers or {})},
    )


async def sleep_until(moment: float) -> None:
    if (delay := moment - asyncio.get_running_loop().time()) > 0:
        await asyncio.sleep(delay)


def _cut(request: web.Request) -> None:
    if request.transport:
        request.transport.abort()


async def stream(
    request: web.Request, rendering: Rendering, framing: Framing, due: float, delta_delay: float
) -> web.StreamResponse:
    """Sends the first delta at `due`, by the loop's clock. Events with no pause between share one write."""
    now = asyncio.get_running_loop().time
    response = web.StreamResponse(headers={"content-type": framing.content_type, "request-id": _request_id()})
    await response.prepare(request)
    unsent: list[bytes] = []

    async def flush() -> None:
        await response.write(b"".join(unsent))
        unsent.clear()

    for step in rendering.steps:
        if isinstance(step, dict):
            if delta_delay and step["type"] == "content_block_delta":
                if due > now():
                    await flush()
                    await sleep_until(due)
                due += delta_delay
            unsent.append(framing.frame(step))
        elif isinstance(step, Wait):
            await flush()
            held_at = now()
            await step.over()
            due += now() - held_at
        elif isinstance(step, StreamError):
            error = {"type": step.type, "message": "The stand-in ended the stream with an error"}
            unsent.append(framing.frame({"type": "error", "error": error}))
        elif isinstance(step, Cut):
            await flush()
            _cut(request)
            return response
    await response.write_eof(b"".join(unsent))
    return response


async def send_whole(request: web.Request, rendering: Rendering, delta_delay: float) -> web.Response:
    """Takes as long as the stream would. With no stream to break, a fault fails the whole request."""
    deltas = 0
    for step in rendering.steps:
        if isinstance(step, dict):
            deltas += step["type"] == "content_block_delta"
        elif isinstance(step, Wait):
            await step.over()
        elif isinstance(step, StreamError):
            return error_response(HttpError(_STATUSES.get(step.type, 500), step.type))
        elif isinstance(step, Cut | EarlyEnd):
            _cut(request)
    await asyncio.sleep(max(deltas - 1, 0) * delta_delay)
    return web.Response(
        body=orjson.dumps(rendering.message),
        content_type="application/json",
        headers={"request-id": _request_id()},
    )
