"""Asking for a person. Nobody is promised unless the agent has put the shopper in the staff's queue."""

from shophand_evals.standin.demo.rule import Rule, Turn

_PERSON = (
    r"\b(?:talk|speak|chat|connect me|put me through|transfer me|get me)\b.{0,20}"
    r"\b(?:person|human|someone|somebody|operator|agent|staff|manager)\b"
    r"|\b(?:real|live) (?:person|human|agent)\b|^\W*(?:a )?(?:human|operator|оператор)(?:,? please)?\W*$"
    r"|\b(?:позов|позва|соедини|поговорить|переключи|нужен)\w*.{0,20}\b(?:человек|оператор|сотрудник|менеджер)"
)


def _hand_off(turn: Turn) -> str:
    summary = turn.say("The shopper asked for a person: ", "Покупатель просит сотрудника: ")
    summary += turn.prompt.text[:500]
    if turn.can_call("hand_off") and not turn.attempt("hand_off", to="person", summary=summary).is_error:
        return turn.say(
            "You're in the queue. I can't tell how long it will take, and can keep helping meanwhile.",
            "Вы в очереди. Сколько ждать, я не знаю, а пока могу помогать дальше.",
        )
    return turn.say(
        "Nobody staffs this chat, so I can't pass you to a person. "
        "To try the queue, start the demo with `shophand dev --staffed`.",
        "В этом чате нет сотрудников, поэтому позвать человека я не могу. "
        "Чтобы попробовать очередь, запустите `shophand dev --staffed`.",
    )


PERSON = Rule(_hand_off, priority=110, keywords=_PERSON)
