"""Travel on the demo driver. Without dates it assumes some, and says which."""

import re
from datetime import date, timedelta

from shophand.clock import now
from shophand_evals.standin.demo.rule import Interruption, Rule, Turn
from shophand_evals.standin.demo.wording import COUNT, count, places, stems
from shophand_evals.standin.rejection import Json
from shophand_packs.demo_help import CHANGE_PRICE, introduction, price_rule, staged

_STAY = r"hotel|stay|room|отел|гостиниц|жиль"
_FLIGHT = r"flight|\bfly\b|рейс|перелет"
_RUSSIAN = {"лондон": "London", "лиссабон": "Lisbon", "порту": "Porto"}
_NOT_A_CITY = r"(?!(?:a|the|my|book|stay|go|fly|see|find|visit|plan)\b)"


def _city(turn: Turn, lead: str, default: str) -> str:
    found = re.search(rf"\b(?:{lead}) {_NOT_A_CITY}([^\W\d]+)", turn.parts[0])
    if not found:
        return default
    return next((name for stem, name in _RUSSIAN.items() if found[1].startswith(stem)), found[1].title())


def _number(turn: Turn, pattern: str, default: int) -> int:
    found = re.search(pattern, turn.parts[0])
    return int(count(found[1])) if found else default


def _dates(turn: Turn, ahead: int, length: int) -> tuple[str, str]:
    """Dates as they were typed, so that the tool is the one to refuse a bad one."""
    typed: list[str] = re.findall(r"\d{4}-\d\d-\d\d", turn.parts[0])
    nights = timedelta(min(abs(_number(turn, rf"\b({COUNT}) (?:night|day|ноч|дн)", length)), 999))
    first = now().date() + timedelta(
        1 if turn.has("tomorrow|завтра") else 7 if turn.has("next week") else ahead
    )
    try:
        first = date.fromisoformat(typed[0]) if typed else first
        return str(first), typed[1] if len(typed) > 1 else str(first + nights)
    except (ValueError, OverflowError):
        return typed[0], typed[-1]


def _travellers(turn: Turn) -> int:
    return _number(turn, rf"\b(?:for|для) ({COUNT})(?!-| (?:night|day))", 1)


def _stays(turn: Turn, city: str) -> list[Json]:
    first, last = _dates(turn, 14, 3)
    found = turn.fetch(
        "search_stays", city=city, check_in=first, check_out=last, travellers=_travellers(turn)
    )
    return list(found["trips"])


def _flights(turn: Turn, origin: str, destination: str, day: str) -> list[Json]:
    route = {"origin": origin, "destination": destination}
    return list(turn.fetch("search_flights", **route, day=day, travellers=_travellers(turn))["trips"])


def _show(turn: Turn, trips: list[Json], words: str, tool: str = "present_trips") -> str:
    if not trips:
        return turn.say("I found none.", "Ничего не нашлось.")
    return turn.show(tool, words, trips=[{"ref": trip["ref"]} for trip in trips[:6]])


def _search(turn: Turn) -> str:
    city, (first, last) = _city(turn, "in|to|в", "Lisbon"), _dates(turn, 14, 3)
    origin = _city(turn, "from|из", "Lisbon" if city == "London" else "London")
    if turn.has(r"\btrip\b|itinerary|\bplan\b|поездк|маршрут"):
        trips = [*_flights(turn, origin, city, first)[:1], *_stays(turn, city)[:1]]
        trips += _flights(turn, city, origin, last)[-1:]
        words = turn.say(
            "Here is a plan. Try “quote the first hotel”.", "Вот план. Скажите «рассчитай первый отель»."
        )
        return _show(turn, trips, words, "present_itinerary")
    if turn.has(_FLIGHT):
        return _show(
            turn, _flights(turn, origin, city, first), turn.say(f"Flights on {first}.", f"Рейсы на {first}.")
        )
    return _show(
        turn, _stays(turn, city), turn.say(f"Stays from {first} to {last}.", f"Жильё с {first} по {last}.")
    )


def _meant(turn: Turn) -> list[Json]:
    shown: list[Json] = next((it.data["on_card"] for it in turn.earlier if "on_card" in it.data), [])
    kind = "flight" if turn.has(_FLIGHT) else "hotel" if turn.has(_STAY) else "position"
    fitting, said = [it for it in shown if kind in it], stems(turn.parts[0])
    for index in places(turn.parts[0])[:1]:
        if picked := fitting[index:][:1]:
            return picked
    named = [it for it in fitting if said & (stems(it["title"]) - stems("hotel tern air"))]
    if named or (
        fitting and not places(turn.parts[0]) and (len(fitting) == 1 or turn.has(r"\ball\b|\bвсе\b"))
    ):
        return named or fitting
    raise Interruption(
        turn.say("Which one? Search, then say “the first hotel”.", "Что именно? Например: «первый отель».")
    )


def _quote(turn: Turn) -> str:
    trips = _meant(turn)
    if any(it["status"] != "quoted" for it in trips) or not turn.has(r"\bbook|бронир"):
        trips = turn.fetch("get_quote", trips=[it["ref"] for it in trips])["on_card"]
    if turn.has(r"\bbook|бронир"):
        return staged(turn, "book_trip", quotes=[it["ref"] for it in trips])
    return turn.say(
        "The card says how long this quote lasts.", "На карточке указано, сколько действует цена."
    )


def _bookings(turn: Turn) -> str:
    trips = turn.fetch("find_bookings")["trips"]
    live = [it for it in trips if it["status"] == "booked"]
    if turn.has(r"\bcancel\b|отмени") and len(live) == 1:
        return staged(turn, "cancel_booking", booking=live[0]["ref"])
    return _show(turn, trips, turn.say("These are your bookings.", "Вот ваши брони."))


def _occupancy(turn: Turn) -> str:
    first, last = _dates(turn, 1, 6)
    said = stems(turn.parts[0]) - stems("hotel")
    rows = turn.fetch("get_occupancy", first=first, last=last)["rows"]
    named = [row["ref"] for row in rows if said & stems(f"{row['name']} {row['city']}")]
    if not turn.has(CHANGE_PRICE):
        one = {"hotel": named[0]} if len(named) == 1 else {}
        return turn.show(
            "present_occupancy", turn.say("Here it is.", "Вот загрузка."), first=first, last=last, **one
        )
    if not named:
        return turn.say("Name a hotel or a city too.", "Назовите отель или город.")
    return staged(turn, "stage_rate_change", hotels=named, first=first, last=last, **price_rule(turn))


BOOKINGS = Rule(_bookings, 96, r"bookings|\bcancel\b|мои брони|отмени", ("find_bookings",))
QUOTE = Rule(_quote, 95, r"quote|\bbook (?!a\b)|terms|рассчитай|забронируй|услови", ("get_quote",))
SEARCH = Rule(_search, 94, rf"{_STAY}|{_FLIGHT}|\btrip\b|itinerary|поездк|маршрут", ("search_stays",))
OCCUPANCY = Rule(_occupancy, 99, r"occupancy|\bfull\b|\brates?\b|загрузк|тариф", ("get_occupancy",))
HELLO, OTHERWISE = introduction(
    "search_stays",
    ("Plan a trip to Lisbon for two", "Спланируй поездку в Лиссабон"),
    ("Hotels in Porto for 2 nights", "Отели в Порту на 2 ночи"),
    ("Flights from London to Porto tomorrow", "Рейсы из Лондона в Порту завтра"),
    ("Show my bookings", "Мои брони"),
)
HELLO_STAFF, OTHERWISE_STAFF = introduction(
    "get_occupancy",
    ("Occupancy next week", "Покажи загрузку"),
    ("Raise Tejo rates by 10% next week", "Подними тариф Tejo на 10%"),
)
