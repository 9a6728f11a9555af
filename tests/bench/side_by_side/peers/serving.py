"""Serves a peer to the same SSE client as Shophand: `python -m ...serving PEER PORT RECORDING`.

The recording holds the system prompt, the tools and the tool results that Shophand sent, so that every contender
pays for the same tokens. A peer's tools run in its own process, and it has no identity checks, limits or audit.
"""

import asyncio
import importlib
import json
import sys
from pathlib import Path

import jiter
import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.responses import StreamingResponse
from starlette.routing import Route

from tests.bench.side_by_side.reads import delay_of


class Shop:
    def __init__(self, recording):
        self.system, self.tools, self._results = recording["system"], recording["tools"], recording["results"]
        found = json.loads(self._results["tents"].removeprefix("<data>").removesuffix("</data>"))
        self.products = {product["ref"]: product for product in found["products"]}

    def function(self, name):
        async def call(**arguments):
            query = arguments.get("query", "")
            await asyncio.sleep(delay_of(query))
            return self._results[query.split()[0] if query else name]

        call.__name__ = name
        return call


class Screen:
    """Text as it comes, and a card as soon as the arguments hold a whole ref: the trigger that Shophand uses."""

    def __init__(self, shop):
        self.events = asyncio.Queue()
        self._shop, self._arguments, self._cards, self._words = shop, None, 0, 0

    def send(self, event):
        self.events.put_nowait(b"data: " + orjson.dumps(event) + b"\n\n")

    def text(self, delta):
        if delta:
            self.send({"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": delta})

    def call(self, name):
        self._arguments = "" if name == "present_products" else None

    def arguments(self, delta):
        if self._arguments is None or not delta:
            return
        self._arguments += delta
        fields = jiter.from_json(self._arguments.encode(), partial_mode="trailing-strings")
        picks = [pick for pick in fields.get("products", ()) if pick.get("ref") in self._shop.products]
        if len(picks) > self._cards:
            self._cards = len(picks)
            card = {"products": [self._shop.products[pick["ref"]] | pick for pick in picks]}
            self.send({"type": "ACTIVITY_SNAPSHOT", "messageId": "c", "content": {"card": card}})
        words = fields.get("message", "")
        self.text(words[self._words :])
        self._words = len(words)


def main(name, port, recording):
    shop = Shop(json.loads(Path(recording).read_text()))
    peer = importlib.import_module(f"{__package__}.{name}").Peer(shop)

    async def post(request):
        body, screen = await request.json(), Screen(shop)

        async def run():
            try:
                await peer.turn(
                    body["threadId"], body["messages"][-1]["content"], body["forwardedProps"], screen
                )
                screen.send({"type": "RUN_FINISHED"})
            finally:
                screen.events.put_nowait(None)

        async def stream():
            running = asyncio.create_task(run())
            while event := await screen.events.get():
                yield event
            await running

        return StreamingResponse(stream(), media_type="text/event-stream")

    app = Starlette(routes=[Route("/v1/turns", post, methods=["POST"])])
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning", timeout_keep_alive=60)


if __name__ == "__main__":
    main(*sys.argv[1:])
