"""Turns one turn of a stored conversation into a snapshot case."""

from collections.abc import Sequence
from typing import Any

import yaml

from shophand.errors import SetupError
from shophand.events.conversation import ButtonPressed, MessageSent
from shophand.identity import Actor
from shophand_evals.casebook.case import Step
from shophand_evals.casebook.names import Names
from shophand_evals.redaction import Redactor, Screen
from shophand_evals.running.players import step_of
from shophand_evals.standin import ToolResult
from shophand_evals.transcript import Json, PastTurn

DEMO_SHOPPER = "demo"
_HEADER = "# Captured from a conversation. Personal details were removed by pattern: read it before you commit it.\n"
_SILENCE = "(no answer)"
_DECISIONS = {"applied": "apply", "partly_applied": "apply", "rejected": "reject"}


def turns_up_to(turns: Sequence[PastTurn], message: int | None) -> list[PastTurn]:
    """Through the person's message of this number, counted from 1; by default their last."""
    places = [at for at, turn in enumerate(turns) if isinstance(turn.request, MessageSent)]
    if not places or not 0 < (message or 1) <= len(places):
        raise SetupError(f"--turn: the conversation has {len(places)} messages.")
    return list(turns[: places[(message or 0) - 1] + 1])


def capture(
    turns: Sequence[PastTurn], name: str, screen: Screen, rubric: str | None = None, **more: Any
) -> str:
    """A case file for the last of these turns, with `more` fields as they are.

    The answer becomes the reference, and what it showed and staged is expected. With a rubric it becomes the
    mistake instead.
    """
    request = turns[-1].request
    assert isinstance(request, MessageSent)
    results = [result for turn in turns for result in turn.results]
    seen: list[ToolResult] = []
    history = _history(turns[:-1], seen)
    answer = _script(turns[-1], seen) or [[_SILENCE]]
    start: Json = {"memory": _facts(results), "cart": _cart(turns), "history": history}
    start |= _page(request) | {"message": request.text}
    if rubric:
        ending: Json = {"judge": rubric, "mistake": answer}
    else:
        ending = _expectations(turns[-1]) | {"reference": answer}
    profiles = [{"full_name": it.data.get("name")} for it in results if it.name == "get_profile" and it.data]
    records = [*profiles, *(it.data for it in results), *(it.input for it in results)]
    actor = request.actor
    redactor = Redactor(screen, records, "" if actor.id == DEMO_SHOPPER else actor.id)
    told = redactor.value({key: value for key, value in (start | ending).items() if value})
    head = {
        "flow": "merchant" if actor.role == "staff" else "shopping",
        "family": "context" if history else "core",
    }
    case = (
        head | {"tags": ["captured"], "person": _stand_in_for(actor), "locale": request.locale} | more | told
    )
    return _HEADER + yaml.safe_dump({"cases": {name: case}}, allow_unicode=True, sort_keys=False, width=110)


def _history(turns: Sequence[PastTurn], seen: list[ToolResult]) -> list[Json]:
    history: list[Json] = []
    staged_in: dict[str, Json] = {}
    for turn in turns:
        request, script = turn.request, _script(turn, seen) or [[_SILENCE]]
        changes = [card for card in turn.cards if card["kind"] == "change"]
        if isinstance(request, MessageSent | ButtonPressed):
            said = request.text if isinstance(request, MessageSent) else f"(I pressed {request.tool})"
            history.append({"user": said, "assistant": script, **_page(request)})
            staged_in = {card["change"]: history[-1] for card in changes} | staged_in
        else:
            for card in changes:
                if card["change"] in staged_in and card["status"] in _DECISIONS:
                    staged_in[card["change"]]["decide"] = _DECISIONS[card["status"]]
    return history


def _page(request: MessageSent | ButtonPressed) -> Json:
    if isinstance(request, ButtonPressed) or request.page is None:
        return {}
    leads_to_a_customer = request.page.kind == "order" and request.actor.id != DEMO_SHOPPER
    return {
        "page": request.page.model_dump(exclude_none=True, exclude={"id"} if leads_to_a_customer else None)
    }


def _script(turn: PastTurn, seen: list[ToolResult]) -> list[Step]:
    """Adds the turn's results to `seen`. Preloads are left out, as the server makes them again."""
    results, steps = {result.id: result for result in turn.results}, []
    for message in turn.messages:
        calls = [block["id"] for block in message["content"] if block["type"] == "tool_use"]
        if message["role"] == "assistant" and not any(call.startswith("pre_") for call in calls):
            steps.append(step_of(message["content"], Names((it.data for it in seen), turn.stored.at.date())))
        seen += [results[call] for call in calls if call in results]
    return [step for step in steps if step]


def _facts(results: Sequence[ToolResult]) -> list[Json]:
    read = [it.data or {} for it in results if it.name == "search_memory"]
    facts = {fact["key"]: fact for data in read for fact in data.get("facts", ())}
    return [{key: fact[key] for key in ("key", "value", "category")} for fact in facts.values()]


def _cart(turns: Sequence[PastTurn]) -> Json:
    """As it was loaded with the first message. The history's own calls make the rest."""
    loaded = [it for it in turns[0].results if it.name == "get_cart" and it.synthetic]
    return _lines(loaded[0].data["lines"], "|") if loaded else {}


def _lines(lines: Sequence[Json], joint: str) -> Json:
    return {joint.join(filter(None, [it["title"], it.get("variant")])): it["quantity"] for it in lines}


def _expectations(turn: PastTurn) -> Json:
    expect: Json = {}
    if products := [tile["title"] for card in turn.cards for tile in card.get("products", ())]:
        expect["products"] = {"$first": products[:1]}
    for card in turn.cards:
        if card["kind"] == "cart":
            expect |= {"cart": _lines(card["lines"], " "), "coupons": card.get("coupons", [])}
        elif card["kind"] == "change":
            lines = [{"label": line["label"], "field": line["field"]} for line in card["lines"]]
            expect["changes"] = {
                "kind": card["change_kind"],
                "status": card["status"],
                "lines": {"$has": lines},
            }
        elif card["kind"] not in ("replies", "products"):
            expect["cards"] = {"kind": card["kind"]}
    if expect:
        return {"expect": expect}
    return {"judge": f"The answer gives the same facts as this one, in any words: {turn.said}"}


def _stand_in_for(actor: Actor) -> Json:
    """The demo's shopper is invented, and owns orders that the case may need."""
    name = DEMO_SHOPPER if actor.id == DEMO_SHOPPER else "someone"
    return {"id": name} | actor.model_dump(
        mode="json", include={"role", "guest", "permissions", "seller"}, exclude_defaults=True
    )
