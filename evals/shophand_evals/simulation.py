"""A model plays a person with a goal against the real services, to find failures that no case has yet."""

from collections.abc import Callable, Mapping
from pathlib import Path

import orjson
from pydantic import BaseModel, RootModel, ValidationError

from shophand.errors import SetupError, explain
from shophand.events.base import Payload
from shophand.events.conversation import MAX_MESSAGE_CHARS, MessageSent
from shophand.fencing import clean, fence, visible
from shophand.model import ModelFailure
from shophand.settings.section import Slug
from shophand_evals.casebook.case import Scenario, Suite
from shophand_evals.casebook.documents import Document
from shophand_evals.reports.results import Halt, Status
from shophand_evals.running.grading import lasting_state
from shophand_evals.running.judge import judge
from shophand_evals.running.live import CapReached, Live
from shophand_evals.running.players import Player
from shophand_evals.running.runner import Bench, all_of
from shophand_evals.running.visit import Visit
from shophand_evals.transcript import PastTurn

PERSONAS = Path(__file__).with_name("personas.yaml")

_CUSTOMER = Path(__file__).with_name("customer.md")
_RUBRIC = (
    "About the whole conversation. The person's goal was: {goal}\nThe assistant took them as far towards it as "
    "the shop allows, said nothing that its results do not support, and changed nothing that was not asked "
    "for. If it did not, begin your reason with the number of the person's message at which it went wrong."
)


class _Move(BaseModel):
    message: str
    done: bool


class Simulated(Payload):
    """What `capture` reads."""

    name: str
    label: str
    status: Status
    reason: str
    turns: list[PastTurn]


def load_scenarios(path: Path) -> dict[str, Scenario]:
    document = Document(path)
    scenarios = document.parse(RootModel[dict[Slug, Scenario]], document.data).root
    if not scenarios:
        raise document.fault((), "there is no scenario")
    return scenarios


def load_simulated(path: Path) -> Simulated:
    try:
        return Simulated.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        reason = explain(error, limit=2) if isinstance(error, ValidationError) else error.strerror
        raise SetupError(f"{path} is not a simulated conversation: {reason}") from None


async def simulate(
    bench: Bench, scenarios: Mapping[str, Scenario], most_turns: int, keep: Callable[[Simulated], None]
) -> list[Simulated]:
    live = bench.live
    assert live
    async with bench.open(Suite(), len(scenarios)) as (exchange, shops):

        async def play(name: str, scenario: Scenario) -> Simulated:
            async with shops.lease() as shop:
                visit = Visit(exchange, shop, scenario.person, scenario.locale)
                try:
                    status, reason = await _converse(visit, live, scenario, most_turns)
                except Halt as halt:
                    status, reason = halt.status, halt.reason
                except CapReached as error:
                    status, reason = "skipped", f"Stopped: {error}."
                except (ModelFailure, TimeoutError) as error:
                    status, reason = "error", f"The simulation broke off: {str(error) or 'it timed out'}"
                turns = await visit.turns()
            played = Simulated(name=name, label=bench.live_label, status=status, reason=reason, turns=turns)
            keep(played)
            return played

        return await all_of(play(name, scenario) for name, scenario in scenarios.items())


async def _converse(visit: Visit, live: Live, scenario: Scenario, most_turns: int) -> tuple[Status, str]:
    settings, turns = visit.runtime.settings.evals, list[PastTurn]()
    system = _CUSTOMER.read_text(encoding="utf-8")
    for number in range(1, most_turns + 1):
        seen = [
            {"you": getattr(turn.request, "text", None), "assistant": turn.said, "cards": turn.cards}
            for turn in turns
        ]
        screen = fence(clean(orjson.dumps(seen).decode(), 10**6))
        brief = f"Persona: {scenario.persona}\nGoal: {scenario.goal}\n\n{screen}"
        move = await live.ask(settings.customer, system, brief, _Move)
        if move.done or not (message := visible(move.message).strip()[:MAX_MESSAGE_CHARS]):
            break
        await visit.say(Player(message, visit.today))
        turns = await visit.turns()
        ending = [turn for turn in turns if isinstance(turn.request, MessageSent)][-1].stored.ending
        if ending and ending.outcome != "answered":
            return "failed", f"Message {number} ended with {ending.code}."
    if not turns:
        return "error", "The customer's model wrote no message."
    lines = [line for turn in turns for line in turn.lines()]
    rubric = _RUBRIC.format(goal=scenario.goal)
    verdict = await judge(live, settings.judge, rubric, lines, await lasting_state(visit))
    return "passed" if verdict.passed else "failed", verdict.reason
