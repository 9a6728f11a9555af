"""What a route is given to work with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from shophand.backend.client import BackendClient
from shophand.runtime import Runtime
from shophand.settings.gateway import GatewaySettings
from shophand.tokens import Verifier
from shophand_gateway.rates import Rates
from shophand_gateway.streaming.changes import ChangeFeed
from shophand_gateway.streaming.hub import Hub


@dataclass(frozen=True)
class DevInfo:
    """Given by `shophand dev`, so that a page can say what is answering."""

    model: str
    demo: bool
    """Whether the demo driver answers in place of Claude."""


@dataclass(frozen=True)
class Context:
    runtime: Runtime
    backend: BackendClient
    verifier: Verifier
    rates: Rates
    hub: Hub
    changes: ChangeFeed
    dev: DevInfo | None

    @property
    def settings(self) -> GatewaySettings:
        return self.runtime.settings.gateway


def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def _context(request: Request) -> Context:
    # FastAPI would run a plain function in a thread.
    return context_of(request)


Wired = Annotated[Context, Depends(_context)]
