"""The shop's policies and delivery options, in the shop's own words."""

import re

from shophand_evals.standin.demo.rule import Rule, Turn
from shophand_evals.standin.demo.wording import content_words
from shophand_evals.standin.rejection import Json

_MOST_QUOTED = 2
_SOFT_BREAK = re.compile(r"(?<!\n)\n(?=\w)")


def _quote_policies(turn: Turn) -> str:
    words = [word for word in content_words(turn.parts[0]) if word not in ("how", "policy", "policies")]
    found = turn.fetch("search_policies", query=" ".join(words)[:200] or "policy")
    if found["policies"]:
        return "\n\n".join(
            f"{policy['title']}: {_SOFT_BREAK.sub(' ', policy['text'])}"
            for policy in found["policies"][:_MOST_QUOTED]
        )
    unknown = turn.say("I found no policy on that.", "Таких условий я не нашёл.")
    if topics := found.get("topics"):
        unknown += turn.say(" The shop's terms cover: ", " Есть разделы: ") + ", ".join(topics) + "."
    return unknown


def _option_line(option: Json) -> str:
    dates = " – ".join(dict.fromkeys(option[end] for end in ("earliest", "latest") if end in option))
    return f"- {option['name']}: " + ", ".join(filter(None, [option["price"], dates, option.get("note")]))


def _list_delivery(turn: Turn) -> str | None:
    options = turn.fetch("get_delivery_options")["options"]
    if not options:
        return (
            None
            if turn.can_call("search_policies")
            else turn.say("The shop lists no delivery options.", "Магазин не указал способов доставки.")
        )
    heading = turn.say("Delivery within the shop's own country:", "Доставка по стране магазина:")
    return "\n".join([heading, *map(_option_line, options)])


_DELIVERY = r"\b(?:deliver(?:y|ed)?|ship(?:ping|ped)?|arrive|достав\w+)\b"

DELIVERY = Rule(
    _list_delivery,
    priority=50,
    keywords=rf"^(?!.*\b(?:policy|returns?|возврат)).*{_DELIVERY}",
    tools=("get_delivery_options",),
)
POLICIES = Rule(
    _quote_policies,
    priority=45,
    keywords=r"\b(?:polic(?:y|ies)|returns?|refunds?|exchanges?|warranty|guarantee|privacy|payments?|pay|terms"
    rf"|возврат\w*|вернуть|обмен\w*|гаранти\w+|оплат\w+|услови\w+|конфиденциальност\w+)\b|{_DELIVERY}",
    tools=("search_policies",),
)
