"""Settings for shops and the adapters that serve them."""

from typing import Any
from zoneinfo import ZoneInfo

from pydantic import DirectoryPath, Field, FilePath, PositiveInt

from shophand.settings.section import Section, Slug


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


class ShopSettings(Section):
    name: str = "Shophand demo shop"
    """What the agent calls the shop."""
    timezone: ZoneInfo = ZoneInfo("UTC")
    """The shop's time zone, for "today" and "tomorrow"."""
    adapters: tuple[Slug, ...] = ("builtin",)
    """The adapters that serve this shop. For each capability, the first that has it answers."""
    prompt: FilePath | None = None
    """A Markdown file added to the system prompt: the shop's voice and legal rules."""
    skills: DirectoryPath | None = None
    """A folder of the shop's own skills. One with the name of a built-in skill replaces it."""
    cart: CartLimits = CartLimits()
