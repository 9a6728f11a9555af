"""Answers from a folder of Markdown: the shop's own, or the demo's while the demo catalog is loaded."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import DirectoryPath

from shophand.backend.contract import Caller
from shophand.backend.policies import Policies, Policy, PolicyMatches, PolicyQuery
from shophand.errors import Refusal, SetupError
from shophand.settings.section import Section
from shophand.store import Store
from shophand.words import stems
from shophand_adapters.builtin.demo import DEMO_DATA
from shophand_adapters.builtin.parts import Part, PerShop
from shophand_adapters.builtin.search import query_words
from shophand_adapters.builtin.shelf import is_demo

MAX_PASSAGES = 3
# Every passage is a policy, so these say nothing about which one is wanted.
_GENERAL = frozenset(stems("policy rules shop store политика правила условия магазин"))

_HEADING = re.compile(r"^(#{1,3})[ \t]+(.+)$", re.MULTILINE)
_COMMENT = re.compile(r"<!--(.*?)-->", re.DOTALL)


class PolicyOptions(Section):
    folder: DirectoryPath | None = None
    """Markdown files, read on start. Each heading begins a passage."""


@dataclass(frozen=True)
class Passage:
    policy: Policy
    topic: str
    named: frozenset[str]
    """Stems of its headings and keywords."""
    words: frozenset[str]


class BuiltinPolicies(Policies):
    def __init__(self, store: Store, options: PerShop[PolicyOptions]) -> None:
        self._store = store
        self._options = options
        folders = {each.folder for each in (options.common, *options.shops.values())}
        self._own = {folder: read_passages(folder) for folder in folders if folder}

    async def search(self, caller: Caller, query: PolicyQuery) -> PolicyMatches:
        if folder := self._options.of(caller.shop).folder:
            passages = self._own[folder]
        elif await is_demo(self._store, caller.shop):
            passages = _demo_passages()
        else:
            raise Refusal(
                "not_published",
                "This shop has published no policies here. Say so, and do not guess at its terms.",
            )
        scores = [0.0] * len(passages)
        for word in set(query_words(query.query)) - _GENERAL:
            holders = [position for position, passage in enumerate(passages) if word in passage.words]
            for position in holders:
                weight = 3 if word in passages[position].named else 1
                scores[position] += weight * math.log(1 + len(passages) / len(holders))
        best = sorted(range(len(passages)), key=lambda position: -scores[position])[:MAX_PASSAGES]
        found = [passages[position].policy for position in best if scores[position] > max(scores) / 3]
        topics = [] if found else list(dict.fromkeys(passage.topic for passage in passages))
        return PolicyMatches(policies=found, topics=topics)


@cache
def _demo_passages() -> Sequence[Passage]:
    return read_passages(DEMO_DATA / "policies")


def read_passages(folder: Path) -> Sequence[Passage]:
    """Raises `SetupError`."""
    passages: list[Passage] = []
    for path in sorted(folder.rglob("*.md")):
        try:
            passages += _split(path.read_text(encoding="utf-8-sig"), path.stem.replace("-", " ").capitalize())
        except (OSError, UnicodeDecodeError) as error:
            raise SetupError(f"Cannot read the policy {path}: {error}") from None
    if not passages:
        raise SetupError(f"The policies folder {folder} has no .md file with text in it.")
    return passages


def _split(markdown: str, topic: str) -> Iterator[Passage]:
    preamble, *pieces = _HEADING.split(markdown)
    for marks, heading, body in [
        ("#", topic, preamble),
        *zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True),
    ]:
        if marks == "#":
            topic = heading.strip()
        if text := _COMMENT.sub("", body).strip():
            title = topic if marks == "#" else f"{topic}: {heading.strip()}"
            named = frozenset(stems(" ".join([title, *_COMMENT.findall(body)])))
            yield Passage(Policy(title=title, text=text), topic, named, named.union(stems(text)))


POLICIES = Part(Policies, BuiltinPolicies, PolicyOptions)
