"""Reads one person's facts. An expired fact is never returned, whether or not MongoDB has removed it."""

from collections.abc import Collection
from dataclasses import dataclass

from shophand.clock import now
from shophand.erasure.tombstones import pseudonym
from shophand.memory.facts import CONSENTS, FACTS, Fact, category_term, version_term
from shophand.settings.memory import CONSTRAINT, MemorySettings
from shophand.store import Document, Store
from shophand.words import stems

_MOST_TERMS = 200
_FEW_TERMS = 12
_TOLD = {"id": 1, "version": 1, "key": 1, "value": 1, "category": 1, "said_at": 1, "_id": 0}
_BEST_FIRST = {"$sort": {"score": -1, "said_at": -1, "id": 1}}


@dataclass(frozen=True)
class Recalled:
    """What the model may be told of a fact."""

    id: str
    version: str
    key: str
    value: str
    category: str
    said_on: str


@dataclass(frozen=True)
class Recall:
    needed: list[Recalled]
    """Every constraint, then the standing set, then what is relevant."""
    still_true: list[Recalled]
    """Those of the versions asked about that have not been corrected, deleted, hidden or outlived."""


class Memory:
    def __init__(self, store: Store, shop: str, person: str) -> None:
        self._facts = store.of(FACTS, shop)
        self._consents = store.of(CONSENTS, shop)
        self._person = person
        self._pseudonym = pseudonym(shop, person)

    async def all(self) -> list[Fact]:
        """For the person themselves, so also after opting out. Newest first."""
        found = await self._facts.find(self._unexpired(), projection={"terms": 0, "words": 0})
        return sorted(map(Fact.model_validate, found), key=lambda fact: (fact.said_at, fact.id), reverse=True)

    async def opted_out(self) -> bool:
        return await self._consents.find_one({"_id": self._pseudonym, "remember": False}) is not None

    async def is_empty(self) -> bool:
        return await self._facts.find_one(self._readable(), projection=["_id"]) is None

    async def recall(self, settings: MemorySettings, text: str, versions: Collection[str] = ()) -> Recall:
        """All that a turn needs, in one query."""
        terms = stems(text)[:_MOST_TERMS]
        standing = [name for name, it in settings.categories.items() if it.standing and name != CONSTRAINT]
        wanted = [*terms, *map(category_term, [CONSTRAINT, *standing]), *map(version_term, versions)]
        layers = {
            "constraints": [{"$match": {"category": CONSTRAINT}}, _BEST_FIRST],
            "standing": [
                {"$match": {"category": {"$in": standing}}},
                {"$sort": {"said_at": -1, "id": 1}},
                {"$limit": settings.max_standing},
            ],
            "relevant": [
                {"$match": {"score": {"$gt": 0}, "category": {"$ne": CONSTRAINT}}},
                _BEST_FIRST,
                {"$limit": settings.max_relevant},
            ],
            "asked": [{"$match": {"version": {"$in": list(versions)}}}],
        }
        where = self._readable() | {"terms": {"$in": wanted}}
        [found] = await self._facts.aggregate(where, _scored(terms), {"$facet": layers})
        needed = dict.fromkeys(map(_recalled, found["constraints"] + found["standing"] + found["relevant"]))
        return Recall(list(needed), [*map(_recalled, found["asked"])])

    async def search(self, query: str) -> list[Recalled]:
        """The facts that share a word with the query, best first; all of them if it has no words."""
        terms = stems(query)[:_MOST_TERMS]
        where = self._readable() | ({"terms": {"$in": terms}} if terms else {})
        return [*map(_recalled, await self._facts.aggregate(where, _scored(terms), _BEST_FIRST))]

    def _unexpired(self) -> Document:
        return {"person": self._person, "expires_at": {"$gt": now()}}

    def _readable(self) -> Document:
        return self._unexpired() | {"hidden": {"$ne": True}}


def _scored(terms: list[str]) -> Document:
    """By the number of terms that a fact has. For a few, MongoDB searches a string faster than an array."""
    if len(terms) > _FEW_TERMS:
        score: Document = {"$size": {"$setIntersection": ["$terms", {"$literal": terms}]}}
    else:
        found = [{"$gte": [{"$indexOfBytes": ["$words", f" {term} "]}, 0]} for term in terms]
        score = {"$add": [0, *({"$toInt": it} for it in found)]}
    return {"$project": _TOLD | {"score": score}}


def _recalled(found: Document) -> Recalled:
    said_on = found["said_at"].date().isoformat()
    return Recalled(found["id"], found["version"], found["key"], found["value"], found["category"], said_on)
