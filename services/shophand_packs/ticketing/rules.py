"""What the demo driver does at a box office."""

import re

from shophand_evals.standin.demo.rule import Interruption, Rule, Turn
from shophand_evals.standin.demo.wording import COUNT, PLACE, content_words, count, places, stems, without
from shophand_evals.standin.rejection import Json

_SEAT = r"\b[a-z]\d{1,3}\b"
_DAY = r"\d{4}-\d\d-\d\d"
_HOLD = r"\b(?:hold|book|reserve|забронир\w+)\b"
_BUY = r"\b(?:buy|purchase|pay|check ?out|купи\w*|оплат\w+)\b"
_RELEASE = r"\b(?:release|cancel|give up|отмени\w*|сними\w*|выпусти\w*|открой\w*)\b"
_SEATS = r"\b(?:seats?|seating|map|together|мест[ао]?|схем\w+|рядом)\b"
_NOT_A_NAME = (
    rf"{_DAY}|{_SEAT}|{_HOLD}|{_BUY}|{_RELEASE}|{_SEATS}|{PLACE}|\b{COUNT}|\b(?:tickets?|events?|shows|coming|up|at"
    r"|us|best|more|how|sales|selling|pacing|pace|withheld|stalls|balcony|билет\w*|мероприяти\w+|афиш\w+|идет"
    r"|темп|продаж\w*|продают\w+)\b"
)


def _name(turn: Turn) -> str:
    return " ".join(content_words(without(_NOT_A_NAME, turn.parts[0])))[:200]


def _quantity(turn: Turn) -> float | None:
    said = re.search(rf"\b{COUNT}", without(rf"{_DAY}|{_SEAT}|(?:{PLACE}|this|that) one", turn.parts[0]))
    return count(said[0]) if said else None


def _event(turn: Turn) -> Json:
    """The one that is named, pointed at in the last list, or was last looked at."""
    if name := _name(turn):
        found = turn.fetch("find_events", query=name)
        for event in (*found["events"], *found.get("past", ())):
            return dict(event)
        raise Interruption(turn.say(f"I found no event called “{name}”.", f"Не нашёл «{name}»."))
    pointed = places(turn.parts[0])
    for result in turn.earlier:
        listed = result.data.get("events", ())
        if pointed and listed and pointed[0] < len(listed):
            return dict(listed[pointed[0]])
        if not pointed and ("sections" in result.data or len(listed) == 1):
            return dict(listed[0] if listed else result.data)
    raise Interruption(turn.say("Name the event too, please.", "Укажите, пожалуйста, и мероприятие."))


def _section(turn: Turn, sections: list[Json]) -> Json | None:
    said = stems(turn.parts[0])
    return next((it for it in sections if stems(it["name"].rpartition(",")[2]) <= said), None)


def _list(turn: Turn) -> str:
    days = re.findall(_DAY, turn.parts[0])
    query = {"query": _name(turn)} | ({"first": days[0], "last": days[-1]} if days else {})
    found = turn.fetch("find_events", **query)
    if found["events"]:
        words = turn.say("Prices include all fees.", "Цены указаны со всеми сборами.")
        turn.fetch("present_events", **query, message=words, final=True)
        return words
    past = [f"{it['title']}: {it['starts']}" for it in found.get("past", ())]
    over = turn.say(f"That has taken place ({', '.join(past)}).", f"Это уже прошло ({', '.join(past)}).")
    return _suggest(turn, over if past else turn.say("I found no such event.", "Ничего не нашёл."))


def _map(turn: Turn) -> str:
    words = turn.say(
        "Pick seats, or say “hold 2 in the stalls”.", "Выберите места или скажите «забронируй 2»."
    )
    seats = {"event": _event(turn)["ref"], "quantity": _quantity(turn) or 2}
    shown = turn.fetch("present_seat_map", **seats, message=words, final=True)
    most, left = max(it["most_together"] for it in shown["sections"]), shown["allowance"]
    return turn.say(
        f"At most {most} seats are together, and you may hold {left} more.",
        f"Рядом свободно не больше {most} мест, а вам доступно ещё {left}.",
    )


def _hold(turn: Turn) -> str:
    seats, quantity = [it.upper() for it in re.findall(_SEAT, turn.parts[0])], _quantity(turn)
    wish = {"seats": seats} if seats else {"quantity": 2 if quantity is None else quantity}
    sections = turn.fetch("get_seats", event=_event(turn)["ref"], quantity=wish.get("quantity", 1))[
        "sections"
    ]
    section = _section(turn, sections) or next((it for it in sections if "best" in it), sections[0])
    (hold,) = turn.fetch("hold_seats", section=section["ref"], **wish)["holds"]
    return turn.say(
        f"They are held for {hold['minutes_left']} minutes. Say “buy them” to go on.",
        f"Места забронированы на {hold['minutes_left']} мин. Скажите «купить», чтобы продолжить.",
    )


def _last_hold(turn: Turn) -> str | None:
    return next((it.data["holds"][0]["ref"] for it in turn.earlier if it.data.get("holds")), None)


def _buy(turn: Turn) -> str:
    if _name(turn) or _quantity(turn) or not (hold := _last_hold(turn)):
        return _hold(turn)
    turn.fetch("stage_ticket_purchase", hold=hold)
    return turn.say("Confirm on the card to buy them.", "Подтвердите покупку на карточке.")


def _give_up(turn: Turn) -> str:
    if not (hold := _last_hold(turn)):
        return _tickets(turn)
    turn.fetch("release_hold", hold=hold)
    return turn.say("The seats are released.", "Бронь снята.")


def _tickets(turn: Turn) -> str:
    turn.fetch("present_tickets", final=True)
    return turn.say("You have no holds or tickets.", "У вас нет ни брони, ни билетов.")


def _suggest(turn: Turn, words: str) -> str:
    return turn.suggest(words, [turn.say("What's on?", "Афиша"), turn.say("My tickets", "Мои билеты")])


def _greet(turn: Turn) -> str:
    words = turn.say(
        "Hello! I'm a stand-in for the model, so I only follow keywords. Try “what's on?”, "
        "“seats for the first one”, “hold 2 in the stalls” and “buy them”.",
        "Здравствуйте! Я заменяю модель и понимаю только ключевые слова. Попробуйте «афиша», "
        "«места на первый», «забронируй 2» и «купить».",
    )
    return _suggest(turn, words)


def _pacing(turn: Turn) -> str:
    which = {"event": _event(turn)["ref"]} if _name(turn) else {}
    return turn.show("present_pacing", turn.say("Here is the pacing.", "Вот темп продаж."), **which)


def _release_seats(turn: Turn) -> str:
    section = _section(turn, turn.fetch("get_pacing", event=_event(turn)["ref"])["rows"])
    if section is None or (quantity := _quantity(turn)) is None:
        return _help_staff(turn)
    turn.fetch("stage_seat_release", section=section["ref"], count=quantity)
    return turn.say("It is staged, and waits for approval.", "Изменение подготовлено и ждёт одобрения.")


def _help_staff(turn: Turn) -> str:
    return turn.suggest(
        turn.say("I'm a stand-in that follows keywords, such as these.", "Я понимаю такие запросы."),
        [
            turn.say("How are events selling?", "Темп продаж"),
            turn.say("Release 14 balcony seats for Nell Okafor", "Выпусти 14 мест balcony на Nell Okafor"),
        ],
    )


_HELLO = r"^\W*(?:hi|hello|hey|help|what can you do|привет|здравствуйте|помощь)\W*$"
_MINE = r"\b(?:my (?:tickets|holds?|seats)|мои (?:билеты|места)|моя бронь)\b"
_PACE = r"\b(?:pac(?:e|ing)|selling|sales|sold|темп|продаж\w*|продают\w+)\b"

GREET = Rule(_greet, 101, _HELLO, ("present_events",))
GIVE_UP = Rule(_give_up, 87, _RELEASE, ("release_hold",))
BUY = Rule(_buy, 86, _BUY, ("stage_ticket_purchase",))
TICKETS = Rule(_tickets, 85, _MINE, ("present_tickets",))
HOLD = Rule(_hold, 84, _HOLD, ("hold_seats",))
MAP = Rule(_map, 83, rf"{_SEATS}|{PLACE}", ("present_seat_map",))
LIST = Rule(_list, 9, tools=("present_events",))
RELEASE_SEATS = Rule(_release_seats, 87, _RELEASE, ("stage_seat_release",))
PACING = Rule(_pacing, 86, _PACE, ("present_pacing",))
GREET_STAFF = Rule(_help_staff, 101, _HELLO, ("present_pacing",))
HELP_STAFF = Rule(_help_staff, 1, tools=("present_pacing",))
