"""The rules for one person's facts. What was said last wins, in whatever order it arrives."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel

from shophand.clock import derived_id
from shophand.errors import Refusal
from shophand.fencing import clean
from shophand.memory.facts import Fact, Source
from shophand.settings.memory import CONSTRAINT, MemorySettings
from shophand_memory.grounding import roots
from shophand_memory.screening import screen

_TICK = timedelta(milliseconds=1)


@dataclass(frozen=True)
class Statement:
    key: str
    value: str
    category: str
    source: Source
    said_at: datetime
    cues: Sequence[str] = ()


class Forgotten(BaseModel):
    """Keeps what was said before a deletion from undoing it. It holds digests, and none of the words."""

    at: AwareDatetime
    key: str | None
    value: list[str]
    subject: list[str]
    turn: str | None = None
    """The turn that asked. It may give the key a new value."""


class Book:
    """Every method that raises `Refusal` has changed nothing."""

    def __init__(
        self, settings: MemorySettings, owner: str, facts: Iterable[Fact], forgotten: Iterable[Forgotten] = ()
    ) -> None:
        self.facts = {fact.key: fact for fact in facts}
        self.forgotten = list(forgotten)
        self._settings = settings
        self._owner = owner

    def state(self, said: Statement) -> Fact:
        """Add or update a fact from a conversation."""
        screen(said.key, said.value, said.source.quote, *said.cues)
        if any(self._is_undone_by(said, it) for it in self.forgotten):
            raise Refusal("forgotten", "It was deleted after this was said.")
        key = self._key_for(said)
        old = self.facts.get(key)
        if old and old.said_at > said.said_at:
            raise Refusal("outdated", "Something newer is known.")
        category = CONSTRAINT if old and old.category == CONSTRAINT else said.category
        fact = Fact(
            id=old.id if old else derived_id(self._owner, key, said.said_at.isoformat()),
            key=key,
            value=_tidy(said.value),
            category=category,
            source=said.source,
            said_at=said.said_at,
            expires_at=said.said_at + self._lifetime(category),
            cues=[*map(_tidy, said.cues)],
        )
        if old is None:
            self._make_room()
        self.facts[key] = fact
        return fact

    def retract(self, key: str, said_at: datetime) -> None:
        """The person said that it no longer holds. The fact itself may not have arrived yet."""
        old = self.facts.get(key)
        if old and old.said_at > said_at:
            raise Refusal("outdated", "Something newer is known.")
        self._mark(said_at, key, self.facts.pop(key, None))

    def correct(self, fact_id: str, value: str, at: datetime) -> Fact:
        old, value = self.get(fact_id), _tidy(value)
        if not value:
            raise Refusal("invalid_input", "value: it has no visible characters")
        screen(value)
        at, dropped = max(at, old.said_at + _TICK), roots(old.value) - roots(value)
        changes = {
            "value": value,
            "source": Source(quote=value),
            "said_at": at,
            "expires_at": at + (old.expires_at - old.said_at),
            "cues": [cue for cue in old.cues if not roots(cue) & dropped],
        }
        self._mark(at, None, old)
        self.facts[old.key] = old.model_copy(update=changes)
        return self.facts[old.key]

    def forget(self, fact_id: str, at: datetime, turn: str | None = None) -> None:
        old = self.get(fact_id)
        self._mark(max(at, old.said_at + _TICK), old.key, self.facts.pop(old.key), turn)

    def get(self, fact_id: str) -> Fact:
        for fact in self.facts.values():
            if fact.id == fact_id:
                return fact
        raise Refusal("not_found", "There is no such fact.")

    def _key_for(self, said: Statement) -> str:
        """A constraint can be added to and never overwritten: a second allergy goes beside the first."""
        stated = roots(said.value)
        for key in itertools.chain([said.key], (f"{said.key}_{n}" for n in itertools.count(2))):
            old = self.facts.get(key)
            if old is None or old.category != CONSTRAINT or roots(old.value) <= stated:
                return key
            if stated <= roots(old.value):
                raise Refusal("known", "A constraint already says this.")
        raise AssertionError

    def _lifetime(self, category: str) -> timedelta:
        if (kept := self._settings.categories.get(category)) and kept.days:
            return timedelta(days=kept.days)
        raise Refusal("category", "Facts of this kind are not kept.")

    def _make_room(self) -> None:
        excess = len(self.facts) + 1 - self._settings.max_facts
        if excess > 0:
            spare = [fact for fact in self.facts.values() if fact.category != CONSTRAINT]
            if len(spare) < excess:
                raise Refusal("full", f"A person has at most {self._settings.max_facts} facts.")
            for fact in sorted(spare, key=lambda fact: fact.said_at)[:excess]:
                del self.facts[fact.key]

    def _mark(self, at: datetime, key: str | None, old: Fact | None, turn: str | None = None) -> None:
        self.forgotten.append(
            Forgotten(
                at=at,
                key=key and derived_id(self._owner, key),
                value=sorted(self._digests(old.value if old else "")),
                subject=sorted(self._digests(old.key if old else "")),
                turn=turn,
            )
        )

    def _is_undone_by(self, said: Statement, gone: Forgotten) -> bool:
        if said.said_at >= gone.at:
            return False
        if gone.key == derived_id(self._owner, said.key) and gone.turn != said.source.turn:
            return True
        # The extractor is not shown what was deleted, so it may file the same thing under another key.
        was, stated = set(gone.value), self._digests(said.value)
        return bool(was) and (was <= stated | self._digests(said.key) or stated <= was | set(gone.subject))

    def _digests(self, text: str) -> set[str]:
        return {derived_id(self._owner, root)[:8] for root in roots(text)}


def _tidy(text: str) -> str:
    return " ".join(clean(text, len(text)).split())
