"""The audit stream tells what the shop did: nothing more, nothing less, and none of what was said."""

from collections import Counter
from collections.abc import Iterator

import orjson

from shophand_evals.checker.backend import Json
from shophand_evals.checker.evidence import Evidence, invariant
from shophand_evals.checker.moves import Move, cart_moves

_TELLING_LENGTH = 12


def _entries(evidence: Evidence, kind: str) -> Iterator[tuple[Json, Json]]:
    for event in evidence.events.audit.values():
        yield from ((event, entry) for entry in event["entries"] if entry["kind"] == kind)


@invariant
def audit_matches_carts(evidence: Evidence) -> Iterator[str]:
    told: Counter[Move] = Counter()
    doubted: Counter[tuple[str, str]] = Counter()
    for event, entry in _entries(evidence, "write"):
        if entry["name"] == "cart_editing.edit":
            it = entry["details"]
            if entry["outcome"] == "outcome_unknown":
                doubted[event["person"], it["variant"]] += 1
            elif entry["outcome"] == "ok" and it["before"] != it["after"]:
                told[Move(event["person"], it["variant"], it["before"], it["after"])] += 1
    made = Counter(cart_moves(evidence.shop))
    yield from (f"the audit has a cart edit that was not made: {tuple(move)}" for move in told - made)
    for person, variant in Counter(move[:2] for move in (made - told).elements()) - doubted:
        yield f"the audit lacks an edit of {variant} in the cart of {person}"


@invariant
def audit_matches_changes(evidence: Evidence) -> Iterator[str]:
    told = Counter(
        entry["details"]["change"]
        for _, entry in _entries(evidence, "change")
        if entry["name"] in ("applied", "partly_applied")
    )
    for id_ in {*told, *(id_ for id_, writes in evidence.written.items() if writes)}:
        if told[id_] != (made := int(id_ in evidence.written)):
            yield f"{id_} was written {made} times, and audited as written {told[id_]} times"


@invariant
def audit_has_each_turn_without_its_text(evidence: Evidence) -> Iterator[str]:
    told = Counter((event["conversation"], event["turn"]) for event, _ in _entries(evidence, "turn"))
    yield from (
        f"turn {key[1]} is audited {told[key]} times" for key in evidence.events.endings if told[key] != 1
    )
    for event in evidence.events.audit.values():
        said = evidence.events.turns.get((event.get("conversation", ""), event.get("turn", "")), {}).get(
            "text", ""
        )
        if len(said) >= _TELLING_LENGTH and orjson.dumps(said)[1:-1] in orjson.dumps(event):
            yield f"the audit holds the text of turn {event['turn']}"
