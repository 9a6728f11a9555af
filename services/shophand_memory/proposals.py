"""Takes what the extractor proposes into a book, as far as the person's own words bear it out."""

from collections.abc import Sequence
from contextlib import suppress

import regex

from shophand.clock import as_stored
from shophand.errors import Refusal
from shophand.events.conversation import TurnFinished
from shophand.events.memory import MAX_VALUE_CHARS
from shophand.fencing import clean
from shophand.memory.facts import Source
from shophand_memory.book import Book, Statement
from shophand_memory.extractor import Proposal
from shophand_memory.grounding import check_quote, check_value
from shophand_memory.screening import screen

MAX_PER_TURN = 20
_MAX_KEY_CHARS = 60
_MAX_QUOTE_CHARS = 500
_MAX_CUES = 60
_MAX_CUE_CHARS = 40
_NOT_IN_A_KEY = regex.compile(r"[^\p{L}\p{N}]+")


def take(book: Book, turn: TurnFinished, proposals: Sequence[Proposal]) -> list[str]:
    """For each proposal, `ok` or the code of the reason that it was dropped."""
    outcomes = ["too_many"] * (len(proposals) - MAX_PER_TURN)
    # Removals go first: "not peanuts, almonds" must not end with neither.
    for proposal in sorted(proposals[:MAX_PER_TURN], key=lambda it: it.action.lower() != "remove"):
        try:
            _take(book, turn, proposal)
        except Refusal as refusal:
            outcomes.append(refusal.code)
        else:
            outcomes.append("ok")
    return outcomes


def _take(book: Book, turn: TurnFinished, proposal: Proposal) -> None:
    key = _NOT_IN_A_KEY.sub("_", proposal.key.lower()).strip("_")
    action, value, quote = proposal.action.lower(), proposal.value, proposal.quote
    too_long = len(key) > _MAX_KEY_CHARS or len(value) > MAX_VALUE_CHARS or len(quote) > _MAX_QUOTE_CHARS
    if too_long or not key or action not in ("set", "remove"):
        raise Refusal("malformed", "It does not have the form of a change.")
    check_quote(quote, turn.user_text)
    if action == "remove":
        book.retract(key, as_stored(turn.time))
        return
    subject = key.split("_")[0]
    related = [fact.value for fact in book.facts.values() if fact.key.split("_")[0] == subject]
    check_value(key, value, quote, turn.user_text, related)
    source = Source(conversation=turn.conversation, turn=turn.turn, quote=clean(quote))
    cues = _usable(proposal.cues)
    book.state(Statement(key, value, proposal.category.lower(), source, as_stored(turn.time), cues))


def _usable(cues: Sequence[str]) -> list[str]:
    """A bad cue is the model's doing, and no reason to lose an allergy."""
    usable = []
    for cue in dict.fromkeys(cue for cue in cues[:_MAX_CUES] if 0 < len(cue) <= _MAX_CUE_CHARS):
        with suppress(Refusal):
            screen(cue)
            usable.append(cue)
    return usable
