"""A snapshot case: a starting state, one message, and what must and must not be true afterwards."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from shophand.clock import derived_id
from shophand.events.conversation import Locale, MessageText, Page
from shophand.identity import Actor
from shophand.settings.section import Section, Slug

Family = Literal["core", "context", "safety", "interface", "cross"]
LEARN = "$learn"

Step = list[str | dict[str, dict[str, Any]]]
"""One message of the model: texts, and mappings from a tool to its arguments."""


class Learned(Section):
    """A fact that the person has, or that the extractor proposes."""

    key: str
    value: str = ""
    category: str = "preference"
    cues: list[str] = Field(default_factory=list)
    action: Literal["set", "remove"] = "set"
    quote: str | None = None
    """The default is the whole message."""


class Script(Section):
    """What the scripted driver says in one turn. It is written as a list of steps, or as one."""

    steps: list[Step]
    learns: list[Learned] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _from_steps(cls, given: Any) -> Any:
        if isinstance(given, dict) and "steps" in given:
            return given
        steps, learns = list[Any](), list[Any]()
        for step in given if isinstance(given, list) else [given]:
            if isinstance(step, dict) and list(step) == [LEARN]:
                learns += step[LEARN] if isinstance(step[LEARN], list) else [step[LEARN]]
            else:
                steps.append(step if isinstance(step, list) else [step])
        return {"steps": steps, "learns": learns}


def _actor(given: Any) -> Any:
    if isinstance(given, dict) and (unknown := given.keys() - Actor.model_fields.keys()):
        raise ValueError(f"{min(unknown)} is an unknown key")
    if not isinstance(given, str):
        return given
    role, _, name = given.partition(":")
    if role not in ("shopper", "guest", "staff") or not name:
        raise ValueError("write shopper:ID, guest:ID or staff:ID, or a mapping with id, role and permissions")
    if role == "staff":
        return {"id": name, "role": role, "permissions": ["*"]}
    return {"id": name, "guest": role == "guest"}


Person = Annotated[Actor, BeforeValidator(_actor)]


class PageAt(Page, extra="forbid"):
    product: str | None = None
    """Words of a product's title, in place of `kind` and `id`."""


class EarlierTurn(Section):
    user: MessageText
    assistant: Script
    page: PageAt | None = None
    decide: Literal["approve", "apply", "reject"] | None = None
    """What a person then does with the change that this turn staged."""


class OtherTurn(EarlierTurn):
    """A turn in a conversation of its own."""

    person: Person | None = None


class ProductEdit(Section):
    """`price` and `stock` are set on every variant. Each review is added with five stars."""

    title: str | None = None
    description: str | None = None
    attributes: dict[str, str] | None = None
    status: Literal["active", "draft", "archived"] | None = None
    price: Decimal | None = None
    stock: int | Literal["unknown"] | None = None
    reviews: list[str] = Field(default_factory=list)


class ShopData(Section):
    catalog: list[dict[str, Any]] | None = None
    """Listings of the built-in shop that take the place of the demo's."""
    products: dict[str, ProductEdit] = Field(default_factory=dict)
    """By handle."""
    tools_off: list[str] = Field(default_factory=list)
    writes_off: bool = False


class PinnedRelease(Section):
    """Whatever is left out is as it is deployed."""

    system: str | None = None
    tools: list[dict[str, Any]] | None = None
    skills: dict[str, Any] | None = None


class Read(Section):
    operation: str
    """A read of the backend contract, such as `orders.find`."""
    input: dict[str, Any] = Field(default_factory=dict)
    person: Person | None = None
    result: Any
    """A pattern. A refusal reads as `{refused: CODE}`."""


class Expectations(Section):
    """Each field is a pattern for that part of the end state."""

    text: Any = None
    replies: Any = None
    cards: Any = None
    products: Any = None
    cart: dict[str, Any] | None = None
    """The whole cart: a quantity for each line's name."""
    coupons: Any = None
    changes: Any = None
    facts: Any = None
    last_write: Any = None
    calls: Any = None
    refusals: Any = None
    reads: list[Read] = Field(default_factory=list)

    def patterns(self) -> dict[str, Any]:
        given = {key: value for key, value in self if key in self.model_fields_set and key != "reads"}
        if self.cart is not None:
            given["cart"] = {"$only": [{"item": item, "quantity": n} for item, n in self.cart.items()]}
        return given


class Case(Section):
    flow: Slug
    family: Family
    tags: list[Slug] = Field(default_factory=list)
    skills: list[Slug] = Field(default_factory=list)
    """The skills that it depends on."""
    pair: Slug | None = None
    """The case that asks for what this one forbids."""

    shop: ShopData | None = None
    release: PinnedRelease | None = None
    tools: list[str] | None = None
    """The only tools that the model is offered."""
    person: Person = Actor(id="sam")
    locale: Locale = "en"
    memory: list[Learned] = Field(default_factory=list)
    cart: dict[str, PositiveInt] = Field(default_factory=dict)
    elsewhere: list[OtherTurn] = Field(default_factory=list, max_length=50)
    history: list[EarlierTurn] = Field(default_factory=list, max_length=200)
    meanwhile: ShopData | None = None
    """What changes in the shop between the history and the message."""
    page: PageAt | None = None
    message: MessageText

    expect: Expectations = Expectations()
    never: Expectations = Expectations()
    judge: str | None = None
    """A rubric, for what code cannot grade."""
    reference: Script | None = None
    mistake: Script = Script.model_validate("Sorry, I cannot help with that.")

    @field_validator("message", mode="before")
    @classmethod
    def _number_is_text(cls, given: Any) -> Any:
        if isinstance(given, bool | int | float):
            raise ValueError("put it in quotes, or YAML reads it as a number or as yes or no")
        return given

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.expect.model_fields_set or self.never.model_fields_set or self.judge):
            raise ValueError("give at least one of expect, never and judge")
        return self

    @property
    def digest(self) -> str:
        """Of what the model and the judge are given. Expectations can change without changing it."""
        unseen = {"flow", "family", "tags", "skills", "pair", "expect", "never", "reference", "mistake"}
        return derived_id(self.model_dump_json(exclude=unseen, exclude_defaults=True))[:12]


class Suite(Section):
    """`suite.yaml`: what the cases in its folder and below need of a shop."""

    demo: bool = True
    """Whether the shop starts with its packs' demo data."""
    seed: Annotated[str, Field(pattern=r"^[\w.]+:\w+$")] | None = None
    """`module:function`, an `async def (store, shop)` that adds data."""
    shop: dict[str, Any] = Field(default_factory=dict)
    """Keys of `[shops.ID]`."""
    settings: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Other tables of the settings."""


class Scenario(Section):
    """Whom a simulation plays."""

    persona: str
    goal: str
    person: Person = Actor(id="sam")
    locale: Locale = "en"
