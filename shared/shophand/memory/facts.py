"""A fact, and how it is stored."""

from pydantic import AwareDatetime, Field

from shophand.clock import derived_id
from shophand.events.base import Payload
from shophand.store import Document, Table, expiry, index
from shophand.words import stems

FACTS = Table("facts", [index("shop", "person", "terms"), expiry()])
CONSENTS = Table("memory_consents")
"""One document for each person who has a memory or has opted out, under their `pseudonym`."""


class Source(Payload):
    quote: str
    """The person's own words."""
    conversation: str | None = None
    """Missing, like `turn`, when the person corrected the fact directly."""
    turn: str | None = None


class Fact(Payload):
    id: str
    key: str
    """What it is about, such as `shoe_size`."""
    value: str
    category: str
    source: Source
    said_at: AwareDatetime
    expires_at: AwareDatetime
    cues: list[str] = Field(default_factory=list)
    """Words that make it relevant to a message."""

    def terms(self) -> list[str]:
        return stems(" ".join([self.key, self.value, *self.cues]))

    def document(self, person: str) -> Document:
        # With the category and the version among the terms, one index scan finds all that a turn needs.
        version = version_of(self.id, self.key, self.value, self.category)
        words = self.terms()
        terms = [category_term(self.category), version_term(version), *words]
        found_by = {"person": person, "version": version, "terms": terms, "words": f" {' '.join(words)} "}
        return self.model_dump() | {"_id": self.id, **found_by}


def version_of(fact: str, *told: str) -> str:
    """It changes when what the model is told of a fact does, and not when the fact is merely repeated."""
    return derived_id(fact, *told)[:12]


def category_term(category: str) -> str:
    return f"!{category}"


def version_term(version: str) -> str:
    return f"#{version}"
