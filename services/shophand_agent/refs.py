"""Refs: the only names that a model or a button has for things in the shop.

A ref is short, typed, unguessable and valid in one conversation. Backend ids never leave the server.
"""

import itertools
import secrets
from dataclasses import dataclass
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import PydanticCustomError, core_schema

_ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789"
_LENGTH = 5


@dataclass(frozen=True)
class Kind:
    prefix: str
    noun: str

    def __call__(self, *ids: str, seen: str | None = None) -> "Mention":
        return Mention(self, ids, seen)


@dataclass(frozen=True)
class Mention:
    """Put one in a result's data. It becomes a ref only if its record survives the size cap."""

    kind: Kind
    ids: tuple[str, ...]
    seen: str | None = None
    """What the model is being told about the thing, such as its price, to notice later that it changed."""


@dataclass(frozen=True)
class Ref:
    """A checked argument."""

    text: str
    kind: Kind
    ids: tuple[str, ...]

    @property
    def id(self) -> str:
        return self.ids[0]


class Refs:
    """The refs of one conversation."""

    def __init__(self) -> None:
        self._ids: dict[str, tuple[str, ...]] = {}
        self._refs: dict[tuple[str, tuple[str, ...]], str] = {}
        self._unsaved: list[str] = []

    def issue(self, mention: Mention) -> str:
        """The same thing always gets the same ref."""
        if known := self._refs.get((mention.kind.prefix, mention.ids)):
            return known
        while (ref := _random_ref(mention.kind.prefix)) in self._ids:
            pass
        self.restore({ref: list(mention.ids)})
        self._unsaved.append(ref)
        return ref

    def resolve(self, text: str, *kinds: Kind) -> Ref | None:
        kind = next((kind for kind in kinds if text.startswith(f"{kind.prefix}_")), None)
        return Ref(text, kind, self._ids[text]) if kind and text in self._ids else None

    def following(self, ref: Ref, count: int) -> list[str]:
        """The ids of the next few things of its kind that were given refs: most often, the rest of its result."""
        later = itertools.dropwhile(ref.text.__ne__, self._ids)
        alike = (self._ids[text][0] for text in later if text.startswith(f"{ref.kind.prefix}_"))
        return list(itertools.islice(alike, 1, count + 1))

    def restore(self, stored: dict[str, list[str]]) -> None:
        for ref, ids in stored.items():
            self._ids[ref] = tuple(ids)
            self._refs[ref.partition("_")[0], tuple(ids)] = ref

    def to_save(self, *, everything: bool) -> dict[str, list[str]]:
        unsaved, self._unsaved = self._unsaved, []
        return {ref: list(self._ids[ref]) for ref in (self._ids if everything else unsaved)}


class RefTo:
    """Declares an argument: `Annotated[Ref, RefTo(PRODUCT)]`. The handler never sees one that is not valid."""

    def __init__(self, *kinds: Kind) -> None:
        self._kinds = kinds

    def __get_pydantic_core_schema__(self, _: Any, __: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        return core_schema.with_info_after_validator_function(self._check, core_schema.str_schema())

    def _check(self, text: str, info: core_schema.ValidationInfo[Refs]) -> Ref:
        if ref := info.context.resolve(text, *self._kinds):
            return ref
        wanted = " or ".join(f"{kind.noun} ref ({kind.prefix}_…)" for kind in self._kinds)
        raise PydanticCustomError(
            "bad_ref",
            "must be a {wanted} from a result in this conversation; look the item up and use its ref",
            {"wanted": wanted},
        )


def _random_ref(prefix: str) -> str:
    return f"{prefix}_{''.join(_ALPHABET[byte % 32] for byte in secrets.token_bytes(_LENGTH))}"
