"""A strict stand-in for the Messages API, served on loopback to the real SDK. See docs/stand-in.md."""

from shophand_evals.standin.cache import Accounts
from shophand_evals.standin.demo import Demo
from shophand_evals.standin.drivers import ByRound, Driver, Scripted
from shophand_evals.standin.prompt import Prompt, ToolResult
from shophand_evals.standin.replies import (
    Call,
    Cut,
    EarlyEnd,
    HttpError,
    Reply,
    StreamError,
    Text,
    Thinking,
    Wait,
)
from shophand_evals.standin.server import StandIn

__all__ = [
    "Accounts",
    "ByRound",
    "Call",
    "Cut",
    "Demo",
    "Driver",
    "EarlyEnd",
    "HttpError",
    "Prompt",
    "Reply",
    "Scripted",
    "StandIn",
    "StreamError",
    "Text",
    "Thinking",
    "ToolResult",
    "Wait",
]
