"""Memory: extracts a few kinds of plain statement, and answers from what is remembered."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from shophand.words import stems
from shophand_evals.standin.demo.rule import Rule, Turn

_THING = r"(?P<thing>[^\W\d][\w' -]{0,60}?)(?=\s*(?:[.,;:!?]|$)|\s(?:so|but|and i|now|too|но|поэтому)\b)"
_RELATIVE = r"son|daughter|wife|husband|partner|child|kid|mother|father|dog|cat"
_FOOD = "food snack sweets eat lunch gift kids еда перекус сладости обед подарок дети"
_FEET = "shoe boots sneakers sandals socks size обувь обуви ботинки кроссовки сапоги размер"
_CLOTHES = "shirt jacket dress gloves clothes size одежда куртка платье перчатки размер"
_RECALL = (
    r"what (?:do|did) you (?:remember|know) about me|what do you remember|what am i allergic"
    r"|what(?:'s| is) my (?:\w+ )?size|что (?:ты|вы) (?:обо мне )?(?:помни|знае)\w+(?: обо мне)?\W*$"
    r"|какой у меня размер"
)
_FORGET = r"^\W*(?:please )?(?:forget|забудь(?:те)?)\b"


@dataclass(frozen=True)
class _Statement:
    pattern: str
    key: str
    value: str
    category: str
    cues: str = ""


_STATEMENTS = [
    _Statement(
        rf"\bi(?: am|['’]m) (?:also )?allergic to {_THING}",
        "allergy",
        "allergic to {thing}",
        "constraint",
        _FOOD,
    ),
    _Statement(r"\bi have an? (?P<thing>\w+) allergy", "allergy", "{thing} allergy", "constraint", _FOOD),
    _Statement(
        rf"\bmy (?P<who>{_RELATIVE}) is (?:also )?allergic to {_THING}",
        "{who}_allergy",
        "{who} is allergic to {thing}",
        "constraint",
        _FOOD,
    ),
    _Statement(
        rf"\bу (?P<who>меня|сына|дочери|дочки|жены|мужа) аллергия на {_THING}",
        "allergy",
        "у {who} аллергия на {thing}",
        "constraint",
        _FOOD,
    ),
    _Statement(
        r"\b(?:i am|i['’]m|я) (?:a )?(?P<thing>vegan|vegetarian|веган\w*|вегетариан\w+)",
        "diet",
        "{thing}",
        "constraint",
        _FOOD,
    ),
    _Statement(
        r"\b(?:i wear(?: a)?(?: size)?|my shoe size is|i(?: am|['’]m) a(?: size)?|я ношу|мой размер(?: обуви)?)"
        r" (?P<thing>\d\d?(?:[.,]5)?)(?![\w-]| ?(?:year|лет))",
        "shoe_size",
        "{thing}",
        "size",
        _FEET,
    ),
    _Statement(
        r"\b(?:i wear(?: an?)?(?: size)?|my size is|я ношу|мой размер) (?P<thing>x{0,2}[sl]|m)\b",
        "clothing_size",
        "{thing}",
        "size",
        _CLOTHES,
    ),
    _Statement(
        rf"\b(?:i (?:prefer|love)|я (?:люблю|предпочитаю)) (?!(?:it|that|this|the|to|them)\b){_THING}",
        "likes_{thing}",
        "{thing}",
        "preference",
    ),
]
_MORE = rf"^\W*(?:and|also) to {_THING}"
_NO_LONGER = rf"\b(?:no longer|not) allergic to {_THING}"


def _stated(text: str) -> Iterator[dict[str, Any]]:
    for kind in _STATEMENTS:
        for found in re.finditer(kind.pattern, text, re.IGNORECASE):
            key, value = (form.format_map(found.groupdict()) for form in (kind.key, kind.value))
            yield _change(found[0], "set", key, value, kind.category, kind.cues)


def _change(quote: str, action: str, key: str, value: str, category: str, cues: str = "") -> dict[str, Any]:
    return {
        "quote": quote,
        "action": action,
        "key": key,
        "value": value,
        "category": category,
        "cues": cues.split(),
    }


def _changes(text: str, known: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    if re.search(_FORGET, text, re.IGNORECASE):
        return
    allergies = [fact for fact in known if "allergic to" in fact["value"]]
    if allergies and (more := re.search(_MORE, text, re.IGNORECASE)):
        value = f"{allergies[0]['value'].partition(' to ')[0]} to {more['thing']}"
        yield _change(more[0], "set", allergies[0]["key"], value, "constraint", _FOOD)
    if over := re.search(_NO_LONGER, text, re.IGNORECASE):
        for fact in allergies:
            if fact["value"].lower().endswith(over["thing"].lower()):
                yield _change(over[0], "remove", fact["key"], "", "constraint")
    yield from _stated(text)


def _extract(turn: Turn) -> str:
    material = json.loads(turn.prompt.text.removeprefix("<data>").removesuffix("</data>"))
    changes: list[dict[str, Any]] = []
    for said in material["turns"]:
        known = [*(it for it in reversed(changes) if it["value"]), *material["known"]]
        changes += [{"turn": said["turn"], **change} for change in _changes(said["user"], known)]
    return json.dumps({"changes": changes}, ensure_ascii=False)


def _spell(facts: list[dict[str, Any]]) -> str:
    return "; ".join(
        it["value"] if it["category"] != "size" else f"{it['key'].replace('_', ' ')} {it['value']}"
        for it in facts
    )


def _recall(turn: Turn) -> str:
    if facts := turn.fetch("search_memory")["facts"]:
        return turn.say("I remember this: ", "Вот что я помню: ") + _spell(facts) + "."
    return turn.say("I remember nothing about you yet.", "Пока я ничего о вас не помню.")


def _forget(turn: Turn) -> str:
    facts, named = turn.fetch("search_memory")["facts"], {stem[:5] for stem in stems(turn.parts[0])}
    scores = [len(named & {stem[:5] for stem in stems(f"{it['key']} {it['value']}")}) for it in facts]
    if not facts or not (max(scores) or turn.has(rf"{_FORGET},? (?:that|this|это)\W*$")):
        return turn.say("I don't remember that.", "Такого я не помню.")
    turn.fetch("forget_memory", fact=facts[scores.index(max(scores))]["ref"])
    return turn.say("I have forgotten it.", "Я это забыл.")


def _acknowledge(turn: Turn) -> str | None:
    """Only a message that is nothing but statements: one that also asks for something goes to other rules."""
    rest = turn.prompt.text
    for pattern in (*(kind.pattern for kind in _STATEMENTS), _MORE, _NO_LONGER):
        rest = re.sub(pattern, "", rest, flags=re.IGNORECASE)
    if rest == turn.prompt.text or set(stems(rest)) - set(
        stems("now too am m please remember размер теперь запомни")
    ):
        return None
    return turn.say("Thanks for telling me.", "Спасибо, что сказали.")


EXTRACT = Rule(_extract, priority=50, keywords='^<data>{"known":', structured=True)
RECALL = Rule(_recall, priority=92, keywords=_RECALL, tools=("search_memory",))
FORGET = Rule(_forget, priority=92, keywords=_FORGET, tools=("search_memory", "forget_memory"))
STATEMENT = Rule(_acknowledge, priority=91)
