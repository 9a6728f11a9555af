"""What the demo rules of our packs share."""

import re

from shophand_evals.standin.demo.greeting import GREETING
from shophand_evals.standin.demo.rule import Interruption, Rule, Turn

CHANGE_PRICE = r"\b(?:raise|increase|lower|cut|reduce|drop|set)\b|подними|повысь|снизь|установи"
_LOWER = r"\b(?:lower|cut|reduce|drop)\b|снизь"


def introduction(tool: str, *examples: tuple[str, str]) -> tuple[Rule, Rule]:
    """For a role that has this tool: the answers to a greeting, and to what no other rule understands."""

    def answer(turn: Turn) -> str:
        words = turn.say(
            "I'm a stand-in for the model, so I only follow keywords. Try one of these.",
            "Я заменяю модель и понимаю только ключевые слова. Попробуйте так.",
        )
        return turn.suggest(words, [turn.say(*example) for example in examples])

    return Rule(answer, GREETING.priority + 1, GREETING.keywords, (tool,)), Rule(answer, 1, tools=(tool,))


def price_rule(turn: Turn) -> dict[str, float]:
    """The `percent` or the `price` that the request asks for."""
    if found := re.search(r"(\d{1,4}(?:\.\d+)?) ?%", turn.parts[0]):
        return {"percent": float(found[1]) * (-1 if turn.has(_LOWER) else 1)}
    if found := re.search(r"\b(?:to|до) \$?(\d{1,6}(?:\.\d+)?)(?![\d-])", turn.parts[0]):
        return {"price": float(found[1])}
    raise Interruption(turn.say("Say by how much, such as “by 10%”.", "Скажите, на сколько: «на 10%»."))


def staged(turn: Turn, tool: str, /, **arguments: object) -> str:
    turn.fetch(tool, **arguments)
    return turn.say(
        "Nothing has changed yet: decide on the card.", "Пока ничего не изменилось: решите на карточке."
    )
