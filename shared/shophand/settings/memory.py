"""Settings for what is remembered about a person between conversations."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt, field_validator

from shophand.identity import Actor
from shophand.settings.section import Seconds, Section, Slug

CONSTRAINT = "constraint"

_CATEGORIES: dict[str, dict[str, Any]] = {
    CONSTRAINT: {
        "about": "What must never be ignored: an allergy, a medical, dietary or religious rule, an access need",
        "days": 1825,
        "standing": True,
    },
    "size": {"about": "Sizes and measurements", "days": 365, "standing": True},
    "household": {"about": "People, pets and things that they shop for or work with", "days": 730},
    "preference": {"about": "Lasting likes, dislikes, budgets and ways of working", "days": 365},
    "plan": {"about": "A coming trip, event or project", "days": 60},
}


class Category(Section):
    about: str = Field(min_length=1, max_length=300)
    """What belongs in it, as the extractor is told."""
    days: int = Field(ge=0, le=36_500)
    """Days after it was last said at which a fact expires. With 0, no new fact of this kind is kept."""
    standing: bool = False
    """Whether its newest facts are sent in every conversation. Constraints always are, all of them."""


class MemorySettings(Section):
    enabled: bool = True
    """Off means that nothing is extracted and nothing is read. Export and erasure still work."""
    off_in_shops: tuple[Slug, ...] = ()
    """Shops where memory is off."""
    off_in_regions: tuple[str, ...] = ()
    """Memory is off for people whose token names one of these regions. `US` also covers `US-CA`."""
    categories: dict[Slug, Category] = Field(default_factory=dict, validate_default=True)
    """Added to, or changing, the built-in `constraint`, `size`, `household`, `preference` and `plan`."""
    languages: tuple[Annotated[str, Field(max_length=40)], ...] = ("English", "Russian")
    """A fact can be found in these languages, and in the one in which it was said."""
    max_facts: int = Field(default=500, ge=1, le=5000)
    """Of one person. Past it the oldest fact goes, but never a constraint."""
    max_standing: PositiveInt = 8
    """Facts of standing categories in every conversation, not counting constraints."""
    max_relevant: PositiveInt = 6
    """Further facts loaded for one message."""
    max_in_flight: PositiveInt = 64
    """Finished turns that one process holds before it stops taking more."""
    closing_timeout: Seconds = 10
    """Seconds that a stopping process waits for extractions. What is left is done after the next start."""

    @field_validator("categories", mode="before")
    @classmethod
    def _over_the_built_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return _CATEGORIES | {
            name: _CATEGORIES.get(name, {}) | table if isinstance(table, dict) else table
            for name, table in given.items()
        }

    def is_on_in(self, shop: str) -> bool:
        return self.enabled and shop not in self.off_in_shops

    def is_on_for(self, shop: str, actor: Actor) -> bool:
        """Whether this person may have a memory. They may still have opted out."""
        region = f"{actor.region or ''}-".casefold()
        barred = any(region.startswith(f"{off}-".casefold()) for off in self.off_in_regions)
        return self.is_on_in(shop) and not actor.guest and not barred
