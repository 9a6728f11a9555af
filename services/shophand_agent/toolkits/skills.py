"""Loading a skill into the conversation: when the model asks, when hints predict it, and after compaction."""

from pydantic import Field

from shophand.clock import derived_id
from shophand.errors import Refusal
from shophand_agent.context import ToolContext, sent_note
from shophand_agent.results import Result
from shophand_agent.skills import Skill
from shophand_agent.tools import EVERYONE, Args, Loaded, Preload, Toolkit, Withdrawn, tool

_MOST_PREDICTED = 2


class Named(Args):
    name: str = Field(max_length=64)


def _sent(name: str) -> str:
    return sent_note("load_skill", name)


@tool(roles=EVERYONE)
async def load_skill(turn: ToolContext, args: Named) -> Result:
    """Load the instructions of a skill from the list in your system prompt."""
    skill = turn.skills.get(args.name)
    if skill is None:
        raise Refusal("unknown_skill", f"There is no such skill. These exist: {', '.join(turn.skills)}.")
    if _sent(skill.name) in turn.notes:
        return Result(note="That skill is already loaded above.")
    return _loaded(skill)


def _loaded(skill: Skill) -> Result:
    notes = {_sent(skill.name): derived_id(skill.body)[:8], f"skill:{skill.name}": True}
    return Result(note=skill.body, notes=notes, audit={"skill": skill.name})


async def _needed_skills(turn: ToolContext) -> list[Loaded | Withdrawn]:
    """A skill that was switched off or has changed leaves the history, and the others are loaded afresh."""
    sent = {
        key.removeprefix(_sent("")): mark for key, mark in turn.notes.items() if key.startswith(_sent(""))
    }
    stale = any(
        n not in turn.skills or derived_id(turn.skills[n].body)[:8] != mark for n, mark in sent.items()
    )
    unsent = [skill for name, skill in turn.skills.items() if stale or name not in sent]
    carried = [skill.name for skill in unsent if f"skill:{skill.name}" in turn.notes]
    predicted = [skill.name for skill in unsent if skill.predicted_by(turn.text, turn.page.kind)]
    names = dict.fromkeys(carried + predicted[:_MOST_PREDICTED])
    loads = [Loaded(load_skill.name, {"name": name}, _loaded(turn.skills[name])) for name in names]
    return [Withdrawn(frozenset({load_skill.name})), *loads] if stale else [*loads]


SKILLS = Toolkit([load_skill], [Preload(_needed_skills, required=True)])
