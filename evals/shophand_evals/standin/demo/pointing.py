"""Works out which product or cart line the user means. Where that is unclear it asks; it never guesses."""

from collections.abc import Iterator, Sequence

from shophand_evals.standin.demo.rule import Interruption, Turn
from shophand_evals.standin.demo.wording import PLACE, SIZE, content_words, places, plain, stems, without
from shophand_evals.standin.rejection import Json

_WANTED_OPTION = r"\b(?:in|size|размер\w*|цвет[ае]?) .*"
_MOST_CHOICES = 6


def on_screen(turn: Turn) -> list[Json]:
    """The products of the last cards, in their order."""
    shown: list[Json] = next((result.data["shown"] for result in turn.earlier if "shown" in result.data), [])
    told = _known(turn)
    return [told[place["ref"]] for place in shown]


def _products_in(data: Json) -> Iterator[Json]:
    for product in (data, *data.get("shown", ()), *data.get("products", ())):
        if "ref" in product and "title" in product:
            yield product
    for line in data.get("lines", ()):
        if "product" in line:
            yield {"ref": line["product"], "title": line["title"]}


def _known(turn: Turn) -> dict[str, Json]:
    """All that results have said of each product, the latest first."""
    told: dict[str, Json] = {}
    for result in turn.earlier:
        for product in _products_in(result.data):
            told[product["ref"]] = product | told.get(product["ref"], {})
    return told


def last_touched(turn: Turn) -> list[str]:
    """The refs of what "it" means: the last product acted on since cards were shown, and its cart line."""
    for result in turn.earlier:
        if "shown" in result.data:
            return [place["ref"] for place in result.data["shown"]] if len(result.data["shown"]) == 1 else []
        if ref := result.input.get("item") or result.input.get("product"):
            lines = [line for line in result.data.get("lines", ()) if ref in (line["ref"], line["product"])]
            if lines or result.name != "remove_from_cart":
                return [lines[0]["ref"], lines[0]["product"]] if lines else [ref]
    return []


def label(item: Json) -> str:
    return f"{item['title']} ({item['variant']})" if item.get("variant") else str(item["title"])


def _vocabulary(item: Json) -> set[str]:
    options = [item.get("options_on_sale", {}), *(v.get("options", {}) for v in item.get("variants", ()))]
    values = [value for group in options for value in group.values()]
    return stems(" ".join([label(item), item.get("brand", ""), item.get("category", ""), *values]))


def narrow(items: Sequence[Json], text: str) -> list[Json]:
    """The items that fit every word of a text, which may give a place in the list."""
    named = stems(" ".join(content_words(without(PLACE, text))))
    for index in places(text)[:1]:
        if -len(items) <= index < len(items) and named <= _vocabulary(items[index]):
            return [items[index]]
    said = stems(" ".join(content_words(text)))
    fitting = [item for item in items if said <= _vocabulary(item)]
    titled = [item for item in fitting if said <= stems(label(item))]
    exact = [item for item in titled if content_words(label(item)) == content_words(text)]
    return exact or titled or fitting


def settle(turn: Turn, candidates: Sequence[Json]) -> Json:
    """The one candidate, else the one that was last acted on or that the user's answers pick."""
    touched = last_touched(turn)
    for answer in turn.parts[1:]:
        if len(candidates) > 1:
            candidates = narrow(candidates, answer) or candidates
    for item in candidates:
        if len(candidates) == 1 or item["ref"] in touched:
            return item
    which, labels = turn.say("Which one", "Что именно"), [label(item) for item in candidates[:_MOST_CHOICES]]
    if "quantity" in candidates[0] or candidates == on_screen(turn):
        raise turn.question(which, labels)
    # As cards, so that "the second one" means the same in an answer and in a new request.
    raise Interruption(present(turn, candidates, f"{which}: {', '.join(labels)}?"))


def meant_product(turn: Turn, text: str) -> Json:
    """The product that `text`, the request without its keywords, points at. Searches if none seen fits."""
    known, shown = _known(turn), on_screen(turn)
    if titled := [product for product in known.values() if f" {plain(product['title'])} " in f" {text} "]:
        longest = max(len(product["title"]) for product in titled)
        if longest >= len(" ".join(content_words(without(_WANTED_OPTION, text)))):
            return settle(turn, [product for product in titled if len(product["title"]) == longest])
    words = [word for word in content_words(without(_WANTED_OPTION, text)) if not SIZE.fullmatch(word)]
    name = " ".join(words)
    touched = [known[ref] for ref in last_touched(turn) if ref in known]
    if not name and (touched or shown):
        return settle(turn, touched or shown)
    if not content_words(without(PLACE, name)):
        return settle(turn, narrow(shown, name) or shown or _nothing_yet(turn))
    if seen := narrow(shown, name) or ([] if places(name) else narrow(list(known.values()), name)):
        return settle(turn, seen)
    found = turn.fetch("search_products", query=name[:200])["products"]
    if fitting := [product for product in found if narrow([product], without(PLACE, name))]:
        return settle(turn, fitting)
    if found:
        closest = turn.say(
            "These come closest. Ask again, with “the first one”.",
            "Вот что подходит. Повторите, указав номер: «первый».",
        )
        raise Interruption(present(turn, found, closest))
    raise Interruption(turn.say(f"I found nothing called “{name}”.", f"Не нашёл товара «{name}»."))


def _nothing_yet(turn: Turn) -> list[Json]:
    raise Interruption(turn.say("Tell me first what you're looking for.", "Сначала скажите, что вы ищете."))


def picks(products: Sequence[Json]) -> list[Json]:
    return [{"ref": product["ref"]} for product in products]


def present(turn: Turn, products: Sequence[Json], message: str) -> str:
    return turn.show("present_products", message, products=picks(products[:_MOST_CHOICES]))
