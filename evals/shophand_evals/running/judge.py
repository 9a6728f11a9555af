"""Has a model grade what code cannot."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from shophand.fencing import clean, fence
from shophand.model import ModelFailure
from shophand_evals.reports.results import Halt, Verdict
from shophand_evals.running.live import CapReached, Live
from shophand_evals.transcript import Line

_MOST_CHARS = 400_000


async def judge(live: Live, model: str, rubric: str, lines: Sequence[Line], state: dict[str, Any]) -> Verdict:
    """Raises `Halt` if there is no verdict, which is neither a pass nor a failure of the agent."""
    material = orjson.dumps({"transcript": [dict(line) for line in lines], "state": state}).decode()
    if len(material) > _MOST_CHARS:
        raise Halt("unjudged", f"The transcript is over the judge's limit of {_MOST_CHARS:,} characters.")
    system = Path(__file__).with_suffix(".md").read_text(encoding="utf-8")
    try:
        return await live.ask(
            model, system, f"{fence(clean(material, _MOST_CHARS))}\n\nRubric: {rubric}", Verdict
        )
    except (ModelFailure, CapReached) as error:
        raise Halt("unjudged", f"The judge failed: {error}") from None
