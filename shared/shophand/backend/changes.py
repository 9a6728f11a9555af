"""What a backend says about a change: the lines that it would alter, and what came of writing them.

Each kind of change has two operations. One takes the typed request and returns a `Preview`; it is called at
staging, at the gate, just before the write and to read back. The other, declared `@operation("change")`,
takes `Approved[Request]` and returns `Written`.
"""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from shophand.errors import Refusal
from shophand.events.base import Payload
from shophand.money import Money

R = TypeVar("R", bound=BaseModel)

Value = Money | bool | int | str | None
"""What a field holds. Null is "not set" or "does not exist yet". Write dates and addresses as text."""

Key = Annotated[str, StringConstraints(min_length=1, max_length=300)]


class Facts(Payload):
    """What limits need to know about a line's target. They may move between staging and applying."""

    seller: str | None = None
    """On a marketplace, whose it is. A seller's staff cannot change a line that does not name them."""
    cost: Money | None = None
    """What one unit costs the shop."""
    floor: Money | None = None
    """The least that one unit may be sold for."""
    list_price: Money | None = None
    """The price before promotions, once this line is written. The default is `after`."""
    lowest: Money | None = None
    """The least a shopper would pay once this line is written, with every running or planned promotion."""
    units: int | None = None
    """How many units a price bears on, such as the stock on hand. It scales the money impact."""
    protected: bool = False
    """The field may not be changed through Shophand, such as a regulated fee."""
    other: dict[str, Value] = Field(default_factory=dict)
    """For the limits of other kinds of change."""


class Line(Payload):
    """One field of one thing. `before` is the backend's own reading, never the asker's word."""

    target: Key
    """The sort of thing and its id, such as `variant:42` or `order:W1001`."""
    field: Key
    label: str
    """What a person calls the target."""
    before: Value = None
    after: Value = None
    delta: int | None = None
    """Set when the line adds to a count. Then `before` may move without making the change stale."""
    refund: Money | None = None
    """Paid or promised to the customer by this line."""
    charge: Money | None = None
    """Taken from the customer by this line."""
    facts: Facts = Field(default_factory=Facts)

    @property
    def key(self) -> str:
        return field_key(self.target, self.field)


def field_key(target: str, field: str) -> str:
    return f"{target}|{field}"


class Preview(Payload):
    """What a request would do now. Refuse what breaks the shop's rules, and another's with `not_found`."""

    title: str
    lines: list[Line] = Field(min_length=1)
    """One for each target and field."""
    note: str | None = None
    """The shop's own words for the card, such as when a refund arrives."""
    customer: str | None = None
    """Whose order or account it is, as `shopper:ID`. The default is the shopper who asks."""
    batch: int = Field(default=100, ge=1)
    """The most lines to write in one call, for a kind that can be split."""
    idempotent: bool = False
    """The write takes effect once for each `caller.idempotency_key`, so a lost answer can be asked again."""


class Approved(Payload, Generic[R]):
    """An approved change, or one batch of it."""

    change: str
    request: R
    """Narrowed to these lines."""
    lines: list[Line]
    """As previewed a moment ago. Add a `delta` atomically if the write is idempotent; else set `after`."""


class RefusedLine(Payload):
    target: str
    field: str
    code: str
    """`outcome_unknown` if it may have been written, so that a person looks."""
    message: str


class Written(Payload):
    """Every line was written but these. Raise `Refusal` only if nothing at all was written."""

    refused: list[RefusedLine] = Field(default_factory=list)


def is_unanswered(refusal: Refusal) -> bool:
    """Whether it says only that the backend gave no clear answer. Then a write may still have happened."""
    return refusal.code in ("unavailable", "outcome_unknown")


class LineResult(Payload):
    """A line that did not simply go as approved."""

    target: str
    field: str
    label: str
    outcome: Literal["applied", "failed", "unknown"]
    code: str
    message: str
    current: Value = None
    """What the field held when it was last read."""

    @property
    def key(self) -> str:
        return field_key(self.target, self.field)
