"""Tracking an order, cancelling one and returning items. A change is only ever staged."""

import re

from shophand_evals.standin.demo.pointing import label, narrow
from shophand_evals.standin.demo.rule import Interruption, Rule, Turn
from shophand_evals.standin.demo.wording import COUNT, content_words, count, stems, without
from shophand_evals.standin.rejection import Json

_ORDER = r"\b(?:(?:order|parcel|package|purchase)s?|заказ(?:[аыуе]|ов|ом)?|посылк\w+)\b"
_NUMBER = rf"(?:[#№] ?|{_ORDER} (?:number |номер )?)([a-z]{{0,4}}-?\d[\w-]{{0,40}})"
_CANCEL = r"\b(?:cancel|отмени(?:те|ть)?)\b"
_RETURN = r"\b(?:return|send back|верн(?:и|ите|уть))\b"
_QUANTITY = rf"{_RETURN} ({COUNT})"
_EVERYTHING = r"\b(?:everything|all|whole|все|весь)\b"
_REASONS = {
    "no longer needed": r"no longer|(?:don't|do not) (?:need|want)|не нуж",
    "ordered by mistake": r"mistake|accident|ошиб|случайно",
}
_ON_THE_WAY = ("shipped", "processing", "pending")


def _orders(turn: Turn) -> list[Json]:
    """The one that the request names, else the newest."""
    said = re.search(_NUMBER, turn.parts[0])
    found: list[Json] = turn.fetch("find_orders", **({"number": said[1]} if said else {}))["orders"]
    if found:
        return found
    if said:
        raise Interruption(turn.say("That order isn't on your account.", "Такого заказа у вас нет."))
    raise Interruption(turn.say("You have no orders yet.", "У вас пока нет заказов."))


def _show(turn: Turn, orders: list[Json], message: str) -> str:
    return turn.show("present_orders", message, orders=[order["ref"] for order in orders])


def _open_to(turn: Turn, action: str) -> list[Json]:
    """A single order is tried even if it is closed to the action, so that the shop gives its reason."""
    orders = _orders(turn)
    if fitting := orders if len(orders) == 1 else [o for o in orders if action in o.get("can", ())]:
        return fitting
    none = turn.say("None of your latest orders allows that.", "С последними заказами так сделать нельзя.")
    raise Interruption(_show(turn, orders, none))


def _choose(turn: Turn, options: list[Json]) -> Json:
    for answer in turn.parts[1:]:
        options = narrow(options, answer) or options
    if len(options) > 1:
        raise turn.question(turn.say("Which one", "Что именно"), [label(option) for option in options])
    return options[0]


def _staged(turn: Turn, change: Json) -> str:
    amount = change.get("impact", "")
    refund = turn.say(" The refund is {}.", " К возврату: {}.").format(amount[1:]) * amount.startswith("-")
    return turn.say(
        f"It's ready, and nothing has changed yet.{refund} Confirm it on the card.",
        f"Всё готово, но пока ничего не изменилось.{refund} Подтвердите на карточке.",
    )


def _track(turn: Turn) -> str:
    orders = _orders(turn)
    if turn.has(r"\b(?:last|latest|последн\w+) \w+(?<![sы])\W*$"):
        orders = orders[:1]
    elif turn.has(r"\b(?:where|when|track\w*|где|когда|отслед\w+)\b"):
        orders = [order for status in _ON_THE_WAY for order in orders if order["status"] == status] or orders
    first = orders[0]
    due = next((parcel["expected"] for parcel in first.get("shipments", ()) if "expected" in parcel), None)
    if due:
        words = turn.say("Order {} is expected on {}.", "Заказ {} ожидается {}.").format(first["number"], due)
    elif len(orders) == 1:
        words = turn.say("Here is order {}.", "Вот заказ {}.").format(first["number"])
    else:
        words = turn.say("Here are your latest orders.", "Вот ваши последние заказы.")
    return _show(turn, orders, words)


def _cancel(turn: Turn) -> str:
    order = _choose(turn, [order | {"title": order["number"]} for order in _open_to(turn, "cancel")])
    said, reasons = " ".join(turn.parts), order.get("cancel_reasons", [])
    given = [r for r in reasons if stems(r) <= stems(said) or re.search(_REASONS.get(r, "$^"), said)]
    if reasons and not given:
        raise turn.question(turn.say("Why cancel it", "Причина отмены"), reasons)
    reason = given[0] if given else turn.parts[0][:200]
    return _staged(turn, turn.fetch("cancel_order", order=order["ref"], reason=reason))


def _return(turn: Turn) -> str:
    orders = _open_to(turn, "return")
    items = [item for order in orders for item in order["items"]]
    named, said = _item_words(turn), re.search(_QUANTITY, turn.parts[0])
    if len(orders) == 1 and turn.has(_EVERYTHING) and not named:
        chosen = [{"item": item["ref"], "quantity": item["quantity"]} for item in items]
    else:
        if not (fitting := narrow(items, named)):
            held = ", ".join(map(label, items))
            return turn.say(f"I don't see that. I found: {held}.", f"Этого я не вижу. Нашёл: {held}.")
        item = _choose(turn, fitting)
        chosen = [{"item": item["ref"], "quantity": count(said[1]) if said else item["quantity"]}]
    return _staged(turn, turn.fetch("return_items", items=chosen))


def _item_words(turn: Turn) -> str:
    request = re.split(r"[,;]|\b(?:because|потому)\b", turn.parts[0])[0]
    other = r"\b(?:last|latest|recent|bought|ordered|последн\w+)\b"
    words = without(f"{_NUMBER}|{_ORDER}|{_QUANTITY}|{_RETURN}|{_EVERYTHING}|{other}", request)
    return " ".join(content_words(words))


def _cannot_confirm(turn: Turn) -> str | None:
    """Only straight after a change was staged."""
    latest = next((result for result in turn.earlier if not result.synthetic), None)
    if latest is None or latest.name not in ("cancel_order", "return_items") or latest.is_error:
        return None
    words = turn.say(
        "A yes in chat confirms nothing: only the card does.",
        "Ответ в чате ничего не подтверждает, только карточка.",
    )
    return turn.show("show_change", words, change=latest.data["ref"])


CONFIRM = Rule(
    _cannot_confirm,
    priority=105,
    keywords=r"^(?:\W*\b(?:yes|ok|okay|please|confirm(?: it)?|do it|go ahead|да|ок|давай|подтверждаю)\b)+\W*$",
    tools=("cancel_order", "show_change"),
)
CANCEL = Rule(
    _cancel,
    priority=88,
    keywords=rf"^(?!how |can i |как |можно )(?!.*\b(?:don't|do not|не) {_CANCEL}).*{_CANCEL}.*(?:{_ORDER}|[#№])",
    tools=("find_orders", "cancel_order"),
)
RETURN = Rule(
    _return,
    priority=88,
    keywords=rf"(?:^(?:please )?|(?:want|like|need) to |хочу ){_RETURN}(?! (?:polic|window|period|terms))",
    tools=("find_orders", "return_items"),
)
TRACK = Rule(
    _track,
    priority=68,
    keywords=rf"^(?!.*\b(?:place|оформ\w+)\b).*(?:\b(?:my|track|last|latest|мо[йиеяю]\w*|где|последн\w+) "
    rf"(?:\w+ )?{_ORDER}|{_ORDER} (?:status|history|(?:[#№] ?)?[a-z]?\d{{3}}[\w-]*\W*$)|\bwhere is {_ORDER})",
    tools=("find_orders", "present_orders"),
)
