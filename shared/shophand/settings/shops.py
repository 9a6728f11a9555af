"""Settings for shops and the adapters that serve them."""

from typing import Any
from zoneinfo import ZoneInfo

from pydantic import DirectoryPath, Field, FilePath, PositiveInt, field_validator

from shophand.settings.section import Section, Slug

PERSON = "person"
DEFAULT_PACKS = ("retail",)


class AdapterSettings(Section):
    backend: str = "builtin"
    """The backend that answers: a name in the `shophand.backends` entry point group."""
    capabilities: tuple[str, ...] | None = None
    """Limits the adapter to these capabilities. The default is all that its backend has."""
    options: dict[str, Any] = Field(default_factory=dict, repr=False)
    """The backend's own settings. Give credentials to the adapter's process only."""
    max_in_flight: PositiveInt = 1000
    """Calls that one process holds before it stops taking more."""


class CartLimits(Section):
    max_quantity: PositiveInt = 20
    """Of one variant."""
    max_lines: PositiveInt = 50
    """Different variants in one cart."""
    max_items: PositiveInt = 200
    """All quantities together."""


class SpecialistSettings(Section):
    description: str = Field(min_length=1)
    """What the assistant should hand to it."""
    prompt: FilePath
    """A Markdown file with its own instructions and compliance rules."""
    tools: tuple[str, ...] = ()
    """The shopper's tools that it has. It can always hand back."""


class HandoffSettings(Section):
    staffed: bool = False
    """Someone watches the console's queue, so the assistant may offer a person."""
    specialists: dict[Slug, SpecialistSettings] = Field(default_factory=dict)

    @field_validator("specialists")
    @classmethod
    def _names_are_free(cls, specialists: dict[str, SpecialistSettings]) -> dict[str, SpecialistSettings]:
        if specialists.keys() & {PERSON, "shopper", "staff"}:
            raise ValueError(f"a specialist cannot be named {PERSON}, shopper or staff")
        return specialists

    @property
    def counterparts(self) -> dict[str, str]:
        """Whom a shopper can be handed to, and for what."""
        person = {
            PERSON: "A member of staff. When the shopper asks for one, or you cannot resolve a problem."
        }
        return (person if self.staffed else {}) | {n: it.description for n, it in self.specialists.items()}


class ShopSettings(Section):
    name: str = "Shophand demo shop"
    """What the agent calls the shop."""
    timezone: ZoneInfo = ZoneInfo("UTC")
    """The shop's time zone, for "today" and "tomorrow"."""
    packs: tuple[Slug, ...] = Field(default=DEFAULT_PACKS, min_length=1)
    """What the shop deals in: names in the `shophand.packs` entry point group."""
    adapters: tuple[Slug, ...] = ("builtin",)
    """The adapters that serve this shop. For each capability, the first that has it answers."""
    prompt: FilePath | None = None
    """A Markdown file added to the system prompt: the shop's voice and legal rules."""
    skills: DirectoryPath | None = None
    """A folder of the shop's own skills. One with the name of a built-in skill replaces it."""
    tools: FilePath | None = None
    """A Python file of the shop's own tools. It is trusted code, and runs in the agent."""
    cards: FilePath | None = None
    """A script that draws the cards of those tools in the widget and the console."""
    cart: CartLimits = CartLimits()
    handoff: HandoffSettings = HandoffSettings()
