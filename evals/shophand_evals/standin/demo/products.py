"""Questions about products: details, stock, reviews, alternatives and comparisons."""

import re

from shophand_evals.standin.demo.pointing import meant_product, on_screen, picks, present
from shophand_evals.standin.demo.rule import Rule, Turn
from shophand_evals.standin.demo.wording import COUNT, PLACE, content_words, count, places, without
from shophand_evals.standin.rejection import Json

_DETAILS = (
    r"\b(?:tell me (?:more|about)|more about|details?|describe|how much|price of|costs?|what (?:sizes|colou?rs)"
    r"|come in|расскажи(?:те)?|подробнее|подробности|сколько сто[ия]т|какие (?:есть )?(?:размеры|цвета))\b"
)
_IN_STOCK = r"\b(?:in stock|available|availability|в наличии|наличие)\b"
_REVIEWS = r"\b(?:reviews?|ratings?|(?:people|buyers|customers) (?:say|think)|отзыв\w*)\b"
_ALTERNATIVES = (
    r"\b(?:alternatives?|substitutes?|similar|instead|аналог(?:и|ов)?|замен[ауы]|похож\w+|вместо)\b"
)
_COMPARE = r"\b(?:compare|comparison|difference|between|which is better|сравни\w*|разница|между|отлича\w+|что лучше)\b"
_AND = r",|\b(?:and|with|to|or|vs|versus|и|или|с|со|от)\b"
_MOST_COMPARED, _MOST_LISTED, _MOST_QUOTED = 4, 12, 3


def _meant(turn: Turn, keywords: str) -> Json:
    return meant_product(turn, without(keywords, turn.parts[0]))


def _variant_lines(turn: Turn, product: Json) -> list[str]:
    stock = {
        "in_stock": turn.say("in stock", "в наличии"),
        "backorder": turn.say("on back order", "под заказ"),
        "out_of_stock": turn.say("sold out", "нет в наличии"),
        "unknown": turn.say("stock unknown", "наличие неизвестно"),
    }
    lines = [
        "- " + ", ".join([*variant.get("options", {}).values(), variant["price"], stock[variant["stock"]]])
        for variant in product["variants"]
    ]
    more = len(lines[_MOST_LISTED:]) + product.get("variants_omitted", 0)
    return lines[:_MOST_LISTED] + [turn.say(f"…and {more} more.", f"…и ещё {more}.")] * bool(more)


def _describe(turn: Turn) -> str:
    product = turn.fetch("get_product", product=_meant(turn, _DETAILS)["ref"])
    facts = [f"{name}: {value}" for name, value in product.get("attributes", {}).items()]
    lines = [product["title"], product.get("about"), *facts[:_MOST_LISTED], *_variant_lines(turn, product)]
    return "\n".join(filter(None, lines))


def _describe_a_place(turn: Turn) -> str | None:
    return None if content_words(without(PLACE, turn.parts[0])) else _describe(turn)


def _check_stock(turn: Turn) -> str:
    meant = _meant(turn, _IN_STOCK)
    [product] = turn.fetch("check_availability", products=[meant["ref"]])["products"]
    if "variants" not in product:
        return turn.say(f"{meant['title']} is no longer sold.", f"{meant['title']}: больше не продаётся.")
    return "\n".join([product["title"], *_variant_lines(turn, product)])


def _quote_reviews(turn: Turn) -> str:
    product = _meant(turn, _REVIEWS)
    page, title = turn.fetch("get_reviews", product=product["ref"]), product["title"]
    if not page["reviews"]:
        return turn.say(f"{title} has no reviews yet.", f"{title}: отзывов пока нет.")
    average = f", {page['average']:.1f}/5" if "average" in page else ""
    heading = turn.say(f"Reviews of {title}", f"Отзывы: {title}") + f" ({page['total']}{average}):"
    quotes = [
        f"- {review['rating']}/5 “{review.get('text', '')}”" for review in page["reviews"][:_MOST_QUOTED]
    ]
    return "\n".join([heading, *quotes])


def _offer_alternatives(turn: Turn) -> str:
    product = _meant(turn, _ALTERNATIVES)
    found, title = turn.fetch("find_substitutes", product=product["ref"])["products"], product["title"]
    if not found:
        return turn.say(f"The shop suggests nothing in place of {title}.", f"{title}: замен не нашлось.")
    return present(turn, found, turn.say(f"These could replace {title}.", f"Вот замены для «{title}»."))


def _compared(turn: Turn) -> list[Json]:
    text, shown = without(_COMPARE, turn.parts[0]), on_screen(turn)
    if run := re.search(rf"({PLACE}|top) ({COUNT})(?<!one)", text):
        length = max(int(count(run[2])), 1)
        return shown[-length:] if places(run[1]) == [-1] else shown[:length]
    names = [
        name for name in re.split(_AND, without(r"\b(?:all|both|все|оба|обе)\b", text)) if content_words(name)
    ]
    if len(names) > 1:
        return [meant_product(turn, name) for name in names[:_MOST_COMPARED]]
    if names and not places(text):
        found: list[Json] = turn.fetch("search_products", query=" ".join(content_words(text))[:200])[
            "products"
        ]
        return found
    return [] if names else shown


def _compare(turn: Turn) -> str:
    products = list({product["ref"]: product for product in _compared(turn)}.values())[:_MOST_COMPARED]
    if len(products) < 2:
        return turn.say(
            "I need two products for that. Search first, then say “compare the first two”.",
            "Для сравнения нужны два товара. Найдите их и скажите «сравни первые два».",
        )
    message = turn.say("Here they are side by side.", "Вот сравнение.")
    return turn.show("present_comparison", message, products=picks(products))


COMPARE = Rule(
    _compare,
    priority=60,
    keywords=rf"(?!between|между){_COMPARE}|\b(?:vs|versus)\b",
    tools=("present_comparison",),
)
REVIEWS = Rule(_quote_reviews, priority=55, keywords=_REVIEWS, tools=("search_products",))
ALTERNATIVES = Rule(_offer_alternatives, priority=55, keywords=_ALTERNATIVES, tools=("find_substitutes",))
STOCK = Rule(
    _check_stock,
    priority=35,
    keywords=rf"(?:^(?:is|are|check|проверь)\b|\bли\b|{PLACE}|^(?:он[аои]? )?(?:есть )?(?=в наличии)).*{_IN_STOCK}",
    tools=("check_availability",),
)
DETAILS = Rule(_describe, priority=30, keywords=_DETAILS, tools=("get_product",))
A_PLACE = Rule(_describe_a_place, priority=20, keywords=PLACE, tools=("get_product",))
