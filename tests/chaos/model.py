"""A model that does what each message says, slowly enough to be interrupted, and fails on demand."""

import re
from random import Random

from shophand.clock import new_id
from shophand_evals.standin import Call, Cut, Demo, EarlyEnd, HttpError, Reply, StreamError
from shophand_evals.standin.drivers import answer

IDLE_TIMEOUT = 8
_ORDER = re.compile(r"Turn (\w+): (\w+) (\w+) (-?\d+)")
_SHOPPING, _LISTINGS = "search_products", "find_listings"
# For each verb: the lookup, the kind of ref to take from it, and the write.
_WRITES = {
    "add": (_SHOPPING, "p", "add_to_cart", lambda ref, n: {"item": ref, "quantity": n}),
    "remove": (_SHOPPING, "p", "remove_from_cart", lambda ref, _: {"item": ref}),
    "restock": (_LISTINGS, "v", "stage_stock_change", lambda ref, n: {"rules": [{"items": [ref], "add": n}]}),
    "reprice": (
        _LISTINGS,
        "v",
        "stage_price_change",
        lambda ref, n: {"rules": [{"items": [ref], "percent": n}]},
    ),
    "cancel": (
        "find_orders",
        "o",
        "cancel_order",
        lambda ref, _: {"order": ref, "reason": "ordered by mistake"},
    ),
}


def turn_of(call):
    """The turn in which the model made this call."""
    return call.split("_")[1]


class Model:
    def __init__(self, seed):
        self.mode = None
        self._rng = Random(seed)
        self._extractor = Demo()

    async def __call__(self, prompt):
        mode = self.mode if self._rng.random() < 0.5 else None
        if mode == "fails":
            errors = [(529, "overloaded_error"), (500, "api_error"), (429, "rate_limit_error")]
            return HttpError(*self._rng.choice(errors))
        blocks = (await answer(self._extractor, prompt)).blocks if prompt.schema else self._blocks(prompt)
        if mode == "cuts":
            blocks = [*blocks, self._rng.choice((Cut(), EarlyEnd(), StreamError()))]
        wait = self._rng.choice((3, IDLE_TIMEOUT + 2)) if mode == "stalls" else 0.05
        return Reply(*blocks, first_token_delay=wait, delta_delay=0.005)

    def _blocks(self, prompt):
        if order := _ORDER.match(prompt.text):
            turn, verb, word, number = order.groups()
            lookup, prefix, write, arguments = _WRITES[verb]
            if prompt.round == 0:
                return ["Let me look.", Call(lookup, {"number" if prefix == "o" else "query": word})]
            if prompt.round == 1 and (ref := re.search(rf'"({prefix}_\w+)"', prompt.last(lookup).text)):
                return [Call(write, arguments(ref[1], int(number)), id=f"toolu_{turn}_{new_id()}")]
        return ["That is all that I can do about it."]
