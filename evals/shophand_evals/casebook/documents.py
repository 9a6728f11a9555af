"""Reads a YAML file so that any fault in it can be given a line and a field."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from shophand.errors import SetupError

MAX_BYTES = 2_000_000
MAX_DEPTH = 40
MAX_VALUES = 200_000
"""With aliases expanded."""

M = TypeVar("M", bound=BaseModel)
Place = Sequence[str | int]

_MERGE = "tag:yaml.org,2002:merge"


class _Loader(yaml.CSafeLoader):
    """Dates stay text, as they are in the JSON that they are matched against."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


class Document:
    """Every method raises `SetupError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size > MAX_BYTES:
                raise SetupError(f"{path}: the file is over {MAX_BYTES:,} bytes. Split it.")
            text = path.read_bytes()
            self._check_depth(text)
            loader = _Loader(text)
            self._root = loader.get_single_node()
            if self._root is None:
                raise SetupError(f"{path}:1: the file is empty")
            self._check_nodes(self._root)
            self.data: Any = loader.construct_document(self._root)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            reason = " ".join(filter(None, [error.context, error.problem]))
            raise SetupError(f"{path}:{mark.line + 1 if mark else 1}: not YAML: {reason}") from None
        except yaml.reader.ReaderError as error:
            line = text.count(b"\n", 0, error.position) + 1
            raise SetupError(f"{path}:{line}: not UTF-8 text: {error.reason}") from None
        except (OSError, ValueError) as error:
            raise SetupError(f"Cannot read {path}: {error}") from None

    def parse(self, model: type[M], data: Any, at: Place = (), inherited: Place | None = None) -> M:
        """`data` is what stands `at` this place, over the mapping at `inherited`."""
        try:
            return model.model_validate(data)
        except ValidationError as error:
            # A misspelt key also makes the right one missing, and it is the better one to name.
            fault = min(error.errors(), key=lambda it: (it["type"] != "extra_forbidden", -len(it["loc"])))
            field = fault["loc"]
            if inherited is not None and field and not self._has((*at, field[0])):
                at = inherited if self._has((*inherited, field[0])) else at
            reason = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
            place = (*at, *field)
            named = self._follow(place)[1] if fault["type"] != "missing" else place
            raise self.fault(named, reason.removeprefix("Value error, ")) from None

    def fault(self, place: Place, reason: str) -> SetupError:
        field = ".".join(map(str, place))
        return SetupError(f"{self.where(place)}: {field + ': ' if field else ''}{reason}")

    def where(self, place: Place) -> str:
        return f"{self.path}:{self._follow(place)[0]}"

    def _has(self, place: Place) -> bool:
        return len(self._follow(place)[1]) == len(place)

    def _follow(self, place: Place) -> tuple[int, list[str | int]]:
        """The line of a place, and those of its steps that are in the file: a model adds some of its own."""
        node, line, taken = self._root, 1, []
        for step in place:
            for key, marked, child in _children(node):
                if str(key) == str(step):
                    node, line = child, marked.start_mark.line + 1
                    taken.append(step)
                    break
        return line, taken

    def _check_depth(self, text: bytes) -> None:
        depth = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise self._at(event, f"nested more than {MAX_DEPTH} deep")

    def _check_nodes(self, root: yaml.Node) -> None:
        waiting, count = [(root, 0)], 0
        while waiting:
            node, depth = waiting.pop()
            count += 1
            if depth > MAX_DEPTH or count > MAX_VALUES:
                raise self._at(node, f"with its aliases, over {MAX_DEPTH} deep or {MAX_VALUES:,} values")
            seen = set()
            for key, marked, child in _children(node):
                if isinstance(node, yaml.MappingNode):
                    if not isinstance(marked, yaml.ScalarNode):
                        raise self._at(marked, "a key must be text")
                    if key in seen:
                        raise self._at(marked, f"{key}: the key is given twice")
                    seen.add(key)
                    if marked.tag != _MERGE:
                        marked.tag = "tag:yaml.org,2002:str"
                waiting.append((child, depth + 1))

    def _at(self, marked: Any, reason: str) -> SetupError:
        return SetupError(f"{self.path}:{marked.start_mark.line + 1}: {reason}")


def _children(node: yaml.Node | None) -> Iterator[tuple[Any, yaml.Node, yaml.Node]]:
    """Each one's key or position, the node where it begins, and its value."""
    if isinstance(node, yaml.MappingNode):
        yield from ((key.value, key, value) for key, value in node.value)
    elif isinstance(node, yaml.SequenceNode):
        yield from ((position, item, item) for position, item in enumerate(node.value))
