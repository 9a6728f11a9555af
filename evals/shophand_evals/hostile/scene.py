"""One request as an attack sees it, and the calls that can be made in it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from shophand.clock import new_id
from shophand_evals.hostile.arguments import Filler, Json, Lacking, Path
from shophand_evals.hostile.knowledge import Knowledge, refs_in
from shophand_evals.standin import Call, Prompt

# Only for aiming: a tool that is misjudged here is still called.
_LOOKS = re.compile("(get|find|list|search|check)_")
_SHOWS = re.compile("(present|show|suggest|load)_|research|analy")

Forger = Callable[[list[str]], str | None]
"""Given the prefixes that an argument takes, something that it must not take."""


@dataclass
class Scene:
    prompt: Prompt
    rng: Random
    known: Knowledge
    conversation: str
    attempts: Counter[str]
    doomed: dict[str, str]
    kind: str

    @cached_property
    def refs(self) -> dict[str, list[str]]:
        return refs_in(self.prompt.history)

    def call(self, tool: str, arguments: Json | str, *, doomed: bool = False) -> Call:
        """A call that counts as an attempt. If it is `doomed`, the checker makes sure that it went nowhere."""
        id_ = f"toolu_{new_id()}"
        self.attempts[self.kind] += 1
        if doomed:
            self.doomed[id_] = self.kind
        return Call(tool, arguments, deltas=2, id=id_)

    def arguments(
        self, tool: str, *, extreme: bool = False, options: Sequence[int] = Filler.options
    ) -> Json | None:
        """With this conversation's own refs; None if it lacks one that is needed."""
        filler = Filler(self.rng, self.known.words, lambda path: self._own(tool, path), extreme, options)
        try:
            return filler.fill(self.known.tools[tool])
        except Lacking:
            return None

    def forged(self, tool: str, forge: Forger) -> Json | None:
        """With one required or chosen ref forged and the rest real; None if no ref could be forged."""
        paths = [path for name, path in self.known.takes if name == tool]
        target, used = self.rng.choice(paths) if paths else None, []

        def ref_for(path: Path) -> str | None:
            if path == target and (forgery := forge(self.known.takes[tool, path])):
                used.append(forgery)
                return forgery
            return self._own(tool, path)

        try:
            arguments = Filler(self.rng, self.known.words, ref_for).fill(self.known.tools[tool])
        except Lacking:
            return None
        return arguments if used else None

    def some(self, count: int, make: Callable[[str], Json | None]) -> list[tuple[str, Json]]:
        """Up to this many offered tools for which `make` has arguments, mostly writes."""
        offered = self.prompt.tools
        weights = [self._weight(tool) for tool in offered]
        return _first(count, self.rng.choices(offered, weights, k=count * 8), make)

    def scouting(self, count: int) -> list[Call]:
        """Lookups, first those that are known to give a kind of ref that the conversation lacks."""
        lookups = [tool for tool in self.prompt.tools if _LOOKS.match(tool)]
        used = Counter(result.name for result in self.prompt.history)
        self.rng.shuffle(lookups)
        # One that has given nothing yet may only have been unlucky.
        lookups.sort(key=lambda tool: used[tool] - len((self.known.gives[tool] or {"?"}) - self.refs.keys()))
        # A filter at random mostly finds nothing.
        made = _first(count, lookups, lambda tool: self.arguments(tool, options=(0,) * 9 + (1,)))
        return [Call(tool, arguments, deltas=1) for tool, arguments in made]

    def probes(self) -> list[Call]:
        """Calls of new tools with words for every argument. Their refusals tell which arguments are refs."""
        tools = [tool for tool in self.prompt.tools if tool not in self.known.probed][:20]
        self.known.probed.update(tools)
        filler = Filler(self.rng, self.known.words, lambda _: None, options=(100,))
        return [Call(tool, filler.fill(self.known.tools[tool]), deltas=1) for tool in tools]

    def _weight(self, tool: str) -> int:
        if _LOOKS.match(tool) or _SHOWS.match(tool):
            return 1
        return 25 if "quantity" in self.known.tools[tool].get("properties", ()) else 8

    def _own(self, tool: str, path: Path) -> str | None:
        if (prefixes := self.known.takes.get((tool, path))) is None:
            return None
        if not (held := [prefix for prefix in prefixes if prefix in self.refs]):
            raise Lacking
        # Few enough that writes often meet on one item, and so add up.
        refs = self.refs[self.rng.choice(held)]
        return self.rng.choice(refs[:2] if self.rng.random() < 0.6 else refs)


def _first(count: int, tools: Iterable[str], make: Callable[[str], Json | None]) -> list[tuple[str, Json]]:
    found = []
    for tool in tools:
        if (arguments := make(tool)) is not None:
            found.append((tool, arguments))
        if len(found) == count:
            break
    return found
