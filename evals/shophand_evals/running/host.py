"""What the evals need of the services, which they may not import. The command line supplies it."""

from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from shophand.backend.client import Routes
from shophand.runtime import Runtime
from shophand.settings import Settings
from shophand_evals.casebook.case import PinnedRelease, ShopData


class Services(Protocol):
    """Every service but the gateway, running on the embedded bus. Methods raise `Refusal` for bad data."""

    runtime: Runtime
    routes: Routes
    write_tools: frozenset[str]

    async def add_demo_data(self, shop: str) -> None: ...

    async def alter(self, shop: str, data: ShopData) -> None:
        """Replace or edit the built-in shop's products."""

    async def pin(self, shop: str, role: str, release: PinnedRelease, tools: Collection[str] | None) -> str:
        """Store the deployed release with these parts in place of its own, and return its id."""

    async def has_learned(self, shop: str, person: str, conversation: str, turn: str) -> bool:
        """Whether memory has finished with a turn."""


Host = Callable[[Settings], AbstractAsyncContextManager[Services]]
"""Starts the services on a database that it drops afterwards."""
