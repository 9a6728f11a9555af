"""The current time, and ids."""

import hashlib
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated

from pydantic import StringConstraints

Clock = Callable[[], datetime]

Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-][A-Za-z0-9_.:-]*$", max_length=128)]
"""An id that is safe in a key, a header and a URL."""

BEAT_SECONDS = 0.2
"""Every turn of a process passes its deltas on at the same moments, so that they share a request to Kafka."""


def now() -> datetime:
    return as_stored(datetime.now(UTC))


def as_stored(moment: datetime) -> datetime:
    """To the millisecond, so that a time is the same after MongoDB has stored it."""
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def until_beat(seconds: float) -> float:
    """The wait for the next multiple of `seconds`. Timers that end together share one wake-up, which is dear."""
    # A loop's timers round to the millisecond, and so can end just before their beat.
    early = min(0.002, seconds / 2)
    return seconds + early - (time.monotonic() + early) % seconds


def new_id() -> str:
    """An unguessable id."""
    return secrets.token_hex(12)


def derived_id(*parts: str) -> str:
    """The same id for the same parts, so that a repeated event or write can be recognised."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]
