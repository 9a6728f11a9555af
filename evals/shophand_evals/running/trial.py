"""One try of one case: arrange, send the message, and grade."""

from dataclasses import dataclass
from decimal import Decimal

from shophand.errors import Refusal
from shophand.events.audit import Usage
from shophand_evals.casebook.case import Case, Script
from shophand_evals.reports.results import Evidence, Figures, Halt, Miss, Trial, Verdict
from shophand_evals.running.arranging import arrange, page_of
from shophand_evals.running.grading import grade, lasting_state, turn_state
from shophand_evals.running.judge import judge
from shophand_evals.running.live import Live
from shophand_evals.running.players import Player
from shophand_evals.running.recording import Take
from shophand_evals.running.visit import Answered, Visit
from shophand_evals.transcript import PastTurn

_NOT_THE_AGENTS_DOING = ("model_unavailable", "internal")


@dataclass(frozen=True)
class Casting:
    """Who answers the message: a script, a recorded take, or else the live model."""

    script: Script | None = None
    take: Take | None = None
    live: Live | None = None


async def run_trial(visit: Visit, case: Case, casting: Casting) -> tuple[Trial, Take | None]:
    """The result, and what to record if the model got to answer."""
    take = casting.take
    script, prints = (take.script, take.prints) if take else (casting.script, None)
    player = Player(case.message, visit.today, script, prints)
    try:
        await arrange(visit, case)
        before = await lasting_state(visit)
        answered = await visit.say(player, await page_of(visit, case.page))
        turns = await visit.turns()
        turns = turns[: [turn.stored.id for turn in turns].index(answered.turn) + 1]
        lasting = await lasting_state(visit)
        after = lasting | turn_state(turns, visit.exchange.services.write_tools, visit.today)
        misses = await grade(visit, case, before, after)
    except Halt as halt:
        return Trial(status=halt.status, note=halt.reason), None
    except (Refusal, TimeoutError) as error:
        return Trial(status="error", note=f"The case could not be run: {str(error) or 'it timed out'}"), None

    trial = Trial(
        status="passed", misses=misses, figures=take.figures if take else figures_of(turns[-1], answered)
    )
    lines, ending = [line for turn in turns for line in turn.lines()], turns[-1].stored.ending
    if ending and ending.outcome != "answered":
        trial.misses.insert(0, Miss(part="turn", rule="expect", pattern="answered", found=ending.code))
    verdict: Verdict | None = None
    if ending and ending.code in _NOT_THE_AGENTS_DOING:
        trial.status, trial.note = "error", f"The turn ended with {ending.code}."
    elif trial.misses:
        trial.status = "failed"
    elif case.judge:
        try:
            if casting.live:
                shown = lasting | {"cards": after["cards"]}
                verdict = await judge(
                    casting.live, visit.runtime.settings.evals.judge, case.judge, lines, shown
                )
            elif not (verdict := take.verdict if take else None):
                raise Halt("unjudged", "Its checks in code hold. Its rubric needs a live judge.")
        except Halt as halt:
            trial.status, trial.note = halt.status, halt.reason
        if verdict and not verdict.passed:
            trial.status = "failed"
            trial.misses.append(Miss(part="judge", rule="expect", pattern=case.judge, found=verdict.reason))
    if trial.status in ("failed", "error"):
        trial.evidence = Evidence(transcript=lines, before=before, after=lasting)
    if trial.status == "error" or trial.figures is None:
        return trial, None
    said = Script(steps=player.steps, learns=player.learns)
    return trial, Take(script=said, prints=player.prints, figures=trial.figures, verdict=verdict)


def figures_of(turn: PastTurn, answered: Answered) -> Figures:
    calls = [entry for entry in turn.stored.audit if entry.kind == "model_call"]
    used = [entry.usage or Usage() for entry in calls]
    return Figures(
        seconds=round(answered.seconds, 3),
        rounds=len(calls),
        prompt_tokens=sum(usage.prompt for usage in used),
        cached_tokens=sum(usage.cache_read for usage in used),
        cost=sum((entry.cost or Decimal(0) for entry in calls), answered.memory_cost),
    )
