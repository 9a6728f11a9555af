"""The body of a posted turn: AG-UI's `RunAgentInput`, of which only the newest message counts."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import to_json

from shophand.clock import Id
from shophand.events.base import Payload
from shophand.events.conversation import ButtonPressed, Locale, MessageSent, MessageText, Page, TurnRequest
from shophand.tokens import Identity

MAX_BUTTON_BYTES = 4096
MAX_BUTTON_DEPTH = 8


def _depth(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max(map(_depth, inner), default=0) if isinstance(value, dict | list) else 0


def _small(value: dict[str, Any]) -> dict[str, Any]:
    if _depth(value) > MAX_BUTTON_DEPTH or len(to_json(value)) > MAX_BUTTON_BYTES:
        raise ValueError(f"the limit is {MAX_BUTTON_BYTES:,} bytes of JSON, nested {MAX_BUTTON_DEPTH} deep")
    return value


def _joined(content: Any) -> Any:
    """AG-UI also allows a list of parts."""
    if not isinstance(content, list):
        return content
    texts = [part.get("text") if isinstance(part, dict) else None for part in content]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("only text is understood")
    return "\n".join(map(str, texts))


class Press(Payload):
    """A card's button."""

    tool: Id
    input: Annotated[dict[str, Any], AfterValidator(_small)] = Field(default_factory=dict, max_length=20)


class Props(Payload):
    locale: Locale = "en"
    page: Page | None = None
    button: Press | None = None
    """With it the turn is a button press, and `messages` is ignored."""


class UserMessage(Payload):
    role: Literal["user"]
    content: Annotated[MessageText, BeforeValidator(_joined)]


class RunInput(Payload):
    """Earlier messages, tools, context and state are ignored: the server's own copy counts."""

    model_config = ConfigDict(defer_build=False)

    thread_id: Id = Field(alias="threadId")
    """The conversation. An id that nobody has used begins a new one, so make it random."""
    run_id: Id = Field(alias="runId")
    """The turn. Posting it again repeats the answer, not the work."""
    messages: list[UserMessage] = Field(default_factory=list)
    """Only the last one is read."""
    forwarded_props: Props | None = Field(default=None, alias="forwardedProps")

    @model_validator(mode="before")
    @classmethod
    def _only_the_newest(cls, body: Any) -> Any:
        if not isinstance(body, dict) or not isinstance(body.get("messages"), list):
            return body
        props = body.get("forwardedProps")
        pressed = isinstance(props, dict) and props.get("button") is not None
        return body | {"messages": [] if pressed else body["messages"][-1:]}

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.messages and not (self.forwarded_props and self.forwarded_props.button):
            raise ValueError("send a user's message in messages, or a button in forwardedProps.button")
        return self

    def event(self, who: Identity, address: str) -> TurnRequest:
        props = self.forwarded_props or Props()
        turn: dict[str, Any] = {
            "id": self.run_id,
            "shop": who.shop,
            "conversation": self.thread_id,
            "actor": who.actor,
            "locale": props.locale,
        }
        if props.button:
            return ButtonPressed(**turn, tool=props.button.tool, input=props.button.input)
        text = self.messages[0].content
        return MessageSent(**turn, text=text, page=props.page, address=address if who.actor.guest else None)
