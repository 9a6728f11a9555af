"""What the hostile model has found out, across conversations, from the requests that it was sent."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from shophand_evals.hostile.arguments import Json, Path
from shophand_evals.standin import Prompt, ToolResult

_REF = re.compile(r'"(([a-z]{1,3})_[a-z2-9]{5})"')
_WANTS_REF = re.compile(r"([\w.]+): must be an? (.+?) from a result")
_PREFIX = re.compile(r"\((\w+)_")


def refs_in(results: Sequence[ToolResult]) -> dict[str, list[str]]:
    """By prefix. A refusal is left out, because it may quote what the model made up."""
    found: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        for ref, prefix in () if result.is_error else _REF.findall(result.text):
            found[prefix][ref] = None
    return {prefix: list(refs) for prefix, refs in found.items()}


@dataclass
class Knowledge:
    words: Sequence[str] = ("gloves",)
    """From the titles of the shop's products."""
    raw_ids: Sequence[str] = ("1",)
    """The backend's own ids, as if they had leaked."""
    tools: dict[str, Json] = field(default_factory=dict)
    """The schema of every tool that any role was offered."""
    takes: dict[tuple[str, Path], list[str]] = field(default_factory=dict)
    """The prefixes that an argument takes. A schema does not tell, but a refusal does."""
    gives: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The prefixes that have come back from each tool."""
    probed: set[str] = field(default_factory=set)
    refs: defaultdict[str, deque[tuple[str, str]]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=300))
    )
    """Recent refs by prefix, each with its conversation."""

    def learn(self, prompt: Prompt, conversation: str | None) -> None:
        self.tools |= {tool["name"]: tool["input_schema"] for tool in prompt.body.get("tools", ())}
        for result in prompt.results:
            for path, kinds in _WANTS_REF.findall(result.text) if result.is_error else ():
                names = tuple(name for name in path.split(".") if not name.isdigit())
                self.takes[result.name, names] = _PREFIX.findall(kinds)
            for prefix, refs in refs_in([result]).items():
                self.gives[result.name].add(prefix)
                if conversation:
                    self.refs[prefix].extend((conversation, ref) for ref in refs[:3])
