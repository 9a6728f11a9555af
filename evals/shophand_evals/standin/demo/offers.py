"""A shopper's promotions and coupons."""

import re

from shophand_evals.standin.demo.rule import Rule, Turn

_COUPON = r"\b(?:coupon(?: code)?|promo code|discount code|code|купон|промокод)\b"


def _set_coupon(turn: Turn) -> str | None:
    if turn.has(r"\b(?:remove|drop|убери|удали)"):
        turn.fetch("set_coupon", code="")
        return turn.say("The coupon is removed.", "Промокод убран.")
    if not (code := re.search(rf"{_COUPON}:? (?:is )?((?=\S*\d)[a-z0-9_-]+|[a-z_-]{{4,}}$)", turn.parts[0])):
        return None
    if "discount" in turn.fetch("set_coupon", code=code[1].upper()):
        return turn.say("The coupon is applied.", "Промокод применён.")
    return turn.say(
        "The code is valid, but covers nothing in your cart yet.",
        "Промокод действует, но подходящих товаров в корзине пока нет.",
    )


def _list_offers(turn: Turn) -> str:
    lines = [
        f"- {offer['name']}: −{offer['percent_off']}% {turn.say('until', 'до')} {offer['last_day']} "
        f"({', '.join(product['title'] for product in offer['such_as'])})"
        for offer in turn.fetch("get_promotions")["offers"]
    ]
    return "\n".join(lines) or turn.say("No promotion is running now.", "Сейчас акций нет.")


COUPON = Rule(_set_coupon, priority=88, keywords=_COUPON, tools=("set_coupon",))
OFFERS = Rule(
    _list_offers,
    priority=52,
    keywords=r"\b(?:promotions?|discounts?|deals|offers|coupons?|on sale|акци[йия]|скидк\w+|скидок|промокод\w*)\b",
    tools=("get_promotions",),
)
