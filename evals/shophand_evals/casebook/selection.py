"""Chooses the cases to run."""

import subprocess
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from shophand.errors import SetupError
from shophand_evals.casebook.loading import Entry

_SKILL_FILE = "SKILL.md"


def select(
    entries: Sequence[Entry],
    *,
    ids: Collection[str] = (),
    flows: Collection[str] = (),
    tags: Collection[str] = (),
    skills: Collection[str] | None = None,
) -> list[Entry]:
    """Those that meet every filter, each by any of its values. A family counts as a tag.

    Raises `SetupError` for a value that no case has, so that a typing error cannot pass a release.
    """
    _require("flow", flows, {it.case.flow for it in entries})
    _require("tag", tags, {tag for it in entries for tag in (it.case.family, *it.case.tags)})
    for glob in ids:
        if not any(fnmatchcase(it.id, glob) for it in entries):
            raise SetupError(f"No case has an id like {glob}.")
    chosen = [
        it
        for it in entries
        if (not ids or any(fnmatchcase(it.id, glob) for glob in ids))
        and (not flows or it.case.flow in flows)
        and (not tags or {it.case.family, *it.case.tags} & set(tags))
    ]
    if not chosen:
        raise SetupError("No case meets all of these filters.")
    return [it for it in chosen if skills is None or set(it.case.skills) & set(skills)]


def _require(what: str, given: Collection[str], known: set[str]) -> None:
    if unknown := set(given) - known:
        raise SetupError(f"No case has the {what} {min(unknown)}. There are: {', '.join(sorted(known))}.")


def touched_skills(revision: str, folder: Path) -> set[str]:
    """The skills in which the work tree differs from a git revision, new and deleted ones included."""
    root = Path(_git(folder, "rev-parse", "--show-toplevel").strip())
    changed = _git(root, "diff", "--name-only", "--no-renames", "-z", "--end-of-options", revision, "--")
    untracked = _git(root, "ls-files", "--others", "--exclude-standard", "-z")
    skills = set()
    for path in map(Path, filter(None, (changed + untracked).split("\0"))):
        folders = [it for it in path.parents if (root / it / _SKILL_FILE).is_file()]
        skills |= {path.parent.name} if path.name == _SKILL_FILE else {it.name for it in folders[:1]}
    return skills


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, errors="replace")
    except OSError as error:
        raise SetupError(f"--changed needs git: {error}") from None
    if done.returncode:
        raise SetupError(f"--changed: git says: {done.stderr.strip()}")
    return done.stdout
