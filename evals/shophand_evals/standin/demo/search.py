"""Searching: whatever no other rule claims is taken as the name of a product."""

import re

from shophand_evals.standin.demo.pointing import present
from shophand_evals.standin.demo.rule import Rule, Turn
from shophand_evals.standin.demo.wording import content_words, plain, without
from shophand_evals.standin.prompt import ToolResult
from shophand_evals.standin.rejection import Json

_AMOUNT = (
    r"[$€£₽]? ?(\d{1,3}(?:[ ,]\d{3})+|\d+(?:[.,]\d\d?)?)\b(?! ?(?:k?g|[cm]?m|m?l|к?г|[см]?м|м?л|years?|лет)\b)"
    r"(?: ?(?:[$€£₽]|(?:dollars?|bucks|euros?|pounds?|usd|eur|gbp|rub|руб\w*|р|доллар\w*|евро)\b))?"
)
_PRICES = {
    rf"\bbetween {_AMOUNT} and {_AMOUNT}": ("min_price", "max_price"),
    rf"\b(?:under|below|(?:less|cheaper|no more) than|up to|at most|до|дешевле|не дороже) {_AMOUNT}": (
        "max_price",
    ),
    rf"\b(?:over|above|more than|at least|от|дороже) {_AMOUNT}": ("min_price",),
}
_SWITCHES: dict[str, Json] = {
    r"\b(?:cheap\w*|inexpensive|(?:сам\w+ )?(?:по)?дешев\w+|недорог\w+)\b": {"sort": "price_low"},
    r"\b(?:(?:best|top)(?:[ -]rated)|best|(?:сам\w+ )?лучш\w+)\b": {"sort": "rating"},
    r"\b(?:in stock|в наличии)\b": {"in_stock": True},
}
_SIZE = r"\b(?:size|размер\w*) (\w+)"
_MORE = r"\b(?:more|else|others?|еще|другие)\b"
_BROWSING = r"\b(?:sell|have|browse|catalog(?:ue)?|everything|есть|продаете|каталог|ассортимент|все)\b"


def _number(written: str) -> str:
    return re.sub(r"[ ,](?=\d{3})", "", written).replace(",", ".")


def _wanted(turn: Turn) -> Json | None:
    """The search's arguments. Filters alone refine the last search, and "more" turns its page."""
    text = turn.parts[0]
    for category in turn.earlier[0].data.get("categories", ()) if turn.earlier else ():
        if plain(category) == text:
            return {"query": "", "category": category}
    filters: Json = {}
    for pattern, names in _PRICES.items():
        if found := re.search(pattern, text):
            filters |= zip(names, map(_number, found.groups()), strict=True)
            text = without(pattern, text)
    for pattern, switch in _SWITCHES.items():
        if re.search(pattern, text):
            filters |= switch
            text = without(pattern, text)
    if size := re.search(_SIZE, text):
        filters["options"] = {"Размер" if size[0].startswith("р") else "Size": size[1].upper()}
    query = " ".join(content_words(without(f"{_SIZE}|{_MORE}|{_BROWSING}", text)))[:200]
    last = next((result for result in turn.earlier if result.name == "search_products"), None)
    if not query and last and filters:
        return {name: value for name, value in last.input.items() if name != "offset"} | filters
    if not query and last and turn.has(_MORE):
        return last.input | {"offset": last.input.get("offset", 0) + len(last.data.get("products", ()))}
    return {"query": query, **filters} if query or filters or turn.has(_BROWSING) else None


def _preloaded(turn: Turn, wanted: Json) -> ToolResult | None:
    """The page's own search, if it found something and the user asked for no more than it did."""
    for result in turn.prompt.results:
        if result.synthetic and result.name == "search_products" and result.data["products"]:
            searched = " ".join(content_words(plain(result.input["query"])))
            if wanted == {"query": searched}:
                return result
    return None


def _search(turn: Turn) -> str | None:
    if (wanted := _wanted(turn)) is None:
        return None
    result = _preloaded(turn, wanted) or turn.attempt("search_products", **wanted)
    found = turn.accept(result)
    if not found["products"]:
        categories = found.get("categories", [])
        nothing = turn.say("I found nothing for that.", "Ничего не нашлось.")
        if categories:
            nothing += turn.say(" The shop has: ", " В магазине есть: ") + ", ".join(categories[:12]) + "."
        return turn.suggest(nothing, categories)
    if not result.text.endswith("</data>"):  # A note follows only when the matches are partial.
        message = turn.say(
            "Nothing matches every word; these come closest.", "Точного совпадения нет; вот похожее."
        )
    else:
        message = turn.say("Here is what I found.", "Вот что нашлось.")
    hint = turn.say(" To buy, say “add the first one”.", " Чтобы купить, скажите «добавь первый».")
    is_first = not any("shown" in earlier.data for earlier in turn.earlier)
    return present(turn, found["products"], message + hint * (is_first and turn.can_call("add_to_cart")))


SEARCH = Rule(_search, priority=10, tools=("search_products", "present_products"))
