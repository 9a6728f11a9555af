"""Both sides of a delegation: the assistant that asks, and the delegate that reads and reports."""

import re

from shophand_evals.standin.demo.pointing import meant_product
from shophand_evals.standin.demo.rule import Interruption, Rule, Turn
from shophand_evals.standin.demo.wording import without
from shophand_evals.standin.rejection import Json

_WHY = (
    r"\b(?:analy[sz]\w+|(?:про)?анализ\w*)\b"
    r"|^(?=.*\b(?:why|what drove|почему)\b).*\b(?:sales|revenue|продаж|выручк)"
)
_RESEARCH = (
    r"\b(?:research|summari[sz]e|sum up|go through|read all|изучи\w*|обобщи\w*)\b"
    r"(?:(?: all)?(?: the| все)? (?:reviews|отзывы))?"
)
_MOST_PAGES = 3


def _pass_on(report: Json) -> str:
    return "\n".join([report["answer"], *(f"- {line}" for line in report.get("evidence", ()))])


def _ask_analyst(turn: Turn) -> str:
    return _pass_on(turn.fetch("analyse_sales", question=turn.prompt.text[:600]))


def _ask_researcher(turn: Turn) -> str:
    product = meant_product(turn, without(_RESEARCH, turn.parts[0]))
    return _pass_on(turn.fetch("research", question=turn.parts[0][:600], products=[product["ref"]]))


def _report(turn: Turn, answer: str, evidence: list[str]) -> str:
    """A keyword rule is never confident."""
    if turn.can_call("report"):
        turn.attempt("report", answer=answer, evidence=[line[:300] for line in evidence], confidence="low")
    return answer


def _analyse(turn: Turn) -> str:
    named = re.search(r"\b(this|last) (week|month|year)\b", turn.parts[0])
    query = {
        "metrics": ["revenue", "orders"],
        "period": "_".join(named.groups()) if named else "last_30_days",
    }
    whole, evidence = turn.fetch("get_sales", **query), []
    if "baseline" in whole:
        splits = {
            ("product", "drop"): turn.say("Weakest product", "Самый слабый товар"),
            ("product", "gain"): turn.say("Strongest product", "Самый сильный товар"),
            ("channel", "drop"): turn.say("Weakest channel", "Самый слабый канал"),
        }
        for (by, sort), label in splits.items():
            rows = turn.fetch("get_sales", **query, by=by, sort=sort, limit=1).get("rows", ())
            evidence += [f"{label}: {row['name']}, {row['revenue']}" for row in rows]
    total = whole["total"]
    revenue, orders = turn.say("Revenue", "Выручка"), turn.say("Orders", "Заказы")
    answer = f"{whole['period']}. {revenue} ({whole['currency']}): {total['revenue']}. {orders}: {total['orders']}."
    return _report(turn, answer, evidence)


def _research(turn: Turn) -> str:
    about = re.search(r"About: (p_\w+)", turn.prompt.text)
    if about is None:
        raise Interruption(turn.say("No product was named.", "Товар не указан."))
    first = turn.fetch("read_reviews", product=about[1], page=1)
    later = range(2, min(first["pages"], _MOST_PAGES) + 1)
    pages = [first, *(turn.fetch("read_reviews", product=about[1], page=page) for page in later)]
    reviews = sorted((it for page in pages for it in page["reviews"]), key=lambda it: it["rating"])
    if not reviews:
        return _report(turn, turn.say("It has no reviews yet.", "Отзывов пока нет."), [])
    read, total, pleased = len(reviews), first["total"], sum(it["rating"] >= 4 for it in reviews)
    answer = turn.say(
        f"I read {read} of {total} reviews, and {pleased} give four stars or more. The worst and the best:",
        f"Прочитано отзывов: {read} из {total}; с оценкой от четырёх: {pleased}. Худший и лучший:",
    )
    ends = [f"{it['rating']}/5 “{it.get('text', '')[:280]}”" for it in (reviews[0], reviews[-1])]
    return _report(turn, answer, list(dict.fromkeys(ends)))


ANALYST = Rule(_analyse, priority=200, tools=("report", "get_sales"))
RESEARCHER = Rule(_research, priority=200, tools=("report", "read_reviews"))
ASK_ANALYST = Rule(_ask_analyst, priority=99, keywords=_WHY, tools=("analyse_sales",))
ASK_RESEARCHER = Rule(_ask_researcher, priority=89, keywords=_RESEARCH, tools=("research",))
