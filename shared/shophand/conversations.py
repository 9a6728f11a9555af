"""How conversations are stored. The agent writes them; a gateway reads them through this module."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import AwareDatetime, Field

from shophand.clock import now
from shophand.events.audit import AuditEntry
from shophand.events.base import Payload
from shophand.events.conversation import Outcome, Part
from shophand.identity import Actor, Role
from shophand.store import Document, Store, Table, index

CONVERSATIONS = Table(
    "conversations",
    [
        index("shop", "id", unique=True),
        index("shop", "person", "-active_at"),
        index("shop", "-active_at"),
        index("active_at"),
        index("shop", "handoff.since", partialFilterExpression={"handoff.since": {"$exists": True}}),
    ],
)
STEPS = Table(
    "conversation_steps",
    [
        # This index is the fence: of two processes that append step n, the database accepts one.
        index("shop", "conversation", "n", unique=True),
        index("shop", "conversation", "turn"),
        index("shop", "staff", partialFilterExpression={"staff": {"$exists": True}}),
    ],
)


class Handoff(Payload):
    """A place in the staff's queue."""

    since: AwareDatetime
    summary: str
    """Written by a model."""
    staff: str | None = None
    """Who has the conversation. Null while it waits."""


class Conversation(Payload):
    id: str
    person: str
    role: Role
    title: str = ""
    """The start of its first message."""
    started_at: AwareDatetime
    active_at: AwareDatetime
    """When its last turn began, to the minute."""
    handoff: Handoff | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    """Content blocks of the model's history, exactly as they are sent. A process holds thousands."""

    role: Literal["user", "assistant"]
    blocks: str
    """JSON objects joined by commas."""
    opens_turn: bool = False


class Ending(Payload):
    outcome: Outcome
    code: str | None = None
    message: str | None = None


class Segment(Payload):
    """A fresh start of the history. A step that has one carries everything needed from earlier steps."""

    reason: str
    release: str
    model: str


class Step(Payload):
    """One record of a conversation's append-only log. It holds only what is new."""

    conversation: str
    n: int = 0
    base: int = 0
    """The first step of the turn that opened the current segment: loading starts there."""
    turn: str
    at: AwareDatetime = Field(default_factory=now)
    claim: str | None = None
    """The turn's request as JSON, when a process takes the turn. `n` is then the turn's epoch."""
    staff: str | None = None
    """With a claim: the member of staff whose action in a shopper's conversation the turn is."""
    segment: Segment | None = None
    entries: list[Entry] = Field(default_factory=list)
    refs: dict[str, list[str]] = Field(default_factory=dict)
    """For each new ref, the backend ids that it stands for."""
    notes: dict[str, Any] = Field(default_factory=dict)
    """What tools remember of the conversation, such as loaded skills. Null forgets a note."""
    parts: list[Part] = Field(default_factory=list)
    audit: list[AuditEntry] = Field(default_factory=list)
    ending: Ending | None = None

    def document(self) -> Document:
        stored = self.model_dump(mode="json", exclude_defaults=True, exclude={"parts", "at"})
        parts = [part.model_dump_json(exclude_none=True) for part in self.parts]
        return stored | {"n": self.n, "at": self.at} | ({"parts": parts} if parts else {})

    @classmethod
    def stored(cls, document: Document) -> "Step":
        parts = [Part.model_validate_json(part) for part in document.get("parts", ())]
        return cls.model_validate(document | {"parts": parts})


class StoredTurn(Payload):
    """A turn as far as it is stored. Text that is still streaming is not here."""

    id: str
    at: AwareDatetime
    request: str
    """The JSON of the `conversation.turns` event that started it."""
    epoch: int
    parts: list[Part] = Field(default_factory=list)
    audit: list[AuditEntry] = Field(default_factory=list)
    ending: Ending | None = None

    def take(self, step: Step) -> None:
        if step.claim is not None:
            self.epoch = step.n
        self.parts += step.parts
        self.audit += step.audit
        self.ending = step.ending or self.ending


def turns_of(steps: Iterable[Step]) -> list[StoredTurn]:
    """Fold steps, oldest first, into turns. A turn whose claim is not among them is left out."""
    turns: dict[str, StoredTurn] = {}
    for step in steps:
        if step.claim is not None and step.turn not in turns:
            turns[step.turn] = StoredTurn(id=step.turn, at=step.at, request=step.claim, epoch=step.n)
        if step.turn in turns:
            turns[step.turn].take(step)
    return list(turns.values())


class Conversations:
    """Reads one shop's conversations. Check `may_use`, or a staff permission, before showing any of it."""

    _SHOWN = ("conversation", "n", "turn", "at", "claim", "parts", "audit", "ending")

    def __init__(self, store: Store, shop: str) -> None:
        self._heads = store.of(CONVERSATIONS, shop)
        self._steps = store.of(STEPS, shop)

    async def get(self, conversation: str) -> Conversation | None:
        """None until the agent has taken its first turn."""
        head = await self._heads.find_one({"id": conversation})
        return Conversation.model_validate(head) if head else None

    async def recent(
        self, person: str | None = None, *, before: datetime | None = None, limit: int = 50
    ) -> list[Conversation]:
        """Most recently active first: one person's, or everyone's."""
        where: Document = {"person": person} if person else {}
        if before:
            where["active_at"] = {"$lt": before}
        heads = await self._heads.find(where, sort=[("active_at", -1)], limit=limit)
        return [Conversation.model_validate(head) for head in heads]

    async def queue(self, limit: int = 200) -> list[Conversation]:
        """Those that wait for staff or are with them, the longest first."""
        where = {"handoff.since": {"$exists": True}}
        heads = await self._heads.find(where, sort=[("handoff.since", 1)], limit=limit)
        return [Conversation.model_validate(head) for head in heads]

    async def turn(self, conversation: str, turn: str) -> StoredTurn | None:
        return next(iter(await self._turns({"conversation": conversation, "turn": turn})), None)

    async def turns(self, conversation: str, *, last: int | None = None) -> list[StoredTurn]:
        """Oldest first: every turn, or the last few."""
        where: Document = {"conversation": conversation}
        if last is not None:
            endings = where | {"ending": {"$exists": True}}
            if earlier := await self._steps.find_one(endings, sort=[("n", -1)], skip=last, projection=["n"]):
                where["n"] = {"$gt": earlier["n"]}
        return await self._turns(where)

    async def turns_in(self, conversations: Sequence[str]) -> dict[str, list[StoredTurn]]:
        """Every turn of each of these, with one query."""
        steps: dict[str, list[Step]] = {conversation: [] for conversation in conversations}
        where, in_order = {"conversation": {"$in": list(steps)}}, [("conversation", 1), ("n", 1)]
        async for step in self._steps.scan(where, projection=self._SHOWN, sort=in_order, batch_size=500):
            steps[step["conversation"]].append(Step.stored(step))
        return {conversation: turns_of(own) for conversation, own in steps.items()}

    async def length(self, conversation: str) -> int:
        """How many steps it has. It rises with whatever is added to it."""
        last = await self._steps.find_one({"conversation": conversation}, sort=[("n", -1)], projection=["n"])
        return last["n"] + 1 if last else 0

    async def _turns(self, where: Document) -> list[StoredTurn]:
        steps = await self._steps.find(where, projection=self._SHOWN)
        return turns_of(sorted(map(Step.stored, steps), key=lambda step: step.n))


def may_use(actor: Actor, conversation: Conversation) -> bool:
    """Whether a conversation is this person's own. If not, answer as if it did not exist."""
    return actor.owns(conversation.person)
