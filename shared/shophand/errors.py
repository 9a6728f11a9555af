"""Exceptions, sorted by who must act."""

from pydantic import ValidationError


class SetupError(Exception):
    """The operator must act. The message says how, and is printed without a traceback."""


class Refusal(Exception):
    """The caller asked for something that is not allowed or not there. Nothing was changed.

    `code` is stable, for programs and reports. `message` says what to do next; a model or a person reads it.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Outage(Exception):
    """Something that we depend on is away. A consumer retries the message, in order, until it is back."""


class Poison(Exception):
    """This message can never be handled. A consumer dead-letters it at once."""


def explain(error: ValidationError, limit: int = 5) -> str:
    """Name each bad field and its fault on one line. Values are left out: they may be secrets."""
    faults = []
    for fault in error.errors(include_url=False, include_input=False)[:limit]:
        field = ".".join(str(step) for step in fault["loc"])
        reason = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
        reason = reason.removeprefix("Value error, ")
        faults.append(f"{field[:80]}: {reason}" if field else reason)
    return "; ".join(faults)
