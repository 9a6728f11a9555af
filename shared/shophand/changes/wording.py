"""A change in words, for cards, the model and the command line."""

from collections.abc import Sequence

from shophand.backend.changes import LineResult, Value
from shophand.changes.change import Change, Status
from shophand.events.tools import Problem
from shophand.languages import Line

_STATUS: dict[Status, Line] = {
    "pending": Line("Not applied. Waiting for {waits}.", "Не применено. Ожидается {waits}."),
    "scheduled": Line(
        "Approved, to be applied at {at:%Y-%m-%d %H:%M %Z}.",
        "Одобрено и будет применено {at:%d.%m.%Y в %H:%M %Z}.",
    ),
    "approved": Line("Approved, and not applied yet.", "Одобрено, но ещё не применено."),
    "applying": Line("Being applied now.", "Применяется."),
    "applied": Line("Applied.", "Применено."),
    "partly_applied": Line("Partly applied.", "Применено частично."),
    "rejected": Line("Rejected. Nothing was changed.", "Отклонено. Ничего не изменилось."),
    "expired": Line("Expired. Nothing was changed.", "Срок истёк. Ничего не изменилось."),
    "stale": Line("Out of date. Nothing was changed.", "Данные устарели. Ничего не изменилось."),
    "failed": Line("Failed. Nothing was changed.", "Не удалось. Ничего не изменилось."),
    "outcome_unknown": Line(
        "Outcome unknown. It will not be retried; staff must check the shop's own system.",
        "Результат неизвестен. Повтора не будет: сотрудник должен проверить систему магазина.",
    ),
}
_UNKNOWN_TO_THE_SHOPPER = Line(
    "We cannot tell yet whether this went through. The shop has to check, so please do not ask for it again.",
    "Пока неизвестно, прошло ли изменение. Магазин должен это проверить; не запрашивайте его повторно.",
)
_AND = Line(" and ", " и ")
_YOUR_YES = Line("your confirmation", "ваше подтверждение")
_THEIR_YES = Line("the shopper's confirmation", "подтверждение покупателя")
_THE_SHOP = Line("the shop's approval", "одобрение магазина")
_ONE_APPROVER = Line("approval by staff", "одобрение сотрудника")
_SECOND_APPROVER = Line("a second approver", "одобрение второго сотрудника")
_TWO_APPROVERS = Line("approval by two members of staff", "одобрение двух сотрудников")
_OVERLAP = Line(
    "Another unfinished change touched the same field when this one was staged.",
    "Когда это изменение готовили, то же поле затрагивало другое, незавершённое.",
)
_OVERLAP_TO_THE_SHOPPER = Line(
    "You had another request open about this. If one goes through, the other may no longer be possible.",
    "У вас уже был открыт другой запрос об этом. Если выполнить один, второй может стать невозможным.",
)
_SOON = Line(
    "It goes through as soon as the shop can take it.", "Оно будет выполнено, как только магазин сможет."
)
_PROBLEMS_TO_THE_SHOPPER = {
    "declined": Line("You declined it.", "Вы отказались."),
    "discarded": Line("You withdrew it.", "Вы отозвали запрос."),
    "busy": _SOON,
    "switched_off": _SOON,
}


def spell(value: Value, most: int = 120) -> str:
    text = "none" if value is None else str(value)
    return text if len(text) <= most else text[: most - 1] + "…"


def describe(result: LineResult) -> str:
    return f"{result.label} ({result.field}): {result.message}"


def status_text(change: Change, locale: str = "en", *, to_shopper: bool = False) -> str:
    """A backend's or an approver's own words stay in their language."""
    if to_shopper and change.status == "outcome_unknown":
        return _UNKNOWN_TO_THE_SHOPPER.say(locale)
    waits = _AND.say(locale).join(it.say(locale) for it in _awaited(change, to_shopper))
    text = _STATUS[change.status].say(locale, waits=waits, at=change.apply_at)
    return f"{text} {problem_text(change.problem, locale, to_shopper=to_shopper)}" if change.problem else text


def problem_text(problem: Problem, locale: str, *, to_shopper: bool) -> str:
    reworded = _PROBLEMS_TO_THE_SHOPPER.get(problem.code) if to_shopper else None
    return reworded.say(locale) if reworded else problem.message


def overlap_text(locale: str, *, to_shopper: bool) -> str:
    return (_OVERLAP_TO_THE_SHOPPER if to_shopper else _OVERLAP).say(locale)


def _awaited(change: Change, to_shopper: bool) -> list[Line]:
    waits = [_YOUR_YES if to_shopper else _THEIR_YES] * change.awaits_confirmation
    if missing := change.missing_approvers:
        last = _SECOND_APPROVER if change.staff_approvers else _ONE_APPROVER
        waits.append(_THE_SHOP if to_shopper else _TWO_APPROVERS if missing > 1 else last)
    return waits


def summary(troubled: Sequence[LineResult]) -> Problem:
    """The first of these, and how many more there are."""
    more = f" ({len(troubled) - 1:,} more lines are affected.)" if len(troubled) > 1 else ""
    return Problem(code=troubled[0].code, message=describe(troubled[0]) + more)
