"""The shopping turn that every contender runs, and the scripted model that drives it.

Three rounds: 15 text deltas and three reads of 12 deltas each, which take 600, 300 and 150 ms and return 2 KB;
four cards in 60 deltas; 60 text deltas. Paced, the first token takes 400 ms and then come 80 tokens a second.
"""

import json

from shophand_evals.standin import Call, Demo, Reply, Text
from tests.bench.side_by_side.reads import READS

SYSTEM_CHARS = 12_000
FIRST_TOKEN = 0.4
DELTA = 10 / 3 / 80
FLOOR = 3 * FIRST_TOKEN + 171 * DELTA + READS["lanterns"]

_OPENING = ["Let me look. "] * 15
_CLOSING = ["A sound pick. "] * 60
_REASON = (
    "Light, quick to set up and dry in a storm, so it suits two people who carry everything on "
    "a long, wet weekend in the hills"
)
_EMPTY = 1  # Like the real API, the stand-in opens a call with an empty delta, which takes its turn.
_DEMO = Demo()


def message(*, paced, adds=False, says=""):
    return f"{says} Kit for a {'slow' if paced else 'quick'} trip{', and add one' if adds else ''}".strip()


def model(prompt):
    if prompt.schema:  # Memory extraction, which the peers lack.
        return _DEMO(prompt)
    paced = "slow trip" in prompt.text
    # The stand-in sends delta 0 at the first-token delay; here it has a delta's worth of tokens to write first.
    pace = {"first_token_delay": FIRST_TOKEN + DELTA, "delta_delay": DELTA} if paced else {}
    found = [result for result in prompt.results if result.name == "search_products" and not result.is_error]
    if not found:
        assert prompt.round == 0, prompt.results
        queries = [query if paced else f"{query} now" for query in READS]
        reads = [Call("search_products", {"query": query}, deltas=12 - _EMPTY) for query in queries]
        return Reply(Text("".join(_OPENING), _OPENING), *reads, **pace)
    refs = [product["ref"] for product in found[0].data["products"][:4]]
    cards = json.dumps({"products": [{"ref": ref, "reason": _REASON} for ref in refs]})
    if prompt.round == 0:  # The search was preloaded, so the same cards and words fit in one round.
        pieces = _cut(cards[:-1] + ', "message": "', 60 - _EMPTY) + _CLOSING
        pieces[-1] += '", "final": true}'
        return Reply(Call("present_products", "".join(pieces), deltas=pieces), **pace)
    if prompt.round == 1:
        adds = [Call("add_to_cart", {"item": refs[0]})] * ("add one" in prompt.text)
        return Reply(Call("present_products", cards, deltas=_cut(cards, 60 - _EMPTY)), *adds, **pace)
    assert not any(result.is_error for result in prompt.results), prompt.results
    return Reply(Text("".join(_CLOSING), _CLOSING), **pace)


def _cut(text, count):
    return [text[len(text) * n // count : len(text) * (n + 1) // count] for n in range(count)]
