"""Sends a person's messages and shows the answers."""

import asyncio
from contextlib import ExitStack, aclosing
from dataclasses import dataclass

from shophand.errors import Outage, Refusal
from shophand_cli.client import GatewayClient
from shophand_cli.lifetime import on_ctrl_c
from shophand_cli.talking.turn import Json, Turn, check
from shophand_cli.talking.view import View
from shophand_cli.terminal import json_line, note, out


@dataclass
class Conversation:
    client: GatewayClient
    id: str
    locale: str
    as_json: bool

    async def send(self, text: str) -> bool:
        """Returns False if Ctrl-C cancelled the turn. Raises `Refusal` if it failed, or `Outage`."""
        check(text, self.id, self.locale)
        turn, interrupted = Turn(self.client, self.id, text, self.locale), asyncio.Event()
        cancelling = asyncio.create_task(_cancel_when(interrupted, turn))
        event: Json = {}
        with ExitStack() as stack:
            stack.callback(cancelling.cancel)
            stack.enter_context(on_ctrl_c(interrupted.set))
            show = json_line if self.as_json else stack.enter_context(View(out, turn.id)).take
            async with aclosing(turn.events()) as events:
                async for event in events:
                    show(event)
        if event["type"] == "RUN_ERROR":
            raise Refusal(event.get("code", "failed"), event["message"])
        if cancelled := event.get("outcome", {}).get("type") == "cancelled":
            note("Cancelled.")
        return not cancelled


async def _cancel_when(interrupted: asyncio.Event, turn: Turn) -> None:
    await interrupted.wait()
    try:
        await turn.cancel()
    except (Refusal, Outage) as error:
        note(f"Cannot cancel the turn ({error}). Press Ctrl-C again to leave.", "yellow")
