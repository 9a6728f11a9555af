"""Skills: instructions for rarer flows, in the Agent Skills format, loaded into a conversation on demand."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from shophand.errors import SetupError, explain
from shophand.identity import Role

MAX_SKILL_CHARS = 40_000
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)


def _split(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


Commas = BeforeValidator(_split)


class Metadata(BaseModel):
    """Our keys under `metadata`. The format allows only strings there, so lists are written with commas."""

    roles: Annotated[tuple[Role, ...], Commas] = ("shopper",)
    tools: Annotated[tuple[str, ...], Commas] = ()
    """The skill is offered only where all of these tools are."""
    hints: Annotated[tuple[str, ...], Commas] = ()
    """It is loaded before the model is called when a word or phrase of the message starts with one."""
    pages: Annotated[tuple[str, ...], Commas] = ()
    """Or when the message comes from one of these kinds of page."""


class Skill(BaseModel):
    name: str = Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=64)
    description: str = Field(min_length=1, max_length=1024)
    metadata: Metadata = Metadata()
    body: str = Field(min_length=1, max_length=MAX_SKILL_CHARS)

    def predicted_by(self, text: str, page: str) -> bool:
        words = " " + " ".join(re.findall(r"\w+", text.casefold()))
        return page in self.metadata.pages or any(
            f" {hint.casefold()}" in words for hint in self.metadata.hints
        )


def read_skills(folders: Iterable[Path]) -> dict[str, Skill]:
    """A later folder's skill replaces an earlier one of the same name. Raises `SetupError`."""
    skills = [read_skill(path) for folder in folders for path in sorted(folder.glob("*/SKILL.md"))]
    return {skill.name: skill for skill in skills}


def read_skill(path: Path) -> Skill:
    match = _FRONT_MATTER.match(read_markdown(path))
    if match is None:
        raise SetupError(f"{path} must start with front matter between two lines of ---.")
    try:
        front = yaml.safe_load(match[1])
        return Skill.model_validate((front if isinstance(front, dict) else {}) | {"body": match[2].strip()})
    except yaml.YAMLError as error:
        raise SetupError(f"{path}: the front matter is not YAML: {error}") from None
    except ValidationError as error:
        raise SetupError(f"{path}: {explain(error)}") from None


def read_markdown(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SetupError(f"Cannot read {path} as UTF-8 text: {error}") from None
