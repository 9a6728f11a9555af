"""Staff: the digest, sales, reports, and staging price, stock and promotion changes."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from shophand_evals.standin.demo.rule import Interruption, Rule, Turn
from shophand_evals.standin.demo.wording import content_words, without
from shophand_evals.standin.rejection import Json

_NUMBER = r"[$€£₽]?(-?\d{1,9}(?:[.,]\d{1,4})?)"
_PERCENT = rf"{_NUMBER} ?(?:%|percent|процент\w*)"
_CUT = r"\b(?:cut|lower|reduce|drop|decrease|сниз\w+|уменьш\w+|пониз\w+)\b"
_REPRICE = (
    rf"(?:{_CUT}|\b(?:raise|increase|set|change|make|подним\w+|повыс\w+|установ\w+|постав\w+|сделай)\b)"
)
_PRICE = r"\b(?:prices?|цен[ауы])\b"
_RESTOCK = r"\b(?:restock|replenish|пополн\w+)\b"
_PROMOTION = r"\b(?:promotion|promo|sale|discount|off|акци\w+|скидк\w+|распродаж\w+)\b"
_NOT_A_NAME = (
    r"\b(?:all|every|each|by|at|units?|stock|dollars?|usd|start|run|create|put|add|все|всех|до|шт\w*|единиц\w*"
    r"|остат\w+|запас\w*|запусти\w*|создай|сделай|доллар\w*)\b"
)
_PERIODS = {
    r"\btoday|сегодня": "today",
    r"yesterday|вчера": "yesterday",
    r"this week|эт\w+ недел": "this_week",
    r"last week|прошл\w+ недел": "last_week",
    r"this month|эт\w+ месяц": "this_month",
    r"last month|прошл\w+ месяц": "last_month",
    r"this year|эт\w+ год": "this_year",
    r"last year|прошл\w+ год": "last_year",
    r"\b7 d|\b7 дн|(?<!by )\bweek\b|за неделю": "last_7_days",
    r"\b90 d|\b90 дн|quarter|квартал|by week|по неделям": "last_90_days",
    r"12 months|\byear\b|за год|by month|по месяцам": "last_12_months",
}
_DIMENSIONS = {
    r"by day|daily|trend|chart|по дням|график": "day",
    r"by week|по неделям": "week",
    r"by month|по месяцам": "month",
    r"by product|best.?sell|top products|по товарам|лучшие товары": "product",
    r"по категориям": "category",
    r"по каналам": "channel",
    r"по брендам": "brand",
    r"по странам": "country",
    r"по кампаниям": "campaign",
}
_METRICS = {
    r"conversion|конверси": ["conversion"],
    r"traffic|visit|трафик|посещ": ["visits"],
    r"margin|profit|марж|прибыл": ["gross_profit", "margin"],
    r"refund|возврат": ["refunds", "refund_rate"],
}


def _first(turn: Turn, choices: dict[str, str] | dict[str, list[str]]) -> object:
    return next((choice for pattern, choice in choices.items() if turn.has(pattern)), None)


def _number(found: re.Match[str]) -> str:
    return found[1].replace(",", ".")


def _digest(turn: Turn) -> str:
    return turn.show("present_digest", turn.say("Here is where things stand.", "Вот как обстоят дела."))


def _sales(turn: Turn) -> str:
    named = re.search(r"\bby (\w+)", turn.parts[0])
    query = {
        "metrics": _first(turn, _METRICS),
        "period": _first(turn, _PERIODS),
        "by": _first(turn, _DIMENSIONS) or (named and named[1]),
    }
    message = turn.say("Here are the figures.", "Вот цифры.")
    return turn.show("present_sales", message, **{name: value for name, value in query.items() if value})


def _table(report: str, english: str, russian: str) -> Callable[[Turn], str]:
    return lambda turn: turn.show("present_table", turn.say(english, russian), report=report)


def _matches(turn: Turn, text: str) -> list[str]:
    """The set of what a text names: a category if it is one, and otherwise words of a name."""
    name = " ".join(content_words(without(_NOT_A_NAME, text)))[:100]
    if not name:
        raise Interruption(turn.say("Name the product too.", "Назовите ещё и товар."))
    result = turn.attempt("find_listings", category=name)
    if result.is_error or "set" not in result.data:
        result = turn.attempt("find_listings", query=name)
    if "set" not in turn.accept(result):
        raise Interruption(turn.say(f"I found no listing for “{name}”.", f"Товара «{name}» не нашлось."))
    return [result.data["set"]]


def _stage(turn: Turn, tool: str, **arguments: object) -> str:
    staged = turn.fetch(tool, **arguments, reason=turn.say("Asked for in chat", "По просьбе в чате"))
    if staged["status"] != "pending":
        return str(staged["detail"])
    return turn.say(
        "I have staged it. Nothing changes until it is approved.",
        "Изменение подготовлено. Оно вступит в силу после одобрения.",
    )


def _reprice(turn: Turn) -> str:
    text, sign = turn.parts[0], "-" if turn.has(_CUT) else ""
    by = "by|на" if turn.has(r"сниз|уменьш|пониз|подним|повыс") else "by"
    ways = {"percent": _PERCENT, "add": rf"\b(?:{by}) {_NUMBER}\D*$", "to": rf" {_NUMBER}\D*$"}
    for way, pattern in ways.items():
        if found := re.search(pattern, text):
            rule: Json = {"items": _matches(turn, without(f"{pattern}|{_REPRICE}|{_PRICE}", text))}
            rule[way] = _number(found) if way == "to" else sign + _number(found).lstrip("-")
            return _stage(turn, "stage_price_change", rules=[rule])
    return turn.say("Say by how much, as in “by 10%” or “to 20”.", "Уточните: «на 10%» или «до 20».")


def _restock(turn: Turn) -> str:
    text = without(_RESTOCK, turn.parts[0])
    amount = re.search(r"(?:\b(?:by|with|на) |^\W*)(\d{1,9})\b|\b(\d{1,9}) (?:units?|шт)", text)
    rule: Json = {"add": int(amount[1] or amount[2])} if amount else {"cover_days": 60}
    if not turn.has(r"\blow\b|заканчива"):
        rule["items"] = _matches(turn, text.replace(amount[0], " ") if amount else text)
    elif low := turn.fetch("get_stock").get("set"):
        rule["items"] = [low]
    else:
        return turn.say("Nothing is low.", "Ничего не заканчивается.")
    return _stage(turn, "stage_stock_change", rules=[rule])


def _promote(turn: Turn) -> str | None:
    text = turn.parts[0]
    length = r"\b(?:for|на) (?:(\d{1,3}) (?:days?|дн\w+|день)|a week|неделю)"
    coupon = r"\b(?:code|(?:промо)?код\w*) ([\w-]+)"
    if not (percent := re.search(_PERCENT, text)):
        return None
    days, code = re.search(length, text), re.search(coupon, text)
    ends = datetime.now(UTC).date() + timedelta(days=int((days and days[1]) or 7) - 1)
    return _stage(
        turn,
        "stage_promotion",
        items=_matches(turn, without(f"{_PERCENT}|{length}|{coupon}|{_PROMOTION}", text)),
        name=turn.say(f"{percent[1]}% off", f"Скидка {percent[1]}%"),
        percent_off=_number(percent),
        ends=ends.isoformat(),
        **({"code": code[1].upper()} if code else {}),
    )


def _campaign(turn: Turn) -> str | None:
    for result in turn.prompt.results:
        if result.synthetic and result.name == "get_campaign":
            campaign = result.data["rows"][0]
            message = turn.say("Here are the sales of ", "Вот продажи кампании ") + campaign["name"] + "."
            return turn.show("present_sales", message, campaign=campaign["ref"])
    return None


def _open_changes(turn: Turn) -> str:
    lines = [f"- {change['title']}: {change['status']}" for change in turn.fetch("list_changes")["changes"]]
    return "\n".join(lines) or turn.say("No changes are open.", "Открытых изменений нет.")


def _offer_help(turn: Turn) -> str:
    return turn.suggest(
        turn.say(
            "I'm a stand-in for the model, so I only follow keywords. Try one of these.",
            "Я заменяю модель и понимаю только ключевые слова. Попробуйте одно из этого.",
        ),
        [
            turn.say("Morning digest", "Утренняя сводка"),
            turn.say("Sales by category", "Продажи по категориям"),
            turn.say("What is low on stock?", "Что заканчивается?"),
            turn.say("Cut the price of the trowel by 10%", "Снизь цену на совок на 10%"),
        ],
    )


_TABLE = ("present_table",)

DIGEST = Rule(
    _digest,
    priority=101,
    keywords=r"\b(?:digest|briefing|good morning|how are things|сводк\w+|дайджест|доброе утро|как дела)\b",
    tools=("present_digest",),
)
PROMOTE = Rule(_promote, priority=98, keywords=_PROMOTION, tools=("stage_promotion",))
REPRICE = Rule(
    _reprice, priority=97, keywords=rf"{_REPRICE}.*(?:{_PRICE}|{_PERCENT})", tools=("stage_price_change",)
)
RESTOCK = Rule(_restock, priority=97, keywords=_RESTOCK, tools=("stage_stock_change",))
LOW_STOCK = Rule(
    _table("stock", "These are sold out or running low.", "Эти товары закончились или заканчиваются."),
    priority=95,
    keywords=r"\b(?:stock|inventory|running (?:low|out)|sold out|остат\w+|заканчива\w+|закончил\w+)\b",
    tools=_TABLE,
)
ORDER_ALERTS = Rule(
    _table("order_alerts", "These orders are waiting.", "Эти заказы ждут решения."),
    priority=95,
    keywords=r"^(?=.*(?:order|заказ)).*(?:attention|late|alert|wait|overdue|внимани|задерж|опазд)",
    tools=_TABLE,
)
THIS_CAMPAIGN = Rule(_campaign, priority=94, keywords=r"\b(?:this|it|эта|она)\b", tools=("present_sales",))
SALES = Rule(
    _sales,
    priority=93,
    keywords=r"\b(?:sales|revenue|orders|best.?sell\w*|top products|продаж\w*|выручк\w+|заказов|лучшие товары)\b|"
    + "|".join(_METRICS),
    tools=("present_sales",),
)
CAMPAIGNS = Rule(
    _table("campaigns", "Here are the campaigns.", "Вот кампании."),
    priority=90,
    keywords=r"campaign|кампани",
    tools=_TABLE,
)
PROMOTIONS = Rule(
    _table("promotions", "These are running or planned.", "Вот текущие и будущие акции."),
    priority=90,
    keywords=r"promotion|coupon|акци|промокод",
    tools=_TABLE,
)
OPEN_CHANGES = Rule(_open_changes, priority=90, keywords=r"changes|изменени", tools=("list_changes", *_TABLE))
HELP = Rule(_offer_help, priority=1, tools=_TABLE)
