"""Telecom on the demo driver."""

import re

from shophand_evals.standin.demo.rule import Rule, Turn
from shophand_evals.standin.demo.wording import places, stems
from shophand_evals.standin.rejection import Json
from shophand_packs.demo_help import CHANGE_PRICE, introduction, price_rule, staged

_COMMON = stems("fee service my plan")


def _named(turn: Turn, records: list[Json], key: str) -> list[Json]:
    return [it for it in records if stems(turn.parts[0]) & (stems(it[key]) - _COMMON)]


def _line(turn: Turn) -> dict[str, str]:
    """The one named, else the one last compared, else the first. None for someone without an account."""
    account = turn.attempt("get_account")
    if account.is_error:
        return {}
    lines = account.data["phone_lines"]
    last = next((it.data.get("line") for it in turn.earlier if "compared" in it.data), None)
    return {"line": next((it["ref"] for it in _named(turn, lines, "label")), last or lines[0]["ref"])}


def _account(turn: Turn) -> str:
    return turn.show("present_account", turn.say("Here is your usage.", "Вот ваш расход."))


def _compare(turn: Turn) -> str:
    stated = re.search(r"(\d{1,5}(?:\.\d)?) ?(?:gb|гб)", turn.parts[0])
    usage = {"data_gb": float(stated[1])} if stated else {}
    words = turn.say("Each total includes fees and tax.", "Каждая сумма включает сборы и налог.")
    return turn.show("present_plan_comparison", words, **_line(turn), **usage)


def _switch(turn: Turn) -> str:
    turn.fetch("get_account")
    line = _line(turn)
    seen: Json = next((it.data for it in turn.earlier if "compared" in it.data), {})
    if seen.get("line") != line["line"]:
        seen = turn.fetch("present_plan_comparison", **line)
    plans = seen["compared"]
    meant = _named(turn, plans, "name") or [it for at in places(turn.parts[0])[:1] for it in plans[at:][:1]]
    if not meant:
        return turn.say(
            "To which plan? Try “switch to Plus”.", "На какой тариф? Например: «перейти на Plus»."
        )
    return staged(turn, "change_plan", **line, plan=meant[-1]["ref"])


def _mix(turn: Turn) -> str:
    return turn.show("present_plan_mix", turn.say("Here is the plan mix.", "Вот тарифы абонентов."))


def _reprice(turn: Turn) -> str | None:
    mix = turn.fetch("get_plan_mix")
    named = _named(turn, [*mix["rows"], *mix["fees"]], "name") or (
        mix["rows"] if turn.has(r"\ball\b|все") else []
    )
    if not named:
        return None
    return staged(turn, "stage_plan_prices", items=[it["ref"] for it in named], **price_rule(turn))


SWITCH = Rule(_switch, 96, r"\b(?:switch|move|change|upgrade|downgrade)\b|перей|смени", ("change_plan",))
COMPARE = Rule(
    _compare, 95, r"compar|plans|cheaper|\bfees?\b|bill|\d ?gb|тариф|сбор", ("present_plan_comparison",)
)
ACCOUNT = Rule(_account, 94, r"account|usage|used?\b|data|my plan|расход|остат", ("present_account",))
REPRICE = Rule(_reprice, 99, CHANGE_PRICE, ("stage_plan_prices",))
MIX = Rule(_mix, 98, r"\bmix\b|plans?\b|\blines\b|тариф", ("present_plan_mix",))
HELLO, OTHERWISE = introduction(
    "list_plans",
    ("Show my usage", "Покажи мой расход"),
    ("Compare plans", "Сравни тарифы"),
    ("What would 25 GB cost?", "Сравни тарифы для 25 ГБ"),
)
HELLO_STAFF, OTHERWISE_STAFF = introduction(
    "get_plan_mix", ("Show the plan mix", "Покажи тарифы"), ("Raise Plus by 5%", "Подними Plus на 5%")
)
