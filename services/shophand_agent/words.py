"""The few sentences that the server itself says to a person."""

from shophand.languages import Line

__all__ = ["FAILURES", "Line", "Stopped"]

FAILURES = {
    "model_unavailable": Line(
        "The assistant cannot be reached right now. Please try again in a minute.",
        "Помощник сейчас недоступен. Попробуйте ещё раз через минуту.",
    ),
    "timed_out": Line(
        "That took too long, so I stopped. Please try again.",
        "Ответ занял слишком много времени. Попробуйте ещё раз.",
    ),
    "refused": Line("I can't help with that.", "С этим я помочь не могу."),
    "too_many_rounds": Line(
        "I could not finish that. Please ask for one thing at a time.",
        "Не получилось довести это до конца. Попробуйте спросить о чём-то одном.",
    ),
    "spending_cap": Line(
        "The assistant has reached its limit for today. The rest of the shop works as usual.",
        "Помощник исчерпал лимит на сегодня. Сам магазин работает как обычно.",
    ),
    "conversation_cap": Line(
        "This conversation has reached its limit. Please start a new one.",
        "Этот разговор достиг лимита. Начните, пожалуйста, новый.",
    ),
    "busy": Line(
        "Too many messages are waiting in this conversation. Send this one again once they are answered.",
        "В этом разговоре ждёт слишком много сообщений. Отправьте это снова, когда придут ответы.",
    ),
    "not_found": Line("There is no such conversation.", "Такого разговора нет."),
    "switched_off": Line("The assistant is switched off for now.", "Помощник временно отключён."),
    "unknown_shop": Line("There is no such shop.", "Такого магазина нет."),
    "internal": Line(
        "Something went wrong on our side. Please try again.", "У нас произошёл сбой. Попробуйте ещё раз."
    ),
}


class Stopped(Exception):
    """The turn ends here, for a reason in `FAILURES` or because it was `cancelled`."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code
