"""`python -m shophand_evals.standin --port N` serves the demo driver and prints its address."""

import asyncio
from contextlib import suppress
from typing import Annotated

import typer
import uvloop

from shophand_evals.standin import Demo, StandIn


async def _serve(port: int) -> None:
    async with StandIn(Demo(), port, record=False) as model:
        print(model.url, flush=True)
        await asyncio.Event().wait()


def main(port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 0) -> None:
    """Serve the stand-in model's demo driver on loopback. Set ANTHROPIC_BASE_URL to the printed address."""
    try:
        with suppress(KeyboardInterrupt):
            uvloop.run(_serve(port))
    except OSError as error:
        raise SystemExit(f"Cannot serve on port {port}: {error.strerror}") from error


if __name__ == "__main__":
    typer.run(main)
