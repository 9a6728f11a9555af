"""A shop's own tools, such as those of its MCP server.

The settings describe each tool in full, so what the model is offered never depends on what a server says.
"""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    JsonValue,
    StrictBool,
    StrictFloat,
    StrictInt,
    StringConstraints,
    model_validator,
)
from pydantic.alias_generators import to_snake

from shophand.backend.changes import Approved, Preview, Written
from shophand.backend.contract import Caller, Capability, operation
from shophand.events.base import Payload
from shophand.fencing import visible
from shophand.identity import Name, Role
from shophand.money import Currency, Money, minor_unit
from shophand.settings.section import Section

PERMISSION = "shop_tools"
"""What staff must hold to use any of them."""
MAX_TEXT = 500

ToolName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
ArgumentType = Literal["string", "integer", "number", "boolean", "product", "order"]

_NAMES_A_PERSON = re.compile(
    r"(^|_)((customer|user|person|account|member|shopper|client|buyer|staff|employee|seller|owner|recipient)s?"
    r"(_?(id|ids|uuid|number|no|name|ref|key|login))?|(e_?mail|phone)(_?(address|number))?|login|uid)$"
)


def _readable(text: str) -> str:
    if visible(text) != text:
        raise ValueError("it holds invisible characters, which an approver could not read")
    return text


def _exact_in_json(number: int) -> int:
    if abs(number) >= 2**53:
        raise ValueError("it has too many digits")
    return number


_TYPES: dict[ArgumentType, Any] = {
    "string": Annotated[str, Field(strict=True, max_length=MAX_TEXT), AfterValidator(_readable)],
    "integer": Annotated[StrictInt, AfterValidator(_exact_in_json)],
    "number": Annotated[StrictFloat, Field(allow_inf_nan=False)],
    "boolean": StrictBool,
    "product": Name,
    "order": Name,
}


class ToolArgument(Section):
    type: ArgumentType = "string"
    """For `product` and `order` the model gives a ref from this conversation, and the tool gets the id."""
    description: str | None = None
    required: bool = True
    choices: tuple[str, ...] = ()
    """The only values that a string may have."""
    min: int | float | None = None
    max: int | float | None = None

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.choices and self.type != "string":
            raise ValueError("only a string has choices")
        if (self.min, self.max) != (None, None) and self.type not in ("integer", "number"):
            raise ValueError("only an integer or a number has a min or a max")
        return self

    @property
    def annotation(self) -> Any:
        if self.choices:
            return Literal[self.choices]
        # Bounds that came after a validator would be left out of the schema.
        base, *rules = get_args(_TYPES[self.type])
        return Annotated[base, Field(ge=self.min, le=self.max), *rules]


class ToolMoney(Section):
    """The most that one call moves. Shophand cannot see what a tool does, so its limits go by this."""

    currency: Currency
    pays: Decimal = Field(default=Decimal(0), ge=0, le=10**6)
    """What it can cost the shop: a refund, a voucher, a price cut, goods given away."""
    charges: Decimal = Field(default=Decimal(0), ge=0, le=10**6)
    """What it can take from a customer."""
    per: str | None = None
    """The argument that the amount is multiplied by."""

    @model_validator(mode="after")
    def _goes_one_way(self) -> Self:
        if bool(self.pays) == bool(self.charges):
            raise ValueError("give either pays or charges, above zero")
        return self

    def of(self, arguments: Mapping[str, Any]) -> Money:
        """Rounded up, so that no run of tiny calls counts as nothing."""
        exact = (self.pays or self.charges) * (Decimal(str(arguments[self.per])) if self.per else 1)
        return Money.from_minor(math.ceil(exact / minor_unit(self.currency)), self.currency)


class ShopTool(Section):
    description: str = Field(min_length=1, max_length=1000)
    """What the model reads, and the note on a change's card."""
    roles: tuple[Role, ...] = Field(min_length=1)
    read_only: bool = False
    """Otherwise a call is a staged change, whatever the server says of the tool."""
    money: Literal[False] | ToolMoney | None = None
    """Needed unless the tool is read-only. False says that it moves no money and alters no price or stock."""
    arguments: dict[ToolName, ToolArgument] = Field(default_factory=dict, max_length=10)
    person_argument: str | None = None
    """The server's argument that is given the id of whoever is signed in. The model never sees it."""
    permission: str | None = None
    """What staff must hold beside `shop_tools`."""
    server: str | None = None
    """Needed if there are several."""
    remote_name: str | None = None
    """The server's name for the tool, if it differs."""
    errors_change_nothing: bool = False
    """The tool reports an error only if it has done nothing. Otherwise its outcome is then unknown."""

    @model_validator(mode="after")
    def _names_nobody(self) -> Self:
        for name in self.arguments:
            if name == self.person_argument or _NAMES_A_PERSON.search(to_snake(name)):
                raise ValueError(f"the model may not name a person: make {name} the tool's person_argument")
        if self.person_argument and len(set(self.roles)) > 1:
            raise ValueError("a tool with a person_argument has one role: staff and customers may share ids")
        return self

    @model_validator(mode="after")
    def _says_what_it_moves(self) -> Self:
        if self.read_only and self.money:
            raise ValueError("a tool that moves money is not read_only")
        if not self.read_only and self.money is None:
            raise ValueError(
                'say the most that a call can move, as money = { currency = "USD", pays = 20 }, '
                "or money = false if it moves none, or read_only = true"
            )
        if self.money and self.money.per:
            it = self.arguments.get(self.money.per)
            if not (it and it.required and it.min is not None and it.max and 0 <= it.min <= it.max <= 10**8):
                raise ValueError(
                    "money.per: name a required number whose min and max are between 0 and 100,000,000"
                )
        return self

    @property
    def capability(self) -> str:
        return (ShopTools if self.read_only else ShopActions).capability

    def fields(self, instead: Mapping[ArgumentType, Any] | None = None) -> dict[str, Any]:
        """For pydantic's `create_model`. Names are aliases, as one such as `json` cannot be a field."""
        fields = {}
        for number, (name, it) in enumerate(self.arguments.items()):
            annotation = (instead or {}).get(it.type) or it.annotation
            field = Field(... if it.required else None, alias=name, description=it.description)
            fields[f"argument_{number}"] = (annotation if it.required else annotation | None, field)
        return fields


class AllowList(BaseModel):
    """The part of an adapter's options that every service is given."""

    tools: dict[ToolName, ShopTool] = Field(min_length=1, max_length=50)


class ToolCall(Payload):
    tool: ToolName
    arguments: dict[str, StrictBool | StrictInt | StrictFloat | str] = Field(
        default_factory=dict, max_length=10
    )


class ToolOutput(Payload):
    result: JsonValue
    """Outside text."""


class ShopTools(Capability, name="shop_tools"):
    @operation()
    async def read(self, caller: Caller, call: ToolCall) -> ToolOutput:
        """Run a tool that the settings mark read-only, for a role that they name."""
        raise NotImplementedError


class ShopActions(Capability, name="shop_actions"):
    @operation()
    async def preview(self, caller: Caller, call: ToolCall) -> Preview:
        """The call itself, with a line for each argument. The server is not asked."""
        raise NotImplementedError

    @operation("change")
    async def apply(self, caller: Caller, approved: Approved[ToolCall]) -> Written:
        """Make the call."""
        raise NotImplementedError
