"""What a gateway sends to the agent, and what the agent streams back."""

from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, SerializeAsAny, model_validator

from shophand.cards import Card, CartCard
from shophand.clock import Id
from shophand.events.base import Event, Payload, Topic
from shophand.fencing import visible
from shophand.identity import Actor, Name

MAX_MESSAGE_CHARS = 8000
HANDOFF_PERMISSION = "handoff"


def _says_something(text: str) -> str:
    if len(text) > MAX_MESSAGE_CHARS:
        raise ValueError(f"the message has {len(text):,} characters, and the limit is {MAX_MESSAGE_CHARS:,}")
    if not visible(text).strip():
        raise ValueError("the message is empty")
    return text


MessageText = Annotated[
    str,
    AfterValidator(_says_something),
    Field(json_schema_extra={"minLength": 1, "maxLength": MAX_MESSAGE_CHARS}),
]
Locale = Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}$")]


class Page(Payload):
    """Where the person is. It decides what is loaded before the model is called."""

    kind: Literal["home", "search", "product", "category", "cart", "order", "campaign", "other"] = "other"
    id: Name | None = None
    """The backend's id of the product, order or campaign on the page."""
    query: str | None = Field(default=None, max_length=200)
    """What was typed into the search box, or the name of the category."""


class InConversation(Event):
    conversation: Id


class TurnRequest(InConversation):
    """Starts a turn. Its `id` is the turn's id: sending it again repeats the answer, not the work."""

    actor: Actor
    locale: Locale = "en"
    """The language of progress lines and of our own messages."""


class MessageSent(TurnRequest):
    """The person wrote something."""

    type: Literal["message.sent"] = "message.sent"
    text: MessageText
    page: Page | None = None
    address: Id | None = None
    """A digest of a guest's network address, for the spending cap."""


class ButtonPressed(TurnRequest):
    """The person pressed a card's button. The tool runs through the usual gates, with no model call."""

    type: Literal["button.pressed"] = "button.pressed"
    tool: Id
    input: dict[str, Any] = Field(default_factory=dict, max_length=20)


class ChangeReported(TurnRequest):
    """A change that this conversation staged has an outcome. Its card is shown, with no model call."""

    type: Literal["change.reported"] = "change.reported"
    change: Id


class StaffActed(TurnRequest):
    """Staff take a conversation over, reply in it, or hand it back. `actor` is the conversation's owner.

    If it is refused, its events are for the member of staff, and the owner hears nothing.
    """

    type: Literal["staff.acted"] = "staff.acted"
    staff: Actor
    """They need the `handoff` permission."""
    action: Literal["take_over", "reply", "hand_back"]
    text: MessageText | None = None
    """The reply, or a note for the agent on handing back."""
    force: bool = False
    """Take the conversation over even if a colleague has it."""

    @model_validator(mode="after")
    def _reply_has_text(self) -> Self:
        if self.action == "reply" and self.text is None:
            raise ValueError("text: a reply needs one")
        return self


class TakeOverAnnounced(InConversation):
    """Send it after a `take_over`: the turn that is running, and any that wait before it, stop at once."""

    type: Literal["takeover.announced"] = "takeover.announced"
    staff: Actor


class CancelRequested(InConversation):
    """Stop a turn that is running or waiting. A write that has started is seen to its end."""

    type: Literal["turn.cancel"] = "turn.cancel"
    actor: Actor
    turn: Id


class Part(Payload):
    """A piece of an answer: text or a card."""

    id: str
    text: str | None = None
    card: SerializeAsAny[Card] | None = None


class TurnEvent(InConversation):
    turn: Id
    person: str
    """Whose turn it is. Show the event to nobody else."""
    epoch: int = 0
    """Rises when a process takes the turn over. Drop an event whose epoch is below one already seen."""
    seq: int = 0
    """Counts from 0 within the turn and epoch, with no gaps."""


class TurnStarted(TurnEvent):
    """The turn began, or was taken over after a crash."""

    type: Literal["turn.started"] = "turn.started"
    parts: list[Part] = Field(default_factory=list)
    """The answer so far. It replaces whatever is on the screen for this turn."""


class StepEvent(TurnEvent):
    step: int
    attempt: int


class TextStreamed(StepEvent):
    """More text for a part."""

    type: Literal["text.streamed"] = "text.streamed"
    part: str
    text: str


class ProgressMade(StepEvent):
    """A line to show while a tool works."""

    type: Literal["progress.made"] = "progress.made"
    tool: str
    text: str


class CardShown(StepEvent):
    """A card, or a fuller version of the card that this part already holds."""

    type: Literal["card.shown"] = "card.shown"
    part: str
    card: SerializeAsAny[Card]
    complete: bool


class CartChanged(StepEvent):
    """The cart as read back after a write, for the page around the chat."""

    type: Literal["cart.changed"] = "cart.changed"
    cart: CartCard


class PartsRetracted(StepEvent):
    """A model call failed or was refused, or a card did not pass its checks: take these off the screen."""

    type: Literal["parts.retracted"] = "parts.retracted"
    parts: list[str]


Outcome = Literal["answered", "cancelled", "failed"]


class TurnEnded(TurnEvent):
    """The last event of every turn."""

    type: Literal["turn.ended"] = "turn.ended"
    outcome: Outcome
    code: str | None = None
    """Why a turn failed, for programs."""
    message: str | None = None
    """Why a turn failed, for the person."""
    parts: list[Part] = Field(default_factory=list)
    """The whole answer, so a reader may ignore every other event."""


class TurnFinished(InConversation):
    """What was said in a turn. It never holds a tool result."""

    type: Literal["turn.finished"] = "turn.finished"
    turn: Id
    actor: Actor
    user_text: str
    assistant_text: str


def conversation_key(event: InConversation) -> str:
    return event.conversation


TURNS: Topic[TurnRequest] = Topic(
    "conversation.turns",
    "Turns for the agent, run in order within a conversation",
    (MessageSent, ButtonPressed, ChangeReported, StaffActed),
    conversation_key,
    "conversation",
    brisk=True,
)
CONTROL: Topic[CancelRequested | TakeOverAnnounced] = Topic(
    "conversation.control",
    "Orders about a running turn; read by every agent process",
    (CancelRequested, TakeOverAnnounced),
    conversation_key,
    "conversation",
    journalled=False,
    retention=timedelta(days=1),
)
EVENTS: Topic[TurnEvent] = Topic(
    "conversation.events",
    "The answer as it streams",
    (TurnStarted, TextStreamed, ProgressMade, CardShown, CartChanged, PartsRetracted, TurnEnded),
    conversation_key,
    "conversation",
    journalled=False,
    brisk=True,
)
FINISHED: Topic[TurnFinished] = Topic(
    "conversation.finished",
    "What a signed-in person and the agent said, for memory",
    (TurnFinished,),
    lambda event: event.actor.person,
    "person",
)
