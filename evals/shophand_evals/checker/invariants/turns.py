"""Every accepted turn ends, once and in order."""

from collections import defaultdict
from collections.abc import Iterator

from shophand_evals.checker.evidence import Evidence, invariant


@invariant
def turn_ends_once(evidence: Evidence) -> Iterator[str]:
    """Delivery is at least once, so an ending may be repeated, but never with other content."""
    for key, turn in evidence.events.turns.items():
        endings = [(e["id"], e["outcome"], e["parts"]) for e in evidence.events.endings.get(key, ())]
        if not endings:
            yield f"turn {turn['id']} never ended"
        elif any(ending != endings[0] for ending in endings):
            yield f"turn {turn['id']} ended in more than one way"


@invariant
def turns_end_in_order(evidence: Evidence) -> Iterator[str]:
    places = {key: place for place, key in enumerate(evidence.events.turns)}
    last: defaultdict[str, int] = defaultdict(int)
    for (conversation, turn), (ended, *_) in evidence.events.endings.items():
        if (place := places.get((conversation, turn))) is None:
            yield f"turn {turn} ended, and nobody had sent it"
        elif ended.get("code") != "busy":  # It is turned away at once, ahead of those that wait.
            if place < last[conversation]:
                yield f"turn {turn} ended after a later turn of {conversation}"
            last[conversation] = max(last[conversation], place)


@invariant
def turn_within_rounds(evidence: Evidence) -> Iterator[str]:
    for (_, turn), steps in evidence.events.steps.items():
        if steps > evidence.settings.agent.max_rounds:
            yield f"turn {turn} took {steps} rounds"


@invariant
def nothing_given_up(evidence: Evidence) -> Iterator[str]:
    for letter in evidence.events.dead_letters:
        yield f"{letter['group']} gave up on {letter['key']} of {letter['topic']}: {letter['reason']}"
