"""Adding to the cart, after asking for any option that the user left open."""

import re

from shophand_evals.standin.demo.pointing import label, last_touched, meant_product
from shophand_evals.standin.demo.rule import Interruption, Rule, Turn
from shophand_evals.standin.demo.wording import COUNT, PLACE, count, plain, stems, without
from shophand_evals.standin.rejection import Json

_VERB = r"\b(?:add|put|take|buy|добав(?:ь|ьте|ить)|положи(?:те|ть)?|беру|возьму|куплю)\b"
_TO_THE_CART = r"\b(?:(?:to|in|into) (?:my |the )?(?:cart|basket|bag)|в (?:мою )?корзину)\b"
_OPTION_NAMES = {"size": "размер", "color": "цвет", "colour": "цвет"}
_AGAIN = r"\b(?:another|more|еще)\b"
_UNIT = r" ?(?:k?g|[cm]?m|m?l|lit(?:re|er)s?|inch|oz|lb|ft|pack|к?г|[см]?м|м?л|литр\w*)\b"
_QUANTITY = re.compile(
    rf"{_VERB} (?:me |мне |еще |another )?({COUNT})(?!-|{_UNIT})(?: ?(?:pcs|pieces|шт\w*|пар[ыу]?)\b)?"
    rf"|(?<!size )(?<!\S)({COUNT}) ?(?:x|of|pairs?|pcs|pieces|шт\w*|пар[ыу]?)\b|\bx ?({COUNT})"
)
_REQUEST = (
    rf"\b(?:add|добав(?:ь|ьте|ить)|положи(?:те|ть)?|беру|возьму|i'll take)\b(?!-)|{_TO_THE_CART}(?<!in my cart)"
    rf"|\bput .*{_TO_THE_CART}|\b(?:buy|take|куплю) (?:it|them|this|that|(?:the )?{PLACE})"
    rf"|^(?:the )?{PLACE}(?: one)? in (?!stock)|^(?:one more|another one|еще од(?:ин|ну|ни))\W*$"
)


def _mentioned(values: list[str], text: str) -> list[str]:
    """The values of one option that a text comes closest to naming."""
    said = stems(text)
    shared = set.intersection(*map(stems, values))
    scores = {
        value: (stems(value) <= said, len(hits))
        for value in values
        if (hits := (stems(value) - shared) & said) or (stems(value) == shared and shared <= said)
    }
    return [value for value, score in scores.items() if score == max(scores.values())]


def _variant(turn: Turn, product: Json, request: str) -> Json:
    variants: list[Json] = product["variants"]
    fitting = [variant for variant in variants if variant["stock"] != "out_of_stock"]
    if not fitting:
        sorry = turn.say(f"{product['title']} is sold out.", f"{product['title']}: нет в наличии.")
        others = [turn.say("Show alternatives", "Покажи аналоги")] * turn.can_call("find_substitutes")
        raise Interruption(turn.suggest(sorry, others))
    before = next((v for v in variants if v["ref"] in last_touched(turn) and turn.has(_AGAIN)), {})
    # The "L" of "22 L Backpack" is no choice of size.
    texts = [
        without(PLACE, text.replace(plain(product["title"]), " "))
        for text in (*reversed(turn.parts[1:]), request)
    ]
    texts += [" ".join(before.get("options", {}).values())]
    for name in variants[0].get("options", ()):
        values = list(dict.fromkeys(variant["options"].get(name, "") for variant in variants))
        if len(values) == 1:
            continue
        wanted = next(filter(None, (_mentioned(values, text) for text in texts)), [])
        on_sale = list(dict.fromkeys(variant["options"].get(name, "") for variant in fitting))
        chosen = [value for value in wanted if value in on_sale]
        if len(chosen) != 1:
            gone = turn.say("{} is not available. ", "{}: нет в наличии. ").format(", ".join(wanted))
            in_russian = _OPTION_NAMES.get(name.lower(), name.lower())
            question = turn.say(
                f"Which {name.lower()} of {product['title']}", f"{product['title']} — какой {in_russian}"
            )
            raise turn.question(gone * bool(wanted and not chosen) + question, chosen or on_sale)
        fitting = [variant for variant in fitting if variant["options"].get(name, "") == chosen[0]]
    return fitting[0]


def _add(turn: Turn) -> str:
    request = without(_TO_THE_CART, turn.parts[0])
    said = _QUANTITY.search(request)
    quantity = count(next(filter(None, said.groups()))) if said else 1
    request = without(rf"{_VERB}|{_AGAIN}|\bод(?:ин|ну|ни)\b", _QUANTITY.sub(" ", request, count=1))
    product = turn.fetch("get_product", product=meant_product(turn, request)["ref"])
    ref = _variant(turn, product, request)["ref"]
    cart = turn.fetch("add_to_cart", item=ref, quantity=quantity)
    added = label(next((line for line in cart["lines"] if line["ref"] == ref), product))
    done = turn.say(f"Added {quantity} × {added}.", f"Добавил: {added}, {quantity} шт.")
    return done + (
        turn.say(" Cart total: {}.", " Итого: {}.").format(cart["total"]) if "total" in cart else ""
    )


ADD = Rule(_add, priority=70, keywords=_REQUEST, tools=("get_product", "add_to_cart"))
