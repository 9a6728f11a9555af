"""The turns that this terminal did not send: a reply from staff, the outcome of an approval, another tab."""

import asyncio
from collections.abc import AsyncIterator
from itertools import groupby

from shophand.errors import Outage, Refusal
from shophand_cli.client import GatewayClient
from shophand_cli.talking.turn import LAST_EVENTS, Json, server_sent

_RETRY_SECONDS = 2


class Follower:
    def __init__(self, client: GatewayClient, conversation: str) -> None:
        self._client = client
        self._path = f"/v1/conversations/{conversation}/events"
        self._known: set[str] = set()
        self._sent = asyncio.Event()

    def skip(self, turn: str) -> None:
        """Call it before sending a turn."""
        self._known.add(turn)
        self._sent.set()

    async def turns(self) -> AsyncIterator[tuple[str, list[Json]]]:
        """The id and the events of each turn once it has ended. It connects again for as long as it is read."""
        while True:
            try:
                async with self._client.open("GET", self._path) as response:
                    run: list[Json] = []
                    async for _, event in server_sent(response.content.iter_any()):
                        run.append(event)
                        if event["type"] in LAST_EVENTS:
                            for news in self._news(run):
                                yield news
                            run = []
            except Refusal:
                await self._sent.wait()  # A conversation exists only from its first message.
            except Outage:
                pass
            await asyncio.sleep(_RETRY_SECONDS)

    def _news(self, run: list[Json]) -> list[tuple[str, list[Json]]]:
        turns = [(run[0]["runId"], run)]
        if run[0]["runId"].startswith("history-"):
            snapshots = [event["messages"] for event in run if event["type"] == "MESSAGES_SNAPSHOT"]
            by_turn = groupby(snapshots[-1] if snapshots else [], lambda it: it["id"].partition("/")[0])
            turns = [(turn, [{"type": "MESSAGES_SNAPSHOT", "messages": [*said]}]) for turn, said in by_turn]
            # What came before the first turn that we know was said before this terminal joined.
            joined = next((n for n, (turn, _) in enumerate(turns) if turn in self._known), len(turns))
            self._known.update(turn for turn, _ in turns[:joined])
        news = [(turn, events) for turn, events in turns if turn not in self._known]
        self._known.update(turn for turn, _ in news)
        return news
