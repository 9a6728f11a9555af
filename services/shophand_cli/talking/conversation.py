"""Sends a person's messages and shows the answers."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import ExitStack, aclosing, contextmanager

from shophand.errors import Outage, Refusal
from shophand_cli.client import GatewayClient
from shophand_cli.lifetime import on_ctrl_c
from shophand_cli.talking.following import Follower
from shophand_cli.talking.prompt import above_prompt
from shophand_cli.talking.turn import Json, Turn, check
from shophand_cli.talking.view import View
from shophand_cli.terminal import json_line, note, out


class Conversation:
    def __init__(self, client: GatewayClient, id: str, locale: str, as_json: bool) -> None:
        self.id = id
        self._client, self._locale, self._as_json = client, locale, as_json
        self._follower = Follower(client, id)
        self._screen = asyncio.Lock()

    async def send(self, text: str) -> bool:
        """Returns False if Ctrl-C cancelled the turn. Raises `Refusal` if it failed, or `Outage`."""
        check(text, self.id, self._locale)
        turn, interrupted = Turn(self._client, self.id, text, self._locale), asyncio.Event()
        self._follower.skip(turn.id)
        cancelling = asyncio.create_task(_cancel_when(interrupted, turn))
        event: Json = {}
        with ExitStack() as stack:
            stack.callback(cancelling.cancel)
            stack.enter_context(on_ctrl_c(interrupted.set))
            async with self._screen, aclosing(turn.events()) as events:
                with self._showing(turn.id) as show:
                    async for event in events:
                        show(event)
        if event["type"] == "RUN_ERROR":
            raise Refusal(event.get("code", "failed"), event["message"])
        if cancelled := event.get("outcome", {}).get("type") == "cancelled":
            note("Cancelled.")
        return not cancelled

    @contextmanager
    def followed(self) -> Iterator[None]:
        """Within the block, what others add to the conversation is shown too, between our own answers."""
        following = asyncio.create_task(self._follow())
        try:
            yield
        finally:
            following.cancel()

    async def _follow(self) -> None:
        async for turn, events in self._follower.turns():
            async with self._screen, above_prompt():
                with self._showing(turn) as show:
                    for event in events:
                        show(event)

    @contextmanager
    def _showing(self, turn: str) -> Iterator[Callable[[Json], None]]:
        if self._as_json:
            yield json_line
        else:
            with View(out, turn) as view:
                yield view.take


async def _cancel_when(interrupted: asyncio.Event, turn: Turn) -> None:
    await interrupted.wait()
    try:
        await turn.cancel()
    except (Refusal, Outage) as error:
        note(f"Cannot cancel the turn ({error}). Press Ctrl-C again to leave.", "yellow")
