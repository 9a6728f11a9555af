"""What a live model said in each trial, kept so that a run can be repeated without a key."""

from pathlib import Path

from pydantic import ValidationError

from shophand.errors import SetupError, explain
from shophand.events.base import Payload
from shophand_evals.casebook.case import Script
from shophand_evals.reports.results import Figures, Verdict
from shophand_evals.running.players import Prints


class Take(Payload):
    script: Script
    prints: list[Prints]
    figures: Figures
    verdict: Verdict | None = None


class Recording(Payload):
    """One case's takes."""

    digest: str
    """Of the case."""
    source: str
    """The driver that was recorded, in words."""
    takes: list[Take]


def load_recording(folder: Path, case: str) -> Recording | None:
    path = folder / f"{case}.json"
    try:
        return Recording.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError) as error:
        reason = explain(error) if isinstance(error, ValidationError) else error
        raise SetupError(f"{path} is not a recording: {reason}") from None


def save_recording(folder: Path, case: str, recording: Recording) -> None:
    text = recording.model_dump_json(indent=1, exclude_defaults=True)
    (folder / f"{case}.json").write_text(f"{text}\n", encoding="utf-8")
