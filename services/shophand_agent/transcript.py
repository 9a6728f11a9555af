"""One conversation in memory: the fold of its stored steps, and what is waiting for the next step."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from shophand.conversations import Ending, Entry, Segment, Step, StoredTurn, turns_of
from shophand.events.audit import AuditEntry
from shophand.events.conversation import Part, StaffActed, TurnRequest
from shophand_agent.context import SENT
from shophand_agent.history import Block, blocks_of
from shophand_agent.refs import Refs
from shophand_agent.segments import Cut, keeping


class Transcript:
    """Changes show at once and are stored by the next `save`. After a failed `save`, throw the object away."""

    def __init__(
        self, conversation: str, steps: Sequence[Step], write: Callable[[Step, bool], Awaitable[None]]
    ) -> None:
        self.conversation = conversation
        self.segment: Segment | None = None
        self.entries: list[Entry] = []
        self.refs = Refs()
        self.notes: dict[str, Any] = {}
        self.turn_ids: set[str] = set()
        """The turns of this segment. When `base` is above 0 there are others."""
        self.open_turn: StoredTurn | None = None
        self.base = 0
        self.saved_at: datetime | None = None
        self._write = write
        self._next = 0
        self._turn_began = 0
        self._saved_entries = 0
        self._new_notes: dict[str, Any] = {}
        self._new_audit: list[AuditEntry] = []
        self._new_segment = False
        for step in steps:
            self._restore(step)

    def append(self, *entries: Entry) -> None:
        self.entries += entries

    def note(self, notes: Mapping[str, Any]) -> None:
        for key, value in notes.items():
            if self.notes.get(key) != value:
                self._new_notes[key] = value
                _set(self.notes, key, value)

    def audit(self, entry: AuditEntry) -> None:
        self._new_audit.append(entry)

    @property
    def cost(self) -> Decimal:
        """Dollars spent on the model in the whole conversation."""
        return Decimal(self.notes.get("cost", 0))

    def spend(self, dollars: Decimal) -> None:
        self.note({"cost": str(self.cost + dollars)})

    def open_segment(
        self,
        reason: str,
        *,
        keep: Callable[[str], bool] = lambda _tool: True,
        cut: Cut | None = None,
        **pins: str,
    ) -> None:
        """The one way to change the past: drop thinking and the calls of tools not to `keep`, then `cut` more.

        `pins` replace the segment's release or model.
        """
        self.segment = Segment(**dict(self.segment or {}) | pins | {"reason": reason})
        self.entries = keeping(self.entries, keep)
        if cut:
            self.entries = cut(self.entries)
        self._new_segment, self._saved_entries = True, 0
        for key in list(self.notes):
            unsent = key.startswith(SENT) and (cut or not keep(key.split(":")[1]))
            if unsent or key in ("cached", "tokens"):
                del self.notes[key]

    def has_call(self, call_id: str) -> bool:
        written = f'"id":"{call_id}"'
        return any(written in stored.blocks for stored in self.entries if stored.role == "assistant")

    def unanswered_calls(self) -> list[Block]:
        """The calls of a message that was stored so that its writes could start, if their results were not."""
        if not self.entries or self.entries[-1].role != "assistant":
            return []
        return [block for block in blocks_of(self.entries[-1]) if block["type"] == "tool_use"]

    async def claim(self, request: TurnRequest) -> StoredTurn:
        """Take a new or unfinished turn. Any process that held the conversation can now store nothing."""
        staff = request.staff.person if isinstance(request, StaffActed) else None
        claim = request.model_dump_json(exclude_none=True)
        await self._store(Step(conversation=self.conversation, turn=request.id, claim=claim, staff=staff))
        assert self.open_turn
        return self.open_turn

    async def save(
        self, parts: Sequence[Part] = (), ending: Ending | None = None, *, wait: bool = True
    ) -> None:
        """Without `wait`, the step is stored within a moment, and before the next."""
        assert self.open_turn
        whole = self._new_segment
        step = Step(
            conversation=self.conversation,
            turn=self.open_turn.id,
            segment=self.segment if whole else None,
            entries=self.entries[self._saved_entries :],
            refs=self.refs.to_save(everything=whole),
            notes=self.notes if whole else self._new_notes,
            parts=list(parts),
            audit=self._new_audit,
            ending=ending,
        )
        self._saved_entries, self._new_notes, self._new_audit = len(self.entries), {}, []
        self._new_segment = False
        await self._store(step, wait)

    async def _store(self, step: Step, wait: bool = True) -> None:
        step.n = self._next
        # Loading starts at the first claim of the turn that opened the segment, so that turn can resume.
        step.base = self._turn_began if step.segment else self.base
        await self._write(step, wait)
        self._advance(step)

    def _restore(self, step: Step) -> None:
        if step.segment:
            self.segment, self.entries, self.notes = step.segment, [], {}
        self.entries += step.entries
        self._saved_entries = len(self.entries)
        self.refs.restore(step.refs)
        for key, value in step.notes.items():
            _set(self.notes, key, value)
        self._advance(step)

    def _advance(self, step: Step) -> None:
        if self.open_turn:
            self.open_turn.take(step)
        else:
            self.open_turn, self._turn_began = turns_of([step])[0], step.n
        self.base = step.base
        if step.ending:
            self.open_turn, self.saved_at = None, step.at
        self.turn_ids.add(step.turn)
        self._next = step.n + 1


def _set(notes: dict[str, Any], key: str, value: Any) -> None:
    if value is None:
        notes.pop(key, None)
    else:
        notes[key] = value
