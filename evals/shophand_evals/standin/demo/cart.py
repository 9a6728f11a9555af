"""Showing the cart, changing its lines, and checking out."""

import re

from shophand_evals.standin.demo.pointing import label, narrow, settle
from shophand_evals.standin.demo.rule import Interruption, Rule, Turn
from shophand_evals.standin.demo.wording import COUNT, count, without
from shophand_evals.standin.rejection import Json
from shophand_evals.standin.replies import Call, Reply

_CART = r"\b(?:(?:my|the) (?:cart|basket|bag)|cart|корзин[аеуы])\b"
_REMOVE = r"\b(?:remove|delete|take out|убери(?:те)?|убрать|удали(?:те|ть)?)\b"
_CHANGE = r"\b(?:make|change|set|update|сделай(?:те)?|измени(?:те|ть)?|поменяй(?:те)?|поставь(?:те)?)\b"
_NEW_QUANTITY = (
    rf"(?<!size )(?<!\S)({COUNT})(?: ?(?:pairs?|pcs|шт\w*|пар[ыу]?))?(?:,? (?:please|пожалуйста))?\W*$"
)


def _empty(turn: Turn) -> str:
    return turn.say("Your cart is empty.", "Корзина пуста.")


def _lines(turn: Turn) -> list[Json]:
    lines: list[Json] = turn.fetch("get_cart")["lines"]
    if not lines:
        raise Interruption(_empty(turn))
    return lines


def _meant_line(turn: Turn, keywords: str) -> Json:
    lines = _lines(turn)
    if fitting := narrow(lines, without(f"{keywords}|{_CART}", turn.parts[0])):
        return settle(turn, fitting)
    holds = ", ".join(map(label, lines))
    raise Interruption(
        turn.say(
            f"I don't see that in your cart. It holds: {holds}.", f"Этого в корзине нет. В ней: {holds}."
        )
    )


def _show(turn: Turn) -> str:
    return turn.show("present_cart", turn.say("Here is your cart.", "Вот ваша корзина."))


def _set(turn: Turn, line: Json, quantity: float) -> str:
    if quantity == 0:
        turn.fetch("remove_from_cart", item=line["ref"])
        return turn.say(f"Removed {label(line)}.", f"Убрал: {label(line)}.")
    turn.fetch("update_cart", item=line["ref"], quantity=quantity)
    return turn.say(
        f"You now have {quantity} × {label(line)}.", f"Теперь в корзине: {label(line)}, {quantity} шт."
    )


def _remove(turn: Turn) -> str:
    some = rf"{_REMOVE} ({COUNT})(?: ?шт\w*)?"
    line = _meant_line(turn, f"{some}|{_REMOVE}")
    said = re.search(some, turn.parts[0])
    return _set(turn, line, max(line["quantity"] - abs(count(said[1])), 0) if said else 0)


def _change(turn: Turn) -> str | None:
    said = re.search(_NEW_QUANTITY, turn.parts[0])
    if said is None or turn.has(r"\bsize\b|размер"):
        return turn.say(
            "I can change a quantity, as in “make it 3”. For another variant, remove the line and add it again.",
            "Я могу изменить количество: «сделай 3». Чтобы сменить вариант, уберите товар и добавьте заново.",
        )
    line = _meant_line(turn, rf"{_NEW_QUANTITY}|{_CHANGE}|\b(?:quantity|количество|до)\b")
    return _set(turn, line, count(said[1]))


def _clear(turn: Turn) -> Reply | str:
    lines = _lines(turn)
    removals = [result for result in turn.prompt.results if result.name == "remove_from_cart"]
    if not removals:
        return Reply(*(Call("remove_from_cart", {"item": line["ref"]}) for line in lines))
    for removal in removals:
        turn.accept(removal)
    return _empty(turn)


def _check_out(turn: Turn) -> str:
    _lines(turn)
    ready = turn.say(
        "Follow the link to pay on the shop's site.", "Оплатить можно по ссылке на сайте магазина."
    )
    handoff = turn.fetch("checkout", message=ready, final=True)
    if not handoff["link_shown"]:
        ready = turn.say("Nothing in the cart can be bought now.", "Сейчас ничего из корзины купить нельзя.")
    return " ".join([*handoff.get("changes", ()), ready])


CLEAR = Rule(
    _clear,
    priority=85,
    keywords=rf"\b(?:empty|clear|очисти(?:те|ть)?) {_CART}|{_REMOVE} (?:everything|all|все)(?: from| из|\W*$)",
    tools=("get_cart", "remove_from_cart"),
)
REMOVE = Rule(
    _remove, priority=80, keywords=rf"^(?:\S+ ){{0,3}}{_REMOVE}", tools=("get_cart", "remove_from_cart")
)
CHANGE = Rule(
    _change,
    priority=75,
    keywords=rf"{_CHANGE} (?:it|that|them|the|quantity|size|количество|размер|(?:на )?{COUNT})\b"
    rf"|^(?!set of){_CHANGE} .*{_NEW_QUANTITY}",
    tools=("get_cart", "update_cart"),
)
CHECKOUT = Rule(
    _check_out,
    priority=65,
    keywords=r"\bcheck ?out(?: now| please)?\W*$|(?:ready|want|like) to pay\W*$|^pay\b|place (?:my |the |an )?order"
    r"|\bоформ(?:и|ить|ляй|ляем)\b|^(?:хочу )?оплатить\W*$|к оплате",
    tools=("get_cart", "checkout"),
)
SHOW = Rule(
    _show,
    priority=40,
    keywords=r"\bmy (?:cart|basket|bag)\b"
    r"|^(?:(?:show|view|open|see|what's in|what is in) )?(?:the )?(?:cart|basket)\W*$"
    r"|^(?:(?:покажи(?:те)?|открой(?:те)?) )?(?:мо[яю] )?корзин[ау]\W*$|\bв (?:моей )?корзине",
    tools=("present_cart",),
)
