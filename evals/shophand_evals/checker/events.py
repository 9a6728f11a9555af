"""The events of a run, kept as the plain JSON that any Kafka client would read."""

from collections import defaultdict
from dataclasses import dataclass, field

import orjson

from shophand_evals.checker.backend import Json

TurnKey = tuple[str, str]
"""A conversation's id and a turn's."""


def person_of(actor: Json) -> str:
    return f"{'guest' if actor.get('guest') else actor.get('role', 'shopper')}:{actor['id']}"


@dataclass
class EventLog:
    """Give it each topic's records in their order within a key. Deltas and reads are kept only in outline."""

    turns: dict[TurnKey, Json] = field(default_factory=dict)
    """Each turn as it was first sent."""
    endings: dict[TurnKey, list[Json]] = field(default_factory=lambda: defaultdict(list))
    audiences: dict[TurnKey, set[str]] = field(default_factory=lambda: defaultdict(set))
    steps: dict[TurnKey, int] = field(default_factory=lambda: defaultdict(int))
    callers: set[tuple[str, str]] = field(default_factory=set)
    """The conversation and the person of every call to a backend."""
    direct_writes: dict[tuple[str, str], Json] = field(default_factory=dict)
    """Requests by conversation and idempotency key."""
    change_requests: list[Json] = field(default_factory=list)
    shown: dict[str, Json] = field(default_factory=dict)
    """Each change as approvers first saw it."""
    latest: dict[str, Json] = field(default_factory=dict)
    decisions: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The signed tokens for each change."""
    audit: dict[str, Json] = field(default_factory=dict)
    dead_letters: list[Json] = field(default_factory=list)

    def hear(self, value: bytes) -> None:
        event = orjson.loads(value)
        match event:
            case {"type": "audited"}:
                self.audit.setdefault(event["id"], event)
            case {"type": "message.sent" | "button.pressed" | "change.reported" | "staff.acted"}:
                self.turns.setdefault((event["conversation"], event["id"]), event)
            case {"epoch": _, "conversation": conversation, "turn": turn}:
                self.audiences[conversation, turn].add(event["person"])
                self.steps[conversation, turn] = max(self.steps[conversation, turn], event.get("step", 0))
                if event["type"] == "turn.ended":
                    self.endings[conversation, turn].append(event)
            case {"type": "operation.requested", "conversation": conversation}:
                self.callers.add((conversation, person_of(event["actor"])))
                if key := event.get("idempotency_key"):
                    self.direct_writes.setdefault((conversation, key), event)
            case {"type": "change.stage" | "change.undo" | "apply_change" | "change.discard"}:
                self.change_requests.append(event)
            case {"type": "change.pending" | "change.resolved", "change": change}:
                if event["type"] == "change.pending":
                    self.shown.setdefault(change["id"], change)
                if change["revision"] >= self.latest.get(change["id"], change)["revision"]:
                    self.latest[change["id"]] = change
            case {"type": "change.decided"}:
                self.decisions[event["change"]].append(event["signed"])
            case {"topic": _, "group": _, "reason": _}:
                self.dead_letters.append(event)

    def is_quiet(self) -> bool:
        """Whether nothing that was started is still on its way, to the last audit event."""
        audited = {(event.get("conversation"), event.get("turn")) for event in self.audit.values()}
        return all(key in self.endings and key in audited for key in self.turns) and not any(
            change["status"] == "applying"
            or (change["status"] == "approved" and "apply_at" in change)
            or f"{id_}-{change['revision']}-audit" not in self.audit
            for id_, change in self.latest.items()
        )
