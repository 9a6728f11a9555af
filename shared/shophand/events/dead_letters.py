"""Messages that a consumer gave up on."""

from typing import Literal

from pydantic import ConfigDict

from shophand.events.base import Event, Topic

UNKNOWN_SHOP = "-"


class DeadLettered(Event):
    """A poison message, whole, so that it can be sent again. Its `shop` is `-` if it could not be read."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    type: Literal["dead.lettered"] = "dead.lettered"
    topic: str
    group: str
    key: str
    value: bytes
    """The original body, in URL-safe base64."""
    reason: str


DEAD_LETTERS: Topic[DeadLettered] = Topic(
    "dead-letters",
    "Messages that could never be handled, for an operator",
    (DeadLettered,),
    lambda event: event.key,
    "as the original",
)
