"""Stands between the services and the live model: earlier turns go to the stand-in, and the rest is noted."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import orjson
from aiohttp import web

from shophand.model import ModelClient, ModelFailure
from shophand.settings.agent import ModelSettings
from shophand_evals.casebook.case import Learned, Step
from shophand_evals.reports.results import Halt
from shophand_evals.running.live import CapReached, Live, text_of
from shophand_evals.running.players import NOTHING_LEARNED, Player, Switchboard, prints_of, step_of
from shophand_evals.standin import Prompt

Json = dict[str, Any]
_MOST_BYTES = 32 * 1024 * 1024
_EXTRACTOR_TRIES = 3


@asynccontextmanager
async def open_relay(board: Switchboard, stand_in_url: str, live: Live) -> AsyncIterator[str]:
    """Yields its address, on loopback."""
    scripted = ModelClient(ModelSettings.model_validate({"base_url": stand_in_url, "api_key": "none-needed"}))
    app = web.Application(client_max_size=_MOST_BYTES)
    app.router.add_post("/v1/messages", _Relay(board, scripted, live).serve)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
        await scripted.close()


class _Relay:
    def __init__(self, board: Switchboard, scripted: ModelClient, live: Live) -> None:
        self._board = board
        self._scripted = scripted
        self._live = live

    async def serve(self, request: web.Request) -> web.StreamResponse:
        body = orjson.loads(raw := await request.read())
        prompt = Prompt(body, [_in_blocks(message) for message in body["messages"]])
        player = self._board.player_for(prompt)
        # Only a turn that is being played may spend the key: anything on this machine can reach the port.
        if player is None or player.script:
            if prompt.schema:
                return web.json_response(await self._scripted.create(body))
            return await _stream(request, lambda take: self._scripted.stream(raw, take))
        if prompt.schema:
            return web.json_response(await self._extract(player, prompt))
        return await _stream(request, lambda take: self._converse(player, prompt, raw, take))

    async def _converse(
        self, player: Player, prompt: Prompt, raw: bytes, take: Callable[[Json], None]
    ) -> None:
        names, notes, step = player.names(prompt), _Notes(player), Step()
        prints = prints_of(prompt)
        # Its place is taken now, as a delegate can start before this message has ended.
        player.steps.append(step)
        player.prints.append(prints)

        def hear(event: Json) -> None:
            notes.take(event)
            if notes.stop_reason in ("end_turn", "tool_use") and event["type"] == "message_stop":
                step.extend(step_of(notes.blocks, names) or ["Done."])
            take(event)

        try:
            await self._live.stream(raw, hear)
        except CapReached as error:
            player.trouble = Halt("skipped", f"Stopped: {error}.")
            raise ModelFailure("billing_error", "none", str(error)) from None
        finally:
            if not step and notes.stop_reason != "refusal":
                place = next(at for at, it in enumerate(player.steps) if it is step)
                del player.steps[place], player.prints[place]

    async def _extract(self, player: Player, prompt: Prompt) -> Json:
        """Memory would retry a failure for ever, so it gets an empty answer and the trial is marked."""
        for attempt in range(1, _EXTRACTOR_TRIES + 1):
            try:
                message = await self._live.create(prompt.body)
                changes = (
                    []
                    if message.get("stop_reason") == "refusal"
                    else orjson.loads(text_of(message))["changes"]
                )
                player.learns = [Learned(**{k: v for k, v in it.items() if k != "turn"}) for it in changes]
            except CapReached as error:
                player.trouble = Halt("skipped", f"Stopped: {error}.")
                break
            except (ModelFailure, ValueError, KeyError, TypeError, AttributeError) as error:
                if attempt == _EXTRACTOR_TRIES:
                    player.trouble = Halt("error", f"Memory's model failed: {error}")
                elif isinstance(error, ModelFailure) and error.remedy != "none":
                    await asyncio.sleep(min(error.retry_after or attempt, 20))
            else:
                player.prints.append(prints_of(prompt))
                return message
        return {"content": [{"type": "text", "text": NOTHING_LEARNED}]}


class _Notes:
    """Puts a streamed message's text and calls together again."""

    def __init__(self, player: Player) -> None:
        self.blocks: list[Json] = []
        self.stop_reason: str | None = None
        self._player = player
        self._pieces: list[str] = []

    def take(self, event: Json) -> None:
        delta = event.get("delta", {})
        self.stop_reason = delta.get("stop_reason", self.stop_reason)
        if event["type"] == "content_block_start":
            self.blocks.append(dict(event["content_block"]))
            self._pieces = []
        elif event["type"] == "content_block_delta":
            self._pieces.append(delta.get("text") or delta.get("partial_json") or "")
        elif event["type"] == "content_block_stop":
            block, written = self.blocks[-1], "".join(self._pieces)
            if block["type"] == "text":
                block["text"] += written
            elif block["type"] == "tool_use":
                with suppress(ValueError, TypeError):
                    block["input"] = dict(orjson.loads(written))
                self._player.note_call(block["input"])


async def _stream(request: web.Request, call: Callable[[Callable[[Json], None]], Any]) -> web.StreamResponse:
    events: asyncio.Queue[Json | None] = asyncio.Queue()
    calling = asyncio.create_task(call(events.put_nowait))
    calling.add_done_callback(lambda _: events.put_nowait(None))
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})

    async def send(event: Json) -> None:
        await response.prepare(request)
        await response.write(b"event: %s\ndata: %s\n\n" % (event["type"].encode(), orjson.dumps(event)))

    try:
        while event := await events.get():
            await send(event)
        await calling
    except ModelFailure as failure:
        error = {"type": "error", "error": {"type": failure.code, "message": str(failure)}}
        if not response.prepared:
            status = getattr(failure.__cause__, "status_code", 500)
            wait = {"retry-after": str(failure.retry_after)}
            return web.json_response(error, status=status if status >= 400 else 500, headers=wait)
        await send(error)
    finally:
        calling.cancel()
    return response


def _in_blocks(message: Json) -> Json:
    content = message["content"]
    return message | {"content": [{"type": "text", "text": content}] if isinstance(content, str) else content}
