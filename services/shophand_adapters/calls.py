"""Calling a backend: always under a deadline, and with nothing of its insides in what comes out."""

import asyncio
import time
import traceback
from collections.abc import Awaitable
from datetime import datetime
from typing import TypeVar

from pydantic import Field

from shophand import metrics
from shophand.backend.changes import is_unanswered
from shophand.backend.contract import Caller
from shophand.clock import now
from shophand.errors import Refusal
from shophand.settings.shops import ShopSettings
from shophand.telemetry import log

T = TypeVar("T")

_DEFAULTS = ShopSettings()


class ShopCaller(Caller):
    """A caller with their shop's settings, which stay in this process."""

    settings: ShopSettings = Field(exclude=True, repr=False)


def settings_of(caller: Caller) -> ShopSettings:
    """The settings of the caller's shop; the defaults for a backend that is used without the service."""
    return caller.settings if isinstance(caller, ShopCaller) else _DEFAULTS


class Unavailable(Refusal):
    """The backend did not answer. For a write, this does not prove that nothing happened."""

    def __init__(self, *, timed_out: bool) -> None:
        fault = "are answering too slowly" if timed_out else "are not answering"
        super().__init__("unavailable", f"The shop's systems {fault}. Say so, and offer to try again later.")
        self.timed_out = timed_out


def outcome_unknown() -> Refusal:
    return Refusal(
        "outcome_unknown",
        "The shop's systems did not confirm this, so it may or may not have happened. "
        "Do not repeat it: look at the current state first.",
    )


def seconds_until(deadline: datetime) -> float:
    return (deadline - now()).total_seconds()


async def guarded(call: Awaitable[T], deadline: datetime, *, share: float = 1) -> T:
    """Give a call this share of the time that is left. Raises only `Refusal`."""
    began, outcome = time.monotonic(), "ok"
    try:
        async with asyncio.timeout(seconds_until(deadline) * share):
            return await call
    except Refusal as refusal:
        outcome = "failed" if is_unanswered(refusal) else "refused"
        raise
    except Exception as error:
        outcome = "failed"
        # The message is left out: an HTTP client's error can quote a URL or a header with a key in it.
        frames = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
        log.warning("a backend call failed", error=type(error).__name__, at=frames[1:][-8:])
        raise Unavailable(timed_out=isinstance(error, TimeoutError)) from None
    finally:
        metrics.BACKEND.labels(outcome).observe(time.monotonic() - began)
