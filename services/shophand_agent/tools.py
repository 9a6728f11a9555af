"""How a tool is declared. Its schema, validation, gates, progress line and audit all derive from this."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from shophand.cards import Card
from shophand.events.conversation import TurnRequest
from shophand.identity import Role
from shophand.settings import Settings
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.words import Line

Effect = Literal["read", "present", "write"]
"""A read or a presentation may start early, run twice and be thrown away. A write runs once it is stored."""

PROMPTS = Path(__file__).with_name("prompts")

SHOPPER: tuple[Role, ...] = ("shopper",)
STAFF: tuple[Role, ...] = ("staff",)
EVERYONE: tuple[Role, ...] = ("shopper", "staff")


class Args(BaseModel):
    """A tool's arguments. A field's docstring is what the model reads about it."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


class Presentation(Args):
    """The arguments of a tool that shows a card, and may end the turn."""

    message: str | None = Field(default=None, max_length=4000)
    """Closing words"""
    final: bool = False
    """End the turn"""


A = TypeVar("A", bound=Args)
Handler = Callable[[ToolContext, A], Awaitable[Result]]
Draft = Callable[[ToolContext, dict[str, Any]], Awaitable[Card | None]]


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    input: type[Args]
    handler: Handler[Any]
    effect: Effect
    roles: tuple[Role, ...]
    needs: tuple[str, ...]
    permission: str | None
    signed_in: bool
    progress: Line | None
    button: bool
    draft: Draft | None

    def is_offered(self, role: Role, capabilities: frozenset[str]) -> bool:
        return role in self.roles and all(capabilities.intersection(need.split("|")) for need in self.needs)

    def definition(self) -> dict[str, Any]:
        schema = self.input.model_json_schema(schema_generator=_Terse)
        # The model writes arguments in this order, and the card should come before the closing words.
        for name in Presentation.model_fields if self.effect == "present" else ():
            schema["properties"][name] = schema["properties"].pop(name)
        streamed = {"eager_input_streaming": True} if self.effect == "present" else {}
        return {"name": self.name, "description": self.description, "input_schema": schema, **streamed}


def tool(
    *,
    roles: tuple[Role, ...],
    writes: bool = False,
    needs: tuple[str, ...] = (),
    permission: str | None = None,
    signed_in: bool = False,
    progress: Line | None = None,
    button: bool = False,
    draft: Draft | None = None,
) -> Callable[[Handler[A]], Tool]:
    """Declare `async def name(turn: ToolContext, args: SomeArgs) -> Result`; its docstring describes it.

    `needs` names backend capabilities (`a|b` for either): a shop that lacks one does not get the tool.
    `permission` is asked of staff, and `signed_in` keeps guests out. `progress` is formatted with the
    arguments. `button` lets a card's button run the tool. With `Presentation` arguments the tool is a
    presentation, and `draft` may draw its card from unchecked, unfinished arguments. The handler raises
    `Refusal` to say no.
    """

    def declare(handler: Handler[A]) -> Tool:
        takes = list(get_type_hints(handler).values())[1]
        effect: Effect = "write" if writes else "present" if issubclass(takes, Presentation) else "read"
        description = " ".join((inspect.getdoc(handler) or "").split())
        gates = (roles, needs, permission, signed_in)
        return Tool(handler.__name__, description, takes, handler, effect, *gates, progress, button, draft)

    return declare


@dataclass(frozen=True)
class Delegate:
    """A helper with a context of its own, for narrow work. A tool runs it with `ToolContext.ask`."""

    name: str
    prompt: Path
    uses: tuple[str, ...]
    """The conversation's tools that it shares. Only reads count."""
    tools: tuple[Tool, ...] = ()
    """Reads that only it has."""


@dataclass(frozen=True)
class Loaded:
    """A call that the server makes for the model before its first round."""

    tool: str
    input: Mapping[str, Any] = field(default_factory=dict)
    """May hold `Mention`s."""
    result: Result | None = None
    """Without one, the tool is run, through its usual gates. A refusal is left out."""
    only_if_new: bool = False
    """Leave it out when the same call last gave the same result."""


@dataclass(frozen=True)
class Withdrawn:
    """Earlier calls of these tools must no longer be sent. That opens a new segment."""

    tools: frozenset[str]


@dataclass(frozen=True)
class Preload:
    """Predicts from the turn what the model will need. It must change nothing, as it may be cut short."""

    predict: Callable[[ToolContext], Awaitable[Sequence[Loaded | Withdrawn]]]
    required: bool = False
    """Wait for it past the preload deadline, and do not call the model if it fails."""


@dataclass(frozen=True)
class Toolkit:
    """Tools that belong together. Declare one in a module of `shophand_agent.toolkits`."""

    tools: Sequence[Tool]
    preloads: Sequence[Preload] = ()
    """Run in conversations that have any of the tools."""
    prompts: Mapping[Role, Path] = field(default_factory=dict)
    """Markdown for the system prompt of a role that has any of the tools."""
    reactions: Mapping[type[TurnRequest], Callable[[Any], Loaded]] = field(default_factory=dict)
    """For a kind of turn that needs no model, the call that answers it."""
    skills: Path | None = None
    """A folder of skills that come with the tools."""
    enabled: Callable[[Settings, str], bool] = lambda _settings, _shop: True
    from_settings: Callable[[Settings, str], Iterable[Tool]] = lambda _settings, _shop: ()
    """Further tools for one shop. It runs once, at the start, and may raise `SetupError`."""


class _Terse(GenerateJsonSchema):
    """Every token of a schema is paid for in every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        if not generated.get("default"):
            generated.pop("default", None)
        return generated

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        generated = super().model_schema(schema)
        for key in ("title", "description", "additionalProperties"):
            generated.pop(key, None)
        return generated

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "number"}

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value
