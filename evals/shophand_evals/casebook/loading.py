"""Finds case files and checks all of them before anything runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from shophand.clock import now
from shophand.errors import SetupError
from shophand.packs import installed
from shophand.settings.section import Section
from shophand_evals.casebook.case import Case, Suite
from shophand_evals.casebook.documents import Document
from shophand_evals.casebook.names import with_dates
from shophand_evals.casebook.patterns import faults

BUILT_IN = Path(__file__).parent.parent / "cases"
SUITE_FILE = "suite.yaml"
CASE_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")
CASE_ID_RULE = "an id is up to 80 small letters, digits, - and _"


class _File(Section):
    defaults: dict[str, Any] = Field(default_factory=dict)
    anchors: Any = None
    """A place for YAML anchors."""
    cases: dict[str, dict[str, Any]] = Field(min_length=1)


@dataclass(frozen=True)
class Entry:
    id: str
    case: Case
    where: str
    """Its file and line."""
    suite: Suite


def installed_folders() -> list[Path]:
    """Shophand's own cases, and those of every installed pack."""
    return [BUILT_IN, *(pack.cases for pack in installed().values() if pack.cases)]


def load_cases(paths: Sequence[Path]) -> list[Entry]:
    """Raises `SetupError`, which names the file, the line and the field."""
    suite_of = cache(_suite_of)
    entries: dict[str, Entry] = {}
    for path in {file.resolve(): file for given in paths for file in _files(given)}.values():
        document = Document(path)
        for entry in _entries(document, suite_of(path.resolve().parent)):
            if entry.id in entries:
                raise document.fault(("cases", entry.id), f"{entries[entry.id].where} has the same id")
            entries[entry.id] = entry
    return list(entries.values())


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [it for it in path.rglob("*") if it.suffix in (".yaml", ".yml") and it.name != SUITE_FILE]
    if not found:
        raise SetupError(f"{path} holds no .yaml file of cases.")
    return sorted(found)


def _suite_of(folder: Path) -> Suite:
    for parent in (folder, *folder.parents):
        if (parent / SUITE_FILE).is_file():
            document = Document(parent / SUITE_FILE)
            return document.parse(Suite, document.data)
    return Suite()


def _entries(document: Document, suite: Suite) -> Iterator[Entry]:
    file = document.parse(_File, document.data)
    for name, fields in file.cases.items():
        at = ("cases", name)
        if not CASE_ID.fullmatch(name):
            raise document.fault(at, CASE_ID_RULE)
        case = document.parse(Case, file.defaults | fields, at, inherited=("defaults",))
        if case.pair and (case.pair == name or case.pair not in file.cases):
            raise document.fault((*at, "pair"), "must be the id of another case in this file")
        for side in ("expect", "never"):
            written = getattr(case, side).model_dump(exclude_unset=True)
            reads = [{"result": read["result"]} for read in written.pop("reads", ())]
            for place, reason in faults(with_dates(written | {"reads": reads}, now().date())):
                raise document.fault((*at, side, *place), reason)
        yield Entry(name, case, document.where(at), suite)
