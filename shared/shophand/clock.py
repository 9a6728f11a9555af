"""The current time, and ids."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated

from pydantic import StringConstraints

Clock = Callable[[], datetime]

Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-][A-Za-z0-9_.:-]*$", max_length=128)]
"""An id that is safe in a key, a header and a URL."""


def now() -> datetime:
    return as_stored(datetime.now(UTC))


def as_stored(time: datetime) -> datetime:
    """To the millisecond, so that a time is the same after MongoDB has stored it."""
    return time.replace(microsecond=time.microsecond // 1000 * 1000)


def new_id() -> str:
    """An unguessable id."""
    return secrets.token_hex(12)


def derived_id(*parts: str) -> str:
    """The same id for the same parts, so that a repeated event or write can be recognised."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]
